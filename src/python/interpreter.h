#ifndef TENSORWIRE_PYTHON_INTERPRETER_H_
#define TENSORWIRE_PYTHON_INTERPRETER_H_

// The GIL, and calls into Python.
//
// When the interpreter exits, Python before 3.14 ends a daemon thread with
// pthread_exit as soon as the thread asks for the GIL. That unwinds our stack
// without the GIL, and aborts the process. So whatever can take the GIL, which
// includes running any Python code, must go through this file. Do not use
// nanobind's GIL guards, its call operator, its iterators over arbitrary
// objects, or its caster for paths.

#include <unistd.h>

#include <memory>
#include <utility>

#include "nanobind/nanobind.h"

namespace tensorwire::python {

namespace nb = nanobind;

// Calls a function of Python's or NumPy's C API. If the interpreter ends the
// thread meanwhile, it sleeps until the process is gone, as in Python 3.14.
template <typename Function, typename... Arguments>
auto CallApi(Function function, Arguments... arguments) {
  try {
    return function(arguments...);
  } catch (...) {  // C throws nothing, so this is pthread_exit.
    for (;;) pause();
  }
}

class GilHeld {
 public:
  GilHeld() : state_(CallApi(PyGILState_Ensure)) {}
  GilHeld(const GilHeld&) = delete;
  GilHeld& operator=(const GilHeld&) = delete;
  ~GilHeld() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

class GilReleased {
 public:
  GilReleased() : state_(PyEval_SaveThread()) {}
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;
  ~GilReleased() { CallApi(PyEval_RestoreThread, state_); }

 private:
  PyThreadState* state_;
};

// Takes over the result of the C API, or throws the pending exception.
inline nb::object Checked(PyObject* object) {
  if (object == nullptr) throw nb::python_error();
  return nb::steal(object);
}

inline nb::object Import(const char* module, const char* name) {
  return Checked(CallApi(PyImport_ImportModule, module)).attr(name);
}

template <typename... Arguments>
nb::object Call(nb::handle function, Arguments&&... arguments) {
  const nb::tuple packed =
      nb::make_tuple(std::forward<Arguments>(arguments)...);
  return Checked(CallApi(PyObject_CallObject, function.ptr(), packed.ptr()));
}

// Keeps an object alive, and may be dropped without the GIL.
inline std::shared_ptr<const void> Keep(nb::object object) {
  return {object.release().ptr(), [](PyObject* kept) {
            const GilHeld held;
            CallApi(Py_DecRef, kept);
          }};
}

}  // namespace tensorwire::python

#endif  // TENSORWIRE_PYTHON_INTERPRETER_H_
