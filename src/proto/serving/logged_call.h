#ifndef TENSORWIRE_PROTO_SERVING_LOGGED_CALL_H_
#define TENSORWIRE_PROTO_SERVING_LOGGED_CALL_H_

// The call inside a PredictionLog, found or wrapped without a copy.

#include <string_view>

#include "tensorwire/v1/serving.pb.h"
#include "tensorwire/wire.h"

namespace tensorwire::internal {

// The occurrences of a field together are its value. They borrow the record.
struct LoggedCall {
  int number = v1::PredictionLog::LOG_TYPE_NOT_SET;
  Segments request = {};
  Segments response = {};
};

// Of several members of the oneof, the last one wins.
LoggedCall FindCall(std::string_view record, const Limits& limits);

Segments WrapInField(int number, Segments message);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_SERVING_LOGGED_CALL_H_
