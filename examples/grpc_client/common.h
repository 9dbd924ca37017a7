#ifndef TENSORWIRE_EXAMPLES_GRPC_CLIENT_COMMON_H_
#define TENSORWIRE_EXAMPLES_GRPC_CLIENT_COMMON_H_

#include <iostream>
#include <string>

#include "tensorwire/document.h"
#include "tensorwire/grpc.h"

inline tensorwire::PredictionClient Connect(const std::string& address) {
  return tensorwire::PredictionClient(
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(),
                                tensorwire::ChannelArgumentsFor()));
}

// Saves tensors in any container, such as .npz, and returns main's exit status.
inline int SaveOrComplain(
    const absl::StatusOr<tensorwire::NamedTensors>& tensors,
    const std::string& path) {
  absl::Status status = tensors.status();
  if (tensors.ok()) {
    tensorwire::Values values = {.named = true};
    for (const auto& [name, tensor] : *tensors)
      values.entries.push_back(tensorwire::Entry::Of(name, tensor));
    status = WriteDocument(values, path);
  }
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}

#endif  // TENSORWIRE_EXAMPLES_GRPC_CLIENT_COMMON_H_
