// rest-read and merge.

#include <map>
#include <random>

#include "bench/workload.h"
#include "rapidjson/document.h"
#include "tensorflow/core/framework/tensor_util.h"
#include "tensorwire/batch.h"
#include "tensorwire/json.h"
#include "tensorwire/rest.h"

namespace tensorwire::bench {
namespace {

Tensor RandomImage(uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<float> pixels(size_t{224} * 224 * 3);
  for (float& pixel : pixels)
    pixel = static_cast<float>(random() >> 40) / (1 << 24);
  return Must(Tensor::Adopt(std::move(pixels), {1, 224, 224, 3}));
}

Signatures ImageSignatures() {
  Signature signature = {
      {},
      {{"image",
        TensorSpec{DType::kFloat32, {kUnknownDim, 224, 224, 3}},
        {"image"}}},
      {},
      /*inputs_recovered=*/true};
  return {{"serving_default", std::move(signature)}};
}

Workload RestReadWorkload() {
  const Tensor image = RandomImage(0);
  const std::string body = R"({"instances": )" + Must(ToJson(image)) + "}";
  const auto read = [body, signatures = ImageSignatures()] {
    return Must(ReadRestRequest(body, signatures));
  };
  Require(!FindDifference(read().request.inputs.at("image"), image),
          "the body reads as other values");
  // Its fastest mode, which does not always round correctly.
  const auto parse = [body] {
    rapidjson::Document document;
    document.Parse(body.c_str());
    Require(!document.HasParseError() && document["instances"][0].Size() == 224,
            "RapidJSON fails");
  };
  return {.ours = read, .peer = parse, .peer_name = "RapidJSON"};
}

Workload MergeWorkload() {
  Signatures signatures = ImageSignatures();
  signatures.begin()->second.inputs.push_back(
      {"ids",
       Must(TypeSpec::Make(
           RaggedSpec{DType::kInt64, {kUnknownDim, kUnknownDim}})),
       {"ids", "ids_1"}});
  std::vector<PredictRequest> requests(32);
  for (size_t i = 0; i < requests.size(); ++i) {
    requests[i].inputs = {
        {"image", RandomImage(i)},
        {"ids", Must(Tensor::Adopt(std::vector<int64_t>(64, i), {64}))},
        {"ids_1", Must(Tensor::Adopt(std::vector<int64_t>{0, 64}, {2}))}};
  }
  const auto merge = [=] { return MergeRequests(signatures, requests); };
  const NamedTensors merged = merge().batches.at(0).request.inputs;
  Require(!FindDifference(Must(merged.at("image").Slice(0, 31, 32)),
                          requests[31].inputs["image"]) &&
              Must(merged.at("ids_1").As<int64_t>()).back() == 32 * 64,
          "the batch has other values");
  std::map<std::string, std::vector<tensorflow::Tensor>> parts;
  for (const PredictRequest& request : requests) {
    for (const auto& [name, tensor] : request.inputs) {
      parts[name].push_back(ToTensorFlow(tensor));
    }
  }
  // As TensorFlow Serving's batcher does. It does not shift the row splits.
  const auto concatenate = [parts] {
    for (const auto& [name, tensors] : parts) {
      tensorflow::Tensor joined;
      Require(tensorflow::tensor::Concat(tensors, &joined).ok() &&
                  joined.NumElements() == 32 * tensors[0].NumElements(),
              "TensorFlow cannot join");
    }
  };
  return {merged.at("image").view().size_bytes(), merge, concatenate};
}

}  // namespace

std::optional<Workload> MakeServiceWorkload(const Words& words) {
  if (words.at(0) != "merge" && words[0] != "rest-read") return std::nullopt;
  KeepFreedMemory();  // For both sides, as a busy server's allocator would.
  return words[0] == "merge" ? MergeWorkload() : RestReadWorkload();
}

}  // namespace tensorwire::bench
