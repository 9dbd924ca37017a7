#ifndef TENSORWIRE_PYTHON_DATASETS_H_
#define TENSORWIRE_PYTHON_DATASETS_H_

// Between tables and Python's dicts of columns.

#include <optional>

#include "python/values.h"
#include "tensorwire/dataset.h"

namespace tensorwire::python {

// From None, or the dicts of features and of feature lists.
std::optional<ExampleSpec> ExampleSpecOf(nb::handle pair);
// From a dict of Features that have `stored`.
StoredArrays StoredArraysOf(nb::handle features);

// From the result of table_of, in Python.
Table TableOf(const nb::dict& mapping);
nb::object TableObject(const Table& table);

void DefineReaders(nb::module_& native);
void DefineWriters(nb::module_& native);

}  // namespace tensorwire::python

#endif  // TENSORWIRE_PYTHON_DATASETS_H_
