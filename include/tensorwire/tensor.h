#ifndef TENSORWIRE_TENSOR_H_
#define TENSORWIRE_TENSOR_H_

// The types that own memory.

#include <algorithm>
#include <cstddef>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/attributes.h"
#include "absl/status/statusor.h"
#include "tensorwire/compare.h"
#include "tensorwire/dtype.h"
#include "tensorwire/shape.h"
#include "tensorwire/spec.h"
#include "tensorwire/view.h"

namespace tensorwire {

// Read-only bytes, and whatever keeps them alive. With a null `owner` they are
// borrowed. Cheap to copy, and safe to read from many threads.
struct SharedBytes {
  static SharedBytes FromString(std::string text);

  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

// Whether a result points into its source instead of copying from it.
enum class Aliasing {
  kNever,
  kWhenAligned,  // Only if the elements are aligned for TensorView::As.
  kAlways,
};

class Tensor;

// Mutable row-major elements, aligned to 64 bytes. Move-only; its views stay
// valid across a move. Threads may write to different elements at once.
//
// It owns the characters of the strings that are copied or decoded into any
// view of it. They live until their element is written again.
class Buffer {
 public:
  // Numbers are zero and strings are empty.
  static absl::StatusOr<Buffer> Zeros(DType dtype, Dims dims);
  // Use this if you will overwrite every element.
  static absl::StatusOr<Buffer> Uninitialized(DType dtype, Dims dims);

  Buffer(Buffer&&) = default;
  Buffer& operator=(Buffer&&) = default;

  const MutableTensorView& view() ABSL_ATTRIBUTE_LIFETIME_BOUND {
    return view_;
  }
  const TensorView& view() const ABSL_ATTRIBUTE_LIFETIME_BOUND {
    return read_only_;
  }

  // Sets the string at a row-major position to a copy of `text`.
  absl::Status SetString(int64_t position, std::string_view text);

  // Moves the elements into a tensor, without a copy. The characters of strings
  // are copied, so the tensor also owns those that were aliased.
  absl::StatusOr<Tensor> Freeze() &&;

 private:
  Buffer(MutableTensorView view, std::shared_ptr<void> elements)
      : view_(std::move(view)),
        read_only_(view_),
        elements_(std::move(elements)) {}

  MutableTensorView view_;
  TensorView read_only_;
  std::shared_ptr<void> elements_;
};

// An immutable view that keeps its memory alive. Cheap to copy, and safe to
// share between threads. It converts to a TensorView, which borrows from it.
class Tensor {
 public:
  // float32[0].
  Tensor() = default;

  // `owner` keeps the memory of `view` alive and unchanged.
  Tensor(TensorView view, std::shared_ptr<const void> owner)
      : view_(std::move(view)), owner_(std::move(owner)) {
    if (owner_ == nullptr) owner_ = std::move(view_.keep_alive_);
    view_.keep_alive_ = nullptr;
  }

  // A row-major copy, with the characters of strings.
  static absl::StatusOr<Tensor> CopyOf(const TensorView& view);
  // A copy of a container of numbers, bools or any kind of strings.
  template <std::ranges::sized_range Range>
  static absl::StatusOr<Tensor> CopyOf(const Range& elements, Dims dims);
  // Takes over a vector of numbers, without a copy.
  template <Element T>
    requires(!std::is_same_v<T, bool> && !std::is_same_v<T, std::string_view>)
  static absl::StatusOr<Tensor> Adopt(std::vector<T>&& elements, Dims dims) {
    TW_ASSIGN_OR_RETURN(TensorView view, TensorView::Of(elements, dims));
    return Tensor(std::move(view),
                  std::make_shared<std::vector<T>>(std::move(elements)));
  }
  // Owns nothing: the memory must outlive the tensor and all its copies.
  static Tensor Borrow(TensorView view) { return {std::move(view), nullptr}; }
  static Tensor Borrow(const Tensor&) = delete;  // Copy it instead.

  const TensorView& view() const& ABSL_ATTRIBUTE_LIFETIME_BOUND {
    return view_;
  }
  // A copy of the result, and a view made from it, keep the memory alive.
  const TensorView& view() && ABSL_ATTRIBUTE_LIFETIME_BOUND {
    view_.keep_alive_ = owner_;
    return view_;
  }
  // NOLINTBEGIN(google-explicit-constructor)
  operator const TensorView&() const& ABSL_ATTRIBUTE_LIFETIME_BOUND {
    return view_;
  }
  operator const TensorView&() && ABSL_ATTRIBUTE_LIFETIME_BOUND {
    return std::move(*this).view();
  }
  // NOLINTEND(google-explicit-constructor)
  const std::shared_ptr<const void>& owner() const { return owner_; }

  DType dtype() const { return view_.dtype(); }
  const Shape& shape() const { return view_.shape(); }
  TensorSpec spec() const { return view_.spec(); }

  // Like the methods of TensorView, but each result keeps the memory alive.
  absl::StatusOr<Tensor> Slice(int axis, int64_t begin, int64_t end,
                               int64_t step = 1) const {
    return Share(view_.Slice(axis, begin, end, step));
  }
  absl::StatusOr<Tensor> Permute(Dims axes) const {
    return Share(view_.Permute(axes));
  }
  absl::StatusOr<Tensor> Reshape(Dims dims) const {
    return Share(view_.Reshape(dims));
  }

  // The elements, which borrow from this tensor or any copy of it.
  template <Element T>
  absl::StatusOr<std::span<const T>> As() const& {
    return view_.As<T>();
  }
  template <Element T>
  void As() const&& = delete;

 private:
  absl::StatusOr<Tensor> Share(absl::StatusOr<TensorView> view) const {
    TW_RETURN_IF_ERROR(view.status());
    return Tensor(*std::move(view), owner_);
  }

  TensorView view_;
  std::shared_ptr<const void> owner_;
};

template <std::ranges::sized_range Range>
absl::StatusOr<Tensor> Tensor::CopyOf(const Range& elements, Dims dims) {
  using Given = std::ranges::range_reference_t<const Range>;
  using T =
      std::conditional_t<std::is_convertible_v<Given, std::string_view>,
                         std::string_view, std::ranges::range_value_t<Range>>;
  static_assert(!std::is_same_v<Given, std::string>,
                "these strings are temporaries; put them in a container first");
  TW_ASSIGN_OR_RETURN(
      Buffer buffer,
      Buffer::Uninitialized(DTypeOf<T>(), {std::ranges::ssize(elements)}));
  const std::span out(reinterpret_cast<T*>(buffer.view().data()),
                      std::ranges::size(elements));
  TW_ASSIGN_OR_RETURN(const TensorView view, TensorView::Of(out, dims));
  std::ranges::copy(elements, out.begin());
  TW_ASSIGN_OR_RETURN(const Tensor flat, std::move(buffer).Freeze());
  return Tensor(view, flat.owner());
}

}  // namespace tensorwire

#endif  // TENSORWIRE_TENSOR_H_
