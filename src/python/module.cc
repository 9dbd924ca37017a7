#include "python/values.h"
#include "tensorwire/threads.h"
#include "tensorwire/version.h"

NB_MODULE(_native, native) {
  namespace python = tensorwire::python;
  // Objects that a library keeps until the very end are no fault of ours.
  nanobind::set_leak_warnings(false);
  native.attr("__version__") =
      nanobind::str("{}.{}.{}")
          .format(TENSORWIRE_VERSION_MAJOR, TENSORWIRE_VERSION_MINOR,
                  TENSORWIRE_VERSION_PATCH);
  native.attr("MOST_THREADS") = tensorwire::kMostThreads;
  native.def("available_cores", tensorwire::AvailableCores);
  python::DefineCodec(native);
  python::DefineJson(native);
  python::DefineNumeric(native);
  python::DefineFiles(native);
  python::DefineDatasets(native);
  python::DefineReports(native);
  python::DefineTraining(native);
  python::DefineSpecs(native);
  python::DefineModels(native);
  python::DefineCalls(native);
}
