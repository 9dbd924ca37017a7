#ifndef TENSORWIRE_JSON_H_
#define TENSORWIRE_JSON_H_

// Values as plain JSON: nested lists for a dense or a ragged value, and an
// object for a sparse one. docs/formats.md has the details. The functions are
// thread-safe, keep no reference to their arguments, and build no tree.

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "tensorwire/composite.h"
#include "tensorwire/file.h"

namespace tensorwire {

struct FromJsonOptions {
  // If this and `spec` are unset, values read as bool, int64, uint64, float64,
  // complex128 or string, and as ragged if their rows differ in length.
  std::optional<DType> dtype = {};
  // Overrides `dtype`. The value must fit it.
  std::optional<ValueSpec> spec = {};
  Limits limits = {};
};

// The result owns its memory. Each number is rounded once, to nearest even.
absl::StatusOr<Value> FromJson(std::string_view json,
                               const FromJsonOptions& options = {});

struct ToJsonOptions {
  // The empty lists of a shape such as [n, 0] count as fill.
  Limits limits = {};
};

// Writes one line, without a newline. A float gets the fewest digits that parse
// back to the same value.
absl::Status WriteJson(const TensorView& view, Sink* sink,
                       const ToJsonOptions& options = {});
absl::Status WriteJson(const Composite& composite, Sink* sink,
                       const ToJsonOptions& options = {});
absl::StatusOr<std::string> ToJson(const TensorView& view,
                                   const ToJsonOptions& options = {});
absl::StatusOr<std::string> ToJson(const Composite& composite,
                                   const ToJsonOptions& options = {});

}  // namespace tensorwire

#endif  // TENSORWIRE_JSON_H_
