// cast and summarize.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/vector.h"
#include "python/values.h"
#include "tensorwire/cast.h"
#include "tensorwire/compare.h"

namespace tensorwire::python {
namespace {

// Fewer than this take less time than handing the GIL over.
constexpr int64_t kManyElements = 1 << 14;

CastPolicy PolicyNamed(const std::string& word) {
  if (word == "refuse") return CastPolicy::kRefuse;
  if (word == "saturate") return CastPolicy::kSaturate;
  if (word == "tensorflow") return CastPolicy::kTensorFlow;
  throw nb::value_error("policy must be 'refuse', 'saturate' or 'tensorflow'");
}

void CastIntoView(const TensorView& source, const MutableTensorView& target,
                  const CastOptions& options) {
  OrRaise(WithoutGil([&] { return CastInto(source, target, options); },
                     source.num_elements() >= kManyElements));
}

nb::object CastObject(nb::handle array, nb::handle dtype, nb::handle out,
                      const std::string& policy, std::vector<double> scale,
                      std::vector<double> offset, int channel_axis) {
  const CastOptions options = {PolicyNamed(policy), std::move(scale),
                               std::move(offset), channel_axis};
  const Tensor source = DenseOf(array);
  const std::optional<DType> wanted = OptionalDType(dtype);
  if (out.is_none()) {
    Buffer buffer = OrRaise(Buffer::Uninitialized(
        wanted.value_or(source.dtype()), source.shape().dims()));
    CastIntoView(source, buffer.view(), options);
    return ArrayOf(OrRaise(std::move(buffer).Freeze()), Memory::kTake);
  }
  const MutableTensorView target = WritableViewOf(out);
  if (wanted && *wanted != target.dtype()) {
    throw nb::value_error(("dtype is " + ToString(*wanted) + ", but out is " +
                           ToString(target.dtype()))
                              .c_str());
  }
  CastIntoView(source, target, options);
  return nb::borrow(out);
}

// Summarize prints the shortest text that gives the value back: as a double for
// float64, and as a float for every narrower dtype.
nb::object PrintedNumber(const std::string& text, DType dtype) {
  const DTypeKind kind = GetDTypeInfo(dtype).kind;
  if (text.empty()) return nb::none();
  if (kind == DTypeKind::kBool) return nb::bool_(text == "true");
  if (kind != DTypeKind::kFloat)
    return Checked(PyLong_FromString(text.c_str(), nullptr, 10));
  float narrow = 0;
  if (dtype != DType::kFloat64 && absl::SimpleAtof(text, &narrow))
    return nb::float_(double{narrow});
  return Checked(PyFloat_FromString(NameObject(text).ptr()));
}

nb::tuple SummaryOfObject(nb::handle array) {
  const Tensor tensor = DenseOf(array);
  const Summary summary =
      WithoutGil([&] { return absl::StatusOr<Summary>(Summarize(tensor)); },
                 tensor.view().num_elements() >= kManyElements)
          .value();
  return nb::make_tuple(PrintedNumber(summary.min, tensor.dtype()),
                        PrintedNumber(summary.max, tensor.dtype()),
                        summary.nan_count, summary.infinite_count);
}

}  // namespace

void DefineNumeric(nb::module_& native) {
  using nb::arg;
  native.def("cast", CastObject, arg().none(), arg().none(), arg().none(),
             arg(), arg(), arg(), arg());
  native.def("summarize", SummaryOfObject, arg().none());
}

}  // namespace tensorwire::python
