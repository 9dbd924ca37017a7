#ifndef TENSORWIRE_PYTHON_CALLS_H_
#define TENSORWIRE_PYTHON_CALLS_H_

// Serving's requests, from what _calls.py has checked.

#include "python/values.h"
#include "tensorwire/example_calls.h"
#include "tensorwire/serving.h"

namespace tensorwire::python {

// From the tuple of name, signature, version and label.
ModelSpec ModelSpecOf(nb::handle fields);

// From the tuple of serialized Examples and a serialized context or None.
ExampleInput ExampleInputOf(nb::handle fields);

}  // namespace tensorwire::python

#endif  // TENSORWIRE_PYTHON_CALLS_H_
