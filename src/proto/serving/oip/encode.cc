// Writes ModelInferRequest and ModelInferResponse, byte for byte as protobuf's
// deterministic serialization does.

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "absl/container/inlined_vector.h"
#include "core/base/errors.h"
#include "core/base/raw_bytes.h"
#include "core/base/unicode.h"
#include "core/codec/message_plan.h"
#include "core/wire/wire_format.h"
#include "proto/serving/model_spec.h"
#include "proto/serving/oip/schema.h"
#include "tensorwire/oip.h"

namespace tensorwire {
namespace internal {
namespace {

// An InferParameter.
std::string SerializeOipParameter(const OipParameter& parameter) {
  using Fields = v1::InferParameter;
  std::string out;
  if (const auto* flag = std::get_if<bool>(&parameter)) {
    AppendVarintField(Fields::kBoolParamFieldNumber, *flag ? 1 : 0, out);
  } else if (const auto* integer = std::get_if<int64_t>(&parameter)) {
    AppendVarintField(Fields::kInt64ParamFieldNumber, *integer, out);
  } else if (const auto* text = std::get_if<std::string>(&parameter)) {
    AppendBytesField(Fields::kStringParamFieldNumber, *text, out);
  } else if (const auto* real = std::get_if<double>(&parameter)) {
    AppendVarint(Tag(Fields::kDoubleParamFieldNumber, WireType::kFixed64), out);
    out += AsText(real, sizeof(double));
  } else if (const auto* natural = std::get_if<uint64_t>(&parameter)) {
    AppendVarintField(Fields::kUint64ParamFieldNumber, *natural, out);
  }
  return out;
}

// The entries of the map field `number`.
absl::Status AppendOipParameters(int number, const OipParameters& parameters,
                                 std::string& out) {
  for (const auto& [name, value] : parameters) {
    const auto* const text = std::get_if<std::string>(&value);
    if (!IsUtf8(name) || (text != nullptr && !IsUtf8(*text)))
      return Invalid("parameter ", Quote(name), " is not UTF-8");
    std::string entry;
    AppendBytesField(kOipMapKey, name, entry);
    AppendBytesField(kOipMapValue, SerializeOipParameter(value), entry);
    AppendBytesField(number, entry, out);
  }
  return absl::OkStatus();
}

const OipParameters& ParametersOfTensor(
    const std::map<std::string, OipParameters>& all, const std::string& name) {
  static const OipParameters kNone;  // Empty, so destroying it does nothing.
  const auto found = all.find(name);
  return found != all.end() ? found->second : kNone;
}

// Proto3 leaves an empty field out. Every field here has a tag of one byte.
int64_t SizeUnlessEmpty(int64_t size) {
  return size > 0 ? BytesFieldSize(1, size) : 0;
}

// Lays out one message. It borrows the tensors.
class InferWriter {
 public:
  explicit InferWriter(OipContents contents) : contents_(contents) {}

  absl::Status Plan(const PredictRequest& request) {
    const std::string& signature = request.model_spec.signature_name;
    if (!signature.empty() && signature != "serving_default") {
      return Invalid("the request is for the signature ", Quote(signature),
                     ", but the Open Inference Protocol cannot choose one");
    }
    TW_RETURN_IF_ERROR(AddHead(request.model_spec, request.oip));
    TW_RETURN_IF_ERROR(AddTensors(kInferRequest, request.inputs,
                                  request.oip.input_parameters));
    for (const std::string& name : request.output_filter) {
      TW_RETURN_IF_ERROR(AddRequestedOutput(
          name, ParametersOfTensor(request.oip.output_parameters, name)));
    }
    AddRawContents(kInferRequest);
    return absl::OkStatus();
  }

  absl::Status Plan(const PredictResponse& response) {
    TW_RETURN_IF_ERROR(AddHead(response.model_spec, response.oip));
    TW_RETURN_IF_ERROR(AddTensors(kInferResponse, response.outputs,
                                  response.oip.output_parameters));
    AddRawContents(kInferResponse);
    return absl::OkStatus();
  }

  const MessagePlan& plan() const { return plan_; }

 private:
  struct RawContents {
    TensorEncoder encoder;
    const MessagePlan::Owner* owner;
  };

  absl::Status AddText(int number, const std::string& text) {
    return text.empty() ? absl::OkStatus() : AppendText(number, text, plan_);
  }

  absl::Status AddHead(const ModelSpec& model, const OipFields& fields) {
    TW_ASSIGN_OR_RETURN(const std::string version, OipVersionOf(model));
    TW_RETURN_IF_ERROR(AddText(InferFields::kModelNameFieldNumber, model.name));
    TW_RETURN_IF_ERROR(AddText(InferFields::kModelVersionFieldNumber, version));
    TW_RETURN_IF_ERROR(AddText(InferFields::kIdFieldNumber, fields.id));
    std::string parameters;
    TW_RETURN_IF_ERROR(AppendOipParameters(InferFields::kParametersFieldNumber,
                                           fields.parameters, parameters));
    plan_.AddBytes(parameters);
    return absl::OkStatus();
  }

  absl::Status AddTensors(
      const InferSide& side, const NamedTensors& tensors,
      const std::map<std::string, OipParameters>& parameters) {
    for (const auto& [name, tensor] : tensors) {
      const absl::Status status =
          AddTensor(name, tensor, ParametersOfTensor(parameters, name));
      if (!status.ok())
        return Annotate(status, Cat(side.tensors_name, " ", Quote(name)));
    }
    return absl::OkStatus();
  }

  absl::Status AddTensor(const std::string& name, const Tensor& tensor,
                         const OipParameters& own) {
    using Fields = InferTensorFields;
    TW_ASSIGN_OR_RETURN(const OipDatatype* datatype,
                        FindOipDatatype(tensor.dtype()));
    const bool is_raw = contents_ == OipContents::kRaw;
    const TypedField* const typed = is_raw ? nullptr : datatype->contents;
    if (!is_raw && typed == nullptr)
      return Invalid(datatype->name, " has raw contents only");
    TensorEncoder encoder(tensor);
    TW_RETURN_IF_ERROR(encoder.PlanPayload(typed));
    const bool is_packed = !is_raw && typed->kind != FieldKind::kViews;
    const int64_t contents_size = is_raw      ? 0
                                  : is_packed ? SizeUnlessEmpty(encoder.size())
                                              : encoder.size();

    absl::InlinedVector<char, 64> shape(kMaxVarintBytes * tensor.view().rank());
    char* shape_end = shape.data();
    for (const int64_t dim : tensor.shape().dims())
      shape_end = WriteVarint(dim, shape_end);
    const std::string_view dims(shape.data(), shape_end);
    std::string parameters;
    TW_RETURN_IF_ERROR(
        AppendOipParameters(Fields::kParametersFieldNumber, own, parameters));

    plan_.AddHeader(InferFields::kInputsFieldNumber,
                    SizeUnlessEmpty(std::ssize(name)) +
                        SizeUnlessEmpty(std::ssize(datatype->name)) +
                        SizeUnlessEmpty(std::ssize(dims)) +
                        std::ssize(parameters) +
                        SizeUnlessEmpty(contents_size));
    TW_RETURN_IF_ERROR(AddText(Fields::kNameFieldNumber, name));
    plan_.AddField(Fields::kDatatypeFieldNumber, datatype->name);
    if (!dims.empty()) plan_.AddField(Fields::kShapeFieldNumber, dims);
    plan_.AddBytes(parameters);
    if (is_raw) raw_.push_back({encoder, &tensor.owner()});
    if (contents_size == 0) return absl::OkStatus();
    plan_.AddHeader(Fields::kContentsFieldNumber, contents_size);
    if (is_packed) plan_.AddHeader(typed->number, encoder.size());
    plan_.Add(encoder, &tensor.owner());
    return absl::OkStatus();
  }

  absl::Status AddRequestedOutput(const std::string& name,
                                  const OipParameters& own) {
    std::string parameters;
    TW_RETURN_IF_ERROR(AppendOipParameters(
        InferOutputFields::kParametersFieldNumber, own, parameters));
    plan_.AddHeader(InferFields::kOutputsFieldNumber,
                    SizeUnlessEmpty(std::ssize(name)) + std::ssize(parameters));
    TW_RETURN_IF_ERROR(AddText(InferOutputFields::kNameFieldNumber, name));
    plan_.AddBytes(parameters);
    return absl::OkStatus();
  }

  void AddRawContents(const InferSide& side) {
    for (const auto& [encoder, owner] : raw_) {
      plan_.AddHeader(side.raw, encoder.size());
      plan_.Add(encoder, owner);
    }
  }

  OipContents contents_;
  MessagePlan plan_;
  absl::InlinedVector<RawContents, 4> raw_;
};

// Calls `finish`, a member of MessagePlan, on the plan of `call`.
template <typename Call, typename Finish, typename... Arguments>
std::invoke_result_t<Finish, MessagePlan&, Arguments...> WriteInfer(
    const Call& call, OipContents contents, Finish finish,
    Arguments... arguments) {
  InferWriter writer(contents);
  TW_RETURN_IF_ERROR(writer.Plan(call));
  return (writer.plan().*finish)(arguments...);
}

}  // namespace
}  // namespace internal

using internal::MessagePlan;

absl::StatusOr<std::string> EncodeOip(const PredictRequest& request,
                                      OipContents contents) {
  return internal::WriteInfer(request, contents, &MessagePlan::ToBytes);
}

absl::StatusOr<std::string> EncodeOip(const PredictResponse& response,
                                      OipContents contents) {
  return internal::WriteInfer(response, contents, &MessagePlan::ToBytes);
}

absl::StatusOr<size_t> EncodedOipSize(const PredictRequest& request,
                                      OipContents contents) {
  return internal::WriteInfer(request, contents, &MessagePlan::CheckedSize);
}

absl::StatusOr<size_t> EncodedOipSize(const PredictResponse& response,
                                      OipContents contents) {
  return internal::WriteInfer(response, contents, &MessagePlan::CheckedSize);
}

absl::StatusOr<size_t> EncodeOipTo(const PredictRequest& request,
                                   std::span<char> out, OipContents contents) {
  return internal::WriteInfer(request, contents, &MessagePlan::WriteTo, out);
}

absl::StatusOr<size_t> EncodeOipTo(const PredictResponse& response,
                                   std::span<char> out, OipContents contents) {
  return internal::WriteInfer(response, contents, &MessagePlan::WriteTo, out);
}

absl::StatusOr<Segments> EncodeOipSegments(const PredictRequest& request,
                                           OipContents contents) {
  return internal::WriteInfer(request, contents, &MessagePlan::ToSegments);
}

absl::StatusOr<Segments> EncodeOipSegments(const PredictResponse& response,
                                           OipContents contents) {
  return internal::WriteInfer(response, contents, &MessagePlan::ToSegments);
}

}  // namespace tensorwire
