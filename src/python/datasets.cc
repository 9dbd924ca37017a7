// Examples in memory.

#include "python/datasets.h"

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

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

// A list of bytes is what most callers have, and needs no array between.
Tensor StringsOfRecords(nb::handle records) {
  if (!PyList_CheckExact(records.ptr()))
    return DenseOf(records, DType::kString);
  const nb::tuple items(records);  // No other thread can change it.
  const auto kept = std::make_shared<
      std::pair<std::vector<std::string_view>, std::shared_ptr<const void>>>();
  kept->first.reserve(items.size());
  for (const nb::handle item : items) {
    if (!PyBytes_CheckExact(item.ptr()))
      return DenseOf(records, DType::kString);
    kept->first.emplace_back(PyBytes_AsString(item.ptr()),
                             PyBytes_Size(item.ptr()));
  }
  kept->second = Keep(items);
  return {OrRaise(TensorView::Of(kept->first, {std::ssize(kept->first)})),
          kept};
}

// Immutable, so threads may share it.
class ExampleParser {
 public:
  ExampleParser(nb::handle spec, nb::handle arrays)
      : spec_(ExampleSpecOf(spec)), arrays_(StoredArraysOf(arrays)) {}

  nb::object Parse(nb::handle records, const nb::dict& limits) const {
    const Tensor strings = StringsOfRecords(records);
    const ExampleOptions options = {spec_, Aliasing::kAlways, LimitsOf(limits)};
    return TableObject(OrRaise(WithoutGil([&]() -> absl::StatusOr<Table> {
      TW_ASSIGN_OR_RETURN(Table table, ParseExamples(strings, options));
      return UnpackArrays(std::move(table), arrays_, options.limits);
    })));
  }

 private:
  std::optional<ExampleSpec> spec_;
  StoredArrays arrays_;
};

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
  nb::class_<ExampleParser>(native, "ExampleParser")
      .def(nb::init<nb::handle, nb::handle>(), arg("spec").none(),
           arg("arrays"))
      .def("parse", &ExampleParser::Parse, arg("records").none(),
           arg("limits"));
  native.def("encode_examples", [](const nb::dict& mapping) {
    return ArrayOf(EncodeColumns(mapping), Memory::kCopy);
  });
  DefineReaders(native);
  DefineWriters(native);
}

}  // namespace tensorwire::python
