// Dense, ragged and sparse values to plain JSON.

#include "core/base/errors.h"
#include "io/json/values_writer.h"
#include "tensorwire/json.h"

namespace tensorwire {
namespace internal {
namespace {

template <typename T>
absl::Status WriteOneValue(const T& value, ValuesWriter::Output output,
                           const Limits& limits) {
  return CatchOutOfMemory([&] {
    ValuesWriter writer(output, limits);
    writer.Put(value);
    return writer.Finish();
  });
}

template <typename T>
absl::Status ValuesToSink(const T& value, Sink& sink, const Limits& limits) {
  return WriteOneValue(
      value, [&](std::string_view text) { return sink.Write(text); }, limits);
}

template <typename T>
absl::StatusOr<std::string> ValuesToString(const T& value,
                                           const Limits& limits) {
  std::string json;
  const auto append = [&](std::string_view text) {
    return AppendGrowing(text, json);
  };
  TW_RETURN_IF_ERROR(WriteOneValue(value, append, limits));
  return json;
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
  return internal::ValuesToString(view, options.limits);
}

absl::StatusOr<std::string> ToJson(const Composite& composite,
                                   const ToJsonOptions& options) {
  return internal::ValuesToString(composite, options.limits);
}

}  // namespace tensorwire
