#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/base/parallel.h"
#include "core/base/unicode.h"
#include "io/document/format.h"
#include "io/document/log_source.h"
#include "io/document/message_type.h"
#include "io/document/record_source.h"
#include "io/document/sharded_output.h"
#include "io/records/shard_sets.h"

namespace tensorwire {
namespace internal {
namespace {

// What every container asks of its names and its metadata.
absl::Status CheckNames(const Values& values) {
  if (!values.named && values.entries.empty())
    return values.OnlyValue().status();
  std::set<std::string_view> names;
  for (const Entry& entry : values.entries) {
    if (!IsUtf8(entry.name)) {
      return Invalid(EntryLabel(entry.name),
                     ": the name is not UTF-8; give another");
    }
    if (!names.insert(entry.name).second) {
      return Invalid(EntryLabel(entry.name), ": the name is used twice");
    }
  }
  for (const auto& [key, value] : values.metadata) {
    if (!IsUtf8(key) || !IsUtf8(value)) {
      return Invalid("metadata ", Quote(key), " is not UTF-8");
    }
  }
  return absl::OkStatus();
}

bool HoldsOnlyValues(const Format& format) {
  return format.holds == Holds::kValue || format.holds == Holds::kNamedValues;
}

// A stream as the format can hold it.
absl::StatusOr<Document> StreamFor(const Format& format, const Document& stream,
                                   const Limits& limits) {
  RecordSource& source = stream.records()->source();
  if (format.holds == Holds::kNamedValues ||
      (source.has_columns() && format.holds == Holds::kValue))
    return AsEntries(stream, limits);
  return OnlyRecord(source);
}

void NoteOmissions(const Format& format, const Document& document,
                   const WriteOptions& options) {
  const Values& values = document.values();
  if (!values.metadata.empty() && format.holds != Holds::kNamedValues &&
      !format.keeps_metadata)
    options.on_omission(
        Cat("the format ", format.name, " has no place for the metadata"));
  if (!HoldsOnlyValues(format) || !values.named) return;
  if (document.kind() == Document::Kind::kMessage &&
      document.message()->parsed != nullptr)
    options.on_omission("only the tensors of the message are written");
  if (!values.extras.empty() && !format.keeps_extras) {
    options.on_omission(Cat(
        "skipped ",
        Counted(std::ssize(values.extras), "entry that is not a weight",
                "entries that are not weights"),
        ": ", QuoteAll(values.extras | std::views::transform(&Entry::name))));
  }
}

// Calls `write` with what the format can hold of the document.
absl::Status WriteAs(const Format& format, const Document& document,
                     const WriteOptions& options,
                     absl::FunctionRef<absl::Status(const Document&)> write) {
  if (LogSource* const log = LogIn(document)) {
    if (format.is_table) {
      if (document.logs && options.on_omission)
        options.on_omission("only the logs are written, and not the weights");
      TW_ASSIGN_OR_RETURN(const Scalars scalars, log->ReadScalars());
      return write(scalars.read());
    }
    if (log->parser().options().match.empty())
      TW_RETURN_IF_ERROR(log->fault_beside());
    if (document.logs && options.on_omission)
      options.on_omission("only the weights are written, and not the logs");
    // One stream of records would mix the runs.
    if (!document.logs && !log->is_whole_run()) {
      TW_ASSIGN_OR_RETURN(const Document entries, AsEntries(document));
      return WriteAs(format, entries, options, write);
    }
  }
  if (document.records() != nullptr && format.holds != Holds::kRecords) {
    TW_ASSIGN_OR_RETURN(const Document entries,
                        StreamFor(format, document, options.limits));
    return WriteAs(format, entries, options, write);
  }
  if (document.model() != nullptr && HoldsOnlyValues(format))
    TW_RETURN_IF_ERROR(OwnValues(document).status());
  const Values& values = document.values();
  if (format.holds == Holds::kNamedValues)
    TW_RETURN_IF_ERROR(CheckNames(values));
  if (values.entries.empty() && values.rows > 0 && !format.keeps_row_count) {
    return Invalid("the format ", format.name, " cannot hold ",
                   Counted(*values.rows, "row"),
                   " without features; use .twa, .jsonl or .tfrecord");
  }
  if (options.on_omission) NoteOmissions(format, document, options);
  if (format.holds == Holds::kNamedValues && !format.keeps_row_count &&
      values.rows &&
      std::ranges::count(values.entries, "0", &Entry::name) > 0) {
    Values marked = values;
    marked.metadata[std::string(kRowsKey)] = Cat(*values.rows);
    return write(std::move(marked));
  }
  return write(document);
}

}  // namespace
}  // namespace internal

using internal::Invalid;

absl::Status WriteDocument(const Document& document, Sink* sink,
                           const WriteOptions& options) {
  TW_RETURN_IF_ERROR(internal::CheckThreads(options.threads));
  TW_ASSIGN_OR_RETURN(const internal::Format* format,
                      internal::FormatNamed(options.format));
  if (format->write == nullptr) {
    return Invalid("cannot write a ", format->name,
                   format->write_files != nullptr ? " to a stream" : "");
  }
  // A format that is named by an extension such as "gz" is compressed.
  WriteOptions resolved = options;
  if (!resolved.compression)
    resolved.compression = CompressionOf("a." + options.format);
  return internal::CatchOutOfMemory([&] {
    return internal::WriteAs(*format, document, resolved,
                             [&](const Document& fitted) {
                               return format->write(fitted, *sink, resolved);
                             });
  });
}

absl::Status WriteDocument(const Document& document, const std::string& path,
                           const WriteOptions& options) {
  TW_RETURN_IF_ERROR(internal::CheckThreads(options.threads));
  TW_RETURN_IF_ERROR(CheckOutsidePattern(path, document.path));
  WriteOptions resolved = options;
  if (const Compression named =
          CompressionOf(internal::WithoutShardCount(path));
      !resolved.compression && named != Compression::kNone) {
    resolved.compression = named;
  }
  if (document.kind() == Document::Kind::kModel &&
      internal::TypeNamedBy(path) == "SavedModel") {
    return Invalid("only a model's signatures would be written to ",
                   internal::Quote(path), "; choose another name");
  }
  TW_ASSIGN_OR_RETURN(const auto shards, internal::NumberedShards(path));
  const absl::StatusOr<const internal::Format*> format =
      options.format.empty()
          ? internal::FormatOfOutput(internal::WithoutShardCount(path))
          : internal::FormatNamed(options.format);
  // In "icon@2.npy" the number is a part of the name.
  if (!shards.empty() && format.ok() &&
      (*format)->holds == internal::Holds::kRecords) {
    if ((*format)->peek_record == nullptr)
      return Invalid("the format ", (*format)->name,
                     " is not written in shards");
    return internal::CatchOutOfMemory([&] {
      return internal::WriteShards(document, **format, path, resolved);
    });
  }
  if (format.ok() && (*format)->write_files != nullptr && path != "-") {
    return internal::CatchOutOfMemory([&] {
      return internal::WriteAs(
          **format, document, options, [&](const Document& fitted) {
            return (*format)->write_files(fitted.values(), path, options);
          });
    });
  }
  TW_ASSIGN_OR_RETURN(const auto file,
                      OutputFile::Create(path, options.output));
  TW_RETURN_IF_ERROR(format.status());
  if (resolved.format.empty()) resolved.format = (*format)->name;
  TW_RETURN_IF_ERROR(WriteDocument(document, file.get(), resolved));
  return file->Commit();
}

absl::Status WriteDocument(Values values, const std::string& path,
                           const WriteOptions& options) {
  return WriteDocument(Document(std::move(values)), path, options);
}

absl::Status WriteDocument(Values values, Sink* sink,
                           const WriteOptions& options) {
  return WriteDocument(Document(std::move(values)), sink, options);
}

}  // namespace tensorwire
