#include "io/dataset/read_ahead.h"

#include <optional>
#include <string_view>
#include <utility>

#include "core/base/errors.h"
#include "core/tensor/string_elements.h"
#include "proto/example/gatherer.h"

namespace tensorwire::internal {
namespace {

using RecordOwners = std::vector<std::shared_ptr<const void>>;

void KeepOwner(const std::shared_ptr<const void>& owner, RecordOwners& owners) {
  if (owners.empty() || owners.back() != owner) owners.push_back(owner);
}

// The records of a batch, until a thread parses them.
class UnparsedBatch {
 public:
  void Add(const SampledRecord& record) {
    KeepOwner(record.owner, owners_);
    records_.push_back({record.bytes, record.place, owners_.size() - 1});
    bytes_ += std::ssize(record.bytes) + int64_t{sizeof(Record)};
  }

  absl::Status GiveTo(Sampler::Use use) const {
    for (size_t i = 0; i < records_.size(); ++i) {
      // Another core has written them, and shuffled ones lie apart.
      if (i + 2 < records_.size()) PrefetchRecord(records_[i + 2].bytes);
      const Record& record = records_[i];
      TW_RETURN_IF_ERROR(
          use({record.bytes, record.place, owners_[record.owner]}));
    }
    return absl::OkStatus();
  }

  int64_t bytes() const { return bytes_; }

 private:
  struct Record {
    std::string_view bytes;
    RecordPlace place;
    size_t owner;
  };

  std::vector<Record> records_;
  RecordOwners owners_;
  int64_t bytes_ = 0;
};

// Whether its records were nearly all long strings, which parsing only points
// to.
bool IsMostlyLongStrings(const Table& batch, int64_t record_bytes) {
  constexpr int64_t kLongRecord = 16 << 10;
  if (record_bytes < kLongRecord * batch.rows()) return false;
  int64_t characters = 0;
  for (const auto& [name, column] : batch) {
    for (const Tensor& part : Flatten(column)) {
      if (part.dtype() == DType::kString) characters += CountCharacters(part);
    }
  }
  return characters > record_bytes - record_bytes / 16;
}

}  // namespace

NextTable ParseBatch(
    const std::vector<std::string>& paths, const ExampleReaderOptions& options,
    absl::FunctionRef<absl::StatusOr<bool>(Sampler::Use)> fill) {
  return CatchOutOfMemory([&]() -> NextTable {
    ColumnGatherer gatherer({.spec = &*options.spec,
                             .expected_rows = options.batch_size,
                             .limits = options.records.limits,
                             .borrow_large_strings = true});
    RecordPlace first;
    const auto owners = std::make_shared<RecordOwners>();
    const auto add = [&](const SampledRecord& record) {
      if (gatherer.rows() == 0) first = record.place;
      absl::Status status = gatherer.Add(record.bytes);
      if (gatherer.borrows()) KeepOwner(record.owner, *owners);
      if (!status.ok()) status = Annotate(status, record.place.In(paths));
      return status;
    };
    TW_ASSIGN_OR_RETURN(const bool is_batch, fill(add));
    if (!is_batch) return std::nullopt;
    TW_ASSIGN_OR_RETURN(Table table, gatherer.TakeTable(owners));
    absl::StatusOr<Table> unpacked =
        UnpackArrays(std::move(table), options.arrays, options.records.limits);
    if (unpacked.ok()) return *std::move(unpacked);
    return Annotate(unpacked.status(),
                    "the batch that starts at " + first.In(paths));
  });
}

ExampleReaderOptions ReadAhead::WithNoticesHeld() {
  ExampleReaderOptions held = options_;
  held.records = notices_.Collecting(options_.records);
  held.records.on_progress = options_.records.on_progress;
  return held;
}

ReadAhead::ReadAhead(const std::vector<std::string>& paths,
                     const ExampleReaderOptions& options)
    : paths_(paths),
      options_(options),
      workers_(std::make_shared<Workers>(options.threads)),
      sampler_(paths, WithNoticesHeld(), workers_),
      batches_(workers_) {}

void ReadAhead::StartBatch() {
  UnparsedBatch unparsed;
  const absl::StatusOr<bool> is_batch =
      sampler_.NextBatch([&](const SampledRecord& record) {
        unparsed.Add(record);
        return absl::OkStatus();
      });
  has_sampled_all_ = !is_batch.value_or(false);
  bytes_ahead_ += unparsed.bytes();
  sampler_.SetLead(unparsed.bytes());
  batches_.Push([this, is_batch, records = std::move(unparsed),
                 notices = notices_.Take()] {
    // A fault in these records comes before one that ended the reading.
    const auto fill = [&](Sampler::Use use) -> absl::StatusOr<bool> {
      TW_RETURN_IF_ERROR(records.GiveTo(use));
      return is_batch;
    };
    return Parsed{ParseBatch(paths_, options_, fill), records.bytes(), notices};
  });
}

NextTable ReadAhead::Next() {
  constexpr int64_t kMostBytesAhead = 32 << 20;
  while (!has_sampled_all_ && !batches_.full() &&
         bytes_ahead_ < kMostBytesAhead &&
         (parses_ahead_ || batches_.empty())) {
    StartBatch();
  }
  Parsed parsed = batches_.Pop();
  bytes_ahead_ -= parsed.bytes;
  if (parsed.batch.ok() && parsed.batch->has_value())
    parses_ahead_ = !IsMostlyLongStrings(**parsed.batch, parsed.bytes);
  parsed.notices.GiveTo(options_.records);
  return std::move(parsed.batch);
}

}  // namespace tensorwire::internal
