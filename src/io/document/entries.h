#ifndef TENSORWIRE_IO_DOCUMENT_ENTRIES_H_
#define TENSORWIRE_IO_DOCUMENT_ENTRIES_H_

// What formats share for making and using the entries of a Document.

#include <memory>
#include <string>
#include <string_view>

#include "core/base/errors.h"
#include "core/tensor/fill_budget.h"
#include "tensorwire/document.h"

namespace tensorwire::internal {

Document LoneValue(Value value);

// "entry 'name'".
inline std::string EntryLabel(std::string_view name) {
  return "entry " + Quote(name);
}

// As ReadOptions::match.
bool MatchesPattern(const std::string& name, const std::string& pattern);

// An entry that is valid in its format, but that we cannot read.
Entry RefusedEntry(const std::string& name, const absl::Status& reason);

// `error`, followed by the names that the document has.
absl::Status OfferEntries(const absl::Status& error, const Document& document);

// The entry's value, or a refusal that names the entry if it is a composite.
absl::StatusOr<Tensor> LoadDense(const Entry& entry, std::string_view format);

// The columns of a stream that has them, or else the document itself.
inline absl::StatusOr<Document> ColumnsIfAny(const Document& document) {
  return document.read_columns ? document.read_columns(std::nullopt) : document;
}

// For a fault that turns up in `stream.records`, after the file was opened.
inline absl::Status InFile(const Document& stream, const absl::Status& fault) {
  return stream.label.empty() ? fault : Annotate(fault, stream.label);
}

// The document in a stream that has one record.
absl::StatusOr<Document> OnlyRecord(const Document& stream);

// A file's only value, or else its entry of that name.
absl::StatusOr<Value> PickInput(const Document& document,
                                const NamedFile& file);

// The records of a stream as entries named "0", "1" and so on, which share one
// fill limit.
absl::StatusOr<Document> RecordsAsEntries(const Document& stream,
                                          const Limits& limits);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DOCUMENT_ENTRIES_H_
