#ifndef TENSORWIRE_PYTHON_VALUES_H_
#define TENSORWIRE_PYTHON_VALUES_H_

// Between values and Python's arrays, Ragged, Sparse and Composite.

#include <optional>
#include <string>

#include "python/arrays.h"
#include "tensorwire/composite.h"
#include "tensorwire/feature.h"
#include "tensorwire/table.h"

namespace tensorwire::python {

// With a dtype, it is cast to that.
Value ValueOf(nb::handle object, std::optional<DType> dtype = {});
Tensor DenseOf(nb::handle object, std::optional<DType> dtype = {});
NamedValues ValuesOf(const nb::dict& mapping);

nb::object ObjectOf(const Value& value, Memory memory);

// These two also carry the record of which rows are present.
Column ColumnOf(nb::handle object);
nb::object ColumnObject(const Column& column, Memory memory);

// Names are bytes in files. Those that are not UTF-8 survive as surrogates.
nb::object NameObject(std::string_view name);
std::string NameOf(nb::handle name);

template <typename Named>
nb::dict DictOf(const Named& values, Memory memory) {
  nb::dict mapping;
  for (const auto& [name, value] : values)
    mapping[NameObject(name)] = ObjectOf(value, memory);
  return mapping;
}

inline std::optional<DType> OptionalDType(nb::handle dtype) {
  return dtype.is_none() ? std::nullopt : std::optional(DTypeOfObject(dtype));
}

inline nb::bytes BytesObject(std::string_view bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

// A dict of tensorwire.Feature.
nb::dict FeaturesObject(const std::map<std::string, FeatureSpec>& features);

// A tuple with None for each unknown dim, or None for an unknown rank.
nb::object ShapeObject(const PartialShape& shape);

// A tensorwire.Spec.
nb::object SpecObject(const ValueSpec& spec);

// What each file adds to the module.
void DefineCodec(nb::module_& native);
void DefineJson(nb::module_& native);
void DefineNumeric(nb::module_& native);
void DefineFiles(nb::module_& native);
void DefineDatasets(nb::module_& native);
void DefineReports(nb::module_& native);
void DefineTraining(nb::module_& native);
void DefineSpecs(nb::module_& native);
void DefineModels(nb::module_& native);
void DefineCalls(nb::module_& native);

}  // namespace tensorwire::python

#endif  // TENSORWIRE_PYTHON_VALUES_H_
