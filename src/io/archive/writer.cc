#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "core/wire/wire_format.h"
#include "io/archive/layout.h"
#include "io/file/binary_fields.h"
#include "io/file/payload_writer.h"
#include "proto/composite/components.h"
#include "proto/example/flat_column.h"
#include "proto/message/reflection.h"
#include "tensorwire/archive.h"
#include "tensorwire/proto.h"

namespace tensorwire {
namespace {

using internal::AppendNumber;
using internal::Crc32c;
using internal::Invalid;
using internal::Quote;

CompositeWrite TensorEntry(std::string name, const Tensor& tensor) {
  CompositeWrite entry = {std::move(name), {}, {tensor}};
  v1::TensorDescription& description = *entry.descriptor.mutable_description();
  description.set_dtype(static_cast<v1::DataType>(tensor.dtype()));
  *description.mutable_shape() = ToProto(tensor.shape());
  return entry;
}

}  // namespace

std::vector<CompositeWrite> FlattenComposite(const std::string& name,
                                             const Value& value) {
  if (const auto* dense = std::get_if<Tensor>(&value)) {
    return {TensorEntry(name, *dense)};
  }
  const auto& composite = std::get<Composite>(value);
  std::vector<CompositeWrite> entries = {{name, {}, {}}};
  *entries[0].descriptor.mutable_type_spec() = composite.spec().proto();
  const std::vector<std::string> members =
      internal::ComponentNames(composite.spec(), composite.components());
  for (size_t i = 0; i < members.size(); ++i) {
    entries.push_back(
        TensorEntry(name + "/" + members[i], composite.components()[i]));
    entries[0].descriptor.add_members(entries.back().name);
  }
  return entries;
}

class ArchiveWriter::State {
 public:
  explicit State(Sink& sink) : sink_(sink), out_(sink) {
    sink.SetUnfinished(true);
    header_ = internal::kArchiveMagic;
    AppendNumber(internal::kArchiveMajorVersion, header_);
    AppendNumber(internal::kArchiveMinorVersion, header_);
    header_.resize(internal::kArchiveHeaderSize);
    status_ = out_.Write(header_);
  }

  void Own(std::unique_ptr<OutputFile> file) { file_ = std::move(file); }

  absl::Status Write(const CompositeWrite& entry) {
    if (status_.ok()) {
      status_ = Annotate(
          internal::CatchOutOfMemory([&] { return WriteEntry(entry); }),
          "entry " + Quote(entry.name));
    }
    return status_;
  }

  // The first entry is a value, and the others are its members and masks. We
  // chose their names, so they give way to any value, earlier or later.
  absl::Status WriteColumn(std::vector<CompositeWrite> entries) {
    const size_t head = records_.size();
    if (const auto taken = chosen_.extract(entries[0].name))
      Rename(taken.key(), taken.mapped());
    v1::EntryDescriptor& descriptor = entries[0].descriptor;
    for (size_t i = 1; i < entries.size(); ++i) {
      std::string& name = entries[i].name;
      while (names_.contains(name) || chosen_.contains(name)) name += '_';
      chosen_[name] = {head, head + i};
      if (std::cmp_less_equal(i, descriptor.members_size()))
        descriptor.set_members(static_cast<int>(i - 1), name);
    }
    for (const CompositeWrite& entry : entries)
      TW_RETURN_IF_ERROR(Write(entry));
    return absl::OkStatus();
  }

  absl::Status Close(const Metadata& metadata, std::optional<int64_t> rows) {
    if (status_.ok()) {
      status_ = internal::CatchOutOfMemory(
          [&] { return WriteFooter(metadata, rows); });
    }
    if (status_.ok()) sink_.SetUnfinished(false);
    if (status_.ok() && file_ != nullptr) status_ = file_->Commit();
    TW_RETURN_IF_ERROR(status_);
    status_ = absl::FailedPreconditionError("the archive is closed");
    return absl::OkStatus();
  }

 private:
  // A head whose members are still arriving.
  struct OpenHead {
    CompositeWrite head;
    TypeSpec spec;
    std::vector<Tensor> members;
  };

  // Positions in `records_`.
  struct Part {
    size_t head;
    size_t own;
  };

  // Names are only in the index, which is written last.
  void Rename(const std::string& old_name, Part part) {
    if (!status_.ok()) return;
    std::string name = old_name;
    while (names_.contains(name)) name += '_';
    names_.erase(old_name);
    names_.insert(name);
    chosen_[name] = part;
    for (const size_t position : {part.head, part.own}) {
      v1::ArchiveEntry record;
      if (!record.ParseFromString(records_[position]))
        status_ = absl::InternalError("cannot rename " + Quote(old_name));
      if (position == part.own) record.set_name(name);
      for (std::string& member :
           *record.mutable_entry_descriptor()->mutable_members()) {
        if (member == old_name) member = name;
      }
      records_[position] = internal::Deterministic(record);
    }
  }

  absl::Status CheckHeadIsDone(std::string_view next_name) const {
    if (!open_) return absl::OkStatus();
    const std::string& expected =
        open_->head.descriptor.members(static_cast<int>(open_->members.size()));
    if (expected == next_name) return absl::OkStatus();
    return Invalid("the composite ", Quote(open_->head.name),
                   " is missing its member ", Quote(expected));
  }

  absl::Status WriteEntry(const CompositeWrite& entry) {
    if (entry.name.empty() || !internal::IsUtf8(entry.name)) {
      return Invalid("a name must be UTF-8, and not empty");
    }
    if (!names_.insert(entry.name).second) {
      return Invalid("the name is used twice");
    }
    const bool is_head = entry.descriptor.has_type_spec();
    TW_RETURN_IF_ERROR(CheckHeadIsDone(is_head ? "" : entry.name));
    if (entry.buffers.size() != (is_head ? 0 : 1) ||
        (is_head ? entry.descriptor.has_description()
                 : !entry.descriptor.members().empty())) {
      return Invalid(
          "a head has a TypeSpec and members, and a tensor has a "
          "description and one buffer");
    }
    v1::ArchiveEntry record;
    record.set_name(entry.name);
    *record.mutable_entry_descriptor() = entry.descriptor;
    if (is_head) {
      TW_ASSIGN_OR_RETURN(TypeSpec spec,
                          internal::ReadHead(entry.descriptor, {}));
      open_ = {entry, std::move(spec), {}};
    } else {
      TW_RETURN_IF_ERROR(WriteTensor(entry.buffers[0], record));
      if (open_) open_->members.push_back(entry.buffers[0]);
    }
    if (open_ &&
        std::ssize(open_->members) == open_->head.descriptor.members_size()) {
      TW_RETURN_IF_ERROR(
          internal::ValidateComponents(open_->spec, open_->members));
      open_.reset();
    }
    records_.push_back(internal::Deterministic(record));
    return absl::OkStatus();
  }

  absl::Status WriteTensor(const TensorView& view, v1::ArchiveEntry& record) {
    TW_ASSIGN_OR_RETURN(const TensorSpec described,
                        FromProto(record.entry_descriptor().description()));
    if (described != view.spec()) {
      return Invalid("it is described as ", described, ", but is ",
                     view.spec());
    }
    if (!internal::HoldsViews(view.dtype())) {
      TW_RETURN_IF_ERROR(out_.WriteElements(view, buffer_crc_));
      return EndBuffer(record);
    }
    uint64_t end = 0;
    TW_RETURN_IF_ERROR(WriteStrings(view, record, [&](std::string_view text) {
      end += text.size();
      return internal::AsText(&end, sizeof(end));
    }));
    return WriteStrings(view, record,
                        [](std::string_view text) { return text; });
  }

  // One buffer, with the bytes that `bytes_of` gives for each string.
  template <typename BytesOf>
  absl::Status WriteStrings(const TensorView& view, v1::ArchiveEntry& record,
                            BytesOf bytes_of) {
    absl::Status status;
    internal::ForEachAddress(view, [&](const std::byte* element) {
      const std::string_view bytes =
          bytes_of(internal::Load<std::string_view>(element));
      status = out_.Write(bytes, buffer_crc_);
      return status.ok();
    });
    return status.ok() ? EndBuffer(record) : status;
  }

  absl::Status EndBuffer(v1::ArchiveEntry& record) {
    v1::ArchiveBuffer& buffer = *record.add_buffers();
    buffer.set_offset(buffer_start_);
    buffer.set_size(out_.position() - buffer_start_);
    buffer.set_crc32c(std::exchange(buffer_crc_, 0));
    TW_RETURN_IF_ERROR(out_.PadTo(internal::kArchiveAlignment));
    buffer_start_ = out_.position();
    return absl::OkStatus();
  }

  absl::Status WriteFooter(const Metadata& metadata,
                           std::optional<int64_t> rows) {
    TW_RETURN_IF_ERROR(CheckHeadIsDone(""));
    v1::ArchiveIndex rest;
    if (rows.value_or(0) < 0)
      return Invalid("a table cannot have ", *rows, " rows");
    if (rows) rest.set_rows(*rows);
    for (const auto& [key, value] : metadata) {
      if (!internal::IsUtf8(key) || !internal::IsUtf8(value)) {
        return Invalid("metadata ", Quote(key), " is not UTF-8");
      }
      (*rest.mutable_metadata())[key] = value;
    }
    std::string index;
    for (const std::string& record : std::exchange(records_, {}))
      internal::AppendBytesField(v1::ArchiveIndex::kEntriesFieldNumber, record,
                                 index);
    index += internal::Deterministic(rest);
    std::string trailer;
    AppendNumber<uint64_t>(out_.position(), trailer);
    AppendNumber<uint64_t>(index.size(), trailer);
    AppendNumber(Crc32c(index), trailer);
    AppendNumber(Crc32c(trailer, Crc32c(header_)), trailer);
    trailer += internal::kArchiveMagic;
    TW_RETURN_IF_ERROR(out_.Write(index));
    return out_.Write(trailer);
  }

  std::unique_ptr<OutputFile> file_;
  Sink& sink_;
  internal::PayloadWriter out_;
  std::string header_;
  std::vector<std::string> records_;  // Each a serialized ArchiveEntry.
  // Of the buffer that is being written.
  int64_t buffer_start_ = internal::kArchiveHeaderSize;
  uint32_t buffer_crc_ = 0;
  absl::flat_hash_set<std::string> names_;
  absl::flat_hash_map<std::string, Part> chosen_;  // The names that we chose.
  std::optional<OpenHead> open_;
  absl::Status status_;
};

absl::StatusOr<ArchiveWriter> ArchiveWriter::Create(const std::string& path,
                                                    OutputOptions options) {
  TW_ASSIGN_OR_RETURN(auto file, OutputFile::Create(path, std::move(options)));
  ArchiveWriter writer(file.get());
  writer.state_->Own(std::move(file));
  return writer;
}

ArchiveWriter::ArchiveWriter(Sink* sink)
    : state_(std::make_unique<State>(*sink)) {}
ArchiveWriter::ArchiveWriter(ArchiveWriter&&) noexcept = default;
ArchiveWriter& ArchiveWriter::operator=(ArchiveWriter&&) noexcept = default;
ArchiveWriter::~ArchiveWriter() = default;

absl::Status ArchiveWriter::Add(const std::string& name, const Column& value) {
  TW_RETURN_IF_ERROR(
      Annotate(internal::CheckMasks(value), "entry " + Quote(name)));
  std::vector<CompositeWrite> entries = FlattenComposite(name, value);
  if (value.present) {
    entries.emplace_back(TensorEntry(name + "/present", *value.present))
        .descriptor.set_role(v1::EntryDescriptor::PRESENT_MASK);
  }
  if (value.kindless) {
    entries.emplace_back(TensorEntry(name + "/kindless", *value.kindless))
        .descriptor.set_role(v1::EntryDescriptor::KINDLESS_MASK);
  }
  return state_->WriteColumn(std::move(entries));
}

absl::Status ArchiveWriter::Write(const CompositeWrite& entry) {
  return state_->Write(entry);
}

absl::Status ArchiveWriter::Close(const Metadata& metadata,
                                  std::optional<int64_t> rows) {
  return state_->Close(metadata, rows);
}

}  // namespace tensorwire
