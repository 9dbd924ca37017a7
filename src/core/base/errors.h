#ifndef TENSORWIRE_CORE_BASE_ERRORS_H_
#define TENSORWIRE_CORE_BASE_ERRORS_H_

// Making errors. A message says what is wrong and where, and never names a
// flag.

#include <algorithm>
#include <cstdint>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "absl/base/attributes.h"
#include "absl/status/status.h"
#include "core/base/string_building.h"
#include "tensorwire/remedy.h"
#include "tensorwire/status.h"

namespace tensorwire::internal {

template <typename... Pieces>
ABSL_ATTRIBUTE_COLD ABSL_ATTRIBUTE_NOINLINE absl::Status Invalid(
    const Pieces&... pieces) {
  return absl::InvalidArgumentError(Cat(pieces...));
}

// For files whose bytes are not what was written.
template <typename... Pieces>
ABSL_ATTRIBUTE_COLD ABSL_ATTRIBUTE_NOINLINE absl::Status Damaged(
    const Pieces&... pieces) {
  return absl::DataLossError(Cat(pieces...));
}

// `status` with one more remedy, unless it has that one. OK stays OK.
absl::Status Advise(absl::Status status, Remedy::Kind kind,
                    std::vector<std::string> choices = {});

inline bool Advises(const absl::Status& status, Remedy::Kind kind) {
  return std::ranges::count(RemediesOf(status), kind, &Remedy::kind) > 0;
}

// The code and the message alone.
inline absl::Status WithoutRemedies(const absl::Status& status) {
  return {status.code(), status.message()};
}

// `limit_name` is a member of Limits.
absl::Status OverLimit(std::string_view what, std::string_view limit_name,
                       int64_t limit);

// "cannot `action`: <the text of errno>".
absl::Status ErrnoError(std::string_view action);

inline absl::Status OutOfMemory() {
  return absl::ResourceExhaustedError("out of memory");
}

// Runs `work`, turning a failed allocation into a status.
template <typename Work>
auto CatchOutOfMemory(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  } catch (const std::length_error&) {
    return OutOfMemory();
  }
}

// Gathers faults into one kInvalidArgument, with a line for each and all their
// remedies.
class Faults {
 public:
  template <typename... Pieces>
  void Add(const Pieces&... pieces) {
    Check(Invalid(pieces...));
  }
  // Returns whether `status` is OK. `where` starts each of its lines.
  bool Check(const absl::Status& status, std::string_view where = {});

  absl::Status status() const;
  template <typename T>
  absl::StatusOr<T> Finish(T result) const {
    if (!lines_.empty()) return status();
    return result;
  }

 private:
  std::vector<std::string> lines_;
  std::vector<Remedy> remedies_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_BASE_ERRORS_H_
