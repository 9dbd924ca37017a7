#include "python/values.h"

#include "tensorwire/message.h"

namespace tensorwire::python {
namespace {

nb::object FromValuesModule(const char* name) {
  return Import("tensorwire._values", name);
}

// Positions are copied, as they are checked once and then trusted.
Tensor PositionsOf(nb::handle object) {
  return OrRaise(Tensor::CopyOf(DenseOf(object)));
}

std::vector<Tensor> AllPositionsOf(nb::handle objects) {
  std::vector<Tensor> tensors;
  for (const nb::handle object : nb::tuple(objects))
    tensors.push_back(PositionsOf(object));
  return tensors;
}

Value UncastValueOf(nb::handle object, std::optional<DType> dtype) {
  if (std::optional<Tensor> dense = TensorOfArray(object))
    return *std::move(dense);
  const nb::object plain =
      Call(Import("tensorwire._conversion", "normalize"), object,
           dtype ? NameObject(ToString(*dtype)) : nb::none());
  if (std::optional<Tensor> dense = TensorOfArray(plain))
    return *std::move(dense);
  if (nb::isinstance(plain, FromValuesModule("Ragged"))) {
    return OrRaise(Composite::Ragged(DenseOf(plain.attr("values")),
                                     AllPositionsOf(plain.attr("row_splits"))));
  }
  if (nb::isinstance(plain, FromValuesModule("Sparse"))) {
    const Tensor dims = PositionsOf(plain.attr("dense_shape"));
    return OrRaise(Composite::Sparse(PositionsOf(plain.attr("indices")),
                                     DenseOf(plain.attr("values")),
                                     OrRaise(dims.As<int64_t>())));
  }
  if (!nb::isinstance(plain, FromValuesModule("Composite")))
    return TensorOfDlpack(plain);
  v1::TypeSpecProto spec;
  OrRaise(ParseMessage(BorrowedBytes(plain.attr("type_spec")).shared.bytes,
                       MessageFormat::kBinary, &spec));
  return OrRaise(Composite::Make(OrRaise(FromProto(spec)),
                                 AllPositionsOf(plain.attr("components"))));
}

nb::tuple ArraysOf(const std::vector<Tensor>& tensors, Memory memory) {
  nb::list arrays;
  for (const Tensor& tensor : tensors) arrays.append(ArrayOf(tensor, memory));
  return nb::tuple(arrays);
}

}  // namespace

Value ValueOf(nb::handle object, std::optional<DType> dtype) {
  Value value = UncastValueOf(object, dtype);
  // An empty list has no dtype of its own.
  if (const auto* dense = std::get_if<Tensor>(&value);
      dtype && dense != nullptr && dense->view().num_elements() == 0) {
    return OrRaise(OrRaise(Buffer::Zeros(*dtype, dense->shape())).Freeze());
  }
  return dtype ? OrRaise(WithoutGil([&] { return Cast(value, *dtype); }))
               : std::move(value);
}

Tensor DenseOf(nb::handle object, std::optional<DType> dtype) {
  Value value = ValueOf(object, dtype);
  if (auto* dense = std::get_if<Tensor>(&value)) return std::move(*dense);
  throw nb::value_error(
      ("expected a dense array, not " + ToString(SpecOf(value))).c_str());
}

NamedValues ValuesOf(const nb::dict& mapping) {
  NamedValues values;
  for (const nb::handle item : mapping.items())
    values.emplace(NameOf(item[0]), ValueOf(item[1]));
  return values;
}

nb::object ObjectOf(const Value& value, Memory memory) {
  if (const auto* dense = std::get_if<Tensor>(&value))
    return ArrayOf(*dense, memory);
  const auto& composite = std::get<Composite>(value);
  if (const auto ragged = composite.AsRagged(); ragged.ok()) {
    const nb::object values = ArrayOf(ragged->values, memory);
    return ragged->row_splits.empty()
               ? values
               : Call(FromValuesModule("Ragged").attr("_of"), values,
                      ArraysOf(ragged->row_splits, memory));
  }
  const nb::tuple parts = ArraysOf(composite.components(), memory);
  if (composite.AsSparse().ok())
    return Call(FromValuesModule("Sparse").attr("_of"), parts);
  return Call(FromValuesModule("Composite"),
              BytesObject(composite.spec().proto().SerializeAsString()), parts);
}

Column ColumnOf(nb::handle object) {
  Column column = ValueOf(object);
  if (!nb::isinstance(object, FromValuesModule("Rows"))) return column;
  if (const nb::object mask = object.attr("_present"); !mask.is_none())
    column.present = PositionsOf(mask);
  if (const nb::object mask = object.attr("_kindless"); !mask.is_none())
    column.kindless = PositionsOf(mask);
  return column;
}

nb::object ColumnObject(const Column& column, Memory memory) {
  nb::object value = ObjectOf(column, memory);
  if (!column.has_gaps()) return value;
  const auto array_of = [](const std::optional<Tensor>& mask) -> nb::object {
    if (!mask) return nb::none();
    return ArrayOf(*mask, Memory::kCopy);
  };
  return Call(Import("tensorwire._tables", "with_gaps"), value,
              array_of(column.present), array_of(column.kindless));
}

nb::object ShapeObject(const PartialShape& shape) {
  if (!shape.has_rank()) return nb::none();
  nb::list dims;
  for (const int64_t dim : shape.dims())
    dims.append(dim == kUnknownDim ? nb::none() : nb::cast(dim));
  return nb::tuple(dims);
}

nb::dict FeaturesObject(const std::map<std::string, FeatureSpec>& features) {
  const nb::object feature_class = Import("tensorwire._features", "Feature");
  nb::dict mapping;
  for (const auto& [name, feature] : features) {
    mapping[NameObject(name)] = Call(
        feature_class, ToString(feature.dtype).c_str(),
        feature.kind == FeatureSpec::Kind::kFixed ? ShapeObject(feature.shape)
                                                  : nb::none(),
        feature.default_value ? ArrayOf(*feature.default_value, Memory::kCopy)
                              : nb::none(),
        feature.kind == FeatureSpec::Kind::kVariable);
  }
  return mapping;
}

nb::object NameObject(std::string_view name) {
  return Checked(
      PyUnicode_DecodeUTF8(name.data(), std::ssize(name), "surrogateescape"));
}

std::string NameOf(nb::handle name) {
  if (!nb::isinstance<nb::str>(name))
    throw nb::type_error(("a name must be a str, not " +
                          std::string(nb::inst_name(name).c_str()))
                             .c_str());
  const nb::bytes bytes(Checked(
      PyUnicode_AsEncodedString(name.ptr(), "utf-8", "surrogateescape")));
  return {bytes.c_str(), bytes.size()};
}

}  // namespace tensorwire::python
