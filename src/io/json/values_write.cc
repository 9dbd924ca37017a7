// Dense, ragged and sparse values to plain JSON.

#include <algorithm>

#include "core/base/errors.h"
#include "io/json/values_writer.h"
#include "tensorwire/json.h"

namespace tensorwire {
namespace internal {
namespace {

template <typename T>
absl::Status ValuesToSink(const T& value, Sink& sink, const Limits& limits) {
  const auto write = [&](std::string_view text) { return sink.Write(text); };
  return CatchOutOfMemory([&] {
    ValuesWriter writer(write, limits);
    writer.Put(value);
    return writer.Finish();
  });
}

template <typename T>
absl::StatusOr<std::string> ValuesToString(const T& value, int64_t elements,
                                           const Limits& limits) {
  const auto put = [&](ValuesWriter& writer) {
    writer.Put(value);
    return absl::OkStatus();
  };
  return JsonTextOf(put, elements, limits);
}

}  // namespace
}  // namespace internal

absl::Status WriteJson(const TensorView& view, Sink* sink,
                       const ToJsonOptions& options) {
  return internal::ValuesToSink(view, *sink, options.limits);
}

absl::Status WriteJson(const Composite& composite, Sink* sink,
                       const ToJsonOptions& options) {
  return internal::ValuesToSink(composite, *sink, options.limits);
}

absl::StatusOr<std::string> ToJson(const TensorView& view,
                                   const ToJsonOptions& options) {
  return internal::ValuesToString(view, view.num_elements(), options.limits);
}

absl::StatusOr<std::string> ToJson(const Composite& composite,
                                   const ToJsonOptions& options) {
  int64_t most = 0;
  for (const Tensor& component : composite.components())
    most = std::max(most, component.view().num_elements());
  return internal::ValuesToString(composite, most, options.limits);
}

}  // namespace tensorwire
