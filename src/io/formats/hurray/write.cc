// Writes Hurray files: row-major tensors, and a group for each composite.

#include <set>

#include "core/base/errors.h"
#include "io/document/entries.h"
#include "io/file/binary_fields.h"
#include "io/file/payload_writer.h"
#include "io/formats/hurray/descriptor.h"
#include "proto/message/reflection.h"

namespace tensorwire::internal::hurray {
namespace {

constexpr uint32_t kDataAlignment = 4096;
constexpr int64_t kSectionAlignment = 8;

absl::Status AppendName(std::string_view name, std::string& out) {
  if (name.empty() || name.size() > UINT16_MAX) {
    return Invalid("a Hurray name has 1 to 65535 bytes, unlike ", Quote(name));
  }
  AppendNumber(static_cast<uint16_t>(name.size()), out);
  out += name;
  return absl::OkStatus();
}

class FileWriter {
 public:
  explicit FileWriter(Sink& sink) : out_(sink) {}

  absl::Status Write(const Values& values) {
    // One pass cannot know of composites yet, so there is always a key-value
    // section.
    std::string header = Cat(kFileMagic, std::string_view("\1\0\0\0", 4));
    AppendNumber(kHasMetadata | kHasIndexCrc, header);
    AppendNumber(kDataAlignment, header);
    AppendNumber(kFileHeaderSize, header);
    AppendNumber(UINT64_MAX, header);  // The number of tensors is unknown.
    header.resize(kFileHeaderSize);
    TW_RETURN_IF_ERROR(out_.Write(header));
    for (const auto& [key, value] : values.metadata) {
      TW_RETURN_IF_ERROR(AddKeyValue(key, kText, value));
    }
    for (const Entry& entry : values.entries) {
      TW_ASSIGN_OR_RETURN(const Value value, LoadPlain(values, entry));
      for (const CompositeWrite& part : FlattenComposite(entry.name, value)) {
        TW_RETURN_IF_ERROR(Annotate(WritePart(part), EntryLabel(part.name)));
      }
    }
    return WriteFooter();
  }

 private:
  absl::Status AddKeyValue(const std::string& key, ValueTag tag,
                           std::string_view value) {
    if (!keys_.insert(key).second) {
      return Invalid("the key ", Quote(key), " is used twice");
    }
    TW_RETURN_IF_ERROR(AppendName(key, key_values_));
    AppendNumber(tag, key_values_);
    AppendNumber(static_cast<uint32_t>(value.size()), key_values_);
    key_values_ += value;
    return absl::OkStatus();
  }

  absl::Status WritePacked(const TensorView& view) {
    const int bits = PackedBits(view.dtype());
    if (bits >= 8) return out_.WriteElements(view);
    unsigned pending = 0;
    int filled = 0;
    TW_RETURN_IF_ERROR(out_.ForEachBlock(view, [&](std::string_view elements) {
      std::string packed;
      for (const char element : elements) {
        pending |= (bits == 1 ? (element != 0 ? 1U : 0U) : element & 0xFU)
                   << filled;
        filled = (filled + bits) % 8;
        if (filled == 0) packed += static_cast<char>(std::exchange(pending, 0));
      }
      return out_.Write(packed);
    }));
    return out_.Write(
        std::string(filled > 0 ? 1 : 0, static_cast<char>(pending)));
  }

  absl::Status WritePart(const CompositeWrite& part) {
    if (!names_.insert(part.name).second) {
      return Invalid("the name is used twice");
    }
    const bool head = part.buffers.empty();
    TW_ASSIGN_OR_RETURN(
        const std::string descriptor,
        head ? PrintDescriptor(DType::kUInt8, {0},
                               part.descriptor.members_size())
             : PrintDescriptor(part.buffers[0].dtype(),
                               part.buffers[0].shape().dims(), std::nullopt));
    TW_RETURN_IF_ERROR(AppendName(part.name, index_));
    AppendNumber(out_.position(), index_);
    AppendNumber(static_cast<uint32_t>(descriptor.size()), index_);
    TW_RETURN_IF_ERROR(out_.Write(descriptor));
    TW_RETURN_IF_ERROR(out_.PadTo(head ? kSectionAlignment : kDataAlignment));
    const int64_t data_offset = out_.position();
    TW_RETURN_IF_ERROR(
        head ? AddKeyValue(Cat(kTypeSpecKey, part.name), kBytes,
                           Deterministic(part.descriptor.type_spec()))
             : WritePacked(part.buffers[0]));
    AppendNumber(data_offset, index_);
    AppendNumber(out_.position() - data_offset, index_);
    AppendNumber(uint32_t{0}, index_);
    return out_.PadTo(kSectionAlignment);
  }

  absl::Status WriteFooter() {
    Store(key_values_.data(), static_cast<uint32_t>(keys_.size()));
    Store<uint64_t>(index_.data(), names_.size());
    if (key_values_.size() > UINT32_MAX) {
      return Invalid("Hurray holds at most 4 GiB of metadata");
    }
    const int64_t key_values_offset = out_.position();
    TW_RETURN_IF_ERROR(out_.Write(key_values_));
    TW_RETURN_IF_ERROR(out_.PadTo(kSectionAlignment));
    std::string trailer;
    AppendNumber(out_.position(), trailer);
    AppendNumber<uint64_t>(index_.size(), trailer);
    AppendNumber(key_values_offset, trailer);
    AppendNumber(static_cast<uint32_t>(key_values_.size()), trailer);
    AppendNumber(Crc32c(index_), trailer);
    AppendNumber(uint32_t{0}, trailer);
    return out_.Write(Cat(index_, trailer, kMagic));
  }

  PayloadWriter out_;
  std::set<std::string> names_;
  std::set<std::string> keys_;
  // Each starts with room for its count.
  std::string index_ = std::string(8, '\0');
  std::string key_values_ = std::string(4, '\0');
};

}  // namespace

absl::Status WriteFile(const Values& values, Sink& sink,
                       const WriteOptions& /*options*/) {
  return FileWriter(sink).Write(values);
}

}  // namespace tensorwire::internal::hurray
