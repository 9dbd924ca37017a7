// Feeds a recurrent model eight frames a call, with its state carried between
// the calls. It takes frames[batch, time, features] and state[batch, 5], and
// returns `states` and `last`.

#include <iostream>
#include <vector>

#include "common.h"
#include "tensorwire/document.h"
#include "tensorwire/scan.h"

namespace tw = tensorwire;

namespace {

absl::StatusOr<tw::NamedTensors> RunInChunks(tw::PredictionClient& client,
                                             const std::string& frames_file) {
  TW_ASSIGN_OR_RETURN(const tw::Document document,
                      tw::ReadDocument(frames_file));
  TW_ASSIGN_OR_RETURN(const tw::Value value, document.OnlyValue());
  const auto* const frames = std::get_if<tw::Tensor>(&value);
  if (frames == nullptr || frames->shape().rank() != 3) {
    return absl::InvalidArgumentError("expected frames[batch, time, features]");
  }
  TW_ASSIGN_OR_RETURN(
      tw::Buffer zeros,
      tw::Buffer::Zeros(tw::DType::kFloat32, {frames->shape().dim(0), 5}));

  TW_ASSIGN_OR_RETURN(const tw::Tensor state, std::move(zeros).Freeze());

  using Kind = tw::InputMapping::Kind;
  const tw::ScanPlan plan = {
      .inputs = {{.kind = Kind::kScan, .slot = 0, .axis = 1, .chunk = 8},
                 {.kind = Kind::kState, .slot = 1}},
      .outputs = {{.full_slot = 0, .axis = 1, .chunk = 8},
                  {.last_value_slot = 1, .state = true}}};
  const auto step = [&](std::span<const tw::Tensor> in)
      -> absl::StatusOr<std::vector<tw::Tensor>> {
    TW_ASSIGN_OR_RETURN(
        tw::PredictResponse response,
        client.Predict(
            {{.name = "recurrent"}, {{"frames", in[0]}, {"state", in[1]}}}));
    return std::vector{response.outputs["states"], response.outputs["last"]};
  };
  TW_ASSIGN_OR_RETURN(const std::vector<tw::Tensor> outputs,
                      RunScan(plan, std::vector{*frames, state}, step));
  return tw::NamedTensors{{"states", outputs[0]}, {"last", outputs[1]}};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: recurrent_stream HOST:PORT FRAMES.npy OUT.npz\n";
    return 2;
  }
  tw::PredictionClient client = Connect(argv[1]);
  return SaveOrComplain(RunInChunks(client, argv[2]), argv[3]);
}
