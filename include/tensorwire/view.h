#ifndef TENSORWIRE_VIEW_H_
#define TENSORWIRE_VIEW_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <ranges>
#include <span>
#include <string_view>
#include <type_traits>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "tensorwire/dtype.h"
#include "tensorwire/shape.h"
#include "tensorwire/spec.h"
#include "tensorwire/status.h"

namespace tensorwire {

class Buffer;
class Tensor;
namespace internal {
class StringStore;
}  // namespace internal

// A pointer, a dtype, a shape and byte strides of any sign, at any alignment.
// Use it as TensorView or MutableTensorView.
//
// A view borrows: the memory, and the characters of string elements, must
// outlive it and every view made from it. A view is safe to read from many
// threads; the caller must synchronize writes to the memory. Only the view of a
// temporary Tensor, which would dangle at once, keeps its memory alive.
//
//   std::vector<uint8_t> pixels(480 * 640 * 3);
//   TW_ASSIGN_OR_RETURN(TensorView hwc, TensorView::Of(pixels, {480, 640, 3}));
//   TW_ASSIGN_OR_RETURN(TensorView chw, hwc.Permute({2, 0, 1}));
template <typename Byte>
class BasicTensorView {
  template <typename T>
  using Qualified = std::conditional_t<std::is_const_v<Byte>, const T, T>;
  // A std::string that is assigned to an element would not be kept alive.
  template <typename T>
  using Exposed = std::conditional_t<std::is_same_v<T, std::string_view>,
                                     const T, Qualified<T>>;

 public:
  // float32[0].
  BasicTensorView();

  template <typename Other>
    requires(std::is_const_v<Byte> && !std::is_const_v<Other>)
  BasicTensorView(  // NOLINT(google-explicit-constructor)
      const BasicTensorView<Other>& other)
      : BasicTensorView(other.data_, other.dtype_, other.shape_,
                        other.strides_) {}

  // A row-major view of a container that holds exactly the shape's elements.
  template <std::ranges::contiguous_range Range>
    requires std::ranges::borrowed_range<Range> &&
             Element<std::ranges::range_value_t<Range>>
  static absl::StatusOr<BasicTensorView> Of(Range&& elements, Dims dims) {
    const std::span all(elements);
    return FromBytes({reinterpret_cast<Byte*>(all.data()), all.size_bytes()},
                     DTypeOf<std::ranges::range_value_t<Range>>(), dims);
  }

  // From a typed pointer to element [0, ..., 0], with strides that count
  // elements, as Eigen's do. The memory must hold every element.
  template <Element T>
    requires std::is_convertible_v<T*, Qualified<void>*>
  static absl::StatusOr<BasicTensorView> Of(T* data, Dims dims,
                                            Dims element_strides) {
    return FromScaledStrides(data, DTypeOf<T>(), dims, element_strides,
                             sizeof(T));
  }

  // From an untyped pointer to element [0, ..., 0], with strides that count
  // bytes, as a cv::Mat's do. The memory must hold every element.
  static absl::StatusOr<BasicTensorView> FromPointer(Qualified<void>* data,
                                                     DType dtype, Dims dims,
                                                     Dims byte_strides) {
    return FromScaledStrides(data, dtype, dims, byte_strides, 1);
  }

  // A row-major view of exactly `memory`.
  static absl::StatusOr<BasicTensorView> FromBytes(std::span<Byte> memory,
                                                   DType dtype, Dims dims);
  // Element [0, ..., 0] is `byte_offset` into `memory`, which must hold every
  // element.
  static absl::StatusOr<BasicTensorView> FromBytes(std::span<Byte> memory,
                                                   DType dtype, Dims dims,
                                                   Dims byte_strides,
                                                   int64_t byte_offset = 0);

  Byte* data() const { return data_; }  // Element [0, ..., 0].
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  std::span<const int64_t> byte_strides() const { return strides_; }
  int rank() const { return shape_.rank(); }
  int64_t num_elements() const { return shape_.num_elements(); }
  int64_t element_size() const { return element_size_; }
  int64_t size_bytes() const { return num_elements() * element_size_; }
  TensorSpec spec() const { return {dtype_, shape_}; }
  // Row-major without gaps.
  bool is_contiguous() const { return contiguous_; }
  // Whether every element is aligned as its C++ type needs.
  bool is_aligned() const;

  // The next methods return other views of the same memory, in O(rank) time. A
  // negative axis counts from the end.

  // Positions begin, begin + step, ... below `end`. `step` is positive.
  absl::StatusOr<BasicTensorView> Slice(int axis, int64_t begin, int64_t end,
                                        int64_t step = 1) const;
  // Axis i of the result is axis axes[i] of this view.
  absl::StatusOr<BasicTensorView> Permute(Dims axes) const;
  absl::StatusOr<BasicTensorView> Reverse(int axis) const;
  // Broadcasts to `dims` by NumPy's rules.
  absl::StatusOr<BasicTensorView> Broadcast(Dims dims) const;
  // Keeps row-major order; one dim may be -1. Fails if no strides can express
  // the result.
  absl::StatusOr<BasicTensorView> Reshape(Dims dims) const;
  // The same bits as another dtype of the same size, say uint16 as float16.
  absl::StatusOr<BasicTensorView> Reinterpret(DType dtype) const;

  // The elements, if the view is contiguous, aligned, and of T's dtype. Strings
  // are read-only here: write them with Buffer::SetString or Copy.
  template <Element T>
  absl::StatusOr<std::span<Exposed<T>>> As() const {
    TW_RETURN_IF_ERROR(CheckSpan(DTypeOf<T>()));
    return std::span(reinterpret_cast<Exposed<T>*>(data_),
                     static_cast<size_t>(num_elements()));
  }

  // One element, of any layout and alignment.
  template <Element T>
  absl::StatusOr<T> At(Dims index) const {
    TW_ASSIGN_OR_RETURN(const Byte* address, Locate(DTypeOf<T>(), index));
    T value;
    std::memcpy(static_cast<void*>(&value), address, sizeof(T));
    return value;
  }

 private:
  template <typename>
  friend class BasicTensorView;
  friend class Buffer;
  friend class Tensor;
  friend class internal::StringStore;
  using Strides = absl::InlinedVector<int64_t, 8>;
  // For a TensorView, the memory of a temporary Tensor. For a
  // MutableTensorView, the characters of a Buffer's strings.
  using KeepAlive =
      std::shared_ptr<std::conditional_t<std::is_const_v<Byte>, const void,
                                         internal::StringStore>>;

  BasicTensorView(Byte* data, DType dtype, Shape shape, Strides strides,
                  const KeepAlive& keep_alive = nullptr);
  // Each of `strides` counts `unit` bytes.
  static absl::StatusOr<BasicTensorView> FromScaledStrides(
      Qualified<void>* data, DType dtype, Dims dims, Dims strides,
      int64_t unit);
  absl::Status CheckSpan(DType wanted) const;
  absl::StatusOr<Byte*> Locate(DType wanted, Dims index) const;

  Byte* data_;
  DType dtype_;
  int element_size_;
  bool contiguous_ = true;
  Shape shape_;
  Strides strides_;
  KeepAlive keep_alive_;
};

using TensorView = BasicTensorView<const std::byte>;
using MutableTensorView = BasicTensorView<std::byte>;

extern template class BasicTensorView<const std::byte>;
extern template class BasicTensorView<std::byte>;

}  // namespace tensorwire

#endif  // TENSORWIRE_VIEW_H_
