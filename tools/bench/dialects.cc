// onnx-decode and oip-request: against generated classes that are reused.

#include <algorithm>
#include <cstring>

#include "bench/workload.h"
#include "peers.pb.h"
#include "tensorwire/oip.h"
#include "tensorwire/onnx.h"
#include "tensorwire/v1/oip.pb.h"

namespace tensorwire::bench {
namespace {

std::string_view BytesOf(const TensorView& view) {
  return {reinterpret_cast<const char*>(view.data()),
          static_cast<size_t>(view.size_bytes())};
}

Workload OnnxWorkload() {
  const Tensor image = RandomTensor(DType::kFloat32, {1, 224, 224, 3});
  const auto message = std::make_shared<std::string>(Must(EncodeOnnx(image)));
  const auto out = RandomBuffer(DType::kFloat32, image.view().shape().dims());
  const auto ours = [message, out] {
    Must(DecodeOnnxInto(*message, out->view()));
  };
  const auto peer = [message, out, proto = std::make_shared<PeerOnnxTensor>()] {
    const std::span<char> bytes = CharsOf(*out);
    Require(proto->ParseFromString(*message) &&
                proto->raw_data().size() == bytes.size(),
            "the peer cannot decode");
    std::memcpy(bytes.data(), proto->raw_data().data(), bytes.size());
  };
  const Workload workload = {image.view().size_bytes(), ours, peer, "protobuf"};
  for (const auto& side : {workload.ours, workload.peer}) {
    std::ranges::fill(CharsOf(*out), 0);
    side();
    Require(BytesOf(out->view()) == BytesOf(image), "the image differs");
  }
  return workload;
}

Workload OipWorkload() {
  PredictRequest request;
  request.model_spec.name = "classifier";
  request.inputs = {{"image", RandomTensor(DType::kFloat32, {1, 224, 224, 3})},
                    {"threshold", RandomTensor(DType::kFloat32, {1})},
                    {"top_k", RandomTensor(DType::kInt64, {1})}};
  const std::string expected = Must(EncodeOip(request));
  const auto out = RandomBuffer(DType::kUInt8, {std::ssize(expected)});
  // The peer keeps its names and shapes, and sets only the contents.
  const auto proto = std::make_shared<v1::ModelInferRequest>();
  Require(proto->ParseFromString(expected), "the peer refuses our request");
  const auto ours = [request, out] {
    Must(EncodeOipTo(request, CharsOf(*out)));
  };
  const auto peer = [request, out, proto] {
    int number = 0;
    for (const auto& [name, tensor] : request.inputs) {
      proto->mutable_raw_input_contents(number++)->assign(BytesOf(tensor));
    }
    const std::span<char> bytes = CharsOf(*out);
    Require(
        proto->SerializeToArray(bytes.data(), static_cast<int>(bytes.size())),
        "no room");
  };
  const Workload workload = {std::ssize(expected), ours, peer, "protobuf"};
  for (const auto& side : {workload.ours, workload.peer}) {
    std::ranges::fill(CharsOf(*out), 0);
    side();
    Require(BytesOf(out->view()) == expected, "the request differs");
  }
  return workload;
}

}  // namespace

std::optional<Workload> MakeDialectWorkload(const Words& words) {
  if (words.at(0) != "onnx-decode" && words[0] != "oip-request") {
    return std::nullopt;
  }
  KeepFreedMemory();
  return words[0] == "onnx-decode" ? OnnxWorkload() : OipWorkload();
}

}  // namespace tensorwire::bench
