// Examples, in memory and in files.

#include "nanobind/stl/optional.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/vector.h"
#include "python/callbacks.h"
#include "python/values.h"
#include "tensorwire/dataset.h"
#include "tensorwire/document.h"

namespace tensorwire::python {
namespace {

FeatureSpec FeatureOf(nb::handle feature) {
  const DType dtype = DTypeOfObject(feature.attr("dtype"));
  if (feature.attr("shape").is_none())
    return nb::bool_(feature.attr("sparse")) ? FeatureSpec::Variable(dtype)
                                             : FeatureSpec::Ragged(dtype);
  std::vector<int64_t> dims;
  for (const nb::handle dim : feature.attr("shape")) {
    if (!dim.is_none() && !nb::try_cast(dim, dims.emplace_back()))
      throw nb::value_error("a shape must have integers or None");
    if (dim.is_none()) dims.push_back(kUnknownDim);
  }
  FeatureSpec spec = FeatureSpec::Fixed(dtype, PartialShape(dims));
  if (!feature.attr("default").is_none())
    spec.default_value =
        OrRaise(Tensor::CopyOf(DenseOf(feature.attr("default"), dtype)));
  return spec;
}

// From None, or the dicts of features and of feature lists.
std::optional<ExampleSpec> ExampleSpecOf(nb::handle pair) {
  if (pair.is_none()) return std::nullopt;
  ExampleSpec spec;
  for (const nb::handle name : pair[0])
    spec.features[NameOf(name)] = FeatureOf(pair[0][name]);
  for (const nb::handle name : pair[1])
    spec.feature_lists[NameOf(name)] = FeatureOf(pair[1][name]);
  return spec;
}

nb::object TableObject(const Table& table) {
  if (table.size() == 0)
    return Call(Import("tensorwire._tables", "NoColumns"), table.rows());
  nb::dict columns;
  for (const auto& [name, column] : table)
    columns[NameObject(name)] = ColumnObject(column, Memory::kTake);
  return columns;
}

nb::object ParseRecords(nb::handle records, nb::handle spec,
                        const nb::dict& limits) {
  const Tensor strings = DenseOf(records, DType::kString);
  const ExampleOptions options = {ExampleSpecOf(spec), Aliasing::kAlways,
                                  LimitsOf(limits)};
  return TableObject(
      OrRaise(WithoutGil([&] { return ParseExamples(strings, options); })));
}

// From the result of table_of, in Python.
Table TableOf(const nb::dict& mapping) {
  Table::Columns columns;
  for (const nb::handle item : mapping.items())
    columns.emplace(NameOf(item[0]), ColumnOf(item[1]));
  std::optional<int64_t> rows;
  if (nb::hasattr(mapping, "rows"))
    rows = nb::cast<int64_t>(mapping.attr("rows"));
  return OrRaise(Table::Make(std::move(columns), rows));
}

Tensor EncodeColumns(const nb::dict& mapping) {
  const Table table = TableOf(mapping);
  absl::StatusOr<Tensor> records =
      WithoutGil([&] { return EncodeExamples(table, {.on_note = Warn}); });
  if (!records.ok()) RaiseFromWriting(records.status());
  return *std::move(records);
}

// `next_batch` returns a dict of columns, and None at the end.
void WriteBatches(const nb::bytes& path, nb::handle next_batch) {
  const std::string file = PathOf(path);
  const Document dataset = Records::OfBatches([next_batch] {
    return WithGil([&]() -> std::optional<Table> {
      const nb::object batch = Call(next_batch);
      return batch.is_none()
                 ? std::nullopt
                 : std::optional(TableOf(nb::cast<nb::dict>(batch)));
    });
  });
  SignalWatch watch;
  const WriteOptions options = {
      .format = FormatOfPath(file).ok() ? "" : "tfrecord",
      .output = {.observer = [&](const OutputEvent&) { return watch.Check(); }},
      .on_omission = Warn};
  const absl::Status status =
      WithoutGil([&] { return WriteDocument(dataset, file, options); });
  if (!status.ok()) RaiseFromWriting(status);
}

// For one thread at a time. Batches, in Python, holds the lock.
class OpenExamples {
 public:
  OpenExamples(const std::vector<nb::bytes>& paths, nb::handle spec,
               int64_t batch_size, bool skip_damaged, const nb::dict& limits)
      : reader_(Open(paths, {ExampleSpecOf(spec),
                             batch_size,
                             {LimitsOf(limits), SignalWatch(),
                              OnDamage(skip_damaged)}})) {}

  nb::tuple Spec() const {
    return nb::make_tuple(FeaturesObject(reader_.spec().features),
                          FeaturesObject(reader_.spec().feature_lists));
  }

  nb::object Next() {
    const std::optional<Table> batch = OrRaise(
        WithoutGil([&] { return reader_.Next(); }), PyExc_FileNotFoundError);
    if (!batch) return nb::none();
    return TableObject(*batch);
  }

 private:
  static ExampleReader Open(const std::vector<nb::bytes>& encoded_paths,
                            const ExampleReaderOptions& options) {
    std::vector<std::string> paths;
    paths.reserve(encoded_paths.size());
    for (const nb::bytes& path : encoded_paths) paths.push_back(PathOf(path));
    return OrRaise(
        WithoutGil([&] { return ExampleReader::Open(paths, options); }),
        PyExc_FileNotFoundError);
  }

  ExampleReader reader_;
};

}  // namespace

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
             arg("spec").none(), arg("limits"));
  native.def("encode_examples", [](const nb::dict& mapping) {
    return ArrayOf(EncodeColumns(mapping), Memory::kCopy);
  });
  native.def("write_examples", WriteBatches);
  nb::class_<OpenExamples>(native, "Examples")
      .def(nb::init<const std::vector<nb::bytes>&, nb::handle, int64_t, bool,
                    const nb::dict&>(),
           arg("paths"), arg("spec").none(), arg("batch_size"),
           arg("skip_damaged"), arg("limits"))
      .def("spec", &OpenExamples::Spec)
      .def("next", &OpenExamples::Next);
}

}  // namespace tensorwire::python
