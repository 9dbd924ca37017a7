#ifndef TENSORWIRE_EXAMPLES_GRPC_CLIENT_PREDICT_CLIENT_H_
#define TENSORWIRE_EXAMPLES_GRPC_CLIENT_PREDICT_CLIENT_H_

// TensorFlow Serving's Predict call over plain gRPC, without generated stubs.

#include <string>

#include "absl/status/statusor.h"
#include "grpcpp/generic/generic_stub.h"
#include "tensorwire/serving.h"

class PredictClient {
 public:
  explicit PredictClient(const std::string& address);

  absl::StatusOr<tensorwire::PredictResponse> Predict(
      const tensorwire::PredictRequest& request);

 private:
  grpc::GenericStub stub_;
};

// Saves tensors in any container, such as .npz, and returns main's exit status.
int SaveOrComplain(const absl::StatusOr<tensorwire::NamedTensors>& tensors,
                   const std::string& path);

#endif  // TENSORWIRE_EXAMPLES_GRPC_CLIENT_PREDICT_CLIENT_H_
