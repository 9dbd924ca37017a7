#ifndef TENSORWIRE_PROTO_BATCH_SERVER_MODELS_H_
#define TENSORWIRE_PROTO_BATCH_SERVER_MODELS_H_

#include <span>

#include "tensorwire/model_server.h"

namespace tensorwire::internal {

// The version that answers for `spec`, or Serving's error if there is none.
absl::StatusOr<const ServedModel*> FindServedModel(
    std::span<const ServedModel> models, const ModelSpec& spec);

// Parses a request about a model, which has no tensors.
absl::Status ParseLookup(std::span<const SharedBytes> pieces, Limits limits,
                         google::protobuf::Message& request);

absl::StatusOr<Segments> SerializedReply(
    const google::protobuf::Message& response);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_BATCH_SERVER_MODELS_H_
