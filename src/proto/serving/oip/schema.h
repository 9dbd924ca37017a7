#ifndef TENSORWIRE_PROTO_SERVING_OIP_SCHEMA_H_
#define TENSORWIRE_PROTO_SERVING_OIP_SCHEMA_H_

// What the messages of the Open Inference Protocol share.

#include <array>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/codec/typed_field.h"
#include "tensorwire/oip.h"

namespace tensorwire::internal {

// A response has these fields under the same numbers, up to its tensors.
using InferFields = v1::ModelInferRequest;
using InferTensorFields = v1::ModelInferRequest::InferInputTensor;
using InferOutputFields = v1::ModelInferRequest::InferRequestedOutputTensor;

inline constexpr int kOipMapKey = 1;
inline constexpr int kOipMapValue = 2;

// Where a request and a response differ.
struct InferSide {
  std::string_view tensors_name;
  std::string_view raw_name;
  int raw;
  int requested_outputs;  // 0 if there are none.
};
inline constexpr InferSide kInferRequest = {
    "input", "raw_input_contents", InferFields::kRawInputContentsFieldNumber,
    InferFields::kOutputsFieldNumber};
inline constexpr InferSide kInferResponse = {
    "output", "raw_output_contents",
    v1::ModelInferResponse::kRawOutputContentsFieldNumber, 0};

// The fields of InferTensorContents, in the order of their numbers.
inline constexpr auto kOipContentsFields = std::to_array<TypedField>({
    {1, "bool_contents", FieldKind::kVarint, WireType::kVarint, 1},
    {2, "int_contents", FieldKind::kVarint, WireType::kVarint, 4},
    {3, "int64_contents", FieldKind::kVarint, WireType::kVarint, 8},
    {4, "uint_contents", FieldKind::kVarint, WireType::kVarint, 4},
    {5, "uint64_contents", FieldKind::kVarint, WireType::kVarint, 8},
    {6, "fp32_contents", FieldKind::kFixed, WireType::kFixed32, 4},
    {7, "fp64_contents", FieldKind::kFixed, WireType::kFixed64, 8},
    {8, "bytes_contents", FieldKind::kViews, WireType::kBytes,
     sizeof(std::string_view)},
});

struct OipDatatype {
  DType dtype;
  std::string_view name;
  const TypedField* contents;  // Null if it has raw contents only.
};

absl::StatusOr<const OipDatatype*> FindOipDatatype(DType dtype);
absl::StatusOr<const OipDatatype*> FindOipDatatype(std::string_view name);

// A version is text in this protocol. Text that is no number is a label.
absl::StatusOr<std::string> OipVersionOf(const ModelSpec& model);
ModelSpec ModelSpecOfOip(std::string_view name, std::string_view version);

// The message of this protocol that the bytes show themselves to be, by a
// tensor's datatype. It may still be faulty.
enum class OipMessage {
  kNone,
  kRequest,
  kResponse,
  kRequestOrResponse,  // With typed contents, the two can be the same bytes.
  kMetadata,
};
OipMessage RecognizeOip(std::string_view bytes);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_SERVING_OIP_SCHEMA_H_
