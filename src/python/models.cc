// Signatures, and the requests and warmup files that are held against them.

#include <optional>
#include <string>
#include <vector>

#include "nanobind/stl/optional.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/vector.h"
#include "python/calls.h"
#include "python/messages.h"
#include "python/values.h"
#include "tensorwire/oip.h"
#include "tensorwire/request.h"

namespace tensorwire::python {
namespace {

nb::object ParameterObject(const Parameter& parameter) {
  nb::list keys;
  for (const std::string& key : parameter.keys) keys.append(NameObject(key));
  return Call(Import("tensorwire._models", "Parameter"),
              SpecObject(parameter.spec), nb::tuple(keys),
              parameter.has_default,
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

NamedTensors BindObjects(const Signature& signature, const nb::dict& inputs) {
  NamedValues values;
  for (const nb::handle item : inputs.items())
    values.emplace(NameOf(item[0]),
                   InputValue(signature, NameOf(item[0]), item[1]));
  return OrRaise(BindInputs(signature, values));
}

// Raises the fault, or returns what a user should know beside the yes.
std::vector<std::string> RemarksOrRaise(absl::StatusOr<CheckReport> checked) {
  CheckReport report = OrRaise(std::move(checked), PyExc_FileNotFoundError);
  OrRaise(report.fault);
  for (const std::string& what : report.unchecked)
    report.warnings.push_back("not checked: " + what);
  return std::move(report.warnings);
}

// Immutable, so threads may share it.
class OpenModel {
 public:
  static OpenModel Load(const nb::bytes& path,
                        const std::vector<std::string>& tags,
                        const nb::dict& limits) {
    const ReadOptions options = {.tags = tags, .limits = LimitsOf(limits)};
    const std::string file = PathOf(path);
    return {OrRaise(WithoutGil([&] { return ReadSignatures(file, options); }),
                    PyExc_FileNotFoundError),
            options.limits};
  }

  // A lone SignatureDef becomes the default signature.
  static OpenModel Parse(const nb::bytes& data, const std::string& type,
                         const nb::dict& keywords) {
    const Limits limits = LimitsOf(keywords);
    const auto read = [&]<typename Message>(const Message&) {
      return OrRaise(
          FromProto(MessageOf<Message>(ViewOf(data), limits), limits),
          PyExc_ValueError);
    };
    if (type == "SignatureDef")
      return {{{"serving_default", read(v1::SignatureDef())}}, limits};
    if (type == "SignatureDefMap") return {read(v1::SignatureDefMap()), limits};
    if (type == "ModelMetadataResponse")
      return {read(v1::ModelMetadataResponse()), limits};
    return {read(v1::GetModelMetadataResponse()), limits};
  }

  nb::list Rows() const {
    nb::list rows;
    for (const auto& [name, signature] : signatures_)
      rows.append(nb::make_tuple(NameObject(name),
                                 ParametersObject(signature.inputs),
                                 ParametersObject(signature.outputs)));
    return rows;
  }

  nb::bytes Definition(nb::handle name) const {
    return SerializedObject(Find(NameOf(name)).definition);
  }

  nb::dict Bind(nb::handle name, const nb::dict& inputs) const {
    return DictOf(BindObjects(Find(NameOf(name)), inputs), Memory::kBorrow);
  }

  std::vector<std::string> Check(const nb::bytes& data) const {
    const SharedBytes bytes = BorrowedBytes(data).shared;
    return RemarksOrRaise(WithoutGil([&] {
      return CheckRequestFile(signatures_, InputFile(bytes), "request",
                              {.limits = limits_});
    }));
  }

  std::vector<std::string> CheckFile(const nb::bytes& path, int threads) const {
    ReadOptions options = {.limits = limits_, .on_progress = SignalWatch()};
    options.threads = threads;
    const std::string file = PathOf(path);
    return RemarksOrRaise(WithoutGil(
        [&] { return CheckRequestFile(signatures_, file, options); }));
  }

  // With batch sizes, each dict of inputs gives a filled request for each.
  void WarmPredict(const nb::bytes& path, nb::handle model,
                   const nb::list& all_inputs,
                   const std::vector<int64_t>& batch_sizes,
                   const std::vector<std::string>& outputs, bool append) const {
    const ModelSpec spec = ModelSpecOf(model);
    const Signature& signature = Find(spec.signature_name);
    Signature partial = signature;
    for (Parameter& input : partial.inputs)
      input.has_default |= !batch_sizes.empty();
    std::vector<PredictRequest> requests;
    for (const nb::handle inputs : all_inputs) {
      const NamedTensors given =
          BindObjects(partial, nb::cast<nb::dict>(inputs));
      if (batch_sizes.empty()) requests.push_back({spec, given, outputs});
      for (const int64_t size : batch_sizes) {
        requests.push_back(
            {spec, OrRaise(FillInputs(signature, given, size, limits_)),
             outputs});
      }
    }
    Warm(requests, PathOf(path), append);
  }

  void WarmExamples(const nb::bytes& path, nb::handle model, nb::handle input,
                    bool append) const {
    const std::vector<ExampleRequest> requests = {
        {ModelSpecOf(model), ExampleInputOf(input)}};
    Find(requests[0].model_spec.signature_name);
    Warm(requests, PathOf(path), append);
  }

 private:
  OpenModel(Signatures signatures, const Limits& limits)
      : signatures_(std::move(signatures)), limits_(limits) {}

  const Signature& Find(const std::string& name) const {
    return *OrRaise(FindSignature(signatures_, name));
  }

  template <typename Request>
  void Warm(const std::vector<Request>& requests, const std::string& path,
            bool append) const {
    OrRaise(WithoutGil([&] {
              return WriteWarmupFile(signatures_, requests, path,
                                     {.append = append, .limits = limits_});
            }),
            PyExc_FileNotFoundError);
  }

  Signatures signatures_;
  Limits limits_;
};

}  // namespace

void DefineModels(nb::module_& native) {
  nb::class_<OpenModel>(native, "Model")
      .def_static("load", OpenModel::Load)
      .def_static("parse", OpenModel::Parse)
      .def("signatures", &OpenModel::Rows)
      .def("definition", &OpenModel::Definition)
      .def("bind", &OpenModel::Bind)
      .def("check", &OpenModel::Check)
      .def("check_file", &OpenModel::CheckFile)
      .def("warm_predict", &OpenModel::WarmPredict)
      .def("warm_examples", &OpenModel::WarmExamples);
}

}  // namespace tensorwire::python
