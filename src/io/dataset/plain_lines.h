// The usual lines of JSON Lines, straight to columns. A block is scanned
// without knowledge of the others, so threads can share the work. Whatever is
// faulty or rare is left to FeatureSurvey and FeatureReader, which define the
// rules and word the errors.

#ifndef TENSORWIRE_IO_DATASET_PLAIN_LINES_H_
#define TENSORWIRE_IO_DATASET_PLAIN_LINES_H_

#include <cstdint>
#include <deque>

#include "io/dataset/line_reader.h"
#include "io/dataset/name_filter.h"
#include "io/dataset/plain_column.h"
#include "tensorwire/limits.h"

namespace tensorwire::internal {

struct PlainBatch {
  int64_t rows = 0;
  std::deque<PlainColumn> columns;  // In the order in which they turned up.
};

// Batches of the block's lines from its start, up to the first batch that has a
// line which is not plain. Throws std::bad_alloc.
std::deque<PlainBatch> ScanPlainLines(const LineBlock& block,
                                      FeatureFilter filter,
                                      const Limits& limits);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_PLAIN_LINES_H_
