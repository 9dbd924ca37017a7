#include <array>
#include <atomic>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/base/parallel.h"
#include "core/tensor/string_elements.h"
#include "io/archive/index.h"
#include "io/archive/layout.h"
#include "io/file/binary_fields.h"
#include "io/file/payload_reader.h"
#include "proto/example/flat_column.h"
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
  State(internal::RandomAccessFile file, internal::StoredIndex index,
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

  absl::StatusOr<Column> Read(size_t position, bool verify) const {
    return InEntry(position, ReadColumn(position, verify));
  }
  bool verifies() const { return options_.verify_checksums; }

  // Numbers are checked a block at a time, so that they need not fit in memory.
  absl::Status Verify(size_t position) const {
    const StoredEntry& entry = index_.entries[position];
    if (entry.buffer_count != 1 || IsMember(position + 1))
      return Read(position, true).status();
    TW_RETURN_IF_ERROR(InEntry(position, SpecAt(position).status()));
    return InEntry(position, VerifyInBlocks(entry.buffers[0]));
  }

 private:
  template <typename Result>
  Result InEntry(size_t position, Result result) const {
    if (result.ok()) return result;
    return Annotate(std::move(result),
                    "entry " + Quote(index_.entries[position].name));
  }

  absl::StatusOr<TensorSpec> SpecAt(size_t position) const {
    TW_ASSIGN_OR_RETURN(const v1::EntryDescriptor descriptor,
                        Describe(position));
    TW_ASSIGN_OR_RETURN(TensorSpec spec, FromProto(descriptor.description()));
    TW_RETURN_IF_ERROR(spec.shape.ToShape().status());
    return spec;
  }

  absl::Status CheckCrcAndPadding(const StoredBuffer& buffer,
                                  uint32_t crc) const {
    if (crc != buffer.crc32c) {
      return Damaged("the checksum of the payload at byte ", buffer.offset,
                     " is wrong");
    }
    const auto end = static_cast<int64_t>(buffer.offset + buffer.size);
    TW_ASSIGN_OR_RETURN(
        const SharedBytes padding,
        file_.Read(end,
                   internal::RoundUp(end, internal::kArchiveAlignment) - end));
    return internal::IsAllZero(padding.bytes)
               ? absl::OkStatus()
               : Damaged("the padding at byte ", end, " is not zero");
  }

  absl::Status VerifyInBlocks(const StoredBuffer& buffer) const {
    constexpr int64_t kBlock = 256 << 10;
    const auto payload = file_.Slice(buffer.offset, buffer.size);
    uint32_t crc = 0;
    for (int64_t at = 0; at < payload.size(); at += kBlock) {
      TW_ASSIGN_OR_RETURN(const SharedBytes block, payload.Read(at, kBlock));
      crc = internal::Crc32c(block.bytes, crc);
    }
    return CheckCrcAndPadding(buffer, crc);
  }

  absl::StatusOr<SharedBytes> ReadBuffer(const StoredBuffer& buffer,
                                         bool verify) const {
    uint32_t crc = 0;
    TW_ASSIGN_OR_RETURN(
        SharedBytes payload,
        internal::ReadPayloadBytes(file_.Slice(buffer.offset, buffer.size),
                                   options_.threads, verify ? &crc : nullptr));
    if (verify) TW_RETURN_IF_ERROR(CheckCrcAndPadding(buffer, crc));
    return payload;
  }

  absl::StatusOr<Tensor> ReadTensor(size_t position, bool verify) const {
    const StoredEntry& entry = index_.entries[position];
    TW_ASSIGN_OR_RETURN(const TensorSpec spec, SpecAt(position));
    // Views show the same bytes each time, but each copy is new.
    verify = verify && (file_.copies() || !verified_[position]);
    std::array<SharedBytes, 2> buffers;
    for (int i = 0; i < entry.buffer_count; ++i) {
      TW_ASSIGN_OR_RETURN(buffers[i], ReadBuffer(entry.buffers[i], verify));
    }
    if (verify) verified_[position] = true;
    return internal::HoldsViews(spec.dtype)
               ? ReadStrings(buffers, spec.dtype, spec.shape.dims())
               : internal::AliasTensor(buffers[0], spec.dtype,
                                       spec.shape.dims());
  }

  static absl::StatusOr<Tensor> ReadStrings(
      const std::array<SharedBytes, 2>& buffers, DType dtype, Dims dims) {
    TW_ASSIGN_OR_RETURN(Buffer views, Buffer::Uninitialized(dtype, dims));
    internal::FieldCursor ends(buffers[0].bytes);
    internal::FieldCursor characters(buffers[1].bytes);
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
    return internal::ViewsInto(std::move(views), buffers[1].owner);
  }

  absl::StatusOr<Value> ReadValue(size_t position, bool verify) const {
    if (index_.entries[position].buffer_count > 0) {
      return ReadTensor(position, verify);
    }
    TW_ASSIGN_OR_RETURN(const v1::EntryDescriptor descriptor,
                        Describe(position));
    TW_ASSIGN_OR_RETURN(TypeSpec spec,
                        internal::ReadHead(descriptor, options_.limits));
    std::vector<Tensor> members;
    for (int i = 1; i <= descriptor.members_size(); ++i) {
      TW_ASSIGN_OR_RETURN(
          members.emplace_back(),
          InEntry(position + i, ReadTensor(position + i, verify)));
    }
    return Composite::Make(std::move(spec), std::move(members));
  }

  bool IsMember(size_t position) const {
    return position < index_.entries.size() &&
           index_.entries[position].is_member;
  }

  absl::StatusOr<Column> ReadColumn(size_t position, bool verify) const {
    TW_ASSIGN_OR_RETURN(Column column, ReadValue(position, verify));
    if (IsMember(position)) return column;
    for (size_t next = position + 1; IsMember(next); ++next) {
      const v1::EntryDescriptor::Role role = index_.entries[next].role;
      if (role == v1::EntryDescriptor::VALUE) continue;
      std::optional<Tensor>& mask = role == v1::EntryDescriptor::PRESENT_MASK
                                        ? column.present
                                        : column.kindless;
      TW_ASSIGN_OR_RETURN(mask, InEntry(next, ReadTensor(next, verify)));
    }
    TW_RETURN_IF_ERROR(internal::CheckMasks(column));
    return column;
  }

  internal::RandomAccessFile file_;
  internal::StoredIndex index_;
  ArchiveReaderOptions options_;
  mutable std::vector<std::atomic<bool>> verified_;
};

absl::StatusOr<ArchiveReader> ArchiveReader::Open(
    const std::string& path, const ArchiveReaderOptions& options) {
  TW_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(path));
  return Annotate(Open(std::move(input), options), Printable(path));
}

absl::StatusOr<ArchiveReader> ArchiveReader::Open(
    SharedBytes bytes, const ArchiveReaderOptions& options) {
  return Open(InputFile(std::move(bytes)), options);
}

absl::StatusOr<ArchiveReader> ArchiveReader::Open(
    InputFile input, const ArchiveReaderOptions& options) {
  TW_RETURN_IF_ERROR(internal::CheckThreads(options.threads));
  TW_ASSIGN_OR_RETURN(
      internal::RandomAccessFile file,
      internal::RandomAccessFile::Of(std::move(input), options.aliasing));
  TW_ASSIGN_OR_RETURN(internal::StoredIndex index,
                      internal::ReadArchiveIndex(file, options.limits));
  return ArchiveReader(
      std::make_shared<State>(std::move(file), std::move(index), options));
}

std::vector<std::string> ArchiveReader::names() const {
  std::vector<std::string> names;
  for (const StoredEntry& entry : state_->index().entries) {
    if (!entry.is_member) names.emplace_back(entry.name);
  }
  return names;
}

std::vector<std::string> ArchiveReader::MembersOf(std::string_view name) const {
  const std::vector<StoredEntry>& entries = state_->index().entries;
  const absl::StatusOr<size_t> head = state_->Find(name);
  std::vector<std::string> members;
  if (!head.ok() || entries[*head].buffer_count > 0) return members;
  for (const StoredEntry& entry : std::span(entries).subspan(*head + 1)) {
    if (!entry.is_member || entry.role != v1::EntryDescriptor::VALUE) break;
    members.emplace_back(entry.name);
  }
  return members;
}

const Metadata& ArchiveReader::metadata() const {
  return state_->index().metadata;
}

std::optional<int64_t> ArchiveReader::rows() const {
  return state_->index().rows;
}

absl::StatusOr<v1::EntryDescriptor> ArchiveReader::ReadDescriptor(
    std::string_view name) const {
  TW_ASSIGN_OR_RETURN(const size_t position, state_->Find(name));
  return state_->Describe(position);
}

absl::StatusOr<Column> ArchiveReader::Read(std::string_view name) const {
  TW_ASSIGN_OR_RETURN(const size_t position, state_->Find(name));
  return state_->Read(position, state_->verifies());
}

absl::Status ArchiveReader::Verify() const {
  const std::vector<StoredEntry>& entries = state_->index().entries;
  for (size_t position = 0; position < entries.size(); ++position) {
    if (entries[position].is_member) continue;
    TW_RETURN_IF_ERROR(state_->Verify(position));
  }
  return absl::OkStatus();
}

}  // namespace tensorwire
