#include "io/records/shard_blocks.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "io/file/buffer_pool.h"
#include "io/records/reading.h"

namespace tensorwire::internal {
namespace {

bool EndsItsFile(const absl::StatusOr<RecordBlock>& block) {
  return !block.ok() || block->records.empty();
}

}  // namespace

ShardBlocks::ShardBlocks(size_t count, Open open, RecordReaderOptions options,
                         std::shared_ptr<Workers> workers)
    : count_(count),
      open_(std::move(open)),
      options_(std::move(options)),
      workers_(std::move(workers)) {
  options_.threads = 1;
  if (!options_.allocate) options_.allocate = MakeBufferPool();
}

ShardBlocks::~ShardBlocks() {
  std::unique_lock lock(mutex_);
  is_stopping_ = true;
  for (const std::unique_ptr<File>& file : files_) {
    const Workers::Ticket job = file->job;
    lock.unlock();
    if (job != nullptr) workers_->Cancel(job);
    lock.lock();
  }
}

ShardBlocks::Ready ShardBlocks::File::ReadBlock() {
  Ready one = {reader->NextBlock()};
  if (one.block.ok()) one.bytes = SizeInFile(*one.block);
  one.notices = notices.Take();
  return one;
}

void ShardBlocks::OpenMore() {
  constexpr int kMostOpen = 16;
  const size_t most = workers_ ? std::min(workers_->threads(), kMostOpen) : 1;
  while (opened_ < count_ && files_.size() < most) {
    auto file = std::make_unique<File>();
    absl::StatusOr<RecordReader> reader =
        open_(opened_++, file->notices.Collecting(options_));
    if (reader.ok()) {
      file->is_compressed = reader->compression() != Compression::kNone;
      file->reader = *std::move(reader);
    } else {
      file->ready.push_back({reader.status()});
      file->has_ended = true;
    }
    const std::scoped_lock lock(mutex_);
    files_.push_back(std::move(file));
  }
}

void ShardBlocks::StartJobs() {
  constexpr int64_t kLeastLead = 2 << 20;
  constexpr int64_t kMostInLaterFiles = 32 << 20;
  if (is_stopping_ || workers_ == nullptr || files_.empty()) return;
  int64_t later = -files_.front()->ready_bytes;
  for (const std::unique_ptr<File>& file : files_) later += file->ready_bytes;
  int64_t coming = 0;
  bool is_next = true;  // Whether all earlier files have been read.
  for (const std::unique_ptr<File>& file : files_) {
    coming += file->ready_bytes;
    const bool is_due = (is_next && coming < std::max(lead_, kLeastLead)) ||
                        (file->is_compressed && file != files_.front() &&
                         later < kMostInLaterFiles);
    if (is_due && !file->has_ended && file->job == nullptr)
      file->job = workers_->Start([this, &one = *file] { ReadSome(one); });
    is_next = is_next && file->has_ended;
  }
}

void ShardBlocks::ReadSome(File& file) {
  std::vector<Ready> some;
  int64_t bytes = 0;
  do {
    bytes += some.emplace_back(file.ReadBlock()).bytes;
  } while (bytes < kBytesInAStep && !EndsItsFile(some.back().block));
  const std::scoped_lock lock(mutex_);
  const bool has_ended = EndsItsFile(some.back().block);
  for (Ready& one : some) file.ready.push_back(std::move(one));
  file.ready_bytes += bytes;
  file.has_ended = has_ended;
  file.job = nullptr;
  StartJobs();
}

ShardBlocks::Ready ShardBlocks::TakeReady() {
  File& file = *files_.front();
  if (workers_ == nullptr && file.ready.empty()) return file.ReadBlock();
  std::unique_lock lock(mutex_);
  for (StartJobs(); file.ready.empty(); StartJobs()) {
    const Workers::Ticket job = file.job;
    lock.unlock();
    workers_->Wait(job);
    lock.lock();
  }
  Ready first = std::move(file.ready.front());
  file.ready.pop_front();
  file.ready_bytes -= first.bytes;
  return first;
}

absl::StatusOr<RecordBlock> ShardBlocks::Next() {
  OpenMore();
  Ready next = TakeReady();
  if (EndsItsFile(next.block)) {
    const std::scoped_lock lock(mutex_);
    files_.pop_front();
  }
  next.notices.GiveTo(options_);
  if (options_.on_progress) options_.on_progress(bytes_given_ += next.bytes);
  return std::move(next.block);
}

void ShardBlocks::SetLead(int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  lead_ = bytes;
  StartJobs();
}

}  // namespace tensorwire::internal
