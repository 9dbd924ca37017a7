// What formats share for making and using entries.

#ifndef TENSORWIRE_IO_DOCUMENT_ENTRIES_H_
#define TENSORWIRE_IO_DOCUMENT_ENTRIES_H_

#include <string>
#include <string_view>

#include "core/base/errors.h"
#include "core/tensor/fill_budget.h"
#include "io/dataset/name_filter.h"
#include "tensorwire/document.h"

namespace tensorwire::internal {

Values LoneValue(Column value);

// "entry 'name'".
inline std::string EntryLabel(std::string_view name) {
  return "entry " + Quote(name);
}

// False if the only entry is merely named after its file.
inline bool HasOwnNames(const Values& values) {
  return values.is_lone() ? !values.entries[0].full_name.empty()
                          : values.named || !values.entries.empty();
}

// Entries that are called 0, 1, 2 and so on are taken for records, unless they
// are known to be columns. Where a format has no place for Values::rows, this
// key of the metadata says so.
inline constexpr std::string_view kRowsKey = "tensorwire.rows";

// An entry that is valid in its format, but that we cannot read.
Entry RefusedEntry(const std::string& name, const absl::Status& reason);

// `error`, followed by the names that there are.
absl::Status OfferEntries(const absl::Status& error, const Values& values);

// As ReadOptions::name and ReadOptions::match. Both keep the metadata, the
// extras and the full names.
absl::StatusOr<Values> KeepNamed(Values values, const std::string& name);
absl::StatusOr<Values> KeepMatching(Values values,
                                    const NamePatterns& patterns);

// For a format that cannot say that a row is missing. It refuses a column that
// has such rows, unless that was asked for as a lone value.
absl::StatusOr<Value> LoadPlain(const Values& values, const Entry& entry);
absl::StatusOr<Value> OnlyPlainValue(const Values& values);

// The entry's value, or a refusal that names the entry if it is a composite.
absl::StatusOr<Tensor> LoadDense(const Entry& entry, std::string_view format);

absl::StatusOr<Table> LoadTable(const Values& columns);

// Makes every load follow ReadOptions::aliasing, catch a failed allocation, and
// start its errors with `label`. The formats themselves alias what their Source
// gives them, which under kNever is a copy.
void GuardLoads(Aliasing aliasing, const std::string& label,
                Document& document);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DOCUMENT_ENTRIES_H_
