#ifndef TENSORWIRE_PYTHON_ERRORS_H_
#define TENSORWIRE_PYTHON_ERRORS_H_

// Statuses as exceptions, and calls that leave the interpreter to other
// threads.

#include <chrono>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "python/interpreter.h"
#include "tensorwire/limits.h"

namespace tensorwire::python {

// The message, and its remedies as keywords.
std::string Explain(const absl::Status& error);

// Raises the exception that is already pending in this thread, if there is one.
// Otherwise kNotFound becomes `if_missing`.
[[noreturn]] void Raise(const absl::Status& error,
                        PyObject* if_missing = PyExc_KeyError);

inline void OrRaise(const absl::Status& status,
                    PyObject* if_missing = PyExc_KeyError) {
  if (!status.ok()) Raise(status, if_missing);
}
template <typename T>
T OrRaise(absl::StatusOr<T> result, PyObject* if_missing = PyExc_KeyError) {
  OrRaise(result.status(), if_missing);
  return *std::move(result);
}

// For the functions that write columns. They have no keyword that casts.
[[noreturn]] void RaiseFromWriting(const absl::Status& error);

// Unwinds the library from a callback that cannot return a status.
struct Interrupted {};

// Runs `work`, which returns a status or a StatusOr, without the GIL.
template <typename Work>
auto WithoutGil(Work work, bool is_long = true) -> decltype(work()) {
  if (!is_long) return work();
  const GilReleased released;
  try {
    return work();
  } catch (const Interrupted&) {
    return absl::CancelledError("interrupted");
  }
}

// Lets Ctrl-C end a call that runs without the GIL.
class SignalWatch {
 public:
  // Leaves the exception pending if it fails.
  absl::Status Check();
  // As a progress callback, which is called for each record.
  void operator()(int64_t bytes);

 private:
  std::chrono::steady_clock::time_point next_check_;
  int64_t calls_ = 0;
  int64_t bytes_ = 0;
};

// Python has encoded it with os.fsencode, and has refused a NUL.
inline std::string PathOf(const nb::bytes& path) {
  return {path.c_str(), path.size()};
}

// From keywords such as max_fill_bytes.
Limits LimitsOf(const nb::dict& keywords);

}  // namespace tensorwire::python

#endif  // TENSORWIRE_PYTHON_ERRORS_H_
