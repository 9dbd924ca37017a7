// Dense, ragged and sparse values to plain JSON.

#include <cmath>

#include "absl/strings/escaping.h"
#include "core/scalar.h"
#include "core/text.h"
#include "core/unicode.h"
#include "io/formats.h"
#include "io/json.h"
#include "proto/components.h"

namespace tensorwire::internal {
namespace {

// A whole float keeps a fraction, so that it reads back as a float.
std::string JsonFloat(double value, DType dtype) {
  if (std::isnan(value)) return R"("NaN")";
  if (std::isinf(value)) return value > 0 ? R"("Infinity")" : R"("-Infinity")";
  const std::string text = FormatScalar(value, dtype);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string JsonElement(DType dtype, const std::byte* element) {
  const Scalar value = LoadScalar(dtype, element);
  if (const auto* real = std::get_if<double>(&value)) {
    return JsonFloat(*real, dtype);
  }
  if (const auto* complex = std::get_if<std::complex<double>>(&value)) {
    return Cat(R"({"real": )", JsonFloat(complex->real(), dtype),
               R"(, "imag": )", JsonFloat(complex->imag(), dtype), "}");
  }
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    if (IsUtf8(*text)) return JsonString(*text);
    return Cat(R"({"b64": ")", absl::Base64Escape(ToAbsl(*text)), R"("})");
  }
  return FormatScalar(value, dtype);
}

class ValuesWriter {
 public:
  ValuesWriter(Sink& sink, const Limits& limits)
      : sink_(sink), limits_(limits) {}

  absl::Status Write(const Value& value) {
    const std::vector<Tensor> parts = Flatten(value);
    for (const Tensor& part : parts) {
      TW_RETURN_IF_ERROR(CheckEmptyLists(part.shape()));
    }
    const auto* const composite = std::get_if<Composite>(&value);
    if (composite == nullptr ||
        (composite->spec().AsRagged().ok() && parts.size() == 1)) {
      PutDense(parts[0], 0, parts[0].view().data());
    } else if (composite->spec().AsRagged().ok()) {
      PutRows(parts, 1, 0, parts[1].shape().dim(0) - 1);
    } else if (composite->spec().AsSparse().ok()) {
      const std::array keys = {R"({"indices": )", R"(, "values": )",
                               R"(, "dense_shape": )"};
      for (size_t i = 0; i < keys.size(); ++i) {
        Put(keys[i]);
        PutDense(parts[i], 0, parts[i].view().data());
      }
      Put("}");
    } else {
      return Invalid("values JSON holds dense, ragged and sparse values, not ",
                     composite->spec());
    }
    Put("\n");
    return status_;
  }

 private:
  // A tensor without elements can still have any number of empty rows.
  absl::Status CheckEmptyLists(const Shape& shape) const {
    const auto zero = std::ranges::find(shape.dims(), 0);
    if (zero == shape.dims().end()) return absl::OkStatus();
    return Annotate(
        CheckFillSize(DType::kInt32, std::span(shape.dims().begin(), zero), 0,
                      limits_),
        Cat("the empty lists of ", shape));
  }

  void Put(std::string_view text) {
    if (status_.ok()) status_ = sink_.Write(text);
  }

  template <typename PutItem>
  void PutList(int64_t begin, int64_t end, PutItem put_item) {
    Put("[");
    for (int64_t i = begin; i < end && status_.ok(); ++i) {
      if (i > begin) Put(", ");
      put_item(i);
    }
    Put("]");
  }

  void PutDense(const TensorView& view, int axis, const std::byte* first) {
    if (axis == view.rank()) return Put(JsonElement(view.dtype(), first));
    PutList(0, view.shape().dim(axis), [&](int64_t i) {
      PutDense(view, axis + 1, first + i * view.byte_strides()[axis]);
    });
  }

  void PutRows(std::span<const Tensor> parts, size_t level, int64_t begin,
               int64_t end) {
    const TensorView& values = parts[0];
    PutList(begin, end, [&](int64_t row) {
      if (level == parts.size()) {
        return PutDense(values, 1,
                        values.data() + row * values.byte_strides()[0]);
      }
      PutRows(parts, level + 1, IndexAt(parts[level], row),
              IndexAt(parts[level], row + 1));
    });
  }

  Sink& sink_;
  const Limits& limits_;
  absl::Status status_;
};

}  // namespace

absl::Status WriteValues(const Document& document, Sink& sink,
                         const WriteOptions& options) {
  TW_ASSIGN_OR_RETURN(const Value value, document.OnlyValue());
  return ValuesWriter(sink, options.limits).Write(value);
}

}  // namespace tensorwire::internal
