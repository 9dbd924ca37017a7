// The steps of WriteRequest, for a caller that looks at a body between them.

#ifndef TENSORWIRE_IO_JOBS_REQUEST_WRITE_H_
#define TENSORWIRE_IO_JOBS_REQUEST_WRITE_H_

#include <string>
#include <string_view>

#include "io/document/format.h"
#include "tensorwire/rest.h"

namespace tensorwire::internal {

absl::StatusOr<const Format*> FormatOfRequest(const std::string& path,
                                              const WriteOptions& options);

absl::StatusOr<std::string> RestBodyOf(const PredictRequest& request,
                                       RestForm form,
                                       const WriteOptions& options);

absl::Status WriteRestBody(std::string_view json, const std::string& path,
                           const WriteOptions& options);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JOBS_REQUEST_WRITE_H_
