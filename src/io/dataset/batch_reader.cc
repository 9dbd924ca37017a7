#include "io/dataset/batch_reader.h"

#include <algorithm>
#include <utility>
#include <variant>
#include <vector>

#include "core/base/errors.h"
#include "core/base/string_building.h"
#include "proto/example/flat_column.h"
#include "tensorwire/composite.h"
#include "tensorwire/status.h"

namespace tensorwire::internal {
namespace {

class GivenBatchReader final : public BatchReader {
 public:
  GivenBatchReader(std::function<NextTable()> next,
                   std::vector<std::string> order)
      : next_(std::move(next)), order_(std::move(order)) {}

  std::vector<std::string> column_order() const override { return order_; }

 private:
  NextTable ReadBatch() override {
    TW_ASSIGN_OR_RETURN(std::optional<Table> batch, next_());
    if (!batch || is_spooling_) return batch;
    TW_ASSIGN_OR_RETURN(const auto columns, FlattenTable(*batch));
    if (std::ranges::none_of(columns, [&](const FlatColumn& column) {
          return IsKindUncertain(column);
        })) {
      TW_RETURN_IF_ERROR(census_.Add(batch->rows(), columns));
      return batch;
    }
    is_spooling_ = true;
    auto spool = std::make_unique<TableSpool>(std::move(census_));
    TW_RETURN_IF_ERROR(spool->Add(*batch));
    TW_RETURN_IF_ERROR(ContinueFrom(std::move(spool)));
    return Next();
  }

  // Survey spools everything itself.
  absl::StatusOr<std::optional<Census>> SurveyAhead() override {
    is_spooling_ = true;
    return std::nullopt;
  }

  // The dtype of empty lists is often only the default of whatever made them.
  bool IsKindUncertain(const FlatColumn& column) const {
    if (column.values.view().num_elements() > 0 || !column.HasKind())
      return false;
    const auto known = census_.features.find(column.key);
    return known == census_.features.end() ||
           known->second.dtype != column.values.dtype();
  }

  std::function<NextTable()> next_;
  std::vector<std::string> order_;
  Census census_;
  bool is_spooling_ = false;
};

class OneBatchReader final : public BatchReader {
 public:
  explicit OneBatchReader(Table table) : table_(std::move(table)) {}

 private:
  NextTable ReadBatch() override {
    if (std::exchange(is_read_, true)) return std::nullopt;
    return table_;
  }

  absl::StatusOr<std::optional<Census>> SurveyAhead() override {
    TW_ASSIGN_OR_RETURN(const auto columns, FlattenTable(table_));
    Census census;
    TW_RETURN_IF_ERROR(census.Add(table_.rows(), columns));
    return census;
  }

  Table table_;
  bool is_read_ = false;
};

class CastingReader final : public BatchReader {
 public:
  CastingReader(std::shared_ptr<BatchReader> source, DType dtype)
      : source_(std::move(source)), dtype_(dtype) {}

  RecordSizes sizes() const override { return source_->sizes(); }
  std::vector<std::string> column_order() const override {
    return source_->column_order();
  }

 private:
  absl::StatusOr<std::optional<Census>> SurveyAhead() override {
    TW_ASSIGN_OR_RETURN(Census census, source_->Survey());
    has_several_ = census.features.size() > 1;
    for (auto& [key, feature] : census.features) {
      if (feature.dtype != DType::kInvalid &&
          IsCastTo(dtype_, feature.dtype, *has_several_))
        feature.dtype = dtype_;
    }
    return census;
  }

  NextTable ReadBatch() override {
    if (!has_several_) TW_RETURN_IF_ERROR(SurveyAhead().status());
    TW_ASSIGN_OR_RETURN(const std::optional<Table> batch, source_->Next());
    if (!batch) return std::nullopt;
    Table::Columns columns;
    for (const auto& [name, column] : *batch) {
      absl::StatusOr<Column> cast =
          CastColumn(column, dtype_, has_several_.value_or(true));
      if (!cast.ok()) {
        return Annotate(cast.status(),
                        rows_ == 0
                            ? Quote(name)
                            : Cat(Quote(name), ", counting from row ", rows_));
      }
      columns[name] = *std::move(cast);
    }
    rows_ += batch->rows();
    return Table::Make(std::move(columns), batch->rows());
  }

  std::shared_ptr<BatchReader> source_;
  DType dtype_;
  std::optional<bool> has_several_;
  int64_t rows_ = 0;
};

// Of the elements, and not of the splits or indices.
DType ValuesDType(const Value& value) {
  if (const auto* dense = std::get_if<Tensor>(&value)) return dense->dtype();
  const auto& composite = std::get<Composite>(value);
  const absl::StatusOr<SparseParts> sparse = composite.AsSparse();
  if (sparse.ok()) return sparse->values.dtype();
  return composite.components().empty() ? DType::kInvalid
                                        : composite.components()[0].dtype();
}

}  // namespace

NextTable BatchReader::Next() {
  return spool_ != nullptr ? spool_->NextBatch() : ReadBatch();
}

absl::StatusOr<Census> BatchReader::Survey() {
  if (spool_ == nullptr) {
    TW_ASSIGN_OR_RETURN(std::optional<Census> census, SurveyAhead());
    if (census) return *std::move(census);
    TW_RETURN_IF_ERROR(ContinueFrom(std::make_unique<TableSpool>()));
  }
  return spool_->census();
}

absl::StatusOr<std::unique_ptr<TableSpool>> BatchReader::SpoolAll() {
  auto spool = std::make_unique<TableSpool>();
  TW_RETURN_IF_ERROR(ForEachBatch(
      *this, [&](const Table& batch) { return spool->Add(batch); }));
  return spool;
}

std::vector<FeatureKey> BatchReader::KeysInOrder(const Census& census) const {
  const std::vector<std::string> first = column_order();
  std::vector<FeatureKey> keys;
  keys.reserve(census.features.size());
  for (const auto& [key, feature] : census.features) keys.push_back(key);
  std::ranges::sort(keys, {}, [&](const FeatureKey& key) {
    return std::pair(std::ranges::find(first, key.name) - first.begin(),
                     census.NameOf(key));
  });
  return keys;
}

absl::Status BatchReader::ContinueFrom(std::unique_ptr<TableSpool> spool) {
  TW_RETURN_IF_ERROR(ForEachBatch(
      *this, [&](const Table& batch) { return spool->Add(batch); }));
  spool_ = std::move(spool);
  return absl::OkStatus();
}

absl::Status CountBatches(BatchReader& reader, bool reads_values,
                          Census& census) {
  return ForEachBatch(reader, [&](const Table& batch) -> absl::Status {
    TW_ASSIGN_OR_RETURN(const auto columns, FlattenTable(batch));
    return census.Add(batch.rows(), columns, reads_values);
  });
}

bool IsBatchFull(int64_t rows, int64_t columns, int64_t bytes) {
  constexpr int64_t kMostRows = 1 << 16;
  // Each column of a batch has a fixed cost, which its bytes should outweigh.
  constexpr int64_t kBytesForEachColumn = 2 << 10;
  const int64_t most_bytes =
      std::clamp<int64_t>(columns * kBytesForEachColumn, 1 << 20, 8 << 20);
  // A missing row costs memory too.
  const int64_t most_cells = std::clamp<int64_t>(4 * bytes, kMostRows, 1 << 20);
  return rows >= kMostRows || bytes >= most_bytes ||
         rows * columns >= most_cells;
}

std::unique_ptr<BatchReader> GivenBatches(
    std::function<NextTable()> next, std::vector<std::string> column_order) {
  return std::make_unique<GivenBatchReader>(std::move(next),
                                            std::move(column_order));
}

std::unique_ptr<BatchReader> OneBatch(Table table) {
  return std::make_unique<OneBatchReader>(std::move(table));
}

absl::StatusOr<Column> CastColumn(const Column& column, DType dtype,
                                  bool among_others) {
  if (!IsCastTo(dtype, ValuesDType(column), among_others)) return column;
  TW_ASSIGN_OR_RETURN(Column cast, Cast(column.value(), dtype));
  cast.present = column.present;
  cast.kindless = column.kindless;
  return cast;
}

std::unique_ptr<BatchReader> CastBatches(std::shared_ptr<BatchReader> source,
                                         DType dtype) {
  return std::make_unique<CastingReader>(std::move(source), dtype);
}

}  // namespace tensorwire::internal
