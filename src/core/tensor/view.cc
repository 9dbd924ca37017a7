#include "tensorwire/view.h"

#include <bit>
#include <bitset>
#include <optional>
#include <utility>

#include "core/base/errors.h"
#include "core/tensor/layout.h"

namespace tensorwire {

static_assert(std::endian::native == std::endian::little,
              "tensor_content is copied as it is, which needs little-endian");

namespace {

using internal::DimVector;
using internal::Invalid;
using internal::ListToString;

// An empty shape gets zeros: its other dims may multiply beyond int64.
DimVector RowMajorStrides(const Shape& shape, int64_t element_size) {
  DimVector strides(shape.rank(), 0);
  if (shape.num_elements() == 0) return strides;
  int64_t stride = element_size;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape.dim(axis);
  }
  return strides;
}

absl::Status CheckStrideCount(Dims dims, Dims strides) {
  if (strides.size() == dims.size()) return absl::OkStatus();
  return Invalid("shape ", ListToString(dims), " needs ", dims.size(),
                 " strides, not ", strides.size());
}

bool FitsInMemory(Dims dims, Dims strides, int64_t offset, int64_t element_size,
                  int64_t memory_size) {
  int64_t lowest = offset;
  int64_t highest = offset;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    int64_t reach = 0;
    if (__builtin_mul_overflow(dims[axis] - 1, strides[axis], &reach)) {
      return false;
    }
    int64_t& bound = reach < 0 ? lowest : highest;
    if (__builtin_add_overflow(bound, reach, &bound)) return false;
  }
  return lowest >= 0 && highest <= memory_size - element_size;
}

// Walks both shapes from the innermost axis. `run` counts the evenly spaced
// elements of the old layout that the new axes have not used yet.
std::optional<DimVector> ReshapedStrides(const Shape& from, Dims strides,
                                         const Shape& to) {
  DimVector reshaped(to.rank(), 0);
  int old_axis = from.rank();
  int64_t run = 1;
  int64_t stride = 0;
  for (int axis = to.rank() - 1; axis >= 0; --axis) {
    while (run % to.dim(axis) != 0) {
      if (from.dim(--old_axis) == 1) continue;
      if (run == 1) stride = strides[old_axis];
      if (strides[old_axis] != stride * run) return std::nullopt;
      run *= from.dim(old_axis);
    }
    reshaped[axis] = stride;
    stride *= to.dim(axis);
    run /= to.dim(axis);
  }
  return reshaped;
}

}  // namespace

template <typename Byte>
BasicTensorView<Byte>::BasicTensorView()
    : BasicTensorView(nullptr, DType::kFloat32, *Shape::Make({0}), {0}) {}

template <typename Byte>
BasicTensorView<Byte>::BasicTensorView(Byte* data, DType dtype, Shape shape,
                                       Strides strides,
                                       const KeepAlive& keep_alive)
    : data_(data),
      dtype_(dtype),
      element_size_(GetDTypeInfo(dtype).size),
      shape_(std::move(shape)),
      strides_(std::move(strides)),
      keep_alive_(keep_alive) {
  // Strides that no element uses were never bounds-checked, so they are reset
  // before any arithmetic can overflow on them.
  if (num_elements() == 0) {
    std::ranges::fill(strides_, 0);
    return;
  }
  int64_t dense_stride = element_size_;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    if (shape_.dim(axis) == 1) strides_[axis] = dense_stride;
    contiguous_ = contiguous_ && strides_[axis] == dense_stride;
    dense_stride *= shape_.dim(axis);
  }
}

template <typename Byte>
auto BasicTensorView<Byte>::FromBytes(std::span<Byte> memory, DType dtype,
                                      Dims dims)
    -> absl::StatusOr<BasicTensorView> {
  TW_ASSIGN_OR_RETURN(const int64_t bytes, internal::CountBytes(dtype, dims));
  if (bytes != std::ssize(memory)) {
    const int size = GetDTypeInfo(dtype).size;
    return Invalid("the data has ", memory.size(), " bytes, but ", dtype,
                   ListToString(dims), " needs ", bytes,
                   size > 1 && memory.size() % size == 0
                       ? internal::Cat(" (", bytes / size, " elements, not ",
                                       memory.size() / size, ")")
                       : "");
  }
  TW_ASSIGN_OR_RETURN(Shape shape, Shape::Make(dims));
  Strides strides = RowMajorStrides(shape, GetDTypeInfo(dtype).size);
  return BasicTensorView(memory.data(), dtype, std::move(shape),
                         std::move(strides));
}

template <typename Byte>
auto BasicTensorView<Byte>::FromBytes(std::span<Byte> memory, DType dtype,
                                      Dims dims, Dims byte_strides,
                                      int64_t byte_offset)
    -> absl::StatusOr<BasicTensorView> {
  TW_ASSIGN_OR_RETURN(const int64_t bytes, internal::CountBytes(dtype, dims));
  TW_RETURN_IF_ERROR(CheckStrideCount(dims, byte_strides));
  if (bytes > 0 &&
      !FitsInMemory(dims, byte_strides, byte_offset, GetDTypeInfo(dtype).size,
                    std::ssize(memory))) {
    return Invalid(dtype, ListToString(dims), " with byte strides ",
                   ListToString(byte_strides), " at offset ", byte_offset,
                   " reaches outside its ", memory.size(), " bytes");
  }
  TW_ASSIGN_OR_RETURN(Shape shape, Shape::Make(dims));
  return BasicTensorView(memory.data() + (bytes > 0 ? byte_offset : 0), dtype,
                         std::move(shape), internal::ToVector(byte_strides));
}

template <typename Byte>
auto BasicTensorView<Byte>::FromScaledStrides(Qualified<void>* data,
                                              DType dtype, Dims dims,
                                              Dims strides, int64_t unit)
    -> absl::StatusOr<BasicTensorView> {
  TW_ASSIGN_OR_RETURN(const int64_t bytes, internal::CountBytes(dtype, dims));
  TW_RETURN_IF_ERROR(CheckStrideCount(dims, strides));
  if (bytes > 0 && data == nullptr) {
    return Invalid("the pointer to ", dtype, ListToString(dims), " is null");
  }
  Strides byte_strides(dims.size(), 0);
  int64_t extent = GetDTypeInfo(dtype).size;
  for (size_t axis = 0; bytes > 0 && axis < dims.size(); ++axis) {
    if (dims[axis] == 1) continue;
    const int64_t steps = (dims[axis] - 1) * (strides[axis] < 0 ? -1 : 1);
    int64_t reach = 0;
    if (__builtin_mul_overflow(strides[axis], unit, &byte_strides[axis]) ||
        __builtin_mul_overflow(byte_strides[axis], steps, &reach) ||
        __builtin_add_overflow(extent, reach, &extent)) {
      return Invalid("the strides ", ListToString(strides), " of ", dtype,
                     ListToString(dims), " overflow int64");
    }
  }
  TW_ASSIGN_OR_RETURN(Shape shape, Shape::Make(dims));
  return BasicTensorView(static_cast<Byte*>(data), dtype, std::move(shape),
                         std::move(byte_strides));
}

template <typename Byte>
auto BasicTensorView<Byte>::Slice(int axis, int64_t begin, int64_t end,
                                  int64_t step) const
    -> absl::StatusOr<BasicTensorView> {
  if (axis < 0 && axis >= -rank()) axis += rank();
  TW_RETURN_IF_ERROR(internal::CheckAxis(axis, rank()));
  if (begin < 0 || begin > end || end > shape_.dim(axis) || step < 1) {
    return Invalid("cannot take ", begin, ":", end, ":", step, " of axis ",
                   axis, " of ", shape_);
  }
  DimVector dims = internal::ToVector(shape_.dims());
  dims[axis] = begin == end ? 0 : (end - begin - 1) / step + 1;
  Strides strides = strides_;
  if (dims[axis] > 1) strides[axis] *= step;
  TW_ASSIGN_OR_RETURN(Shape shape, Shape::Make(dims));
  Byte* const first = begin == end ? data_ : data_ + begin * strides_[axis];
  return BasicTensorView(first, dtype_, std::move(shape), std::move(strides),
                         keep_alive_);
}

template <typename Byte>
auto BasicTensorView<Byte>::Permute(Dims axes) const
    -> absl::StatusOr<BasicTensorView> {
  std::bitset<kMaxRank> seen;
  DimVector dims;
  Strides strides;
  for (int64_t axis : axes) {
    if (axis < 0) axis += rank();
    if (axis < 0 || axis >= rank() || seen[axis]) break;
    seen[axis] = true;
    dims.push_back(shape_.dims()[axis]);
    strides.push_back(strides_[axis]);
  }
  if (std::ssize(axes) != rank() || std::ssize(dims) != rank()) {
    return Invalid(ListToString(axes), " is not a permutation of ", rank(),
                   " axes");
  }
  TW_ASSIGN_OR_RETURN(Shape shape, Shape::Make(dims));
  return BasicTensorView(data_, dtype_, std::move(shape), std::move(strides),
                         keep_alive_);
}

template <typename Byte>
auto BasicTensorView<Byte>::Reverse(int axis) const
    -> absl::StatusOr<BasicTensorView> {
  if (axis < 0 && axis >= -rank()) axis += rank();
  TW_RETURN_IF_ERROR(internal::CheckAxis(axis, rank()));
  Strides strides = strides_;
  strides[axis] = -strides[axis];
  return BasicTensorView(data_ + (shape_.dim(axis) - 1) * strides_[axis],
                         dtype_, shape_, std::move(strides), keep_alive_);
}

template <typename Byte>
auto BasicTensorView<Byte>::Broadcast(Dims dims) const
    -> absl::StatusOr<BasicTensorView> {
  TW_RETURN_IF_ERROR(internal::CountBytes(dtype_, dims).status());
  const int added = static_cast<int>(dims.size()) - rank();
  bool fits = added >= 0;
  Strides strides(dims.size(), 0);
  for (int axis = 0; fits && axis < rank(); ++axis) {
    if (shape_.dim(axis) == 1) continue;
    fits = shape_.dim(axis) == dims[added + axis];
    strides[added + axis] = strides_[axis];
  }
  if (!fits) {
    return Invalid("cannot broadcast ", shape_, " to ", ListToString(dims));
  }
  TW_ASSIGN_OR_RETURN(Shape shape, Shape::Make(dims));
  return BasicTensorView(data_, dtype_, std::move(shape), std::move(strides),
                         keep_alive_);
}

template <typename Byte>
auto BasicTensorView<Byte>::Reshape(Dims dims) const
    -> absl::StatusOr<BasicTensorView> {
  DimVector known = internal::ToVector(dims);
  if (std::ranges::count(known, kUnknownDim) == 1) {
    int64_t& open = *std::ranges::find(known, kUnknownDim) = 1;
    TW_ASSIGN_OR_RETURN(const int64_t others, internal::CountElements(known));
    if (others == 0 || num_elements() % others != 0)
      return Invalid("cannot reshape ", shape_, " to ", ListToString(dims));
    open = num_elements() / others;
  }
  TW_ASSIGN_OR_RETURN(Shape shape, Shape::Make(known));
  if (shape.num_elements() != num_elements()) {
    return Invalid("cannot reshape ", shape_, " to ", shape,
                   ": the element counts differ");
  }
  std::optional<Strides> strides =
      contiguous_ ? RowMajorStrides(shape, element_size_)
                  : ReshapedStrides(shape_, strides_, shape);
  if (!strides) {
    return Invalid("cannot reshape ", shape_, " with byte strides ",
                   ListToString(strides_), " to ", shape,
                   " in place; use Tensor::CopyOf first");
  }
  return BasicTensorView(data_, dtype_, std::move(shape), *std::move(strides),
                         keep_alive_);
}

template <typename Byte>
auto BasicTensorView<Byte>::Reinterpret(DType dtype) const
    -> absl::StatusOr<BasicTensorView> {
  if (GetDTypeInfo(dtype).size != element_size_ ||
      internal::HoldsViews(dtype) != internal::HoldsViews(dtype_)) {
    return Invalid("cannot reinterpret ", dtype_, " as ", dtype,
                   ": their elements are laid out differently");
  }
  return BasicTensorView(data_, dtype, shape_, strides_, keep_alive_);
}

template <typename Byte>
bool BasicTensorView<Byte>::is_aligned() const {
  auto low_bits = reinterpret_cast<int64_t>(data_);
  for (const int64_t stride : strides_) low_bits |= stride;
  return num_elements() == 0 ||
         (low_bits & (internal::AlignmentOf(GetDTypeInfo(dtype_)) - 1)) == 0;
}

template <typename Byte>
absl::Status BasicTensorView<Byte>::CheckSpan(DType wanted) const {
  if (wanted != dtype_) return Invalid("cannot read ", spec(), " as ", wanted);
  if (!contiguous_) {
    return Invalid("the view is not contiguous; use At, or Tensor::CopyOf");
  }
  if (!is_aligned()) {
    return Invalid("the data is not aligned to ",
                   internal::AlignmentOf(GetDTypeInfo(dtype_)),
                   " bytes; use At, or Tensor::CopyOf");
  }
  return absl::OkStatus();
}

template <typename Byte>
absl::StatusOr<Byte*> BasicTensorView<Byte>::Locate(DType wanted,
                                                    Dims index) const {
  if (wanted != dtype_) return Invalid("cannot read ", spec(), " as ", wanted);
  const auto inside = [](int64_t at, int64_t dim) {
    return at >= 0 && at < dim;
  };
  if (!std::ranges::equal(index, shape_.dims(), inside)) {
    return Invalid("index ", ListToString(index), " is outside ", shape_);
  }
  int64_t offset = 0;
  for (int axis = 0; axis < rank(); ++axis) {
    offset += index[axis] * strides_[axis];
  }
  return data_ + offset;
}

template class BasicTensorView<const std::byte>;
template class BasicTensorView<std::byte>;

}  // namespace tensorwire
