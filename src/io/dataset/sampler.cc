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

Sampler::Sampler(std::vector<std::string> paths, ExampleReaderOptions options,
                 std::shared_ptr<Workers> workers)
    : paths_(std::move(paths)),
      options_(std::move(options)),
      random_(Random{options_.seed}.For(options_.epoch)),
      wanted_batch_(options_.first_batch + options_.worker.index) {
  ChooseFiles();
  random_ = random_.For(options_.shard.index);
  const auto open = [this](size_t number, const RecordReaderOptions& reading) {
    return OpenShard(paths_, files_[number], options_, reading);
  };
  blocks_.emplace(files_.size(), open, options_.records, std::move(workers));
}

void Sampler::ChooseFiles() {
  std::vector<size_t> order(paths_.size());  // The first is last.
  std::iota(order.rbegin(), order.rend(), size_t{0});
  for (size_t left = order.size(); options_.shuffle > 0 && left > 1; --left)
    std::swap(order[left - 1], order[random_.Below(left)]);
  if (options_.shard.count == 1)
    return files_.assign(order.rbegin(), order.rend());

  const std::vector<int64_t>& counts = options_.record_counts;
  const int64_t rows = std::reduce(counts.begin(), counts.end());
  rows_left_ = RowsOfRank(rows, options_.shard);
  batch_count_ = CountBatchesOfRank(rows, options_);
  rows_to_skip_ =
      FirstRowOfRank(rows, options_.shard.index, options_.shard.count);
  for (; !order.empty() && counts[order.back()] <= rows_to_skip_;
       order.pop_back()) {
    rows_to_skip_ -= counts[order.back()];
  }
  for (int64_t lacking = rows_to_skip_ + *rows_left_;
       lacking > 0 && !order.empty(); order.pop_back()) {
    lacking -= counts[files_.emplace_back(order.back())];
  }
}

absl::StatusOr<bool> Sampler::FindNextOfRank() {
  while (rows_left_ != 0 && files_done_ < files_.size()) {
    if (next_ == block_.records.size()) {
      records_before_ += static_cast<int64_t>(std::exchange(next_, 0));
      block_ = {};
      TW_ASSIGN_OR_RETURN(block_, blocks_->Next());
    }
    const size_t file = files_[files_done_];
    const int64_t read = records_before_ + static_cast<int64_t>(next_);
    const bool has_ended = block_.records.empty();
    if (rows_left_ && has_ended != (read == options_.record_counts[file]))
      return Annotate(InputChanged(), Printable(paths_[file]));
    if (has_ended) {
      ++files_done_;
      records_before_ = 0;
    } else if (rows_to_skip_ > 0) {
      --rows_to_skip_;
      ++next_;
    } else {
      return true;
    }
  }
  return false;
}

SampledRecord Sampler::TakeNextOfRank() {
  if (rows_left_) --*rows_left_;
  const RecordPlace place = {files_[files_done_],
                             records_before_ + static_cast<int64_t>(next_)};
  return {block_.records[next_++], place, block_.owner};
}

absl::Status Sampler::FillBuffer() {
  constexpr size_t kLongestCopied = 64 << 10;
  while (std::ssize(buffer_) < options_.shuffle) {
    TW_ASSIGN_OR_RETURN(const bool has_next, FindNextOfRank());
    if (!has_next) break;
    const SampledRecord record = TakeNextOfRank();
    const size_t size = record.bytes.size();
    if (size > kLongestCopied) {
      buffer_.push_back({record.bytes, record.place, record.owner});
      continue;
    }
    // A short record would keep its whole block in memory.
    auto copy = std::make_shared_for_overwrite<char[]>(size + 1);
    const std::string_view bytes(copy.get(),
                                 record.bytes.copy(copy.get(), size));
    buffer_.push_back({bytes, record.place, std::move(copy)});
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> Sampler::TakeBatch(Use use) {
  int64_t rows = 0;
  for (; rows < options_.batch_size; ++rows) {
    if (options_.shuffle == 0) {
      TW_ASSIGN_OR_RETURN(const bool has_next, FindNextOfRank());
      if (!has_next) break;
      TW_RETURN_IF_ERROR(use(TakeNextOfRank()));
      continue;
    }
    TW_RETURN_IF_ERROR(FillBuffer());
    if (buffer_.empty()) break;
    std::swap(buffer_[random_.Below(buffer_.size())], buffer_.back());
    const Held drawn = std::move(buffer_.back());
    buffer_.pop_back();
    TW_RETURN_IF_ERROR(use({drawn.bytes, drawn.place, drawn.owner}));
  }
  ++batch_;
  return rows;
}

absl::StatusOr<bool> Sampler::NextBatch(Use use) {
  if (batch_count_ && wanted_batch_ >= *batch_count_) return false;
  const auto ignore = [](const SampledRecord&) { return absl::OkStatus(); };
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
