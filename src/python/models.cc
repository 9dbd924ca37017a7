// Signatures, and the messages of the Predict call.

#include "nanobind/stl/optional.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/vector.h"
#include "python/values.h"
#include "tensorwire/request.h"

namespace tensorwire::python {
namespace {

nb::object ParameterObject(const Parameter& parameter) {
  const char* kind = "dense";
  TensorSpec whole;
  if (const auto* dense = std::get_if<TensorSpec>(&parameter.spec)) {
    whole = *dense;
  } else if (const auto ragged = std::get<TypeSpec>(parameter.spec).AsRagged();
             ragged.ok()) {
    kind = "ragged";
    whole = {ragged->dtype, ragged->shape};
  } else if (const auto sparse = std::get<TypeSpec>(parameter.spec).AsSparse();
             sparse.ok()) {
    kind = "sparse";
    whole = {sparse->dtype, sparse->shape};
  } else {
    kind = "composite";
  }
  nb::list keys;
  for (const std::string& key : parameter.keys) keys.append(NameObject(key));
  return Call(Import("tensorwire._models", "Parameter"), kind,
              whole.dtype == DType::kInvalid
                  ? nb::none()
                  : NameObject(ToString(whole.dtype)),
              ShapeObject(whole.shape), nb::tuple(keys), parameter.has_default,
              parameter.examples
                  ? nb::object(FeaturesObject(parameter.examples->features))
                  : nb::none());
}

nb::dict ParametersObject(const std::vector<Parameter>& parameters) {
  nb::dict mapping;
  for (const Parameter& parameter : parameters)
    mapping[NameObject(parameter.name)] = ParameterObject(parameter);
  return mapping;
}

// Plain Python values have no dtype, and take the input's. An array keeps its
// own.
Value InputValue(const Signature& signature, const std::string& name,
                 nb::handle object) {
  const absl::StatusOr<const Parameter*> input = FindInput(signature, name);
  if (!input.ok() ||
      !nb::bool_(Call(Import("tensorwire._lists", "is_plain"), object)))
    return ValueOf(object);
  if (const auto* dense = std::get_if<TensorSpec>(&(*input)->spec))
    return ValueOf(object, dense->dtype);
  const auto ragged = std::get<TypeSpec>((*input)->spec).AsRagged();
  if (!ragged.ok()) return ValueOf(object);
  return ValueOf(Call(Import("tensorwire._values", "Ragged").attr("from_list"),
                      object, ToString(ragged->dtype), ragged->ragged_rank,
                      ToString(ragged->splits_dtype)));
}

nb::dict BindObjects(const Signature& signature, const nb::dict& inputs) {
  NamedValues values;
  for (const nb::handle item : inputs.items())
    values.emplace(NameOf(item[0]),
                   InputValue(signature, NameOf(item[0]), item[1]));
  return DictOf(OrRaise(BindInputs(signature, values)), Memory::kBorrow);
}

// Raises the fault, or returns what a user should know beside the yes.
std::vector<std::string> RemarksOrRaise(absl::StatusOr<CheckReport> checked) {
  CheckReport report = OrRaise(std::move(checked), PyExc_FileNotFoundError);
  OrRaise(report.fault);
  for (const std::string& what : report.unchecked)
    report.warnings.push_back("not checked: " + what);
  return std::move(report.warnings);
}

nb::bytes EncodeRequestObject(const std::string& name,
                              const std::string& signature,
                              std::optional<int64_t> version,
                              const std::string& label, const nb::dict& inputs,
                              const std::vector<std::string>& outputs) {
  PredictRequest request = {{name, signature, version, label}, {}, outputs};
  for (const auto& [key, value] : ValuesOf(inputs)) {
    if (!std::holds_alternative<Tensor>(value))
      throw nb::value_error(
          ("input '" + Printable(key) +
           "' is not dense; pass signature= from a Model, which knows its keys")
              .c_str());
    request.inputs[key] = std::get<Tensor>(value);
  }
  return BytesObject(OrRaise(WithoutGil([&] { return Encode(request); })));
}

// Not a dict in Python, which would be copied at each call.
struct OpenModel {
  Signatures signatures;
  Limits limits;
};

}  // namespace

void DefineModels(nb::module_& native) {
  nb::class_<OpenModel>(native, "Model")
      .def("__init__",
           [](OpenModel* self, const nb::bytes& path,
              const std::vector<std::string>& tags, const nb::dict& limits) {
             const ReadOptions options = {.tags = tags,
                                          .limits = LimitsOf(limits)};
             new (self) OpenModel{OrRaise(WithoutGil([&] {
                                            return ReadSignatures(PathOf(path),
                                                                  options);
                                          }),
                                          PyExc_FileNotFoundError),
                                  options.limits};
           })
      .def("signatures",
           [](const OpenModel& model) {
             nb::list rows;
             for (const auto& [name, signature] : model.signatures)
               rows.append(nb::make_tuple(NameObject(name),
                                          ParametersObject(signature.inputs),
                                          ParametersObject(signature.outputs)));
             return rows;
           })
      .def("bind",
           [](const OpenModel& model, nb::handle name, const nb::dict& inputs) {
             return BindObjects(
                 *OrRaise(FindSignature(model.signatures, NameOf(name))),
                 inputs);
           })
      .def("check",
           [](const OpenModel& model, nb::handle data) {
             return RemarksOrRaise(CheckRequestFile(
                 model.signatures, InputFile(BorrowedBytes(data).shared),
                 "request", {.limits = model.limits}));
           })
      .def("check_file", [](const OpenModel& model, const nb::bytes& path) {
        return RemarksOrRaise(WithoutGil([&] {
          return CheckRequestFile(model.signatures, PathOf(path),
                                  {.limits = model.limits});
        }));
      });
  using nb::arg;
  native.def("encode_request", EncodeRequestObject, arg("name"),
             arg("signature"), arg("version").none(), arg("label"),
             arg("inputs"), arg("outputs"));
  native.def("decode_response",
             [](const nb::bytes& data, const nb::dict& limits) {
               const std::string_view bytes(data.c_str(), data.size());
               const DecodeOptions options = {.limits = LimitsOf(limits)};
               return DictOf(OrRaise(WithoutGil([&] {
                               return DecodeResponse(bytes, options);
                             })).outputs,
                             Memory::kTake);
             });
}

}  // namespace tensorwire::python
