// Sends a planar image as NHWC, and ragged text, to a model that takes them as
// `image` and `words`.

#include <iostream>
#include <numeric>
#include <string_view>
#include <vector>

#include "common.h"

namespace tw = tensorwire;

namespace {

absl::StatusOr<tw::NamedTensors> Classify(tw::PredictionClient& client,
                                          const std::string& model_folder) {
  TW_ASSIGN_OR_RETURN(const tw::Model model, tw::Model::Load(model_folder));
  TW_ASSIGN_OR_RETURN(const tw::MetaGraph* graph, model.Select());
  TW_ASSIGN_OR_RETURN(const tw::Signature* signature,
                      FindSignature(graph->signatures));

  std::vector<uint8_t> planes(size_t{3} * 480 * 640);
  std::iota(planes.begin(), planes.end(), 0);
  TW_ASSIGN_OR_RETURN(const tw::TensorView nchw,
                      tw::TensorView::Of(planes, {1, 3, 480, 640}));
  TW_ASSIGN_OR_RETURN(const tw::TensorView nhwc, nchw.Permute({0, 2, 3, 1}));

  const std::vector<std::string_view> words = {"a", "grey", "cat", "naïve"};
  const std::vector<int64_t> splits = {0, 3, 3, 4};
  TW_ASSIGN_OR_RETURN(const tw::TensorView word_view,
                      tw::TensorView::Of(words, {4}));
  TW_ASSIGN_OR_RETURN(const tw::TensorView split_view,
                      tw::TensorView::Of(splits, {4}));
  TW_ASSIGN_OR_RETURN(const tw::Composite text,
                      tw::Composite::Ragged(tw::Tensor::Borrow(word_view),
                                            {tw::Tensor::Borrow(split_view)}));

  tw::PredictRequest request = {.model_spec = {.name = "image_and_text"}};
  TW_ASSIGN_OR_RETURN(
      request.inputs,
      BindInputs(*signature,
                 {{"image", tw::Tensor::Borrow(nhwc)}, {"words", text}}));
  TW_ASSIGN_OR_RETURN(tw::PredictResponse response, client.Predict(request));
  return std::move(response.outputs);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: image_and_text HOST:PORT MODEL_FOLDER OUT.npz\n";
    return 2;
  }
  tw::PredictionClient client = Connect(argv[1]);
  return SaveOrComplain(Classify(client, argv[2]), argv[3]);
}
