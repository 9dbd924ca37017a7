#ifndef TENSORWIRE_SHAPE_H_
#define TENSORWIRE_SHAPE_H_

// Shapes are values: they own their dims, use no heap up to rank 8, and are
// safe to read from many threads.

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "tensorwire/internal/print.h"

namespace tensorwire {

inline constexpr int kMaxRank = 254;
inline constexpr int64_t kUnknownDim = -1;

// A borrowed list of dims, strides or indices: a std::span that also takes a
// braced list. Use it only for parameters, because a braced list is destroyed
// when the call returns.
class Dims : public std::span<const int64_t> {
 public:
  Dims() = default;
  Dims(std::initializer_list<int64_t> list) : span(list.begin(), list.size()) {}
  template <typename Range>
    requires std::is_convertible_v<const Range&, std::span<const int64_t>>
  Dims(const Range& range)  // NOLINT(google-explicit-constructor)
      : span(range) {}
};

// A concrete shape whose element count fits int64_t. The default is a scalar.
class Shape {
 public:
  Shape() = default;

  // Refuses what TensorFlow refuses: a negative dim, more than kMaxRank dims,
  // or a product that overflows when taken from left to right.
  static absl::StatusOr<Shape> Make(Dims dims);

  int rank() const { return static_cast<int>(dims_.size()); }
  int64_t dim(int axis) const { return dims_[axis]; }
  std::span<const int64_t> dims() const { return dims_; }
  int64_t num_elements() const { return num_elements_; }
  // So that a shape can be passed as Dims.
  // NOLINTNEXTLINE(google-explicit-constructor)
  operator std::span<const int64_t>() const { return dims_; }

  friend bool operator==(const Shape& a, const Shape& b) {
    return a.dims_ == b.dims_;
  }
  template <typename H>
  friend H AbslHashValue(H state, const Shape& shape) {
    return H::combine(std::move(state), shape.dims_);
  }

 private:
  absl::InlinedVector<int64_t, 8> dims_;
  int64_t num_elements_ = 1;
};

// A shape whose dims or rank may be unknown. As everywhere, {} is a scalar.
class PartialShape {
 public:
  static PartialShape UnknownRank() {
    PartialShape shape(Dims{});
    shape.has_rank_ = false;
    return shape;
  }
  // Every negative dim means kUnknownDim.
  explicit PartialShape(Dims dims);
  PartialShape(std::initializer_list<int64_t> dims)
      : PartialShape(Dims(dims)) {}
  PartialShape(const Shape& shape)  // NOLINT(google-explicit-constructor)
      : PartialShape(Dims(shape.dims())) {}

  bool has_rank() const { return has_rank_; }
  // -1 when the rank is unknown.
  int rank() const { return has_rank_ ? static_cast<int>(dims_.size()) : -1; }
  // kUnknownDim for an axis that the shape does not have.
  int64_t dim(int axis) const {
    return axis >= 0 && axis < rank() ? dims_[axis] : kUnknownDim;
  }
  std::span<const int64_t> dims() const { return dims_; }

  // Fails unless every dim is known.
  absl::StatusOr<Shape> ToShape() const;

  // Whether some concrete shape fits both.
  bool IsCompatibleWith(const PartialShape& other) const;
  // The shape with every dim that either one knows. Fails if they are
  // incompatible.
  absl::StatusOr<PartialShape> Merge(const PartialShape& other) const;

  friend bool operator==(const PartialShape&, const PartialShape&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const PartialShape& shape) {
    return H::combine(std::move(state), shape.has_rank_, shape.dims_);
  }

 private:
  absl::InlinedVector<int64_t, 8> dims_;
  bool has_rank_ = true;
};

// "[2, 3]", "[?, 3]", or "[...]" for an unknown rank.
std::string ToString(const Shape& shape);
std::string ToString(const PartialShape& shape);

}  // namespace tensorwire

#endif  // TENSORWIRE_SHAPE_H_
