// JSON Lines: one object of features on each line.

#ifndef TENSORWIRE_IO_DATASET_JSON_LINES_H_
#define TENSORWIRE_IO_DATASET_JSON_LINES_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "io/dataset/batch_reader.h"
#include "io/dataset/feature_survey.h"
#include "io/dataset/line_reader.h"
#include "io/dataset/name_filter.h"
#include "io/json/values_writer.h"
#include "tensorwire/table.h"

namespace tensorwire::internal {

struct JsonLinesOptions {
  FeatureSurvey::Options survey = {};  // Without `wants`.
  FeatureFilter filter = {};
  std::function<void(int64_t)> on_progress = nullptr;
  std::optional<int64_t> head = {};  // As in ReadOptions.
  int threads = 1;
};

// Nothing is read before the first batch is asked for.
std::unique_ptr<BatchReader> ReadJsonLines(std::vector<TextFile> files,
                                           JsonLinesOptions options);

// `write` is called on this thread alone.
struct JsonLinesOutput {
  ValuesWriter::Output write;
  Limits limits = {};
  int threads = 1;
};

// A value is written without a list only if every row has exactly one.
absl::Status PutJsonLines(BatchReader& batches, const JsonLinesOutput& output);
// The columns keep their shapes, as nested lists.
absl::Status PutJsonLines(const Table& table, const JsonLinesOutput& output);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_JSON_LINES_H_
