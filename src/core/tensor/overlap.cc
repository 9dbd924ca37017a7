#include "core/tensor/overlap.h"

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "core/tensor/layout.h"

namespace tensorwire::internal {
namespace {

// True of all but exotic layouts: each axis steps over all the denser ones.
bool AxesNest(const MutableTensorView& view) {
  absl::InlinedVector<std::pair<int64_t, int64_t>, 8> axes;
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape().dim(axis) == 1) continue;
    axes.emplace_back(std::abs(view.byte_strides()[axis]),
                      view.shape().dim(axis));
  }
  std::ranges::sort(axes);
  int64_t covered = view.element_size();
  for (const auto& [stride, size] : axes) {
    if (stride < covered) return false;
    covered += stride * (size - 1);
  }
  return true;
}

bool ElementsAreApart(const MutableTensorView& view) {
  const std::string_view extent = Extent(view);
  if (view.size_bytes() > std::ssize(extent)) return false;
  std::vector<bool> taken(extent.size());
  return ForEachAddress(view, [&](const std::byte* element) {
    const auto first = taken.begin() +
                       (reinterpret_cast<const char*>(element) - extent.data());
    const auto last = first + view.element_size();
    const bool free = std::find(first, last, true) == last;
    std::fill(first, last, true);
    return free;
  });
}

}  // namespace

absl::Status CheckWritable(const MutableTensorView& destination) {
  if (destination.is_contiguous() || AxesNest(destination)) {
    return absl::OkStatus();
  }
  TW_ASSIGN_OR_RETURN(const bool apart,
                      CatchOutOfMemory([&]() -> absl::StatusOr<bool> {
                        return ElementsAreApart(destination);
                      }));
  if (apart) return absl::OkStatus();
  return Invalid("the destination's elements overlap: ", destination.spec(),
                 " has byte strides ",
                 ListToString(destination.byte_strides()));
}

}  // namespace tensorwire::internal
