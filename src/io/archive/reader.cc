#include <atomic>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/tensor/string_elements.h"
#include "io/archive/index.h"
#include "io/archive/layout.h"
#include "io/file/binary_fields.h"
#include "tensorwire/archive.h"
#include "tensorwire/message.h"
#include "tensorwire/proto.h"

namespace tensorwire {

using internal::Damaged;
using internal::Quote;
using internal::StoredBuffer;
using internal::StoredEntry;

class ArchiveReader::State {
 public:
  State(SharedBytes file, internal::StoredIndex index,
        const ArchiveReaderOptions& options)
      : file_(std::move(file)),
        index_(std::move(index)),
        options_(options),
        verified_(index_.entries.size()) {}

  const internal::StoredIndex& index() const { return index_; }

  absl::StatusOr<size_t> Find(std::string_view name) const {
    const auto found = index_.positions.find(name);
    if (found != index_.positions.end()) return found->second;
    return absl::NotFoundError("the archive has no entry " + Quote(name));
  }

  absl::StatusOr<v1::EntryDescriptor> Describe(size_t position) const {
    v1::EntryDescriptor descriptor;
    TW_RETURN_IF_ERROR(ParseMessage(index_.entries[position].descriptor,
                                    MessageFormat::kBinary, &descriptor,
                                    {.limits = options_.limits}));
    return descriptor;
  }

  absl::StatusOr<Value> Read(size_t position, bool always_verify) const {
    absl::StatusOr<Value> value =
        ReadValue(position, always_verify || options_.verify_checksums);
    return Annotate(std::move(value),
                    "entry " + Quote(index_.entries[position].name));
  }

 private:
  std::string_view BytesOf(const StoredBuffer& buffer) const {
    return file_.bytes.substr(buffer.offset, buffer.size);
  }

  absl::Status VerifyOnce(size_t position) const {
    if (verified_[position].load(std::memory_order_relaxed)) {
      return absl::OkStatus();
    }
    const StoredEntry& entry = index_.entries[position];
    for (const StoredBuffer& buffer :
         std::span(entry.buffers).first(entry.buffer_count)) {
      if (internal::Crc32c(BytesOf(buffer)) != buffer.crc32c) {
        return Damaged("the checksum of the payload at byte ", buffer.offset,
                       " is wrong");
      }
      const auto end = static_cast<int64_t>(buffer.offset + buffer.size);
      if (!internal::IsAllZero(file_.bytes.substr(
              end,
              internal::RoundUp(end, internal::kArchiveAlignment) - end))) {
        return Damaged("the padding at byte ", end, " is not zero");
      }
    }
    verified_[position].store(true, std::memory_order_relaxed);
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> ReadStrings(const StoredEntry& entry, DType dtype,
                                     Dims dims) const {
    TW_ASSIGN_OR_RETURN(Buffer views, Buffer::Uninitialized(dtype, dims));
    internal::FieldCursor ends(BytesOf(entry.buffers[0]));
    internal::FieldCursor characters(BytesOf(entry.buffers[1]));
    uint64_t begin = 0;
    internal::ForEachAddress(views.view(), [&](std::byte* element) {
      const auto end = ends.Take<uint64_t>();
      internal::Store(element,
                      characters.TakeBytes(end - std::exchange(begin, end)));
      return true;
    });
    if (characters.overran() || !characters.rest().empty()) {
      return Damaged("the string offsets do not divide the characters");
    }
    return internal::ViewsInto(std::move(views), file_.owner);
  }

  absl::StatusOr<Value> ReadValue(size_t position, bool verify) const {
    const StoredEntry& entry = index_.entries[position];
    TW_ASSIGN_OR_RETURN(const v1::EntryDescriptor descriptor,
                        Describe(position));
    if (entry.buffer_count == 0) {
      TW_ASSIGN_OR_RETURN(TypeSpec spec,
                          internal::ReadHead(descriptor, options_.limits));
      std::vector<Tensor> members;
      for (int i = 1; i <= descriptor.members_size(); ++i) {
        TW_ASSIGN_OR_RETURN(Value member, Read(position + i, verify));
        members.push_back(std::get<Tensor>(std::move(member)));
      }
      return Composite::Make(std::move(spec), std::move(members));
    }
    TW_ASSIGN_OR_RETURN(const TensorSpec spec,
                        FromProto(descriptor.description()));
    TW_ASSIGN_OR_RETURN(const Shape shape, spec.shape.ToShape());
    if (verify) TW_RETURN_IF_ERROR(VerifyOnce(position));
    if (internal::HoldsViews(spec.dtype)) {
      return ReadStrings(entry, spec.dtype, shape.dims());
    }
    return internal::AliasTensor({BytesOf(entry.buffers[0]), file_.owner},
                                 spec.dtype, shape.dims());
  }

  SharedBytes file_;
  internal::StoredIndex index_;
  ArchiveReaderOptions options_;
  mutable std::vector<std::atomic<bool>> verified_;
};

absl::StatusOr<ArchiveReader> ArchiveReader::Open(
    const std::string& path, const ArchiveReaderOptions& options) {
  absl::StatusOr<SharedBytes> file = internal::MapFile(path);
  if (!file.ok()) return Annotate(file.status(), Printable(path));
  return Annotate(Open(*std::move(file), options), Printable(path));
}

absl::StatusOr<ArchiveReader> ArchiveReader::Open(
    SharedBytes bytes, const ArchiveReaderOptions& options) {
  TW_ASSIGN_OR_RETURN(internal::StoredIndex index,
                      internal::ReadArchiveIndex(bytes.bytes, options.limits));
  return ArchiveReader(
      std::make_shared<State>(std::move(bytes), std::move(index), options));
}

std::vector<std::string> ArchiveReader::names() const {
  std::vector<std::string> names;
  for (const StoredEntry& entry : state_->index().entries) {
    if (!entry.is_member) names.emplace_back(entry.name);
  }
  return names;
}

const Metadata& ArchiveReader::metadata() const {
  return state_->index().metadata;
}

absl::StatusOr<v1::EntryDescriptor> ArchiveReader::ReadDescriptor(
    std::string_view name) const {
  TW_ASSIGN_OR_RETURN(const size_t position, state_->Find(name));
  return state_->Describe(position);
}

absl::StatusOr<Value> ArchiveReader::Read(std::string_view name) const {
  TW_ASSIGN_OR_RETURN(const size_t position, state_->Find(name));
  return state_->Read(position, /*always_verify=*/false);
}

absl::Status ArchiveReader::Verify() const {
  const std::vector<StoredEntry>& entries = state_->index().entries;
  for (size_t position = 0; position < entries.size(); ++position) {
    if (entries[position].is_member) continue;
    TW_RETURN_IF_ERROR(state_->Read(position, /*always_verify=*/true).status());
  }
  return absl::OkStatus();
}

}  // namespace tensorwire
