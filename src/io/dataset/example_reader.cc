#include <algorithm>
#include <filesystem>
#include <limits>
#include <utility>

#include "core/base/errors.h"
#include "core/base/parallel.h"
#include "io/dataset/read_ahead.h"
#include "io/dataset/sampler.h"
#include "io/dataset/shard_survey.h"
#include "io/dataset/stored_arrays.h"
#include "proto/example/feature_rules.h"
#include "tensorwire/dataset.h"

namespace tensorwire {
namespace internal {
namespace {

// Null if every file can be read again.
const std::string* FindPipe(const std::vector<std::string>& paths,
                            const ExampleReaderOptions& options) {
  const auto found = std::ranges::find_if(paths, [](const std::string& path) {
    std::error_code ignored;
    return path == "-" || std::filesystem::is_other(path, ignored);
  });
  return options.open || found == paths.end() ? nullptr : &*found;
}

absl::StatusOr<ShardSurvey> ReadThrough(const std::vector<std::string>& paths,
                                        const ExampleReaderOptions& options,
                                        bool infers_spec) {
  if (const std::string* once = FindPipe(paths, options)) {
    return Invalid(Quote(*once), " can be read only once, so ",
                   infers_spec ? "it needs a spec"
                               : "its records cannot be counted first");
  }
  return SurveyShards(paths, options, infers_spec);
}

absl::Status CheckShare(std::string_view name, const Share& share) {
  if (share.index >= 0 && share.index < share.count) return absl::OkStatus();
  return Invalid("there is no ", name, " ", share.index, " among ",
                 share.count);
}

absl::Status CheckReaderOptions(const ExampleReaderOptions& options,
                                size_t files) {
  constexpr int64_t kFarthest = std::numeric_limits<int64_t>::max() / 4;
  if (options.batch_size < 1)
    return Invalid("a batch needs at least one record, not ",
                   options.batch_size);
  if (options.shuffle < 0)
    return Invalid("a shuffle buffer cannot have ", options.shuffle, " rows");
  if (options.first_batch < 0 || options.first_batch > kFarthest)
    return Invalid("there is no batch ", options.first_batch);
  if (options.worker.count > kFarthest)
    return Invalid("there cannot be ", options.worker.count, " workers");
  TW_RETURN_IF_ERROR(CheckThreads(options.threads));
  if (!options.record_counts.empty() && options.record_counts.size() != files)
    return Invalid("there are ", options.record_counts.size(),
                   " record counts for ", files, " files");
  if (options.records.head)
    return Invalid("`head` is for a RecordReader; stop calling Next instead");
  TW_RETURN_IF_ERROR(CheckShare("rank", options.shard));
  return CheckShare("worker", options.worker);
}

// With the spec, and with the counts if they are needed.
absl::StatusOr<ExampleReaderOptions> SettleOptions(
    const std::vector<std::string>& paths, ExampleReaderOptions options) {
  TW_RETURN_IF_ERROR(CheckReaderOptions(options, paths.size()));
  if (!options.spec) {
    TW_ASSIGN_OR_RETURN(ShardSurvey survey,
                        ReadThrough(paths, options, /*infers_spec=*/true));
    options.record_counts = std::move(survey.record_counts);
    options.spec = std::move(survey.spec);
  }
  TW_RETURN_IF_ERROR(CheckExampleSpec(*options.spec));
  TW_RETURN_IF_ERROR(CheckStoredArrays(options.arrays));
  if (options.shard.count > 1 && options.record_counts.empty()) {
    TW_ASSIGN_OR_RETURN(options.record_counts, CountRecords(paths, options));
  }
  if (options.threads > 1 && FindPipe(paths, options) != nullptr)
    options.threads = 1;
  return options;
}

}  // namespace
}  // namespace internal

absl::StatusOr<std::vector<int64_t>> CountRecords(
    const std::vector<std::string>& paths,
    const ExampleReaderOptions& options) {
  return internal::CatchOutOfMemory(
      [&]() -> absl::StatusOr<std::vector<int64_t>> {
        TW_ASSIGN_OR_RETURN(
            internal::ShardSurvey survey,
            internal::ReadThrough(paths, options, /*infers_spec=*/false));
        return std::move(survey.record_counts);
      });
}

class ExampleReader::State {
 public:
  State(std::vector<std::string> paths, ExampleReaderOptions options)
      : paths_(std::move(paths)),
        options_(std::move(options)),
        position_(options_.first_batch) {}

  internal::NextTable Next() {
    if (!status_.ok()) return status_;
    if (has_ended_) return std::nullopt;
    // If a callback throws, the batch that was being read is lost.
    status_ = absl::CancelledError("an earlier read was interrupted");
    internal::NextTable batch =
        internal::CatchOutOfMemory([&] { return Read(); });
    status_ = batch.status();
    has_ended_ = !batch.ok() || !batch->has_value();
    if (has_ended_) {
      ahead_.reset();
      sampler_.reset();
    } else {
      position_ += options_.worker.count;
    }
    return batch;
  }

  const ExampleSpec& spec() const { return *options_.spec; }
  int64_t position() const { return position_; }

 private:
  internal::NextTable Read() {
    if (options_.threads == 1) {
      if (!sampler_) sampler_.emplace(paths_, options_);
      return internal::ParseBatch(
          paths_, options_,
          [&](internal::Sampler::Use use) { return sampler_->NextBatch(use); });
    }
    if (!ahead_) ahead_.emplace(paths_, options_);
    return ahead_->Next();
  }

  const std::vector<std::string> paths_;
  const ExampleReaderOptions options_;
  int64_t position_;
  std::optional<internal::Sampler> sampler_;
  std::optional<internal::ReadAhead> ahead_;
  bool has_ended_ = false;
  absl::Status status_;
};

ExampleReader::ExampleReader(std::unique_ptr<State> state)
    : state_(std::move(state)) {}
ExampleReader::ExampleReader(ExampleReader&&) noexcept = default;
ExampleReader& ExampleReader::operator=(ExampleReader&&) noexcept = default;
ExampleReader::~ExampleReader() = default;

absl::StatusOr<ExampleReader> ExampleReader::Open(
    const std::vector<std::string>& paths,
    const ExampleReaderOptions& options) {
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<ExampleReader> {
    TW_ASSIGN_OR_RETURN(ExampleReaderOptions settled,
                        internal::SettleOptions(paths, options));
    return ExampleReader(std::make_unique<State>(paths, std::move(settled)));
  });
}

absl::StatusOr<std::optional<Table>> ExampleReader::Next() {
  return state_->Next();
}
const ExampleSpec& ExampleReader::spec() const { return state_->spec(); }
int64_t ExampleReader::position() const { return state_->position(); }

}  // namespace tensorwire
