#include "io/document/head.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "core/base/errors.h"
#include "proto/composite/components.h"
#include "proto/example/columns.h"

namespace tensorwire::internal {
namespace {

absl::StatusOr<Column> FirstRowsOf(const Column& column, int64_t wanted) {
  TW_ASSIGN_OR_RETURN(const int64_t all, CountRows(column));
  if (all <= wanted) return column;
  const auto* const composite = std::get_if<Composite>(&column);
  TW_ASSIGN_OR_RETURN(RaggedParts parts, composite != nullptr
                                             ? composite->AsRagged()
                                             : RowsOf(column));
  int64_t lists = wanted;
  int64_t items = wanted;
  for (Tensor& splits : parts.row_splits) {
    lists = std::exchange(items, IndexAt(splits, items));
    TW_ASSIGN_OR_RETURN(splits, splits.Slice(0, 0, lists + 1));
  }
  TW_ASSIGN_OR_RETURN(parts.values, parts.values.Slice(0, 0, items));
  Column head = parts.values;
  if (!parts.row_splits.empty()) {
    TW_ASSIGN_OR_RETURN(head,
                        Composite::Ragged(parts.values, parts.row_splits));
  }
  if (column.present) {
    TW_ASSIGN_OR_RETURN(head.present, column.present->Slice(0, 0, wanted));
  }
  if (column.kindless) {
    TW_ASSIGN_OR_RETURN(head.kindless, column.kindless->Slice(0, 0, lists));
  }
  return head;
}

}  // namespace

absl::Status KeepFirstRows(int64_t rows, Document& document) {
  auto* const values = std::get_if<Values>(&document.content);
  if (values == nullptr) {
    return Advise(
        Invalid(
            "it has no rows or records, so the first ones cannot be chosen"),
        Remedy::Kind::kChooseEntry);
  }
  if (values->rows) values->rows = std::min(*values->rows, rows);
  for (Entry& entry : values->entries) {
    entry.spec.reset();
    entry.members.clear();
    entry.load = [load = entry.load, name = entry.name,
                  rows]() -> absl::StatusOr<Column> {
      TW_ASSIGN_OR_RETURN(const Column column, load());
      return Annotate(FirstRowsOf(column, rows), Quote(name));
    };
  }
  return absl::OkStatus();
}

}  // namespace tensorwire::internal
