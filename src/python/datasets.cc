// Examples in memory.

#include "python/datasets.h"

#include "nanobind/stl/optional.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/vector.h"
#include "python/callbacks.h"
#include "python/values.h"
#include "tensorwire/dataset.h"

namespace tensorwire::python {
namespace {

PartialShape FeatureShapeOf(nb::handle feature) {
  std::vector<int64_t> dims;
  for (const nb::handle dim : feature.attr("shape")) {
    if (!dim.is_none() && !nb::try_cast(dim, dims.emplace_back()))
      throw nb::value_error("a shape must have integers or None");
    if (dim.is_none()) dims.push_back(kUnknownDim);
  }
  return PartialShape(dims);
}

FeatureSpec FeatureOf(nb::handle feature) {
  const DType dtype = DTypeOfObject(feature.attr("dtype"));
  if (feature.attr("shape").is_none())
    return nb::bool_(feature.attr("sparse")) ? FeatureSpec::Variable(dtype)
                                             : FeatureSpec::Ragged(dtype);
  FeatureSpec spec = FeatureSpec::Fixed(dtype, FeatureShapeOf(feature));
  if (!feature.attr("default").is_none())
    spec.default_value =
        OrRaise(Tensor::CopyOf(DenseOf(feature.attr("default"), dtype)));
  return spec;
}

nb::object ParseRecords(nb::handle records, nb::handle spec, nb::handle arrays,
                        const nb::dict& limits) {
  const Tensor strings = DenseOf(records, DType::kString);
  const ExampleOptions options = {ExampleSpecOf(spec), Aliasing::kAlways,
                                  LimitsOf(limits)};
  const StoredArrays stored = StoredArraysOf(arrays);
  return TableObject(OrRaise(WithoutGil([&]() -> absl::StatusOr<Table> {
    TW_ASSIGN_OR_RETURN(Table table, ParseExamples(strings, options));
    return UnpackArrays(std::move(table), stored, options.limits);
  })));
}

Tensor EncodeColumns(const nb::dict& mapping) {
  const Table table = TableOf(mapping);
  absl::StatusOr<Tensor> records =
      WithoutGil([&] { return EncodeExamples(table, {.on_note = Warn}); });
  if (!records.ok()) RaiseFromWriting(records.status());
  return *std::move(records);
}

}  // namespace

std::optional<ExampleSpec> ExampleSpecOf(nb::handle pair) {
  if (pair.is_none()) return std::nullopt;
  ExampleSpec spec;
  for (const nb::handle name : pair[0])
    spec.features[NameOf(name)] = FeatureOf(pair[0][name]);
  for (const nb::handle name : pair[1])
    spec.feature_lists[NameOf(name)] = FeatureOf(pair[1][name]);
  return spec;
}

StoredArrays StoredArraysOf(nb::handle features) {
  StoredArrays arrays;
  for (const nb::handle name : features) {
    const nb::object feature = features[name];
    const bool is_raw = NameOf(feature.attr("stored")) == "raw";
    arrays[NameOf(name)] = {
        is_raw ? StoredArray::Form::kRaw : StoredArray::Form::kTensor,
        {DTypeOfObject(feature.attr("dtype")), FeatureShapeOf(feature)}};
  }
  return arrays;
}

nb::object TableObject(const Table& table) {
  if (table.size() == 0)
    return Call(Import("tensorwire._tables", "NoColumns"), table.rows());
  nb::dict columns;
  for (const auto& [name, column] : table)
    columns[NameObject(name)] = ColumnObject(column, Memory::kTake);
  return columns;
}

Table TableOf(const nb::dict& mapping) {
  Table::Columns columns;
  for (const nb::handle item : mapping.items())
    columns.emplace(NameOf(item[0]), ColumnOf(item[1]));
  std::optional<int64_t> rows;
  if (nb::hasattr(mapping, "rows"))
    rows = nb::cast<int64_t>(mapping.attr("rows"));
  return OrRaise(Table::Make(std::move(columns), rows));
}

void DefineDatasets(nb::module_& native) {
  using nb::arg;
  native.def("find_shards", [](const nb::bytes& pattern) {
    nb::list shards;
    for (const std::string& shard :
         OrRaise(FindShards(PathOf(pattern)), PyExc_FileNotFoundError))
      shards.append(BytesObject(shard));
    return shards;
  });
  native.def("parse_examples", ParseRecords, arg("records").none(),
             arg("spec").none(), arg("arrays"), arg("limits"));
  native.def("encode_examples", [](const nb::dict& mapping) {
    return ArrayOf(EncodeColumns(mapping), Memory::kCopy);
  });
  DefineReaders(native);
  DefineWriters(native);
}

}  // namespace tensorwire::python
