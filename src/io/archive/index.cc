// Opening is linear in the entries and allocates nothing for each, so the index
// is scanned in place rather than parsed into generated messages.

#include "io/archive/index.h"

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/base/unicode.h"
#include "core/codec/tensor_scan.h"
#include "io/archive/layout.h"
#include "io/file/binary_fields.h"
#include "proto/spec/type_state.h"
#include "tensorwire/message.h"

namespace tensorwire::internal {
namespace {

struct IndexLocation {
  uint64_t offset;
  SharedBytes bytes;
};

absl::StatusOr<IndexLocation> LocateIndex(const RandomAccessFile& file,
                                          const Limits& limits) {
  const size_t trailer_start =
      std::max<int64_t>(file.size() - kArchiveTrailerSize, 0);
  TW_ASSIGN_OR_RETURN(const SharedBytes head, file.Read(0, kArchiveHeaderSize));
  TW_ASSIGN_OR_RETURN(const SharedBytes tail, file.Read(trailer_start));
  FieldCursor header(head.bytes);
  if (header.TakeBytes(kArchiveMagic.size()) != kArchiveMagic) {
    return Damaged("not a .twa archive: the magic number is wrong");
  }
  const auto major = header.Take<uint16_t>();
  if (file.size() < kArchiveHeaderSize + kArchiveTrailerSize ||
      !tail.bytes.ends_with(kArchiveMagic)) {
    if (header.overran() || major == kArchiveMajorVersion) {
      return Damaged("the archive is truncated: it has no trailer");
    }
  }
  if (major != kArchiveMajorVersion) {
    return absl::UnimplementedError(Cat("the archive has major version ", major,
                                        ", but this tensorwire reads version ",
                                        kArchiveMajorVersion));
  }
  FieldCursor trailer(tail.bytes);
  const auto offset = trailer.Take<uint64_t>();
  const auto size = trailer.Take<uint64_t>();
  const auto index_crc = trailer.Take<uint32_t>();
  const std::string_view covered =
      tail.bytes.substr(0, kArchiveTrailerSize - trailer.rest().size());
  if (trailer.Take<uint32_t>() != Crc32c(covered, Crc32c(head.bytes))) {
    return Damaged("the checksum of the header and trailer is wrong");
  }
  TW_RETURN_IF_ERROR(CheckIndexSize(size, limits));
  if (offset > trailer_start || size != trailer_start - offset) {
    return Damaged("the index does not end where the trailer starts");
  }
  TW_ASSIGN_OR_RETURN(const SharedBytes bytes, file.Read(offset, size));
  if (Crc32c(bytes.bytes) != index_crc) {
    return Damaged("the checksum of the index is wrong");
  }
  return IndexLocation{offset, bytes};
}

absl::Status ScanBuffer(WireReader reader, StoredBuffer& buffer) {
  using Fields = v1::ArchiveBuffer;
  for (WireField field; reader.Next(field);) {
    if (field.tag == VarintTag(Fields::kOffsetFieldNumber)) {
      buffer.offset = field.varint;
    }
    if (field.tag == VarintTag(Fields::kSizeFieldNumber)) {
      buffer.size = field.varint;
    }
    if (field.tag == Tag(Fields::kCrc32CFieldNumber, WireType::kFixed32)) {
      buffer.crc32c = Load<uint32_t>(field.bytes.data());
    }
  }
  return reader.status();
}

absl::Status ScanEntry(WireReader reader, StoredEntry& entry) {
  using Fields = v1::ArchiveEntry;
  for (WireField field; reader.Next(field);) {
    if (field.tag == BytesTag(Fields::kNameFieldNumber)) {
      entry.name = field.bytes;
    } else if (field.tag == BytesTag(Fields::kEntryDescriptorFieldNumber)) {
      entry.descriptor = field.bytes;
    } else if (field.tag == BytesTag(Fields::kBuffersFieldNumber)) {
      if (entry.buffer_count == entry.buffers.size()) {
        return Damaged("too many buffers");
      }
      TW_RETURN_IF_ERROR(ScanBuffer(reader.Nested(field),
                                    entry.buffers[entry.buffer_count++]));
    }
  }
  return reader.status();
}

absl::Status ScanDescription(WireReader reader, TensorFields& fields) {
  using Fields = v1::TensorDescription;
  for (WireField field; reader.Next(field);) {
    if (field.tag == VarintTag(Fields::kDtypeFieldNumber)) {
      fields.dtype = static_cast<int32_t>(field.varint);
    } else if (field.tag == BytesTag(Fields::kShapeFieldNumber)) {
      TW_RETURN_IF_ERROR(ScanShape(reader.Nested(field), fields));
    }
  }
  return reader.status();
}

class IndexBuilder {
 public:
  IndexBuilder(uint64_t payloads_end, const Limits& limits)
      : payloads_end_(payloads_end), limits_(limits) {}

  absl::StatusOr<StoredIndex> Build(const SharedBytes& bytes) && {
    index_.bytes = bytes;
    v1::ArchiveIndex rest;
    WireReader reader(bytes.bytes, limits_.max_depth);
    for (WireField field; reader.Next(field);) {
      if (field.tag != BytesTag(v1::ArchiveIndex::kEntriesFieldNumber)) {
        TW_RETURN_IF_ERROR(ParseMessage({field.start, reader.position()},
                                        MessageFormat::kBinary, &rest,
                                        {.merge = true, .limits = limits_}));
        continue;
      }
      StoredEntry& entry = index_.entries.emplace_back();
      absl::Status status = ScanEntry(reader.Nested(field), entry);
      if (status.ok()) status = CheckEntry(entry);
      if (!status.ok()) return Annotate(status, "entry " + Quote(entry.name));
    }
    TW_RETURN_IF_ERROR(reader.status());
    TW_RETURN_IF_ERROR(TakeMember(nullptr));
    if (next_offset_ != payloads_end_) {
      return Damaged("the payloads end at byte ", next_offset_,
                     ", but the index starts at ", payloads_end_);
    }
    index_.positions.reserve(index_.entries.size());
    for (const StoredEntry& entry : index_.entries) {
      if (!index_.positions.emplace(entry.name, index_.positions.size())
               .second) {
        return Damaged("the name ", Quote(entry.name), " is used twice");
      }
    }
    for (const auto& [key, value] : rest.metadata()) {
      index_.metadata[key] = value;
    }
    if (rest.rows() < 0) return Damaged("the number of rows is negative");
    if (rest.has_rows()) index_.rows = rest.rows();
    return std::move(index_);
  }

 private:
  // Null stands for what cannot be a member: a head, or the end of the index.
  absl::Status TakeMember(StoredEntry* entry) {
    if (next_member_ == head_.members_size()) return absl::OkStatus();
    const std::string& expected = head_.members(next_member_++);
    if (entry == nullptr || entry->name != expected) {
      return Damaged("a composite is missing its member ", Quote(expected));
    }
    entry->is_member = true;
    return absl::OkStatus();
  }

  absl::Status CheckEntry(StoredEntry& entry) {
    if (entry.name.empty() || !IsUtf8(entry.name)) {
      return Damaged("the name is empty or not UTF-8");
    }
    if (entry.buffer_count == 0) {
      TW_RETURN_IF_ERROR(TakeMember(nullptr));
      TW_RETURN_IF_ERROR(ParseMessage(entry.descriptor, MessageFormat::kBinary,
                                      &head_, {.limits = limits_}));
      next_member_ = 0;
      return ReadHead(head_, limits_).status();
    }
    TW_RETURN_IF_ERROR(TakeMember(&entry));
    for (const StoredBuffer& buffer :
         std::span(entry.buffers).first(entry.buffer_count)) {
      if (buffer.offset != next_offset_) {
        return Damaged("its buffer at byte ", buffer.offset,
                       " overlaps or leaves a gap; expected byte ",
                       next_offset_);
      }
      if (buffer.offset > payloads_end_ ||
          buffer.size > payloads_end_ - buffer.offset) {
        return Damaged("its buffer of ", buffer.size,
                       " bytes is out of bounds");
      }
      next_offset_ = RoundUp(static_cast<int64_t>(buffer.offset + buffer.size),
                             kArchiveAlignment);
    }
    TW_RETURN_IF_ERROR(TakeRole(entry));
    return CheckSizes(entry);
  }

  // A role that a later version adds makes an entry of its own.
  absl::Status TakeRole(StoredEntry& entry) const {
    using Fields = v1::EntryDescriptor;
    WireReader reader(entry.descriptor, limits_.max_depth);
    for (WireField field; reader.Next(field);) {
      if (field.tag == VarintTag(Fields::kRoleFieldNumber) &&
          field.varint <= Fields::Role_MAX)
        entry.role = static_cast<Fields::Role>(field.varint);
    }
    if (entry.role == Fields::VALUE) return absl::OkStatus();
    if (std::exchange(entry.is_member, true) || index_.entries.size() == 1)
      return Damaged("it is a mask, but follows no column");
    return absl::OkStatus();
  }

  absl::Status CheckSizes(const StoredEntry& entry) const {
    TensorFields fields;
    WireReader reader(entry.descriptor, limits_.max_depth);
    for (WireField field; reader.Next(field);) {
      if (field.tag != BytesTag(v1::EntryDescriptor::kDescriptionFieldNumber)) {
        continue;
      }
      TW_RETURN_IF_ERROR(ScanDescription(reader.Nested(field), fields));
    }
    TW_RETURN_IF_ERROR(reader.status());
    const auto dtype = static_cast<DType>(fields.dtype);
    // An entry of a dtype from the future is refused alone, when it is read.
    if (fields.dtype > std::ssize(AllDTypes())) return absl::OkStatus();
    const bool strings = HoldsViews(dtype);
    TW_ASSIGN_OR_RETURN(
        const uint64_t size,
        CountBytes(strings ? DType::kUInt64 : dtype, fields.dims));
    if (entry.buffer_count == (strings ? 2 : 1) &&
        entry.buffers[0].size == size) {
      return absl::OkStatus();
    }
    return Damaged("its buffers do not have the size of ", dtype,
                   ListToString(fields.dims));
  }

  uint64_t payloads_end_;
  const Limits& limits_;
  StoredIndex index_;
  uint64_t next_offset_ = kArchiveHeaderSize;
  v1::EntryDescriptor head_;
  int next_member_ = 0;
};

}  // namespace

absl::StatusOr<TypeSpec> ReadHead(const v1::EntryDescriptor& head,
                                  const Limits& limits) {
  TW_ASSIGN_OR_RETURN(TypeSpec spec, FromProto(head.type_spec(), limits));
  const size_t listed = head.members().size();
  if (CountComponents(spec).value_or(listed) == listed) return spec;
  return Invalid("the head lists ", listed, " members, which does not fit ",
                 spec);
}

absl::StatusOr<StoredIndex> ReadArchiveIndex(const RandomAccessFile& file,
                                             const Limits& limits) {
  TW_ASSIGN_OR_RETURN(const IndexLocation location, LocateIndex(file, limits));
  return CatchOutOfMemory([&] {
    return IndexBuilder(location.offset, limits).Build(location.bytes);
  });
}

}  // namespace tensorwire::internal
