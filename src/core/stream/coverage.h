#ifndef TENSORWIRE_CORE_STREAM_COVERAGE_H_
#define TENSORWIRE_CORE_STREAM_COVERAGE_H_

#include <cstdint>
#include <map>
#include <optional>

#include "core/tensor/layout.h"

namespace tensorwire::internal {

// A union of boxes, as ranges of the first axis that each hold the coverage of
// the other axes. Equal neighbours merge, so an orderly stream needs constant
// memory, and a shuffled one logarithmic time for each box.
class Coverage {
 public:
  // The dims of a box are positive.
  bool Overlaps(Dims offsets, Dims dims) const;
  void Add(Dims offsets, Dims dims);

  // The first position, in row-major order, of a box at the origin that is not
  // covered.
  std::optional<DimVector> FirstGap(Dims dims) const;

  bool operator==(const Coverage& other) const;

 private:
  struct Range;
  void SplitAt(int64_t position);

  bool covered_ = false;  // Used below the last axis.
  std::map<int64_t, Range> ranges_;
};

struct Coverage::Range {
  bool operator==(const Range&) const = default;

  int64_t end;
  Coverage inner;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_STREAM_COVERAGE_H_
