#ifndef TENSORWIRE_IO_JOBS_REST_FORM_H_
#define TENSORWIRE_IO_JOBS_REST_FORM_H_

#include <optional>

#include "io/document/format.h"
#include "tensorwire/rest.h"

namespace tensorwire::internal {

// Empty unless the format is a body of Serving's REST API.
inline std::optional<RestForm> RestFormOf(const Format& format) {
  if (!format.name.starts_with("rest-")) return std::nullopt;
  return format.name == "rest-rows" ? RestForm::kRows : RestForm::kColumns;
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JOBS_REST_FORM_H_
