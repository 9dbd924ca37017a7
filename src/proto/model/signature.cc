#include "tensorwire/signature.h"

#include "core/base/errors.h"
#include "core/tensor/layout.h"
#include "proto/message/reflection.h"
#include "proto/spec/type_state.h"
#include "tensorwire/proto.h"

namespace tensorwire {
namespace {

using internal::Cat;
using internal::Invalid;
using internal::Quote;

// Carries an unknown dtype as its number.
absl::StatusOr<ValueSpec> ReadInfo(const v1::TensorInfo& info,
                                   const Limits& limits) {
  if (info.has_composite_tensor()) {
    const auto& composite = info.composite_tensor();
    TW_ASSIGN_OR_RETURN(const TypeSpec spec,
                        FromProto(composite.type_spec(), limits));
    const size_t listed = composite.components().size();
    if (internal::CountComponents(spec).value_or(listed) != listed) {
      return Invalid("the TensorInfo lists ", listed,
                     " components, which does not fit ", spec);
    }
    return spec;
  }
  // Writers that do not know a shape often leave it out.
  PartialShape shape = PartialShape::UnknownRank();
  if (info.has_tensor_shape()) {
    TW_ASSIGN_OR_RETURN(shape, FromProto(info.tensor_shape()));
  }
  const DType dtype = internal::WithoutReference(info.dtype());
  if (!info.has_coo_sparse()) return TensorSpec{dtype, shape, info.name()};
  TW_ASSIGN_OR_RETURN(const TypeSpec sparse,
                      TypeSpec::Make(SparseSpec{.shape = shape}));
  v1::TypeSpecProto proto = sparse.proto();
  proto.mutable_type_state()
      ->mutable_tuple_value()
      ->mutable_values(1)
      ->set_tensor_dtype_value(static_cast<v1::DataType>(dtype));
  return FromProto(proto, limits);
}

void WriteDense(const TensorSpec& spec, const std::string& name,
                v1::TensorInfo& info) {
  if (!name.empty()) info.set_name(name);
  info.set_dtype(static_cast<v1::DataType>(spec.dtype));
  *info.mutable_tensor_shape() = ToProto(spec.shape);
}

absl::StatusOr<std::vector<Parameter>> ReadParameters(
    const google::protobuf::Map<std::string, v1::TensorInfo>& infos,
    const Limits& limits) {
  std::vector<Parameter> parameters;
  for (const std::string& key : internal::SortedKeys(infos)) {
    const v1::TensorInfo& info = infos.at(key);
    TW_ASSIGN_OR_RETURN(ValueSpec spec,
                        Annotate(ReadInfo(info, limits), Quote(key)));
    const bool dense = std::holds_alternative<TensorSpec>(spec);
    parameters.push_back({key, std::move(spec), {key}, false, dense});
  }
  return parameters;
}

}  // namespace

absl::StatusOr<v1::TensorInfo> ToTensorInfo(const ValueSpec& spec,
                                            const TensorInfoOptions& options) {
  const std::optional<size_t> count = internal::CountComponents(spec);
  std::vector<std::string> names = options.tensor_names;
  if (!names.empty() && names.size() != count.value_or(names.size())) {
    return Invalid(spec, " needs ", *count, " tensor names, not ",
                   names.size());
  }
  v1::TensorInfo info;
  if (const auto* dense = std::get_if<TensorSpec>(&spec)) {
    WriteDense(*dense, names.empty() ? dense->name : names[0], info);
    return info;
  }
  const auto& composite = std::get<TypeSpec>(spec);
  const auto& components = composite.components();
  if (!components) return Invalid("the components of ", spec, " are unknown");
  names.resize(components->size());
  if (const auto sparse = composite.AsSparse();
      sparse.ok() && options.coo_sparse) {
    WriteDense({sparse->dtype, sparse->shape}, "", info);
    info.mutable_coo_sparse()->set_indices_tensor_name(names[0]);
    info.mutable_coo_sparse()->set_values_tensor_name(names[1]);
    info.mutable_coo_sparse()->set_dense_shape_tensor_name(names[2]);
    return info;
  }
  *info.mutable_composite_tensor()->mutable_type_spec() = composite.proto();
  for (size_t i = 0; i < names.size(); ++i) {
    WriteDense((*components)[i], names[i],
               *info.mutable_composite_tensor()->add_components());
  }
  return info;
}

absl::StatusOr<ValueSpec> FromProto(const v1::TensorInfo& info,
                                    const Limits& limits) {
  if (!info.has_composite_tensor()) {
    TW_RETURN_IF_ERROR(
        DTypeFromNumber(
            static_cast<int32_t>(internal::WithoutReference(info.dtype())))
            .status());
  }
  return ReadInfo(info, limits);
}

absl::StatusOr<Signature> FromProto(const v1::SignatureDef& definition,
                                    const Limits& limits) {
  Signature signature = {definition, {}, {}};
  TW_ASSIGN_OR_RETURN(signature.inputs,
                      ReadParameters(definition.inputs(), limits));
  TW_ASSIGN_OR_RETURN(signature.outputs,
                      ReadParameters(definition.outputs(), limits));
  for (Parameter& input : signature.inputs) {
    input.has_default = definition.defaults().contains(input.name);
  }
  return signature;
}

absl::StatusOr<Signatures> FromProto(const v1::SignatureDefMap& definitions,
                                     const Limits& limits) {
  Signatures signatures;
  for (const auto& [name, definition] : definitions.signature_def()) {
    if (name == "__saved_model_init_op" || name == "__saved_model_train_op") {
      continue;
    }
    TW_ASSIGN_OR_RETURN(
        signatures[name],
        Annotate(FromProto(definition, limits), "signature " + Quote(name)));
  }
  return signatures;
}

absl::StatusOr<const Signature*> FindSignature(const Signatures& signatures,
                                               std::string_view name) {
  const std::string key(name.empty() ? "serving_default" : name);
  if (const auto found = signatures.find(key); found != signatures.end()) {
    return &found->second;
  }
  return absl::NotFoundError(
      Cat("no signature ", Quote(key), "; there are ",
          internal::QuoteAll(internal::SortedKeys(signatures))));
}

}  // namespace tensorwire
