#include "io/dataset/read_ahead.h"

#include <chrono>
#include <new>
#include <system_error>
#include <utility>

#include "core/base/errors.h"
#include "core/tensor/tensor_builder.h"
#include "proto/example/gatherer.h"

namespace tensorwire::internal {
namespace {

// Unwinds a thread that is reading when its reader is destroyed.
struct StopReading {};

}  // namespace

NextTable ParseBatch(
    const std::vector<std::string>& paths, const ExampleReaderOptions& options,
    absl::FunctionRef<absl::StatusOr<bool>(Sampler::Use)> fill) {
  return CatchOutOfMemory([&]() -> NextTable {
    ColumnGatherer gatherer({.spec = &*options.spec,
                             .expected_rows = options.batch_size,
                             .limits = options.records.limits});
    RecordPlace first;
    const auto add = [&](std::string_view record, const RecordPlace& place) {
      if (gatherer.rows() == 0) first = place;
      absl::Status status = gatherer.Add(record);
      if (!status.ok()) status = Annotate(status, place.In(paths));
      return status;
    };
    TW_ASSIGN_OR_RETURN(const bool is_batch, fill(add));
    if (!is_batch) return std::nullopt;
    TW_ASSIGN_OR_RETURN(Table table, gatherer.TakeTable());
    absl::StatusOr<Table> unpacked =
        UnpackArrays(std::move(table), options.arrays, options.records.limits);
    if (unpacked.ok()) return *std::move(unpacked);
    return Annotate(unpacked.status(),
                    "the batch that starts at " + first.In(paths));
  });
}

ExampleReaderOptions ReadAhead::WithDeferredCallbacks() {
  ExampleReaderOptions deferred = options_;
  RecordReaderOptions& records = deferred.records;
  records.on_progress = [this](int64_t bytes) {
    if (is_stopping_.load(std::memory_order_relaxed)) throw StopReading();
    progress_.store(bytes, std::memory_order_relaxed);
  };
  if (records.on_damage) {
    records.on_damage = [this](const absl::Status& loss) {
      notices_.emplace_back([this, loss] { options_.records.on_damage(loss); });
    };
  }
  if (records.on_unfinished) {
    records.on_unfinished = [this](std::string_view note) {
      notices_.emplace_back([this, text = std::string(note)] {
        options_.records.on_unfinished(text);
      });
    };
  }
  return deferred;
}

ReadAhead::ReadAhead(const std::vector<std::string>& paths,
                     const ExampleReaderOptions& options)
    : paths_(paths),
      options_(options),
      sampler_(paths, WithDeferredCallbacks()) {
  threads_.reserve(options.threads);
  try {
    threads_.emplace_back([this] { Repeat(&ReadAhead::ReadOne); });
    while (std::ssize(threads_) < options.threads)
      threads_.emplace_back([this] { Repeat(&ReadAhead::ParseOne); });
  } catch (const std::system_error&) {
    // Fewer parsers give the same batches.
    const std::scoped_lock lock(mutex_);
    if (threads_.size() < 2) is_out_of_memory_ = true;
  }
}

ReadAhead::~ReadAhead() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ReadAhead::Repeat(bool (ReadAhead::*step)()) {
  try {
    while ((this->*step)()) changed_.notify_all();
  } catch (const StopReading&) {
    return;
  } catch (const std::bad_alloc&) {
    const std::scoped_lock lock(mutex_);
    is_out_of_memory_ = true;
  }
  changed_.notify_all();
}

bool ReadAhead::ReadOne() {
  constexpr int64_t kMostBytesAhead = 32 << 20;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] {
    return is_stopping_ || (read_ - given_ < options_.threads &&
                            bytes_ahead_ < kMostBytesAhead);
  });
  if (is_stopping_) return false;
  lock.unlock();

  Unparsed raw;
  raw.is_batch = sampler_.NextBatch(
      [&](std::string_view record, const RecordPlace& place) {
        raw.bytes.Append(record);
        raw.records.emplace_back(record.size(), place);
        return absl::OkStatus();
      });
  raw.notices = std::exchange(notices_, {});
  const bool goes_on = raw.is_batch.value_or(false);
  lock.lock();
  bytes_ahead_ += raw.bytes.size();
  unparsed_.emplace(read_++, std::move(raw));
  return goes_on;
}

bool ReadAhead::ParseOne() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return is_stopping_ || !unparsed_.empty(); });
  if (is_stopping_) return false;
  auto first = unparsed_.extract(unparsed_.begin());
  lock.unlock();

  Unparsed& raw = first.mapped();
  Parsed parsed = {std::nullopt, raw.bytes.size(), std::move(raw.notices)};
  // A fault in these records comes before one that ended the reading.
  parsed.batch = ParseBatch(
      paths_, options_, [&](Sampler::Use use) -> absl::StatusOr<bool> {
        const char* next = raw.bytes.data();
        for (const auto& [size, place] : raw.records) {
          TW_RETURN_IF_ERROR(use(std::string_view(next, size), place));
          next += size;
        }
        raw.bytes = GrowingBytes();
        return raw.is_batch;
      });
  lock.lock();
  parsed_.emplace(first.key(), std::move(parsed));
  return true;
}

NextTable ReadAhead::Next() {
  constexpr std::chrono::milliseconds kProgressInterval(20);
  std::unique_lock lock(mutex_, std::defer_lock);
  while (true) {
    if (options_.records.on_progress) options_.records.on_progress(progress_);
    lock.lock();
    if (changed_.wait_for(lock, kProgressInterval, [&] {
          return parsed_.contains(given_) || is_out_of_memory_;
        })) {
      break;
    }
    lock.unlock();
  }
  if (is_out_of_memory_) return OutOfMemory();
  Parsed parsed = std::move(parsed_.extract(given_++).mapped());
  bytes_ahead_ -= parsed.bytes;
  lock.unlock();
  changed_.notify_all();
  for (const std::function<void()>& notice : parsed.notices) notice();
  return std::move(parsed.batch);
}

}  // namespace tensorwire::internal
