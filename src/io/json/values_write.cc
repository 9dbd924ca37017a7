// Dense, ragged and sparse values to plain JSON.

#include <cmath>

#include "absl/strings/escaping.h"
#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "core/numeric/scalar.h"
#include "core/tensor/fill_budget.h"
#include "io/json/json.h"
#include "proto/composite/components.h"
#include "tensorwire/json.h"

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
    for (const Tensor& part : Flatten(value)) {
      TW_RETURN_IF_ERROR(CheckEmptyLists(part.shape()));
    }
    const auto* const composite = std::get_if<Composite>(&value);
    if (composite == nullptr) {
      PutField("", std::get<Tensor>(value));
    } else if (const auto ragged = composite->AsRagged(); ragged.ok()) {
      if (ragged->row_splits.empty())
        PutField("", ragged->values);
      else
        PutRows(*ragged, 0, 0, ragged->row_splits[0].shape().dim(0) - 1);
    } else if (const auto sparse = composite->AsSparse(); sparse.ok()) {
      PutField(R"({"indices": )", sparse->indices);
      PutField(R"(, "values": )", sparse->values);
      PutField(R"(, "dense_shape": )", sparse->dense_shape);
      Put("}");
    } else {
      return Invalid("values JSON holds dense, ragged and sparse values, not ",
                     composite->spec());
    }
    return status_;
  }

 private:
  // A tensor without elements can still have any number of empty rows.
  absl::Status CheckEmptyLists(const Shape& shape) const {
    const auto zero = std::ranges::find(shape.dims(), 0);
    if (zero == shape.dims().end()) return absl::OkStatus();
    return Annotate(
        FillBudget(limits_).TakeTensor(
            DType::kInt32, std::span(shape.dims().begin(), zero), 0),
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

  void PutField(std::string_view key, const TensorView& view) {
    Put(key);
    PutDense(view, 0, view.data());
  }

  void PutRows(const RaggedParts& parts, size_t level, int64_t begin,
               int64_t end) {
    const TensorView& values = parts.values;
    PutList(begin, end, [&](int64_t row) {
      if (level == parts.row_splits.size()) {
        return PutDense(values, 1,
                        values.data() + row * values.byte_strides()[0]);
      }
      PutRows(parts, level + 1, IndexAt(parts.row_splits[level], row),
              IndexAt(parts.row_splits[level], row + 1));
    });
  }

  Sink& sink_;
  const Limits& limits_;
  absl::Status status_;
};

}  // namespace

}  // namespace tensorwire::internal
namespace tensorwire {
absl::Status WriteJson(const TensorView& view, Sink* sink,
                       const ToJsonOptions& options) {
  return internal::ValuesWriter(*sink, options.limits)
      .Write(Tensor::Borrow(view));
}
absl::Status WriteJson(const Composite& view, Sink* sink,
                       const ToJsonOptions& options) {
  return internal::ValuesWriter(*sink, options.limits).Write(view);
}
}  // namespace tensorwire
