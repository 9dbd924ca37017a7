#ifndef TENSORWIRE_IO_FORMATS_MESSAGES_TENSOR_H_
#define TENSORWIRE_IO_FORMATS_MESSAGES_TENSOR_H_

#include <memory>

#include "io/document/message_type.h"
#include "tensorwire/proto.h"

namespace tensorwire::internal {

inline DecodeOptions InPlace(const ReadOptions& options) {
  return {Aliasing::kAlways, options.lenient, options.limits};
}

int64_t CountFilled(const v1::TensorProto& proto);

// The result keeps `owner`, which holds `proto`.
absl::StatusOr<Tensor> DecodeOwned(
    const v1::TensorProto& proto,
    const std::shared_ptr<const google::protobuf::Message>& owner,
    const DecodeOptions& options);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_MESSAGES_TENSOR_H_
