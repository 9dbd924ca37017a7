#include <ranges>
#include <set>

#include "absl/functional/function_ref.h"
#include "core/base/unicode.h"
#include "io/document/format.h"
#include "io/document/message_type.h"

namespace tensorwire {
namespace internal {
namespace {

// What every container asks of its names and its metadata.
absl::Status CheckNames(const Document& document) {
  if (!document.named && document.entries.empty()) {
    return document.OnlyValue().status();
  }
  std::set<std::string_view> names;
  for (const Entry& entry : document.entries) {
    if (!IsUtf8(entry.name)) {
      return Invalid(EntryLabel(entry.name),
                     ": the name is not UTF-8; give another");
    }
    if (!names.insert(entry.name).second) {
      return Invalid(EntryLabel(entry.name), ": the name is used twice");
    }
  }
  for (const auto& [key, value] : document.metadata) {
    if (!IsUtf8(key) || !IsUtf8(value)) {
      return Invalid("metadata ", Quote(key), " is not UTF-8");
    }
  }
  return absl::OkStatus();
}

// A stream as the format can hold it.
absl::StatusOr<Document> StreamFor(const Format& format, const Document& stream,
                                   const Limits& limits) {
  const bool takes_entries =
      format.holds == Holds::kNamedValues ||
      (stream.read_columns && format.holds == Holds::kValue);
  return takes_entries ? AsEntries(stream, limits) : OnlyRecord(stream);
}

// Calls `write` with what the format can hold of the document.
absl::Status WriteAs(const Format& format, const Document& document,
                     const WriteOptions& options,
                     absl::FunctionRef<absl::Status(const Document&)> write) {
  if (document.kind() == Document::Kind::kRecords &&
      format.holds != Holds::kRecords) {
    TW_ASSIGN_OR_RETURN(const Document entries,
                        StreamFor(format, document, options.limits));
    return WriteAs(format, entries, options, write);
  }
  if (format.holds == Holds::kNamedValues) {
    TW_RETURN_IF_ERROR(CheckNames(document));
  }
  const bool holds_values =
      format.holds == Holds::kValue || format.holds == Holds::kNamedValues;
  if (options.on_omission && !document.metadata.empty() &&
      format.holds != Holds::kNamedValues) {
    options.on_omission(
        Cat("the format ", format.name, " has no place for the metadata"));
  }
  if (options.on_omission && document.kind() == Document::Kind::kMessage &&
      document.named && holds_values) {
    options.on_omission("only the tensors of the message are written");
  }
  if (options.on_omission && !document.extras.empty() && holds_values &&
      !format.keeps_extras) {
    options.on_omission(
        "what is no weight is left out: " +
        QuoteAll(document.extras | std::views::transform(&Entry::name)));
  }
  return write(document);
}

}  // namespace
}  // namespace internal

using internal::Invalid;

absl::Status WriteDocument(const Document& document, Sink* sink,
                           const WriteOptions& options) {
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
  WriteOptions resolved = options;
  if (!resolved.compression && CompressionOf(path) != Compression::kNone) {
    resolved.compression = CompressionOf(path);
  }
  if (document.kind() == Document::Kind::kModel &&
      internal::TypeNamedBy(path) == "SavedModel") {
    return Invalid("only a model's signatures would be written to ",
                   internal::Quote(path), "; choose another name");
  }
  const absl::StatusOr<const internal::Format*> format =
      options.format.empty() ? internal::FormatOfOutput(path)
                             : internal::FormatNamed(options.format);
  if (format.ok() && (*format)->write_files != nullptr && path != "-") {
    return internal::CatchOutOfMemory([&] {
      return internal::WriteAs(
          **format, document, options, [&](const Document& fitted) {
            return (*format)->write_files(fitted, path, options);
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

}  // namespace tensorwire
