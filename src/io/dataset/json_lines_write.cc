#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "core/base/parallel.h"
#include "core/base/raw_bytes.h"
#include "core/base/string_building.h"
#include "core/tensor/layout.h"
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
        key_(census.NameOf(column_.key)),
        is_bare_(is_bare) {
    const FeatureCensus& feature = census.features.at(column_.key);
    has_kind_ = feature.dtype != DType::kInvalid;
    has_steps_ = feature.steps.most > 0;
    const DType dtype = column_.values.dtype();
    if (!HoldsViews(dtype)) print_ = ChooseNumberPrinter(dtype);
    values_ = column_.ValueAt(0);
    value_size_ = GetDTypeInfo(dtype).size;
    has_scalars_ = is_bare && has_kind_ && column_.splits.empty() &&
                   column_.item_size == 1 && !column_.present &&
                   !column_.kindless;
    if (!has_kind_ || feature.length.most > 0) return;
    const auto* const kind = std::ranges::find(
        kSpelledKinds, ExampleKindOf(feature.dtype), &SpelledKind::dtype);
    if (kind != kSpelledKinds.end()) spelled_kind_ = kind->key;
  }

  // For a value with more dims than a feature has.
  LineColumn(std::string_view name, RaggedParts nested,
             std::optional<Tensor> present)
      : key_(name), nested_(std::move(nested)) {
    column_.present = std::move(present);
  }

  void Put(int64_t row, ValuesWriter& json) const {
    if (!has_scalars_) return PutAny(row, json);
    json.PutKey(key_);
    PutValue(row, json);
  }

  // Roughly, the size of its text in `rows` rows.
  int64_t GuessSize(int64_t rows) const {
    const Tensor& values = nested_ ? nested_->values : column_.values;
    int64_t size = rows * key_.size() + 8 * values.view().num_elements();
    if (values.dtype() != DType::kString) return size;
    for (const std::string_view text : values.As<std::string_view>().value_or(
             std::span<const std::string_view>()))
      size += std::ssize(text);
    return size;
  }

 private:
  void PutValue(int64_t position, ValuesWriter& json) const {
    const std::byte* const value = values_ + position * value_size_;
    if (print_ == nullptr) return json.PutString(Load<std::string_view>(value));
    json.PutNumber(print_, column_.values.dtype(), value);
  }

  void PutAny(int64_t row, ValuesWriter& json) const {
    const bool is_list = column_.key.is_list;
    if (!column_.Has(row) && (is_list || !column_.IsKindless(row))) return;
    json.PutKey(key_);
    if (nested_) return json.PutRow(*nested_, row);
    if (!is_list) return PutList(row, json);
    if (!has_steps_) return PutSpelled(kNoStepsKey, json);
    json.Open("[");
    for (int64_t step = column_.FirstList(row);
         step < column_.FirstList(row + 1); ++step)
      PutList(step, json);
    json.Close(']');
  }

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
    if (count == 1) {
      PutValue(first, json);
    } else {
      json.PutElements(column_.values.dtype(), column_.ValueAt(first), count);
    }
    if (!is_bare) json.Close(']');
  }

  bool has_scalars_ = false;  // Each row is one value, without a list.
  const std::byte* values_ = nullptr;
  int64_t value_size_ = 0;
  NumberPrinter print_ = nullptr;  // Null for strings.
  FlatColumn column_;
  ValuesWriter::Key key_;
  std::optional<RaggedParts> nested_;
  bool is_bare_ = false;
  bool has_kind_ = true;
  bool has_steps_ = true;
  // Set if the column has no value to show its kind.
  std::string_view spelled_kind_;
};

// Some rows of a batch.
struct LineRun {
  absl::Status Put(ValuesWriter::Output write) const {
    ValuesWriter json(write, {});
    // In quotes, a column of NaNs would read back as strings.
    json.style().bare_words = true;
    for (int64_t row = first; row < end && json.status().ok(); ++row) {
      json.Open("{");
      for (const LineColumn& column : *columns) column.Put(row, json);
      json.Close('}');
      json.EndLine();
    }
    return json.Finish();
  }

  std::shared_ptr<const std::vector<LineColumn>> columns;
  int64_t first;
  int64_t end;
};

// Prints runs of rows on any thread, and writes them in order on this one.
class LineWriter {
 public:
  // One thread writes, and cannot keep up with more than these.
  static constexpr int kMostPrinters = 8;

  explicit LineWriter(const JsonLinesOutput& output)
      : write_(output.write), tasks_(std::min(output.threads, kMostPrinters)) {}

  absl::Status Add(int64_t rows, std::vector<LineColumn> columns) {
    int64_t size = 3 * rows;
    for (const LineColumn& column : columns) size += column.GuessSize(rows);
    const int64_t step = std::max<int64_t>(1, rows / (1 + size / kRunBytes));
    const auto shared =
        std::make_shared<const std::vector<LineColumn>>(std::move(columns));
    for (int64_t first = 0; first < rows; first += step) {
      tasks_.Push([run = LineRun{shared, first, std::min(rows, first + step)},
                   text = std::exchange(spare_, {})]() mutable {
        return Print(run, std::move(text));
      });
      if (tasks_.full()) TW_RETURN_IF_ERROR(WriteOldest());
    }
    return absl::OkStatus();
  }

  absl::Status Finish() {
    while (status_.ok() && !tasks_.empty()) WriteOldest().IgnoreError();
    return status_;
  }

 private:
  static constexpr int64_t kRunBytes = 512 << 10;

  struct Printed {
    LineRun run;
    std::string text;
    bool is_whole;
  };

  // A run that is far longer than was guessed is not held in memory.
  static Printed Print(const LineRun& run, std::string text) {
    text.clear();
    const absl::Status status = run.Put([&](std::string_view more) {
      text += more;
      return std::ssize(text) < 8 * kRunBytes ? absl::OkStatus()
                                              : absl::AbortedError("");
    });
    return {run, std::move(text), status.ok()};
  }

  absl::Status WriteOldest() {
    Printed printed = tasks_.Pop();
    status_ = printed.is_whole ? write_(printed.text) : printed.run.Put(write_);
    spare_ = std::move(printed.text);
    return status_;
  }

  ValuesWriter::Output write_;
  absl::Status status_;
  std::string spare_;
  OrderedTasks<Printed> tasks_;
};

}  // namespace

absl::Status PutJsonLines(BatchReader& batches, const JsonLinesOutput& output) {
  TW_ASSIGN_OR_RETURN(const Census census, batches.Survey());
  const std::vector<std::string> order = batches.column_order();
  LineWriter writer(output);
  const absl::Status status =
      ForEachBatch(batches, [&](const Table& batch) -> absl::Status {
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
        return writer.Add(batch.rows(), std::move(columns));
      });
  // A pipe gets the rows before a fault, however many were still waiting.
  TW_RETURN_IF_ERROR(writer.Finish());
  return status;
}

absl::Status PutJsonLines(const Table& table, const JsonLinesOutput& output) {
  ValuesWriter json(output.write, output.limits);  // It only checks.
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
  LineWriter writer(output);
  TW_RETURN_IF_ERROR(writer.Add(table.rows(), std::move(columns)));
  return writer.Finish();
}

}  // namespace tensorwire::internal
