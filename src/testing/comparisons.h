#ifndef TENSORWIRE_TESTING_COMPARISONS_H_
#define TENSORWIRE_TESTING_COMPARISONS_H_

// What the round-trip and the golden matchers share.

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "tensorwire/composite.h"
#include "tensorwire/message.h"

namespace tensorwire::internal {

// What is wrong, if anything is.
using Complaint = std::optional<std::string>;

// A value as a TensorProto, and back.
absl::StatusOr<std::string> PrintValue(const Value& value, Encoding encoding,
                                       MessageFormat format);
absl::StatusOr<Value> ParseValue(std::string_view bytes, MessageFormat format);

// Compares two messages of one class field by field, with a line for each
// difference. TensorProtos are compared by value, at any depth. The tolerance
// applies to their elements, and to float and double fields.
Complaint FindMessageDifference(const google::protobuf::Message& actual,
                                const google::protobuf::Message& expected,
                                const Tolerance& tolerance);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_TESTING_COMPARISONS_H_
