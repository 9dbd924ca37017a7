#include <algorithm>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "core/base/string_building.h"
#include "io/dataset/json_feature.h"
#include "io/dataset/json_lines.h"
#include "proto/example/columns.h"
#include "proto/example/flat_column.h"
#include "tensorwire/status.h"

namespace tensorwire::internal {
namespace {

// One column, and how to write it so that it reads back the same.
class LineColumn {
 public:
  LineColumn(FlatColumn column, const Census& census, bool is_bare)
      : column_(std::move(column)),
        name_(census.NameOf(column_.key)),
        is_bare_(is_bare) {
    const FeatureCensus& feature = census.features.at(column_.key);
    has_kind_ = feature.dtype != DType::kInvalid;
    has_steps_ = feature.steps.most > 0;
    if (!has_kind_ || feature.length.most > 0) return;
    const auto* const kind = std::ranges::find(
        kSpelledKinds, ExampleKindOf(feature.dtype), &SpelledKind::dtype);
    if (kind != kSpelledKinds.end()) spelled_kind_ = kind->key;
  }

  // For a value with more dims than a feature has.
  LineColumn(std::string name, RaggedParts nested,
             std::optional<Tensor> present)
      : name_(std::move(name)), nested_(std::move(nested)) {
    column_.present = std::move(present);
  }

  void Put(int64_t row, ValuesWriter& json) const {
    const bool is_list = column_.key.is_list;
    if (!column_.Has(row) && (is_list || !column_.IsKindless(row))) return;
    json.PutKey(name_);
    if (nested_) return json.PutRow(*nested_, row);
    if (!is_list) return PutList(row, json);
    if (!has_steps_) return PutSpelled(kNoStepsKey, json);
    json.Open("[");
    for (int64_t step = column_.FirstList(row);
         step < column_.FirstList(row + 1); ++step)
      PutList(step, json);
    json.Close(']');
  }

 private:
  static void PutSpelled(std::string_view key, ValuesWriter& json) {
    json.Open("{");
    if (!key.empty()) {
      json.PutKey(key);
      json.Open("[");
      json.Close(']');
    }
    json.Close('}');
  }

  void PutList(int64_t list, ValuesWriter& json) const {
    if (has_kind_ && column_.IsKindless(list)) return PutSpelled("", json);
    if (!spelled_kind_.empty()) return PutSpelled(spelled_kind_, json);
    const int64_t first = column_.FirstValue(list);
    const int64_t count = column_.FirstValue(list + 1) - first;
    const bool is_bare = is_bare_ && count == 1;
    if (!is_bare) json.Open("[");
    json.PutElements(column_.values.dtype(), column_.ValueAt(first), count);
    if (!is_bare) json.Close(']');
  }

  FlatColumn column_;
  std::string name_;
  std::optional<RaggedParts> nested_;
  bool is_bare_ = false;
  bool has_kind_ = true;
  bool has_steps_ = true;
  // Set if the column has no value to show its kind.
  std::string_view spelled_kind_;
};

absl::Status PutRowsOf(int64_t rows, const std::vector<LineColumn>& columns,
                       ValuesWriter& json) {
  for (int64_t row = 0; row < rows && json.status().ok(); ++row) {
    json.Open("{");
    for (const LineColumn& column : columns) column.Put(row, json);
    json.Close('}');
    json.EndLine();
  }
  return json.status();
}

}  // namespace

absl::Status PutJsonLines(BatchReader& batches, ValuesWriter& json) {
  TW_ASSIGN_OR_RETURN(const Census census, batches.Survey());
  const std::vector<std::string> order = batches.column_order();
  return ForEachBatch(batches, [&](const Table& batch) -> absl::Status {
    TW_ASSIGN_OR_RETURN(std::vector<FlatColumn> flat, FlattenTable(batch));
    if (!order.empty()) {
      std::ranges::sort(flat, {}, [&](const FlatColumn& column) {
        return std::pair(
            std::ranges::find(order, column.key.name) - order.begin(),
            column.key);
      });
    }
    std::vector<LineColumn> columns;
    for (FlatColumn& column : flat) {
      if (!census.features.contains(column.key)) return InputChanged();
      const FeatureSpec spec = census.SpecOf(column.key);
      columns.emplace_back(
          std::move(column), census,
          spec.kind == FeatureSpec::Kind::kFixed && spec.shape.rank() == 0);
    }
    return PutRowsOf(batch.rows(), columns, json);
  });
}

absl::Status PutJsonLines(const Table& table, ValuesWriter& json) {
  std::vector<LineColumn> nested;
  Table::Columns features;
  json.CheckEmptyLists(*Shape::Make({table.size() == 0 ? table.rows() : 0, 0}));
  for (const auto& [name, column] : table) {
    TW_ASSIGN_OR_RETURN(RaggedParts parts,
                        Annotate(RowsOf(column), Quote(name)));
    json.CheckEmptyLists(parts.values.shape());
    if (parts.row_splits.size() <= 2 &&
        parts.values.shape().rank() <= (parts.row_splits.empty() ? 2 : 1)) {
      features.emplace(name, column);
      continue;
    }
    TW_ASSIGN_OR_RETURN(
        std::optional<Tensor> present,
        Annotate(PlainMask("present", column.present, table.rows()),
                 Quote(name)));
    nested.emplace_back(name, std::move(parts), std::move(present));
  }
  TW_RETURN_IF_ERROR(json.status());
  TW_ASSIGN_OR_RETURN(const Table plain,
                      Table::Make(std::move(features), table.rows()));
  TW_ASSIGN_OR_RETURN(std::vector<FlatColumn> flat, FlattenTable(plain));
  Census census;
  TW_RETURN_IF_ERROR(census.Add(table.rows(), flat));
  std::vector<LineColumn> columns;
  for (FlatColumn& column : flat) {
    const bool is_bare =
        column.splits.empty() && column.values.shape().rank() == 1;
    columns.emplace_back(std::move(column), census, is_bare);
  }
  std::ranges::move(nested, std::back_inserter(columns));
  return PutRowsOf(table.rows(), columns, json);
}

}  // namespace tensorwire::internal
