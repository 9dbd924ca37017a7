#include "io/dataset/sampler.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/errors.h"
#include "io/dataset/batch_reader.h"

namespace tensorwire {
namespace internal {
namespace {

// Also takes the rank after the last.
int64_t FirstRowOfRank(int64_t rows, int64_t rank, int64_t ranks) {
  return rows / ranks * rank + std::min(rank, rows % ranks);
}

int64_t RowsOfRank(int64_t rows, const Share& shard) {
  return rows / shard.count + (shard.index < rows % shard.count ? 1 : 0);
}

}  // namespace

std::string RecordPlace::In(const std::vector<std::string>& paths) const {
  return Cat(Printable(paths[file]), ": record ", record);
}

absl::StatusOr<RecordReader> OpenShard(const std::vector<std::string>& paths,
                                       size_t file,
                                       const ExampleReaderOptions& options,
                                       RecordReaderOptions reading) {
  reading.name = Printable(paths[file]);
  TW_ASSIGN_OR_RETURN(InputFile input, options.open
                                           ? options.open(file)
                                           : InputFile::Open(paths[file]));
  return Annotate(RecordReader::Open(std::move(input), reading), reading.name);
}

uint64_t Sampler::Random::Next() {
  uint64_t bits = state += 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

Sampler::Sampler(std::vector<std::string> paths, ExampleReaderOptions options)
    : paths_(std::move(paths)),
      options_(std::move(options)),
      random_(Random{options_.seed}.For(options_.epoch)),
      later_files_(paths_.size()),
      wanted_batch_(options_.first_batch + options_.worker.index) {
  std::iota(later_files_.rbegin(), later_files_.rend(), size_t{0});
  for (size_t left = paths_.size(); options_.shuffle > 0 && left > 1; --left)
    std::swap(later_files_[left - 1], later_files_[random_.Below(left)]);
  random_ = random_.For(options_.shard.index);
  if (options_.shard.count == 1) return;

  const std::vector<int64_t>& counts = options_.record_counts;
  const int64_t rows = std::reduce(counts.begin(), counts.end());
  rows_left_ = RowsOfRank(rows, options_.shard);
  batch_count_ = CountBatchesOfRank(rows, options_);
  rows_to_skip_ =
      FirstRowOfRank(rows, options_.shard.index, options_.shard.count);
  while (!later_files_.empty() &&
         counts[later_files_.back()] <= rows_to_skip_) {
    rows_to_skip_ -= counts[later_files_.back()];
    later_files_.pop_back();
  }
}

NextRecord Sampler::NextOfRank() {
  while (rows_left_ != 0) {
    if (!reader_) {
      if (later_files_.empty()) break;
      file_ = later_files_.back();
      later_files_.pop_back();
      TW_ASSIGN_OR_RETURN(reader_,
                          OpenShard(paths_, file_, options_, options_.records));
    }
    NextRecord record = reader_->Next();
    if (!record.ok()) return record;
    const int64_t read = reader_->records_read();
    if (rows_left_ && (*record ? read > options_.record_counts[file_]
                               : read < options_.record_counts[file_])) {
      return Annotate(InputChanged(), reader_->name());
    }
    if (!*record) {
      reader_.reset();
    } else if (rows_to_skip_ > 0) {
      --rows_to_skip_;
    } else {
      if (rows_left_) --*rows_left_;
      place_ = {file_, read - 1};
      return record;
    }
  }
  return std::nullopt;
}

NextRecord Sampler::NextShuffled() {
  while (std::ssize(buffer_) < options_.shuffle) {
    TW_ASSIGN_OR_RETURN(const auto record, NextOfRank());
    if (!record) break;
    buffer_.push_back({std::string(*record), place_});
  }
  if (buffer_.empty()) return std::nullopt;
  std::swap(buffer_[random_.Below(buffer_.size())], buffer_.back());
  drawn_.swap(buffer_.back().bytes);
  place_ = buffer_.back().place;
  buffer_.pop_back();
  return std::optional<std::string_view>(drawn_);
}

absl::StatusOr<int64_t> Sampler::TakeBatch(Use use) {
  int64_t rows = 0;
  for (; rows < options_.batch_size; ++rows) {
    const NextRecord record =
        options_.shuffle > 0 ? NextShuffled() : NextOfRank();
    if (!record.ok()) return record.status();
    if (!*record) break;
    TW_RETURN_IF_ERROR(use(**record, place_));
  }
  ++batch_;
  return rows;
}

absl::StatusOr<bool> Sampler::NextBatch(Use use) {
  if (batch_count_ && wanted_batch_ >= *batch_count_) return false;
  const auto ignore = [](std::string_view, const RecordPlace&) {
    return absl::OkStatus();
  };
  while (batch_ < wanted_batch_) {
    TW_ASSIGN_OR_RETURN(const int64_t skipped, TakeBatch(ignore));
    if (skipped == 0) return false;
  }
  wanted_batch_ += options_.worker.count;
  TW_ASSIGN_OR_RETURN(const int64_t rows, TakeBatch(use));
  return rows >= (options_.drop_remainder ? options_.batch_size : 1);
}

}  // namespace internal

int64_t CountBatchesOfRank(int64_t rows, const ExampleReaderOptions& options) {
  if (options.drop_remainder)
    return rows / options.shard.count / options.batch_size;
  const int64_t own = internal::RowsOfRank(rows, options.shard);
  return own == 0 ? 0 : (own - 1) / options.batch_size + 1;
}

}  // namespace tensorwire
