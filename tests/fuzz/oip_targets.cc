// The Open Inference Protocol's two messages, against libprotobuf.

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "fuzz/checks.h"
#include "fuzz/targets.h"
#include "proto/message/reflection.h"
#include "tensorwire/oip.h"

namespace tensorwire::fuzz {
namespace {

auto& InferTensors(v1::ModelInferRequest& call) {
  return *call.mutable_inputs();
}
auto& InferTensors(v1::ModelInferResponse& call) {
  return *call.mutable_outputs();
}
auto& InferBuffers(v1::ModelInferRequest& call) {
  return *call.mutable_raw_input_contents();
}
auto& InferBuffers(v1::ModelInferResponse& call) {
  return *call.mutable_raw_output_contents();
}

// What we would write for a valid message, made by libprotobuf alone.
template <typename Message>
std::string NormalInfer(Message given) {
  given.DiscardUnknownFields();
  std::map<std::string, int> order;
  for (int i = 0; i < InferTensors(given).size(); ++i)
    order[InferTensors(given)[i].name()] = i;
  Message sorted = given;
  int to = 0;
  for (const auto& [name, from] : order) {
    auto& tensor = InferTensors(sorted)[to] = InferTensors(given)[from];
    if (tensor.contents().ByteSizeLong() == 0) tensor.clear_contents();
    if (!InferBuffers(given).empty())
      InferBuffers(sorted)[to] = InferBuffers(given)[from];
    ++to;
  }
  if constexpr (std::is_same_v<Message, v1::ModelInferRequest>) {
    // An output that is requested twice has the last parameters given for it.
    for (const auto& source : given.outputs()) {
      for (auto& output : *sorted.mutable_outputs()) {
        if (output.name() == source.name() && !source.parameters().empty())
          output = source;
      }
    }
  }
  return internal::Deterministic(sorted);
}

template <typename Message, typename Decode>
void CompareInfer(std::string_view input, Decode decode) {
  const auto whole = [&](std::string_view bytes) {
    return decode(std::array{SharedBytes{bytes, nullptr}});
  };
  const auto ours = whole(input);
  if (absl::IsResourceExhausted(ours.status())) return;
  const size_t cut = input.size() / 2;
  const auto in_pieces =
      decode(std::array{SharedBytes{input.substr(0, cut), nullptr},
                        SharedBytes{input.substr(cut), nullptr}});
  Require(in_pieces.ok() == ours.ok(), "pieces change the verdict");

  Message message;
  if (!Parses(input, message))
    return Require(!ours.ok(), "we take what libprotobuf refuses");
  const std::string rewritten = internal::Deterministic(message);
  Require(whole(rewritten).ok() == ours.ok(),
          "the verdict changes when libprotobuf rewrites the message");
  if (!ours.ok()) return;

  const bool is_raw = !InferBuffers(message).empty();
  const auto contents = is_raw ? OipContents::kRaw : OipContents::kTyped;
  const absl::StatusOr<std::string> written = EncodeOip(*ours, contents);
  Require(written == EncodeOip(*in_pieces, contents),
          "pieces change the result");
  // An empty tensor of 16-bit floats needs no contents, and has no typed ones.
  const auto is_half = [](const auto& tensor) {
    return tensor.datatype() == "FP16" || tensor.datatype() == "BF16";
  };
  if (!is_raw && std::ranges::any_of(InferTensors(message), is_half)) return;
  Require(written.ok() && *written == NormalInfer(message),
          "we read other values than libprotobuf does");
}

}  // namespace

void FuzzOip(std::string_view input) {
  const auto aliasing = static_cast<Aliasing>(input.size() % 3);
  CompareInfer<v1::ModelInferRequest>(
      input, [&](std::span<const SharedBytes> pieces) {
        return DecodeOipRequest(pieces, {aliasing, false, kLimits});
      });
  CompareInfer<v1::ModelInferResponse>(
      input, [&](std::span<const SharedBytes> pieces) {
        return DecodeOipResponse(pieces, {aliasing, false, kLimits});
      });
  UseFile(input, {.format = "oip"});
}

}  // namespace tensorwire::fuzz
