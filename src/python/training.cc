// read_events and update.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "nanobind/stl/string.h"
#include "nanobind/stl/vector.h"
#include "python/arrow.h"
#include "python/callbacks.h"
#include "python/values.h"
#include "tensorwire/events.h"
#include "tensorwire/remedy.h"
#include "tensorwire/variables.h"

namespace tensorwire::python {
namespace {

// One pass over the scalars. They are in memory, so it keeps the GIL.
class ScalarPass {
 public:
  explicit ScalarPass(Records records) : records_(std::move(records)) {}

  nb::object Next() const {
    const std::optional<Table> batch = OrRaise(records_.NextBatch());
    if (!batch) return nb::none();
    nb::dict columns;
    for (const std::string_view name : Scalars::kColumns)
      columns[NameObject(name)] =
          ObjectOf(batch->at(std::string(name)).value(), Memory::kTake);
    return columns;
  }

 private:
  Records records_;
};

void InitScalars(Scalars* scalars, const nb::bytes& path,
                 const std::vector<std::string>& match, bool skip_damaged,
                 int threads, const nb::dict& limits) {
  const std::string name = PathOf(path);
  const ReadOptions options = {.limits = LimitsOf(limits),
                               .on_progress = SignalWatch(),
                               .on_damage = OnDamage(skip_damaged),
                               .match = match,
                               .on_note = Warn,
                               .threads = threads};
  new (scalars) Scalars(OrRaise(
      WithoutGil([&]() -> absl::StatusOr<Scalars> {
        TW_ASSIGN_OR_RETURN(const Document logs, ReadDocument(name, options));
        return ReadScalars(logs);
      }),
      PyExc_FileNotFoundError));
}

nb::dict HparamsObject(const Scalars& scalars) {
  nb::dict runs;
  for (const auto& [run, values] : scalars.hparams)
    runs[NameObject(run)] = DictOf(values, Memory::kCopy);
  return runs;
}

// From the index alone. Empty if that cannot be read, which an update reports.
nb::dict VariableDTypes(const nb::bytes& path, bool by_variables,
                        const nb::dict& limits) {
  const std::string name = PathOf(path);
  const ReadOptions options = {
      .limits = LimitsOf(limits),
      .names = by_variables ? Names::kVariables : Names::kKeys};
  const absl::StatusOr<Document> document =
      WithoutGil([&] { return ReadDocument(name, options); });
  nb::dict dtypes;
  if (!document.ok()) return dtypes;
  for (const Entry& entry : document->values().entries) {
    if (!entry.spec) continue;
    const nb::object dtype = NameObject(GetDTypeInfo(entry.spec->dtype).name);
    dtypes[NameObject(entry.name)] = dtype;
    if (!by_variables && !entry.full_name.empty())
      dtypes[NameObject(entry.full_name)] = dtype;
  }
  return dtypes;
}

void UpdatePath(const nb::bytes& path, const nb::dict& changes,
                bool by_variables, const nb::dict& limits) {
  std::map<std::string, Tensor> values;
  for (const auto& [name, value] : changes)
    values[NameOf(name)] = DenseOf(value);
  SignalWatch watch;
  const UpdateOptions options = {
      .names = by_variables ? Names::kVariables : Names::kKeys,
      .limits = LimitsOf(limits),
      .output = {
          .observer = [&](const OutputEvent&) { return watch.Check(); }}};
  const std::string name = PathOf(path);
  const absl::Status status =
      WithoutGil([&] { return UpdateVariables(name, values, options); });
  OrRaise(status, RemediesOf(status).empty() ? PyExc_FileNotFoundError
                                             : PyExc_KeyError);
}

}  // namespace

void DefineTraining(nb::module_& native) {
  nb::class_<ScalarPass>(native, "ScalarPass").def("next", &ScalarPass::Next);
  nb::class_<Scalars>(native, "Scalars")
      .def("__init__", InitScalars)
      .def("rows", [](const Scalars& scalars) { return scalars.rows; })
      .def("hparams", HparamsObject)
      .def("arrow",
           [](const Scalars& scalars) { return ArrowCapsule(scalars.read()); })
      .def("batches",
           [](const Scalars& scalars) { return ScalarPass(scalars.read()); });
  native.def("variable_dtypes", VariableDTypes);
  native.def("update", UpdatePath);
}

}  // namespace tensorwire::python
