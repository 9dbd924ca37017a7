// Reading files through, ahead of their real reading.

#ifndef TENSORWIRE_IO_DATASET_SHARD_SURVEY_H_
#define TENSORWIRE_IO_DATASET_SHARD_SURVEY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/dataset.h"

namespace tensorwire::internal {

struct ShardSurvey {
  std::vector<int64_t> record_counts;
  ExampleSpec spec;  // Empty unless it was asked for.
};

// Reads a file on each thread. None may be a pipe. Throws std::bad_alloc.
absl::StatusOr<ShardSurvey> SurveyShards(const std::vector<std::string>& paths,
                                         const ExampleReaderOptions& options,
                                         bool infers_spec);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_SHARD_SURVEY_H_
