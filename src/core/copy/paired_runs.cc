#include "core/copy/paired_runs.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

#include "core/base/memory.h"
#include "core/copy/strided_copy.h"
#include "core/tensor/layout.h"

namespace tensorwire::internal {
namespace {

constexpr int64_t kStageBytes = 32 << 10;
constexpr int64_t kLongRunElements = 48;

// One of the two layouts, with its axes in the order of the walk.
struct WalkedSide {
  friend bool operator==(const WalkedSide&, const WalkedSide&) = default;

  int64_t element_size;
  DimVector strides = {};
  bool staged = false;
};

// The first of the trailing axes of `dims` that leave no gap.
size_t FirstDenseAxis(Dims dims, const WalkedSide& side) {
  size_t axis = dims.size();
  for (int64_t dense = side.element_size; axis > 0; dense *= dims[--axis]) {
    if (dims[axis - 1] > 1 && side.strides[axis - 1] != dense) break;
  }
  return axis;
}

int64_t CountFrom(Dims dims, size_t axis) {
  return std::reduce(dims.begin() + axis, dims.end(), int64_t{1},
                     std::multiplies());
}

// The axes, from the largest stride to the smallest.
DimVector SparsestFirst(Dims strides) {
  DimVector axes(strides.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, [&](int64_t a, int64_t b) {
    return std::pair(std::abs(strides[a]), b) >
           std::pair(std::abs(strides[b]), a);
  });
  return axes;
}

// Doubles, in turns, the run of whichever side has the shorter one.
DimVector ChooseTile(Dims dims, const WalkedSide& source, bool row_major,
                     int64_t capacity) {
  DimVector tile(dims.size(), 1);
  DimVector walk_order(dims.size());
  std::iota(walk_order.begin(), walk_order.end(), 0);
  const DimVector source_order =
      row_major ? walk_order : SparsestFirst(source.strides);
  // The elements of a run, and the axis that ends it.
  const auto run_in = [&](const DimVector& order) {
    int64_t count = 1;
    for (size_t i = order.size(); i-- > 0;) {
      count *= tile[order[i]];
      if (tile[order[i]] < dims[order[i]]) return std::pair(count, order[i]);
    }
    return std::pair(count, int64_t{-1});
  };
  while (true) {
    auto source_run = run_in(source_order);
    source_run.first *= 4;  // The target's runs are the ones that are visited.
    const int64_t axis = std::min(run_in(walk_order), source_run).second;
    if (axis < 0) return tile;
    const int64_t room = capacity / (CountFrom(tile, 0) / tile[axis]);
    const int64_t grown = std::min(2 * tile[axis], dims[axis]);
    if (grown > room) return tile;
    tile[axis] = grown;
  }
}

// Moves `index` on by `step` within `dims`, on the axes before `end`.
bool NextIndex(DimVector& index, Dims dims, size_t end,
               const int64_t* step = nullptr) {
  for (size_t axis = end; axis-- > 0; index[axis] = 0) {
    index[axis] += step != nullptr ? step[axis] : 1;
    if (index[axis] < dims[axis]) return true;
  }
  return false;
}

int64_t OffsetOf(Dims index, const WalkedSide& side) {
  return std::inner_product(index.begin(), index.end(), side.strides.begin(),
                            int64_t{0});
}

// How a side is laid out while a tile is visited.
WalkedSide AsVisited(WalkedSide side, Dims tile) {
  if (!side.staged) return side;
  int64_t dense = side.element_size;
  for (size_t axis = tile.size(); axis-- > 0; dense *= tile[axis])
    side.strides[axis] = dense;
  return side;
}

template <typename Byte>
struct RunWalk {
  bool VisitTile(const std::byte* in, Byte* out, Dims tile,
                 int64_t first_channel) const {
    const WalkedSide from = AsVisited(source, tile);
    const WalkedSide to = AsVisited(target, tile);
    const size_t run_axis =
        std::max(FirstDenseAxis(tile, from), FirstDenseAxis(tile, to));
    const int64_t count = CountFrom(tile, run_axis);
    Channels channels;
    if (channel_axis >= static_cast<int>(run_axis)) {
      channels = {0, CountFrom(tile, channel_axis + 1), tile[channel_axis]};
    }
    DimVector index(tile.size(), 0);
    do {
      if (channel_axis >= 0)
        channels.first = first_channel + index[channel_axis];
      if (!visit({in + OffsetOf(index, from), out + OffsetOf(index, to), count,
                  channels, target.staged})) {
        return false;
      }
    } while (NextIndex(index, tile, run_axis));
    return true;
  }

  bool VisitTiles(const std::byte* in, Byte* out, Dims largest) const {
    alignas(kCacheLine) std::array<std::byte, kStageBytes> source_stage;
    alignas(kCacheLine) std::array<std::byte, kStageBytes> target_stage;
    const bool twins = std::is_const_v<Byte> && in == out && source == target;
    std::byte* const staged = twins ? source_stage.data() : target_stage.data();
    DimVector origin(dims.size(), 0);
    DimVector tile(dims.size());
    do {
      for (size_t i = 0; i < dims.size(); ++i)
        tile[i] = std::min(largest[i], dims[i] - origin[i]);
      const std::byte* const from = in + OffsetOf(origin, source);
      Byte* const to = out + OffsetOf(origin, target);
      if (source.staged) {
        CopyLayouts(tile, source.element_size, from, source.strides,
                    source_stage.data(), {});
      }
      if (std::is_const_v<Byte> && target.staged && !twins) {
        CopyLayouts(tile, target.element_size, to, target.strides,
                    target_stage.data(), {});
      }
      if (!VisitTile(source.staged ? source_stage.data() : from,
                     target.staged ? staged : to, tile,
                     channel_axis < 0 ? 0 : origin[channel_axis])) {
        return false;
      }
      if constexpr (!std::is_const_v<Byte>) {
        if (target.staged)
          CopyLayouts(tile, target.element_size, target_stage.data(), {}, to,
                      target.strides);
      }
    } while (NextIndex(origin, dims, dims.size(), largest.data()));
    return true;
  }

  absl::FunctionRef<bool(const PairedRun<Byte>&)> visit;
  WalkedSide source;
  WalkedSide target;
  DimVector dims = {};
  int channel_axis = -1;
};

}  // namespace

template <typename Byte>
bool ForEachRun(const TensorView& source, const BasicTensorView<Byte>& target,
                const RunOptions& options,
                absl::FunctionRef<bool(const PairedRun<Byte>&)> visit) {
  if (source.num_elements() == 0) return true;
  RunWalk<Byte> walk = {
      visit, {source.element_size()}, {target.element_size()}};
  DimVector order = SparsestFirst(target.byte_strides());
  if (options.row_major) std::ranges::sort(order);
  for (const int64_t axis : order) {
    if (axis == options.channel_axis)
      walk.channel_axis = static_cast<int>(walk.dims.size());
    walk.dims.push_back(source.shape().dim(static_cast<int>(axis)));
    walk.source.strides.push_back(source.byte_strides()[axis]);
    walk.target.strides.push_back(target.byte_strides()[axis]);
  }
  int64_t capacity = source.num_elements();
  for (WalkedSide* side : {&walk.source, &walk.target}) {
    side->staged = CountFrom(walk.dims, FirstDenseAxis(walk.dims, *side)) <
                   std::min(kLongRunElements, source.num_elements());
    if (side->staged)
      capacity = std::min(capacity, kStageBytes / side->element_size);
  }
  if (!walk.source.staged && !walk.target.staged) {
    return walk.VisitTile(source.data(), target.data(), walk.dims, 0);
  }
  return walk.VisitTiles(
      source.data(), target.data(),
      ChooseTile(walk.dims, walk.source, options.row_major, capacity));
}

template bool ForEachRun(
    const TensorView&, const TensorView&, const RunOptions&,
    absl::FunctionRef<bool(const PairedRun<const std::byte>&)>);
template bool ForEachRun(const TensorView&, const MutableTensorView&,
                         const RunOptions&,
                         absl::FunctionRef<bool(const PairedRun<std::byte>&)>);

}  // namespace tensorwire::internal
