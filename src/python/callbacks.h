#ifndef TENSORWIRE_PYTHON_CALLBACKS_H_
#define TENSORWIRE_PYTHON_CALLBACKS_H_

// Python, called back from the library while that runs without the GIL.

#include <functional>
#include <string>

#include "python/errors.h"

namespace tensorwire::python {

inline void Warn(std::string_view words) {
  const GilHeld held;
  if (CallApi(PyErr_WarnFormat, PyExc_UserWarning, 2, "%s",
              std::string(words).c_str()) < 0)
    throw Interrupted();
}

inline std::function<void(const absl::Status&)> OnDamage(bool skips) {
  if (!skips) return nullptr;
  return [](const absl::Status& loss) { Warn(std::string(loss.message())); };
}

// Runs Python from a callback of the library. An exception stays pending.
template <typename Work>
auto WithGil(Work work) -> absl::StatusOr<decltype(work())> {
  const GilHeld held;
  try {
    return work();
  } catch (nb::python_error& error) {
    error.restore();
    return absl::CancelledError("Python raised an exception");
  } catch (const nb::builtin_exception& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

}  // namespace tensorwire::python

#endif  // TENSORWIRE_PYTHON_CALLBACKS_H_
