#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "core/copy/paired_runs.h"
#include "core/numeric/converter.h"
#include "core/numeric/preview.h"
#include "core/numeric/scalar.h"
#include "core/tensor/integer_type.h"
#include "core/tensor/layout.h"
#include "core/tensor/string_elements.h"
#include "tensorwire/compare.h"

namespace tensorwire {
namespace {

using internal::Converter;

// Calls `visit(elements, count)` for blocks, in any order.
template <typename Visit>
void ForEachSummaryBlock(const TensorView& view, int64_t block, Visit visit) {
  internal::ForEachRun<const std::byte>(view, view, {}, [&](const auto& run) {
    for (int64_t at = 0; at < run.count; at += block) {
      visit(run.source + at * view.element_size(),
            std::min(block, run.count - at));
    }
    return true;
  });
}

internal::Scalar ValueOfKey(int64_t key, const DTypeInfo& info) {
  const uint64_t sign = uint64_t{1} << (8 * info.size - 1);
  auto bits = static_cast<uint64_t>(key);
  if (info.kind == DTypeKind::kFloat) {
    bits ^= key < 0 ? sign - 1 : 0;
  } else if (info.kind != DTypeKind::kSigned) {
    bits ^= sign;
  }
  return internal::LoadScalar(info.dtype,
                              reinterpret_cast<const std::byte*>(&bits));
}

// -0 and 0 are equal, so the one that comes first stands for both.
internal::Scalar FirstZero(const TensorView& view) {
  internal::Scalar value;
  internal::ForEachAddress(view, [&](const std::byte* element) {
    value = internal::LoadScalar(view.dtype(), element);
    return std::get<double>(value) != 0;
  });
  return value;
}

void FindRange(const TensorView& view, Summary& summary) {
  const DTypeInfo& info = GetDTypeInfo(view.dtype());
  const bool real = info.kind == DTypeKind::kFloat;
  internal::kernels::KeyRange range;
  if (real || internal::IntegerType::Of(info.dtype).bits >= 8) {
    constexpr int64_t kCachedBytes = 32 << 10;  // A NaN takes a second pass.
    ForEachSummaryBlock(view, kCachedBytes / info.size,
                        [&](const std::byte* elements, int64_t count) {
                          ExtendRange(info.dtype, elements, count, range);
                        });
  } else {
    const Converter unpacker(info.dtype, internal::NativeOf(info.dtype));
    ForEachSummaryBlock(view, Converter::kBlock,
                        [&](const std::byte* elements, int64_t count) {
                          std::array<std::byte, Converter::kBlock> bytes;
                          unpacker.Convert(elements, bytes.data(), count);
                          ExtendRange(info.dtype, bytes.data(), count, range);
                        });
  }
  summary.nan_count = range.nan_count;
  summary.infinite_count = range.infinite_count;
  if (range.min > range.max) return;
  const auto print = [&](int64_t key) {
    const bool either_zero =
        real && (key == 0 || key == -1) && range.min < 0 && range.max >= 0;
    return internal::FormatScalar(
        either_zero ? FirstZero(view) : ValueOfKey(key, info), info.dtype);
  };
  summary.min = print(range.min);
  summary.max = print(range.max);
}

template <typename Part>
void CountComplexSpecials(const TensorView& view, Summary& summary) {
  ForEachSummaryBlock(
      view, Converter::kBlock, [&](const std::byte* elements, int64_t count) {
        internal::kernels::KeyRange parts;
        ExtendRange(DTypeOf<Part>(), elements, 2 * count, parts);
        if (parts.nan_count + parts.infinite_count == 0) return;
        for (int64_t i = 0; i < count; ++i) {
          const auto [real, imaginary] = internal::Load<std::array<Part, 2>>(
              elements + 2 * i * sizeof(Part));
          summary.infinite_count +=
              std::isinf(real) || std::isinf(imaginary) ? 1 : 0;
          summary.nan_count +=
              std::isnan(real) || std::isnan(imaginary) ? 1 : 0;
        }
      });
}

}  // namespace

Summary Summarize(const TensorView& view) {
  Summary summary;
  summary.bytes = view.size_bytes();
  if (internal::HoldsViews(view.dtype())) {
    summary.bytes = internal::CountCharacters(view);
  } else if (view.dtype() == DType::kComplex64) {
    CountComplexSpecials<float>(view, summary);
  } else if (view.dtype() == DType::kComplex128) {
    CountComplexSpecials<double>(view, summary);
  } else {
    FindRange(view, summary);
  }
  return summary;
}

std::vector<std::string> internal::Preview(const TensorView& view,
                                           int64_t count) {
  std::vector<std::string> printed;
  for (int64_t i = 0; i < std::min(count, view.num_elements()); ++i) {
    printed.push_back(internal::FormatScalar(
        internal::LoadScalar(view.dtype(), internal::AddressAt(view, i)),
        view.dtype()));
  }
  return printed;
}

std::string ToString(const TensorView& view) {
  const std::vector<std::string> first = internal::Preview(view);
  return internal::Cat(
      view.spec(), " {", absl::StrJoin(first, ", "),
      std::ssize(first) < view.num_elements() ? ", ...}" : "}");
}

}  // namespace tensorwire
