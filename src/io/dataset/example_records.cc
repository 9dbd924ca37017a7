#include "io/dataset/example_records.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "core/base/string_building.h"
#include "core/tensor/fill_budget.h"
#include "proto/example/flat_column.h"
#include "proto/example/gatherer.h"
#include "tensorwire/status.h"

namespace tensorwire::internal {
namespace {

class ExampleBatchReader final : public BatchReader {
 public:
  ExampleBatchReader(std::shared_ptr<RecordReader> records,
                     ExampleBatchOptions options)
      : records_(std::move(records)),
        options_(std::move(options)),
        gatherer_(
            {.limits = options_.limits, .wants = [this](const FeatureKey& key) {
               return options_.filter.Keeps(key);
             }}) {}

  RecordSizes sizes() const override { return sizes_; }

 private:
  NextTable ReadBatch() override {
    for (int64_t bytes = 0;
         !IsBatchFull(gatherer_.rows(), gatherer_.column_count(), bytes);) {
      TW_ASSIGN_OR_RETURN(const auto record, records_->Next());
      if (!record) break;
      if (const absl::Status status = gatherer_.Add(*record); !status.ok())
        return Annotate(status, records_->Where());
      sizes_.Add(std::ssize(*record));
      bytes += std::ssize(*record);
    }
    sizes_.compression = records_->compression();
    if (gatherer_.scanner().saw_unknown_fields() && options_.on_note) {
      std::exchange(options_.on_note, nullptr)(
          "some records have fields that are not part of an Example; only "
          "their "
          "features are read");
    }
    if (gatherer_.rows() > 0) return gatherer_.TakeTable();
    TW_RETURN_IF_ERROR(
        Annotate(options_.filter.CheckKeptAny(), records_->name()));
    return std::nullopt;
  }

  absl::StatusOr<std::optional<Census>> SurveyAhead() override {
    if (!options_.reopen) return std::nullopt;
    ExampleBatchReader again(std::make_shared<RecordReader>(options_.reopen()),
                             {options_.filter, options_.limits});
    Census census;
    TW_RETURN_IF_ERROR(CountBatches(again, /*reads_values=*/false, census));
    return census;
  }

  std::shared_ptr<RecordReader> records_;
  ExampleBatchOptions options_;
  ColumnGatherer gatherer_;
  RecordSizes sizes_;
};

}  // namespace

std::unique_ptr<BatchReader> ParseExampleBatches(
    std::shared_ptr<RecordReader> records, ExampleBatchOptions options) {
  return std::make_unique<ExampleBatchReader>(std::move(records),
                                              std::move(options));
}

absl::Status ExampleEncoder::StartBatch(const Table& batch) {
  constexpr int64_t kBytesAtOnce = 1 << 20;
  constexpr int64_t kRecordOverhead = 16;
  TW_ASSIGN_OR_RETURN(std::vector<FlatColumn> columns, FlattenTable(batch));
  TW_RETURN_IF_ERROR(CastToExampleKinds(columns, [&](const FeatureKey& key) {
    if (rounded_.insert(key).second && on_note_) on_note_(RoundingNote(key));
  }));
  int64_t bytes = 0;
  for (const FlatColumn& column : columns) {
    bytes += column.values.view().size_bytes() +
             (column.splits.empty() ? 0 : column.rows);
  }
  // Rows without elements cost the input nothing.
  TW_RETURN_IF_ERROR(FillBudget(limits_).Take(
      std::max<int64_t>(0, batch.rows() - bytes), kRecordOverhead,
      [] { return "the empty records"; }));
  batch_rows_ = batch.rows();
  rows_encoded_ = 0;
  rows_at_once_ = std::clamp<int64_t>(
      kBytesAtOnce / (1 + bytes / (batch_rows_ + 1)), 1, 4096);
  encoder_.emplace(std::move(columns));
  return absl::OkStatus();
}

NextRecord ExampleEncoder::Next() {
  while (waiting_.empty()) {
    if (!encoder_ || rows_encoded_ == batch_rows_) {
      encoder_.reset();  // So that memory holds one batch at a time.
      TW_ASSIGN_OR_RETURN(const std::optional<Table> batch, batches_.Next());
      if (!batch) return std::nullopt;
      TW_RETURN_IF_ERROR(StartBatch(*batch));
      continue;
    }
    const int64_t begin = rows_encoded_;
    rows_encoded_ = std::min(batch_rows_, begin + rows_at_once_);
    TW_ASSIGN_OR_RETURN(records_, encoder_->Encode(begin, rows_encoded_));
    TW_ASSIGN_OR_RETURN(waiting_, records_.As<std::string_view>());
  }
  ++records_given_;
  return std::exchange(waiting_, waiting_.subspan(1)).front();
}

std::string ExampleEncoder::Where(const std::string& label) const {
  const std::string place =
      batches_.PlaceOf(rows_encoded_ - std::ssize(waiting_) - 1);
  return place.empty() ? Cat(label, label.empty() ? "" : ": ", "record ",
                             records_given_ - 1)
                       : place;
}

}  // namespace tensorwire::internal
