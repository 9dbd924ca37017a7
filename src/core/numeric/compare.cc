#include "tensorwire/compare.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "absl/strings/str_format.h"
#include "core/base/errors.h"
#include "core/numeric/scalar.h"
#include "core/tensor/layout.h"

namespace tensorwire {
namespace {

using internal::Cat;
using internal::Scalar;

struct ElementError {
  double absolute = 0;
  double expected_size = 0;
};

template <typename T>
ElementError MeasureError(const T& actual, const T& expected) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return {std::numeric_limits<double>::quiet_NaN(), 0};
  } else if constexpr (std::is_integral_v<T>) {
    // Subtracting before converting keeps large neighbours apart.
    const uint64_t distance =
        static_cast<uint64_t>(std::max(actual, expected)) -
        static_cast<uint64_t>(std::min(actual, expected));
    return {static_cast<double>(distance),
            std::abs(static_cast<double>(expected))};
  } else {
    return {std::abs(actual - expected), std::abs(expected)};
  }
}

bool IsNan(const Scalar& value) {
  if (const auto* complex = std::get_if<std::complex<double>>(&value)) {
    return std::isnan(complex->real()) || std::isnan(complex->imag());
  }
  const auto* real = std::get_if<double>(&value);
  return real != nullptr && std::isnan(*real);
}

// How many representable values lie between two floats of `size` bytes.
uint64_t UlpDistance(const std::byte* a, const std::byte* b, int size) {
  const uint64_t sign = uint64_t{1} << (8 * size - 1);
  const auto ordinal = [&](const std::byte* element) {
    uint64_t bits = 0;
    std::memcpy(&bits, element, size);
    return (bits & sign) != 0 ? sign - (bits - sign) : sign + bits;
  };
  return std::max(ordinal(a), ordinal(b)) - std::min(ordinal(a), ordinal(b));
}

class Comparison {
 public:
  Comparison(const TensorView& expected, const Tolerance& tolerance)
      : expected_(expected),
        info_(GetDTypeInfo(expected.dtype())),
        tolerance_(tolerance) {}

  // Compares the next element in row-major order.
  void AddNext(const std::byte* actual) {
    Add(actual, internal::AddressAt(expected_, position_));
    ++position_;
  }

  std::optional<std::string> Report() const {
    if (differing_ == 0) return std::nullopt;
    std::string report = absl::StrFormat(
        "%d of %d elements differ (%.3g%%)%s%s", differing_, position_,
        100.0 * static_cast<double>(differing_) /
            static_cast<double>(position_),
        examples_, differing_ > kExamples ? "\n  ..." : "");
    if (nans_ > 0) {
      report += Cat("\n  ", nans_, " of them by a NaN, first at ",
                    IndexOf(first_nan_));
    }
    if (largest_absolute_ > 0) {
      absl::StrAppendFormat(
          &report, "\n  largest absolute error %g, largest relative error %g",
          largest_absolute_, largest_relative_);
    }
    return report;
  }

 private:
  static constexpr int kExamples = 5;

  std::string IndexOf(int64_t position) const {
    return internal::ListToString(
        internal::Unravel(position, expected_.shape().dims()));
  }

  bool IsWithinUlps(const std::byte* a, const std::byte* b) const {
    const bool complex = info_.kind == DTypeKind::kComplex;
    if (!complex && info_.kind != DTypeKind::kFloat) return false;
    const int size = complex ? info_.size / 2 : info_.size;
    return UlpDistance(a, b, size) <= tolerance_.ulps &&
           (!complex ||
            UlpDistance(a + size, b + size, size) <= tolerance_.ulps);
  }

  void Add(const std::byte* actual_element, const std::byte* expected_element) {
    const Scalar actual = internal::LoadScalar(info_.dtype, actual_element);
    const Scalar expected = internal::LoadScalar(info_.dtype, expected_element);
    if (actual == expected) return;
    if (tolerance_.nan_equals_nan && IsNan(actual) && IsNan(expected)) return;
    const ElementError error = std::visit(
        [&]<typename T>(const T& value) {
          return MeasureError(value, std::get<T>(expected));
        },
        actual);
    if (std::isfinite(error.absolute) &&
        (error.absolute <=
             tolerance_.absolute + tolerance_.relative * error.expected_size ||
         IsWithinUlps(actual_element, expected_element))) {
      return;
    }
    largest_absolute_ = std::fmax(largest_absolute_, error.absolute);
    largest_relative_ =
        std::fmax(largest_relative_, error.absolute / error.expected_size);
    if ((IsNan(actual) || IsNan(expected)) && nans_++ == 0)
      first_nan_ = position_;
    if (++differing_ > kExamples) return;
    examples_ += Cat("\n  ", IndexOf(position_), ": ",
                     internal::FormatScalar(actual, info_.dtype), " vs ",
                     internal::FormatScalar(expected, info_.dtype));
  }

  const TensorView& expected_;
  const DTypeInfo& info_;
  Tolerance tolerance_;
  int64_t position_ = 0;
  int64_t differing_ = 0;
  int64_t nans_ = 0;
  int64_t first_nan_ = 0;
  double largest_absolute_ = 0;
  double largest_relative_ = 0;
  std::string examples_;
};

}  // namespace

std::optional<std::string> FindDifference(const TensorView& actual,
                                          const TensorView& expected,
                                          const Tolerance& tolerance) {
  if (actual.spec() != expected.spec()) {
    return Cat(actual.dtype() != expected.dtype() ? "dtypes" : "shapes",
               " differ: ", actual.spec(), " vs ", expected.spec());
  }
  if (actual.is_contiguous() && expected.is_contiguous() &&
      tolerance.nan_equals_nan &&
      internal::AsText(actual.data(), actual.size_bytes()) ==
          internal::AsText(expected.data(), expected.size_bytes())) {
    return std::nullopt;
  }
  Comparison comparison(expected, tolerance);
  internal::ForEachAddress(actual, [&](const std::byte* element) {
    comparison.AddNext(element);
    return true;
  });
  return comparison.Report();
}

}  // namespace tensorwire
