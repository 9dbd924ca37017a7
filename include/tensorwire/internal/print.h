#ifndef TENSORWIRE_INTERNAL_PRINT_H_
#define TENSORWIRE_INTERNAL_PRINT_H_

// operator<< for the library's values. It prints what ToString gives.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <variant>

namespace tensorwire {

enum class DType : int32_t;
class Shape;
class PartialShape;
template <typename Byte>
class BasicTensorView;
class Tensor;
class Composite;
struct TensorSpec;
class TypeSpec;
struct FeatureSpec;
struct PredictRequest;
struct PredictResponse;

namespace internal {
template <typename T, typename... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);
}  // namespace internal

// A template, so that an operator of the user's own is preferred.
template <internal::OneOf<DType, Shape, PartialShape,
                          BasicTensorView<const std::byte>,
                          BasicTensorView<std::byte>, Tensor, Composite,
                          std::variant<Tensor, Composite>, TensorSpec, TypeSpec,
                          std::variant<TensorSpec, TypeSpec>, FeatureSpec,
                          PredictRequest, PredictResponse>
              T>
std::ostream& operator<<(std::ostream& out, const T& value) {
  return out << ToString(value);
}

}  // namespace tensorwire

#endif  // TENSORWIRE_INTERNAL_PRINT_H_
