#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "core/numeric/scalar.h"
#include "core/tensor/layout.h"
#include "core/tensor/string_elements.h"
#include "tensorwire/compare.h"

namespace tensorwire {
namespace {

// `Wide` is the alternative of Scalar that the view's dtype loads as.
template <typename Wide, typename LoadValue>
void FindRange(const TensorView& view, LoadValue load, Summary& summary) {
  std::optional<std::pair<Wide, Wide>> range;
  internal::ForEachAddress(view, [&](const std::byte* element) {
    const Wide value = load(element);
    summary.infinite_count += std::isinf(static_cast<double>(value)) ? 1 : 0;
    if (std::isnan(static_cast<double>(value))) {
      ++summary.nan_count;
    } else if (range) {
      range = {std::min(range->first, value), std::max(range->second, value)};
    } else {
      range = {value, value};
    }
    return true;
  });
  if (!range) return;
  summary.min = internal::FormatScalar(range->first, view.dtype());
  summary.max = internal::FormatScalar(range->second, view.dtype());
}

template <typename Wide>
void FindRange(const TensorView& view, Summary& summary) {
  FindRange<Wide>(
      view,
      [dtype = view.dtype()](const std::byte* element) {
        return std::get<Wide>(internal::LoadScalar(dtype, element));
      },
      summary);
}

}  // namespace

Summary Summarize(const TensorView& view) {
  Summary summary;
  summary.bytes = view.size_bytes();
  const DTypeKind kind = GetDTypeInfo(view.dtype()).kind;
  if (view.dtype() == DType::kFloat32) {
    // Most large tensors are float32, so it skips the general loader.
    FindRange<double>(view, internal::Load<float>, summary);
  } else if (kind == DTypeKind::kFloat) {
    FindRange<double>(view, summary);
  } else if (kind == DTypeKind::kSigned) {
    FindRange<int64_t>(view, summary);
  } else if (kind == DTypeKind::kUnsigned) {
    FindRange<uint64_t>(view, summary);
  } else if (kind == DTypeKind::kBool) {
    FindRange<bool>(view, summary);
  } else if (kind == DTypeKind::kBytes) {
    summary.bytes = internal::CountCharacters(view);
  } else {
    internal::ForEachAddress(view, [&](const std::byte* element) {
      const auto value = std::get<std::complex<double>>(
          internal::LoadScalar(view.dtype(), element));
      summary.infinite_count +=
          std::isinf(value.real()) || std::isinf(value.imag()) ? 1 : 0;
      summary.nan_count +=
          std::isnan(value.real()) || std::isnan(value.imag()) ? 1 : 0;
      return true;
    });
  }
  return summary;
}

std::vector<std::string> Preview(const TensorView& view, int64_t count) {
  std::vector<std::string> printed;
  for (int64_t i = 0; i < std::min(count, view.num_elements()); ++i) {
    printed.push_back(internal::FormatScalar(
        internal::LoadScalar(view.dtype(), internal::AddressAt(view, i)),
        view.dtype()));
  }
  return printed;
}

std::string ToString(const TensorView& view) {
  const std::vector<std::string> first = Preview(view);
  return internal::Cat(
      view.spec(), " {", absl::StrJoin(first, ", "),
      std::ssize(first) < view.num_elements() ? ", ...}" : "}");
}

}  // namespace tensorwire
