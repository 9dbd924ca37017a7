#ifndef TENSORWIRE_SCAN_H_
#define TENSORWIRE_SCAN_H_

// Runs a step function over a stream, a few frames at a time, carrying state
// between the steps and stitching their outputs together. An "outer" input or
// output belongs to the whole scan, and its "slot" is its position. The
// mappings are plain values; proto.h converts them to messages.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/tensor.h"

namespace tensorwire {

// ceil((a * S + b) / c), where S is the length of the stream.
struct StreamDim {
  static StreamDim Fixed(int64_t size) { return {0, size, 1}; }
  absl::StatusOr<int64_t> Evaluate(int64_t stream_length) const;

  friend bool operator==(const StreamDim&, const StreamDim&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const StreamDim& dim) {
    return H::combine(std::move(state), dim.a, dim.b, dim.c);
  }

  int64_t a = 1;
  int64_t b = 0;
  int64_t c = 1;
};

// Where one input of each step comes from.
struct InputMapping {
  enum class Kind {
    kWhole,  // The outer input, at every step.
    kState,  // The outer input at first, then the matching state output.
    kScan,   // `chunk` positions of `axis`; from the end if negative.
  };

  friend bool operator==(const InputMapping&, const InputMapping&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const InputMapping& m) {
    return H::combine(std::move(state), m.kind, m.slot, m.axis, m.chunk);
  }

  Kind kind = Kind::kWhole;
  int slot = 0;  // Which outer input.
  int axis = 0;
  int64_t chunk = 1;
};

// What happens to one output of each step.
struct OutputMapping {
  bool invisible() const { return !full_slot && !last_value_slot; }
  // This mapping with its hint resolved to a number.
  absl::StatusOr<OutputMapping> ConcretizeStreamDim(
      int64_t stream_length) const;

  friend bool operator==(const OutputMapping&, const OutputMapping&) = default;
  template <typename H>
  friend H AbslHashValue(H hash, const OutputMapping& m) {
    // Some builds of abseil cannot hash std::optional.
    return H::combine(std::move(hash), m.full_slot.value_or(-1), m.axis,
                      m.chunk, m.full_dim_hint.value_or(StreamDim::Fixed(-1)),
                      m.last_value_slot.value_or(-1), m.state);
  }

  // The row-major outer output that joins all steps along `axis`. Each gives
  // |chunk| positions, the last perhaps fewer; if negative, from the end.
  std::optional<int> full_slot = {};
  int axis = 0;
  int64_t chunk = 1;
  // The joined output is cut to this length, losing what came last.
  std::optional<StreamDim> full_dim_hint = {};
  // The outer output that keeps the last step's value.
  std::optional<int> last_value_slot = {};
  // Feeds the next step: the nth state output goes to the nth state input.
  bool state = false;
};

std::string ToString(const StreamDim& dim);
std::string ToString(const InputMapping& mapping);
std::string ToString(const OutputMapping& mapping);

struct ScanPlan {
  std::vector<InputMapping> inputs;    // One for each input of a step.
  std::vector<OutputMapping> outputs;  // One for each output of a step.
};

using StepFunction =
    std::function<absl::StatusOr<std::vector<Tensor>>(std::span<const Tensor>)>;

// Runs every step over whole inputs, given by slot, and returns the outputs by
// slot. S is the length of the first scanned input. Before any step it checks
// that slots are unique and without gaps, that states are paired, and that the
// scanned inputs agree on the number of steps.
absl::StatusOr<std::vector<Tensor>> RunScan(const ScanPlan& plan,
                                            std::span<const Tensor> inputs,
                                            const StepFunction& step);

// Like RunScan, for scanned inputs that arrive in pieces. Their `chunk` must be
// positive. It copies a piece that has no owner. Other inputs, and the results
// of steps, are kept as they are. After an error, every call returns that
// error. Not thread-safe.
class Scanner {
 public:
  // `inputs` are by slot, and hold the first piece of each scanned input, which
  // may be empty. Runs the steps that are ready.
  static absl::StatusOr<Scanner> Start(ScanPlan plan,
                                       std::span<const Tensor> inputs,
                                       StepFunction step);
  Scanner(Scanner&&) noexcept;
  Scanner& operator=(Scanner&&) noexcept;
  ~Scanner();

  // Appends a piece of any length to a scanned input, and runs the steps that
  // are ready.
  absl::Status Push(int slot, const Tensor& piece);

  // Runs the last, short step if there is one, and returns the outputs by slot.
  absl::StatusOr<std::vector<Tensor>> Finish() &&;

 private:
  class Driver;
  friend absl::StatusOr<std::vector<Tensor>> RunScan(const ScanPlan&,
                                                     std::span<const Tensor>,
                                                     const StepFunction&);
  explicit Scanner(std::unique_ptr<Driver> driver);

  std::unique_ptr<Driver> driver_;
};

}  // namespace tensorwire

#endif  // TENSORWIRE_SCAN_H_
