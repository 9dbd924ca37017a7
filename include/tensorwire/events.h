#ifndef TENSORWIRE_EVENTS_H_
#define TENSORWIRE_EVENTS_H_

// The scalars of training runs, as one table.

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "tensorwire/document.h"

namespace tensorwire {

// The table. It owns its memory, no longer needs its files, and is safe to
// share between threads.
struct Scalars {
  // Two strings, an int64, a float64 and a `value_dtype`.
  static constexpr std::array<std::string_view, 5> kColumns = {
      "run", "tag", "step", "wall_time", "value"};

  int64_t rows = 0;
  // float64 if any tag has values that float32 lacks.
  DType value_dtype = DType::kFloat32;
  // Each call gives all the rows, in batches: sorted by run and tag, and then
  // as they were logged.
  std::function<Records()> read = nullptr;
  // The hyperparameters, by run and by name. Every run is listed, and the top
  // one is ".".
  std::map<std::string, std::map<std::string, Tensor>> hparams = {};
};

// Reads the scalars of event files that ReadDocument has opened, alone or
// beside weights. That call's `match` selects among "RUN/TAG", and its
// `on_note` is called about tags that are not scalars. This consumes the
// document's records.
absl::StatusOr<Scalars> ReadScalars(const Document& document);

}  // namespace tensorwire

#endif  // TENSORWIRE_EVENTS_H_
