// ONNX's TensorProto, against libprotobuf.

#include <string>
#include <string_view>

#include "core/codec/onnx_scan.h"
#include "fuzz/checks.h"
#include "fuzz/targets.h"
#include "onnx_tensor.pb.h"
#include "tensorwire/onnx.h"

namespace tensorwire::fuzz {
namespace {

void RequireOnnxRoundTrips(const Tensor& tensor) {
  for (const Encoding encoding :
       {Encoding::kContent, Encoding::kFields, Encoding::kSmallest}) {
    const std::string bytes = EncodeOnnx(tensor, {encoding, "x"}).value();
    Require(IsOnnxTensor(bytes), "what we write is not recognized");
    Require(!FindDifference(DecodeOnnx(bytes).value(), tensor),
            "an encoding changes the values");
    testing::onnx::TensorProto message;
    Require(ToProto(tensor, &message, {encoding, "x"}).ok() &&
                message.SerializeAsString() == bytes,
            "libprotobuf writes other bytes");
  }
}

}  // namespace

void FuzzOnnx(std::string_view input) {
  UseFile(input, {.format = "onnx-tensor"});
  Require(!IsOnnxTensor(input) || !Decode(input, {.limits = kLimits}).ok(),
          "a tensor of TensorFlow's is taken for ONNX's");

  testing::onnx::TensorProto message;
  const bool parsed = message.ParseFromString(std::string(input));
  internal::OnnxFields fields;
  const Limits as_protobuf = {.max_depth = 100};
  Require(internal::ScanOnnx(input, as_protobuf, fields).ok() == parsed,
          "the scanner and libprotobuf disagree");
  if (!parsed) return;

  const DecodeOptions options = {.aliasing = Aliasing::kWhenAligned,
                                 .limits = as_protobuf};
  const absl::StatusOr<Tensor> wire = DecodeOnnx(input, options);
  const absl::StatusOr<Tensor> generated = FromProto(message, options);
  Require(wire.status() == generated.status(), "the decoders' verdicts differ");
  if (!wire.ok()) return;
  Require(Encode(*wire).value() == Encode(*generated).value(),
          "the decoders' values differ");
  Require(PeekOnnxSpec(input, options)->name == message.name(),
          "the names differ");
  Buffer into = Buffer::Zeros(wire->dtype(), wire->shape()).value();
  Require(DecodeOnnxInto(input, into.view(), options).ok() &&
              !FindDifference(into.view(), *wire),
          "DecodeOnnxInto differs");
  RequireOnnxRoundTrips(*wire);
}

}  // namespace tensorwire::fuzz
