#include "python/calls.h"

#include <optional>
#include <string>
#include <vector>

#include "nanobind/stl/optional.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/vector.h"
#include "python/messages.h"
#include "tensorwire/oip.h"

namespace tensorwire::python {
namespace {

PredictRequest PredictRequestOf(nb::handle model, const nb::dict& inputs,
                                const std::vector<std::string>& outputs) {
  PredictRequest request = {ModelSpecOf(model), {}, outputs};
  for (const auto& [key, value] : ValuesOf(inputs)) {
    if (!std::holds_alternative<Tensor>(value))
      throw nb::value_error(
          ("input '" + Printable(key) +
           "' is not dense; pass signature= from a Model, which knows its keys")
              .c_str());
    request.inputs[key] = std::get<Tensor>(value);
  }
  return request;
}

nb::bytes EncodePredictCall(nb::handle model, const nb::dict& inputs,
                            const std::vector<std::string>& outputs) {
  const PredictRequest request = PredictRequestOf(model, inputs, outputs);
  return BytesObject(OrRaise(WithoutGil([&] { return Encode(request); })));
}

// The package has checked the type and the range.
OipParameter OipParameterOf(nb::handle value) {
  if (nb::isinstance<nb::bool_>(value)) return nb::cast<bool>(value);
  if (nb::isinstance<nb::float_>(value)) return nb::cast<double>(value);
  if (nb::isinstance<nb::str>(value)) return NameOf(value);
  if (int64_t number = 0; nb::try_cast(value, number)) return number;
  return nb::cast<uint64_t>(value);
}

nb::bytes EncodeInferCall(nb::handle model, const nb::dict& inputs,
                          const std::vector<std::string>& outputs,
                          nb::handle id, const nb::dict& parameters) {
  PredictRequest request = PredictRequestOf(model, inputs, outputs);
  request.oip.id = NameOf(id);
  for (const nb::handle item : parameters.items())
    request.oip.parameters[NameOf(item[0])] = OipParameterOf(item[1]);
  return BytesObject(OrRaise(WithoutGil([&] { return EncodeOip(request); })));
}

template <Protocol kProtocol>
nb::dict DecodePredictReply(const nb::bytes& reply, const nb::dict& limits) {
  const std::string_view bytes = ViewOf(reply);
  const DecodeOptions options = {.limits = LimitsOf(limits)};
  return DictOf(OrRaise(WithoutGil([&] {
                  return kProtocol == Protocol::kOip
                             ? DecodeOipResponse(bytes, options)
                             : DecodeResponse(bytes, options);
                })).outputs,
                Memory::kTake);
}

nb::bytes EncodeExampleCall(nb::handle model, nb::handle input) {
  const ExampleRequest request = {ModelSpecOf(model), ExampleInputOf(input)};
  return BytesObject(
      OrRaise(WithoutGil([&] { return EncodeExampleRequest(request); })));
}

template <typename Response>
nb::dict DecodeExampleReply(const nb::bytes& reply, const nb::dict& limits) {
  const auto response = MessageOf<Response>(ViewOf(reply), LimitsOf(limits));
  return DictOf(OrRaise(FromProto(response.result())), Memory::kTake);
}

// Each task is a model and the name of a method.
nb::bytes EncodeMultiInferenceCall(const nb::list& tasks, nb::handle input) {
  MultiInferenceRequest request = {.input = ExampleInputOf(input)};
  for (const nb::handle task : tasks)
    request.tasks.push_back({ModelSpecOf(task[0]), NameOf(task[1])});
  return BytesObject(OrRaise(
      WithoutGil([&] { return EncodeMultiInferenceRequest(request); })));
}

nb::list DecodeMultiInferenceReply(const nb::bytes& reply,
                                   const nb::dict& limits) {
  const auto response =
      MessageOf<v1::MultiInferenceResponse>(ViewOf(reply), LimitsOf(limits));
  nb::list results;
  for (const v1::InferenceResult& result : response.results()) {
    if (result.result_case() == v1::InferenceResult::RESULT_NOT_SET)
      throw nb::value_error("the reply has no result for one of the tasks");
    results.append(
        DictOf(OrRaise(result.has_regression_result()
                           ? FromProto(result.regression_result())
                           : FromProto(result.classification_result())),
               Memory::kTake));
  }
  return results;
}

template <typename Request>
Request RequestAbout(nb::handle model) {
  const ModelSpec spec = ModelSpecOf(model);
  Request request;
  v1::ModelSpec& fields = *request.mutable_model_spec();
  fields.set_name(spec.name);
  if (spec.version) fields.mutable_version()->set_value(*spec.version);
  if (!spec.version_label.empty()) fields.set_version_label(spec.version_label);
  return request;
}

nb::bytes EncodeMetadataCall(nb::handle model) {
  auto request = RequestAbout<v1::GetModelMetadataRequest>(model);
  request.add_metadata_field("signature_def");
  return SerializedObject(request);
}

// A newer server may send a number that has no name here.
nb::object EnumObject(std::string_view name, int number) {
  return NameObject(name.empty() ? std::to_string(number) : std::string(name));
}

nb::list StatusRows(const v1::GetModelStatusResponse& response) {
  nb::list versions;
  for (const v1::ModelVersionStatus& one : response.model_version_status()) {
    const v1::StatusProto::Code code = one.status().error_code();
    versions.append(nb::make_tuple(
        one.version(),
        EnumObject(v1::ModelVersionStatus::State_Name(one.state()),
                   one.state()),
        EnumObject(v1::StatusProto::Code_Name(code), code),
        NameObject(one.status().error_message())));
  }
  return versions;
}

nb::list DecodeStatusReply(const nb::bytes& reply, const nb::dict& limits) {
  return StatusRows(
      MessageOf<v1::GetModelStatusResponse>(ViewOf(reply), LimitsOf(limits)));
}

nb::list DecodeReadyReply(const nb::bytes& reply,
                          std::optional<int64_t> version,
                          const nb::dict& limits) {
  return StatusRows(internal::AsServingReply(
      MessageOf<v1::ModelReadyResponse>(ViewOf(reply), LimitsOf(limits)),
      version));
}

}  // namespace

ModelSpec ModelSpecOf(nb::handle fields) {
  ModelSpec spec = {.name = NameOf(fields[0]),
                    .signature_name = NameOf(fields[1]),
                    .version_label = NameOf(fields[3])};
  if (!fields[2].is_none()) spec.version = nb::cast<int64_t>(fields[2]);
  return spec;
}

ExampleInput ExampleInputOf(nb::handle fields) {
  ExampleInput input = {DenseOf(fields[0], DType::kString)};
  if (!fields[1].is_none())
    input.context = std::string(BorrowedBytes(fields[1]).shared.bytes);
  return input;
}

void DefineCalls(nb::module_& native) {
  native.def("encode_predict", EncodePredictCall);
  native.def("decode_predict", DecodePredictReply<Protocol::kServing>);
  native.def("encode_infer", EncodeInferCall);
  native.def("decode_infer", DecodePredictReply<Protocol::kOip>);
  native.def("decode_ready", DecodeReadyReply, nb::arg(), nb::arg().none(),
             nb::arg());
  native.def("encode_example_call", EncodeExampleCall);
  native.def("decode_classify", DecodeExampleReply<v1::ClassificationResponse>);
  native.def("decode_regress", DecodeExampleReply<v1::RegressionResponse>);
  native.def("encode_multi_inference", EncodeMultiInferenceCall);
  native.def("decode_multi_inference", DecodeMultiInferenceReply);
  native.def("encode_metadata_call", EncodeMetadataCall);
  native.def("encode_status_call", [](nb::handle model) {
    return SerializedObject(RequestAbout<v1::GetModelStatusRequest>(model));
  });
  native.def("decode_status", DecodeStatusReply);
  native.def("max_message_bytes", [](const nb::dict& limits) {
    return LimitsOf(limits).max_message_bytes;
  });
}

}  // namespace tensorwire::python
