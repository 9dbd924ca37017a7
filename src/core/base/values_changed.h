#ifndef TENSORWIRE_CORE_BASE_VALUES_CHANGED_H_
#define TENSORWIRE_CORE_BASE_VALUES_CHANGED_H_

#include "absl/status/status.h"

namespace tensorwire::internal {

// For code that reads the caller's elements twice, and finds that another
// thread has written to them in between.
inline absl::Status ValuesChanged() {
  return absl::AbortedError("the values changed while they were being read");
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_BASE_VALUES_CHANGED_H_
