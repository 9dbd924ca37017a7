// Dense, ragged and sparse values to plain JSON.

#include <algorithm>
#include <array>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/escaping.h"
#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/base/unicode.h"
#include "core/tensor/fill_budget.h"
#include "core/tensor/layout.h"
#include "io/json/json.h"
#include "io/json/number_text.h"
#include "proto/composite/components.h"
#include "tensorwire/json.h"

namespace tensorwire {
namespace internal {
namespace {

// Every item is followed by ", ", which the end of its list takes back.
class ValuesWriter {
 public:
  using Output = absl::FunctionRef<absl::Status(std::string_view)>;

  ValuesWriter(Output output, const Limits& limits)
      : output_(output), limits_(limits) {}

  absl::Status Write(const TensorView& view) {
    TW_RETURN_IF_ERROR(CheckEmptyLists(view.shape()));
    PutField("", view);
    return Finish("");
  }

  absl::Status Write(const Composite& composite) {
    for (const Tensor& part : Flatten(composite)) {
      TW_RETURN_IF_ERROR(CheckEmptyLists(part.shape()));
    }
    if (const auto ragged = composite.AsRagged(); ragged.ok()) {
      if (ragged->row_splits.empty()) return Write(ragged->values);
      Select(ragged->values);
      PutRows(*ragged, 0, 0, ragged->row_splits[0].shape().dim(0) - 1);
      return Finish("");
    }
    const auto sparse = composite.AsSparse();
    if (!sparse.ok()) {
      return Invalid("values JSON holds dense, ragged and sparse values, not ",
                     composite.spec());
    }
    PutField(R"({"indices": )", sparse->indices);
    PutField(R"("values": )", sparse->values);
    PutField(R"("dense_shape": )", sparse->dense_shape);
    return Finish("}");
  }

 private:
  static constexpr std::string_view kSeparator = ", ";

  // A tensor without elements can still have any number of empty rows.
  absl::Status CheckEmptyLists(const Shape& shape) const {
    const auto zero = std::ranges::find(shape.dims(), 0);
    if (zero == shape.dims().end()) return absl::OkStatus();
    return Annotate(
        FillBudget(limits_).TakeTensor(
            DType::kInt32, std::span(shape.dims().begin(), zero), 0),
        Cat("the empty lists of ", shape));
  }

  void Emit(std::string_view text) {
    if (status_.ok()) status_ = output_(text);
  }

  // Keeps the last two bytes, which may be a separator.
  void MakeRoom(int64_t size) {
    if (text_.data() + text_.size() - end_ >= size) [[likely]]
      return;
    Emit({text_.data(), end_ - kSeparator.size()});
    end_ = std::copy(end_ - kSeparator.size(), end_, text_.data());
  }

  void PutShort(std::string_view text) {
    MakeRoom(std::ssize(text));
    end_ += text.copy(end_, text.size());
  }

  absl::Status Finish(std::string_view closing) {
    end_ -= kSeparator.size();
    PutShort(closing);
    Emit({text_.data(), end_});
    return status_;
  }

  void PutString(std::string_view bytes) {
    const auto is_plain = [](char c) {
      return c >= ' ' && c <= '~' && c != '"' && c != '\\';
    };
    if (std::ranges::all_of(bytes, is_plain)) {
      PutShort("\"");
      PutLong(bytes);
      PutShort("\"");
    } else {
      PutLong(IsUtf8(bytes) ? JsonString(bytes)
                            : Cat(R"({"b64": ")",
                                  absl::Base64Escape(ToAbsl(bytes)), R"("})"));
    }
    PutShort(kSeparator);
  }

  void PutLong(std::string_view text) {
    constexpr size_t kPiece = 4096;
    for (size_t at = 0; at < text.size(); at += kPiece)
      PutShort(text.substr(at, kPiece));
  }

  void Select(const TensorView& view) {
    view_ = &view;
    print_ =
        HoldsViews(view.dtype()) ? nullptr : ChooseNumberPrinter(view.dtype());
  }

  void PutElements(const std::byte* first, int64_t stride, int64_t count) {
    const int64_t step = print_ != nullptr ? kMaxNumbersAtOnce : 1;
    for (int64_t i = 0; i < count && status_.ok(); i += step) {
      if (print_ == nullptr) {
        PutString(Load<std::string_view>(first + i * stride));
        continue;
      }
      MakeRoom(kMaxNumbersAtOnce * kMaxNumberText);
      end_ = print_(view_->dtype(), first + i * stride, stride,
                    std::min(step, count - i), end_);
    }
  }

  void EndList(int64_t count) {
    if (count > 0) end_ -= kSeparator.size();
    PutShort("], ");
  }

  // `count` positions of `axis`, as a list.
  void PutList(int axis, const std::byte* first, int64_t count) {
    const int64_t stride = view_->byte_strides()[axis];
    PutShort("[");
    if (axis + 1 == view_->rank()) {
      PutElements(first, stride, count);
    } else {
      for (int64_t i = 0; i < count && status_.ok(); ++i) {
        PutList(axis + 1, first + i * stride, view_->shape().dim(axis + 1));
      }
    }
    EndList(count);
  }

  void PutField(std::string_view key, const TensorView& view) {
    PutShort(key);
    Select(view);
    if (view.rank() == 0) return PutElements(view.data(), 0, 1);
    PutList(0, view.data(), view.shape().dim(0));
  }

  void PutRows(const RaggedParts& parts, size_t level, int64_t begin,
               int64_t end) {
    if (level == parts.row_splits.size()) {
      return PutList(0, view_->data() + begin * view_->byte_strides()[0],
                     end - begin);
    }
    PutShort("[");
    for (int64_t row = begin; row < end && status_.ok(); ++row) {
      PutRows(parts, level + 1, IndexAt(parts.row_splits[level], row),
              IndexAt(parts.row_splits[level], row + 1));
    }
    EndList(end - begin);
  }

  Output output_;
  const Limits& limits_;
  absl::Status status_;
  const TensorView* view_ = nullptr;
  NumberPrinter print_ = nullptr;  // Null for strings.
  std::array<char, 32 << 10> text_;
  char* end_ = text_.data();
};

template <typename T>
absl::Status ValuesToSink(const T& value, Sink& sink, const Limits& limits) {
  const auto write = [&](std::string_view text) { return sink.Write(text); };
  return CatchOutOfMemory(
      [&] { return ValuesWriter(write, limits).Write(value); });
}

template <typename T>
absl::StatusOr<std::string> ValuesToString(const T& value,
                                           const Limits& limits) {
  std::string json;
  const auto append = [&](std::string_view text) -> absl::Status {
    if (const size_t size = json.size() + text.size(); size > json.capacity()) {
      TW_RETURN_IF_ERROR(Reserve(json, std::max(size, 2 * json.capacity())));
    }
    json += text;
    return absl::OkStatus();
  };
  TW_RETURN_IF_ERROR(CatchOutOfMemory(
      [&] { return ValuesWriter(append, limits).Write(value); }));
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
