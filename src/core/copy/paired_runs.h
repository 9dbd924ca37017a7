#ifndef TENSORWIRE_CORE_COPY_PAIRED_RUNS_H_
#define TENSORWIRE_CORE_COPY_PAIRED_RUNS_H_

// Walks two layouts of one shape together, as runs without gaps. A side that
// has no long runs goes through the cache, a tile at a time.

#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "tensorwire/view.h"

namespace tensorwire::internal {

// Element i of a run is at position first + i / repeat % size of an axis.
struct Channels {
  friend bool operator==(const Channels&, const Channels&) = default;

  int64_t first = 0;
  int64_t repeat = 1;
  int64_t size = 1;
};

template <typename Byte>
struct PairedRun {
  const std::byte* source;
  Byte* target;
  int64_t count;
  Channels channels;
  bool staged;  // `target` is in the cache, on its way to or from the view.
};

struct RunOptions {
  bool row_major = false;  // Otherwise in whatever order is fastest.
  int channel_axis = -1;   // Negative for none.
};

// A mutable `target` is written by `visit`, and any other is read. Stops, and
// returns false, when `visit` does.
template <typename Byte>
bool ForEachRun(const TensorView& source, const BasicTensorView<Byte>& target,
                const RunOptions& options,
                absl::FunctionRef<bool(const PairedRun<Byte>&)> visit);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_COPY_PAIRED_RUNS_H_
