#include "tensorwire/compare.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "absl/strings/str_format.h"
#include "core/base/errors.h"
#include "core/copy/paired_runs.h"
#include "core/numeric/converter.h"
#include "core/numeric/difference.h"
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
  Comparison(const TensorView& actual, const TensorView& expected,
             const Tolerance& tolerance)
      : actual_(actual),
        expected_(expected),
        info_(GetDTypeInfo(expected.dtype())),
        tolerance_(tolerance) {
    const DType wide = internal::ArithmeticOf(info_.dtype, info_.dtype);
    if (info_.kind == DTypeKind::kFloat || info_.size <= 4) wide_ = wide;
    if (wide_ == wide && wide != info_.dtype)
      widener_.emplace(info_.dtype, wide);
  }

  // In row-major order it looks at everything. In the order that is fastest it
  // stops at the first difference, and returns whether there is none.
  bool Walk(bool row_major) {
    return internal::ForEachRun<const std::byte>(
        actual_, expected_, {.row_major = row_major}, [&](const auto& run) {
          for (int64_t at = 0; at < run.count; at += kBlock) {
            AddBlock(run.source + at * info_.size, run.target + at * info_.size,
                     std::min(kBlock, run.count - at));
            if (!row_major && found_.count > 0) return false;
          }
          return true;
        });
  }

  std::optional<internal::MeasuredDifference> Report() const {
    if (found_.count == 0) return std::nullopt;
    std::string report = absl::StrFormat(
        "%d of %d elements differ (%.3g%%)%s%s", found_.count, position_,
        100.0 * static_cast<double>(found_.count) /
            static_cast<double>(position_),
        examples_, found_.count > kExamples ? "\n  ..." : "");
    if (found_.nan_count > 0) {
      report += Cat("\n  ", found_.nan_count, " of them by a NaN, first at ",
                    IndexOf(first_nan_));
    }
    if (std::isinf(found_.largest_absolute)) {
      report += "\n  largest absolute error inf";
    } else if (found_.largest_absolute > 0) {
      absl::StrAppendFormat(
          &report, "\n  largest absolute error %g, largest relative error %g",
          found_.largest_absolute, found_.largest_relative);
    }
    return {{report, found_.largest_absolute, found_.nan_count}};
  }

 private:
  static constexpr int kExamples = 5;
  static constexpr int64_t kBlock = internal::Converter::kBlock;

  // Whether the loops settle a block, which they cannot if an element must be
  // named, or is judged by its last places.
  bool TryLoops(const std::byte* actual, const std::byte* expected,
                int64_t count) {
    std::array<std::byte, kBlock * sizeof(double)> wide_actual;
    std::array<std::byte, kBlock * sizeof(double)> wide_expected;
    if (widener_) {
      widener_->Convert(actual, wide_actual.data(), count);
      widener_->Convert(expected, wide_expected.data(), count);
      actual = wide_actual.data();
      expected = wide_expected.data();
    }
    const internal::kernels::Differences block =
        internal::kernels::FindDifferences(wide_, actual, expected, count,
                                           tolerance_);
    if (block.count > 0 && (found_.count < kExamples || tolerance_.ulps > 0 ||
                            (block.nan_count > 0 && found_.nan_count == 0))) {
      return false;
    }
    found_ = {found_.count + block.count, found_.nan_count + block.nan_count,
              std::max(found_.largest_absolute, block.largest_absolute),
              std::max(found_.largest_relative, block.largest_relative)};
    return true;
  }

  void AddBlock(const std::byte* actual, const std::byte* expected,
                int64_t count) {
    const bool same = tolerance_.nan_equals_nan &&
                      std::memcmp(actual, expected, count * info_.size) == 0;
    if (same ||
        (wide_ != DType::kInvalid && TryLoops(actual, expected, count))) {
      position_ += count;
      return;
    }
    for (int64_t i = 0; i < count; ++i, ++position_) {
      Add(actual + i * info_.size, expected + i * info_.size);
    }
  }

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
    found_.largest_absolute =
        std::fmax(found_.largest_absolute, error.absolute);
    found_.largest_relative = std::fmax(found_.largest_relative,
                                        error.absolute / error.expected_size);
    if ((IsNan(actual) || IsNan(expected)) && found_.nan_count++ == 0)
      first_nan_ = position_;
    if (++found_.count > kExamples) return;
    examples_ += Cat("\n  ", IndexOf(position_), ": ",
                     internal::FormatScalar(actual, info_.dtype), " vs ",
                     internal::FormatScalar(expected, info_.dtype));
  }

  const TensorView& actual_;
  const TensorView& expected_;
  const DTypeInfo& info_;
  Tolerance tolerance_;
  int64_t position_ = 0;
  // What the loops compare, if it holds every value.
  DType wide_ = DType::kInvalid;
  std::optional<internal::Converter> widener_;
  internal::kernels::Differences found_;
  int64_t first_nan_ = 0;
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
  auto difference = internal::MeasureDifference(actual, expected, tolerance);
  if (!difference) return std::nullopt;
  return std::move(difference->report);
}

std::optional<internal::MeasuredDifference> internal::MeasureDifference(
    const TensorView& actual, const TensorView& expected,
    const Tolerance& tolerance) {
  const bool row_major = actual.is_contiguous() && expected.is_contiguous();
  if (!row_major && Comparison(actual, expected, tolerance).Walk(false))
    return std::nullopt;
  Comparison comparison(actual, expected, tolerance);
  comparison.Walk(true);
  return comparison.Report();
}

}  // namespace tensorwire
