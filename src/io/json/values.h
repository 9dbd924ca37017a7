#ifndef TENSORWIRE_IO_JSON_VALUES_H_
#define TENSORWIRE_IO_JSON_VALUES_H_

#include "tensorwire/document.h"

namespace tensorwire::internal {

absl::StatusOr<Value> ParseValues(std::string_view json,
                                  const ReadOptions& options);
absl::Status PrintValues(const Value& value, const Limits& limits, Sink& sink);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JSON_VALUES_H_
