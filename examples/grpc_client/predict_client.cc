#include "predict_client.h"

#include <chrono>
#include <future>
#include <iostream>
#include <memory>
#include <vector>

#include "grpcpp/grpcpp.h"
#include "tensorwire/document.h"

namespace {

// A slice keeps its segment's owner alive for as long as gRPC needs the bytes.
grpc::ByteBuffer ToByteBuffer(const tensorwire::Segments& segments) {
  std::vector<grpc::Slice> slices;
  for (const tensorwire::SharedBytes& segment : segments) {
    slices.emplace_back(
        const_cast<char*>(segment.bytes.data()), segment.bytes.size(),
        [](void* kept) { delete static_cast<tensorwire::SharedBytes*>(kept); },
        new tensorwire::SharedBytes(segment));
  }
  return {slices.data(), slices.size()};
}

absl::StatusOr<tensorwire::Segments> ToSegments(
    const grpc::ByteBuffer& buffer) {
  const auto slices = std::make_shared<std::vector<grpc::Slice>>();
  if (!buffer.Dump(slices.get()).ok()) {
    return absl::InternalError("the response has no bytes");
  }
  tensorwire::Segments segments;
  for (const grpc::Slice& slice : *slices) {
    segments.push_back(
        {{reinterpret_cast<const char*>(slice.begin()), slice.size()}, slices});
  }
  return segments;
}

}  // namespace

PredictClient::PredictClient(const std::string& address)
    : stub_(grpc::CreateChannel(address, grpc::InsecureChannelCredentials())) {}

absl::StatusOr<tensorwire::PredictResponse> PredictClient::Predict(
    const tensorwire::PredictRequest& request) {
  TW_ASSIGN_OR_RETURN(const tensorwire::Segments segments,
                      EncodeSegments(request));
  const grpc::ByteBuffer sent = ToByteBuffer(segments);
  grpc::ByteBuffer received;
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() +
                       std::chrono::seconds(60));
  std::promise<grpc::Status> done;
  stub_.UnaryCall(&context, "/tensorflow.serving.PredictionService/Predict", {},
                  &sent, &received, [&done](const grpc::Status& result) {
                    done.set_value(result);
                  });
  if (const grpc::Status status = done.get_future().get(); !status.ok()) {
    return absl::Status(static_cast<absl::StatusCode>(status.error_code()),
                        status.error_message());
  }
  TW_ASSIGN_OR_RETURN(const tensorwire::Segments pieces, ToSegments(received));
  return DecodeResponse(pieces,
                        {.aliasing = tensorwire::Aliasing::kWhenAligned});
}

int SaveOrComplain(const absl::StatusOr<tensorwire::NamedTensors>& tensors,
                   const std::string& path) {
  absl::Status status = tensors.status();
  if (tensors.ok()) {
    tensorwire::Document document = {.named = true};
    for (const auto& [name, tensor] : *tensors) {
      document.entries.push_back(tensorwire::Entry::Of(name, tensor));
    }
    status = WriteDocument(document, path);
  }
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
