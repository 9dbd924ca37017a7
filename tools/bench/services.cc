// rest-read, rest-write FOLDER ..., and merge.

#include <random>

#include "bench/workload.h"
#include "rapidjson/document.h"
#include "tensorwire/batch.h"
#include "tensorwire/file.h"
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
  return {std::ssize(body), read, parse};
}

// The peer has saved its text, whose values we write.
Workload RestWriteWorkload(const std::string& folder) {
  const SharedBytes theirs =
      Must(Must(InputFile::Open(folder + "/expected")).ReadAll());
  const Tensor image =
      std::get<Tensor>(Must(FromJson(theirs.bytes, {DType::kFloat32})));
  const auto write = [response = PredictResponse{{}, {{"image", image}}}] {
    return Must(ToRestJson(response, RestForm::kRows));
  };
  const Signature signature = {.definition = {},
                               .inputs = {},
                               .outputs = {{"image", image.spec(), {"image"}}}};
  Require(!FindDifference(Must(ReadRestReply(write(), signature)).at("image"),
                          image),
          "the reply has other values");
  return {std::ssize(theirs.bytes), write};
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
  return {merged.at("image").view().size_bytes(), merge};
}

}  // namespace

std::optional<Workload> MakeServiceWorkload(const Words& words) {
  if (words.at(0) != "merge" && !words[0].starts_with("rest-"))
    return std::nullopt;
  KeepFreedMemory();  // For both sides, as a busy server's allocator would.
  return words[0] == "merge"       ? MergeWorkload()
         : words[0] == "rest-read" ? RestReadWorkload()
                                   : RestWriteWorkload(words.at(1));
}

}  // namespace tensorwire::bench
