#include "io/dataset/shard_survey.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include "core/base/steps.h"
#include "io/dataset/sampler.h"
#include "io/records/reading.h"
#include "proto/example/census.h"

namespace tensorwire::internal {
namespace {

struct FileSurvey {
  bool Step() {
    status = reader.status();
    if (!status.ok()) return false;
    const int64_t start = reader->position();
    const absl::StatusOr<bool> has_more = ReadUpTo(start + kBytesInAStep);
    bytes_read += reader->position() - start;
    status = has_more.status();
    return has_more.value_or(false);
  }

  absl::StatusOr<bool> ReadUpTo(int64_t end) {
    while (reader->position() < end) {
      TW_ASSIGN_OR_RETURN(const auto record, reader->Next());
      if (!record) return false;
      if (counter == nullptr) continue;
      if (const absl::Status added = counter->Add(*record); !added.ok())
        return Annotate(added, reader->Where());
    }
    return true;
  }

  absl::StatusOr<RecordReader> reader;
  std::shared_ptr<ExampleCounter> counter;
  std::atomic<int64_t>& bytes_read;
  absl::Status status = {};
};

// With `threads` above 1, each file has a counter of its own.
absl::StatusOr<ShardSurvey> SurveyOn(int threads,
                                     const std::vector<std::string>& paths,
                                     const ExampleReaderOptions& options,
                                     bool infers_spec) {
  RecordReaderOptions reading = ForSecondReading(options.records);
  reading.on_progress = nullptr;
  reading.threads = threads == 1 ? options.threads : 1;
  const auto new_counter = [&] {
    return infers_spec ? std::make_shared<ExampleCounter>(
                             /*reads_values=*/false, reading.limits)
                       : nullptr;
  };
  const std::shared_ptr<ExampleCounter> total = new_counter();
  std::atomic<int64_t> bytes_read = 0;
  ShardSurvey survey;
  const auto begin = [&](size_t file) {
    return std::make_unique<FileSurvey>(
        FileSurvey{OpenShard(paths, file, options, reading),
                   threads == 1 ? total : new_counter(), bytes_read});
  };
  const auto end = [&](const FileSurvey& file) {
    TW_RETURN_IF_ERROR(file.status);
    survey.record_counts.push_back(file.reader->records_read());
    return file.counter == total ? absl::OkStatus() : total->Add(*file.counter);
  };
  TW_RETURN_IF_ERROR(RunInSteps(paths.size(), threads, begin, end, [&] {
    if (options.records.on_progress) options.records.on_progress(bytes_read);
  }));
  if (infers_spec) survey.spec = total->census().spec();
  return survey;
}

}  // namespace

absl::StatusOr<ShardSurvey> SurveyShards(const std::vector<std::string>& paths,
                                         const ExampleReaderOptions& options,
                                         bool infers_spec) {
  TW_RETURN_IF_ERROR(CheckThreads(options.threads));
  constexpr int kMostFilesAtOnce = 16;
  if (options.threads > 1 && paths.size() > 1) {
    absl::StatusOr<ShardSurvey> survey =
        SurveyOn(std::min(options.threads, kMostFilesAtOnce), paths, options,
                 infers_spec);
    // Only one counter for all files finds the first record that is at odds
    // with an earlier file.
    if (survey.ok() || !infers_spec) return survey;
  }
  return SurveyOn(1, paths, options, infers_spec);
}

}  // namespace tensorwire::internal
