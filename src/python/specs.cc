// Specs, and the messages that describe a value.

#include <optional>
#include <string>
#include <vector>

#include "nanobind/stl/optional.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/vector.h"
#include "python/messages.h"
#include "python/values.h"
#include "tensorwire/proto.h"
#include "tensorwire/signature.h"

namespace tensorwire::python {
namespace {

// What tensorwire.Spec shows of a spec.
struct SpecOutline {
  const char* kind = "composite";
  TensorSpec whole = {};
  std::optional<RaggedSpec> ragged = {};
};

SpecOutline OutlineOf(const ValueSpec& spec) {
  if (const auto* dense = std::get_if<TensorSpec>(&spec))
    return {"dense", *dense};
  const auto& composite = std::get<TypeSpec>(spec);
  if (const auto ragged = composite.AsRagged(); ragged.ok())
    return {"ragged", {ragged->dtype, ragged->shape}, *ragged};
  if (const auto sparse = composite.AsSparse(); sparse.ok())
    return {"sparse", {sparse->dtype, sparse->shape}};
  return {};
}

nb::object DTypeNameObject(DType dtype) {
  return dtype == DType::kInvalid ? nb::none() : NameObject(ToString(dtype));
}

// In the order of the fields of _specs._Fields.
nb::tuple SpecFields(const ValueSpec& spec) {
  const auto [kind, whole, ragged] = OutlineOf(spec);
  return nb::make_tuple(
      kind, DTypeNameObject(whole.dtype), ShapeObject(whole.shape),
      ragged ? nb::cast(ragged->ragged_rank) : nb::none(),
      ragged ? DTypeNameObject(ragged->splits_dtype) : nb::none(),
      NameObject(whole.name), NameObject(ToString(spec)),
      SerializedObject(ToStructuredValue(spec)));
}

ValueSpec SpecOfState(const nb::bytes& state) {
  return OrRaise(FromProto(MessageOf<v1::StructuredValue>(ViewOf(state))));
}

nb::tuple MakeSpec(const std::string& kind, nb::handle dtype_object,
                   const std::optional<std::vector<int64_t>>& dims,
                   int ragged_rank, nb::handle splits_dtype,
                   const std::string& name) {
  const DType dtype = DTypeOfObject(dtype_object);
  const PartialShape shape =
      dims ? PartialShape(*dims) : PartialShape::UnknownRank();
  if (kind == "dense") return SpecFields(TensorSpec{dtype, shape, name});
  return SpecFields(
      OrRaise(kind == "sparse"
                  ? TypeSpec::Make(SparseSpec{dtype, shape})
                  : TypeSpec::Make(RaggedSpec{dtype, shape, ragged_rank,
                                              DTypeOfObject(splits_dtype)})));
}

[[noreturn]] void CannotDescribe(const std::string& type, const ValueSpec& spec,
                                 const std::string& other_type) {
  Raise(absl::InvalidArgumentError("a " + type + " cannot describe " +
                                   ToString(spec) + "; use a " + other_type +
                                   " or a TensorInfo"));
}

nb::bytes WriteSpec(const nb::bytes& state, const std::string& type,
                    const std::vector<std::string>& tensor_names) {
  const ValueSpec spec = SpecOfState(state);
  if (type == "TensorInfo")
    return SerializedObject(OrRaise(ToTensorInfo(spec, {tensor_names})));
  if (type == "StructuredValue") return state;
  const auto* dense = std::get_if<TensorSpec>(&spec);
  if (type == "TypeSpecProto") {
    if (dense != nullptr) CannotDescribe(type, spec, "TensorSpecProto");
    return SerializedObject(std::get<TypeSpec>(spec).proto());
  }
  if (type == "TensorShapeProto") {
    const TensorSpec whole = OutlineOf(spec).whole;
    if (whole.dtype == DType::kInvalid)
      CannotDescribe(type, spec, "TypeSpecProto");
    return SerializedObject(ToProto(whole.shape));
  }
  if (dense == nullptr) CannotDescribe(type, spec, "TypeSpecProto");
  return SerializedObject(ToProto(*dense));
}

nb::bytes DescribeObject(nb::handle object) {
  const Value value = ValueOf(object);
  const auto* dense = std::get_if<Tensor>(&value);
  if (dense == nullptr)
    CannotDescribe("TensorDescription", SpecOf(value), "TypeSpecProto");
  return SerializedObject(Describe(dense->view()));
}

nb::object ReadSpec(const nb::bytes& data, const std::string& type,
                    const nb::dict& keywords) {
  const Limits limits = LimitsOf(keywords);
  const auto parsed = [&]<typename Message>(const Message&) {
    return MessageOf<Message>(ViewOf(data), limits);
  };
  if (type == "TensorShapeProto")
    return ShapeObject(OrRaise(FromProto(parsed(v1::TensorShapeProto()))));
  if (type == "TensorDescription")
    return SpecObject(OrRaise(FromProto(parsed(v1::TensorDescription()))));
  if (type == "TensorSpecProto")
    return SpecObject(OrRaise(FromProto(parsed(v1::TensorSpecProto()))));
  if (type == "TypeSpecProto")
    return SpecObject(OrRaise(FromProto(parsed(v1::TypeSpecProto()), limits)));
  if (type == "TensorInfo")
    return SpecObject(OrRaise(FromProto(parsed(v1::TensorInfo()), limits)));
  return SpecObject(OrRaise(FromProto(parsed(v1::StructuredValue()), limits)));
}

}  // namespace

nb::object SpecObject(const ValueSpec& spec) {
  return Call(Import("tensorwire._specs", "Spec").attr("_of"),
              SpecFields(spec));
}

void DefineSpecs(nb::module_& native) {
  using nb::arg;
  native.def("make_spec", MakeSpec, arg(), arg().none(), arg().none(), arg(),
             arg().none(), arg());
  native.def(
      "spec_of",
      [](nb::handle object) { return SpecObject(SpecOf(ValueOf(object))); },
      arg().none());
  native.def("are_compatible", [](const nb::bytes& a, const nb::bytes& b) {
    return AreCompatible(SpecOfState(a), SpecOfState(b));
  });
  native.def("are_same_type", [](const nb::bytes& a, const nb::bytes& b) {
    return SpecOfState(a) == SpecOfState(b);
  });
  native.def("write_spec", WriteSpec);
  native.def("read_spec", ReadSpec);
  native.def("describe", DescribeObject, arg().none());
}

}  // namespace tensorwire::python
