#include "core/stream/coverage.h"

#include <iterator>

namespace tensorwire::internal {

bool Coverage::operator==(const Coverage& other) const {
  return covered_ == other.covered_ && ranges_ == other.ranges_;
}

bool Coverage::Overlaps(Dims offsets, Dims dims) const {
  if (dims.empty()) return covered_;
  auto range = ranges_.upper_bound(offsets[0]);
  if (range != ranges_.begin()) --range;
  for (; range != ranges_.end() && range->first < offsets[0] + dims[0];
       ++range) {
    if (range->second.end > offsets[0] &&
        range->second.inner.Overlaps(offsets.subspan(1), dims.subspan(1))) {
      return true;
    }
  }
  return false;
}

void Coverage::SplitAt(int64_t position) {
  const auto after = ranges_.lower_bound(position);
  if (after == ranges_.begin()) return;
  Range& range = std::prev(after)->second;
  if (range.end <= position) return;
  ranges_.emplace_hint(after, position, range);
  range.end = position;
}

void Coverage::Add(Dims offsets, Dims dims) {
  if (dims.empty()) {
    covered_ = true;
    return;
  }
  const int64_t begin = offsets[0];
  const int64_t end = begin + dims[0];
  SplitAt(begin);
  SplitAt(end);
  auto range = ranges_.lower_bound(begin);
  for (int64_t at = begin; at < end; at = range++->second.end) {
    if (range == ranges_.end() || range->first > at) {
      const int64_t gap_end =
          range == ranges_.end() ? end : std::min(end, range->first);
      range = ranges_.emplace_hint(range, at, Range{gap_end, {}});
    }
    range->second.inner.Add(offsets.subspan(1), dims.subspan(1));
  }
  range = ranges_.find(begin);
  if (range != ranges_.begin()) --range;
  for (auto next = std::next(range);
       next != ranges_.end() && next->first <= end; next = std::next(range)) {
    if (range->second.end == next->first &&
        range->second.inner == next->second.inner) {
      range->second.end = next->second.end;
      ranges_.erase(next);
    } else {
      range = next;
    }
  }
}

std::optional<DimVector> Coverage::FirstGap(Dims dims) const {
  if (dims.empty()) return covered_ ? std::nullopt : std::optional(DimVector());
  int64_t at = 0;
  for (const auto& [begin, range] : ranges_) {
    if (begin > at || at >= dims[0]) break;
    if (std::optional<DimVector> gap = range.inner.FirstGap(dims.subspan(1))) {
      gap->insert(gap->begin(), at);
      return gap;
    }
    at = range.end;
  }
  if (at >= dims[0]) return std::nullopt;
  DimVector gap(dims.size(), 0);
  gap[0] = at;
  return gap;
}

}  // namespace tensorwire::internal
