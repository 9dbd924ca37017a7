// Reduces a copy to the fewest axes, then picks a kernel for the innermost two.

#include "core/copy/strided_copy.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "absl/base/attributes.h"
#include "absl/container/inlined_vector.h"
#include "core/copy/elements.h"
#include "core/copy/kernels.h"
#include "core/copy/tiling.h"
#include "core/tensor/layout.h"

namespace tensorwire::internal {
namespace {

using kernels::Axis;

constexpr int64_t kVectorBlock = 16;

struct CopyPlan {
  void Flip(Axis& axis) {
    source += (axis.size - 1) * axis.source;
    destination += (axis.size - 1) * axis.destination;
    axis.source = -axis.source;
    axis.destination = -axis.destination;
  }
  Axis Take(const Axis* axis) {
    const Axis taken = *axis;
    outer.erase(axis);
    return taken;
  }
  Axis TakeInnermost() { return outer.empty() ? Axis{} : Take(&outer.back()); }

  const std::byte* source;
  std::byte* destination;
  int64_t element_size;
  absl::InlinedVector<Axis, 8> outer = {};
  bool streaming = false;
};

// Orders the axes so that the destination is written forwards, joins those that
// continue one another, and makes a run that both sides share one element.
void Simplify(CopyPlan& plan) {
  int64_t bytes = plan.element_size;
  for (Axis& axis : plan.outer) {
    if (axis.destination < 0) plan.Flip(axis);
    bytes *= axis.size;
  }
  plan.streaming = kernels::OutgrowsCache(2 * bytes);
  std::ranges::sort(plan.outer, std::greater(), &Axis::destination);
  for (size_t i = plan.outer.size(); i-- > 1;) {
    const Axis inner = plan.outer[i];
    Axis& outer = plan.outer[i - 1];
    if (outer.source == inner.source * inner.size &&
        outer.destination == inner.destination * inner.size) {
      outer = {outer.size * inner.size, inner.source, inner.destination};
      plan.Take(&plan.outer[i]);
    }
  }
  if (!plan.outer.empty() && plan.outer.back().source == plan.element_size &&
      plan.outer.back().destination == plan.element_size) {
    plan.element_size *= plan.TakeInnermost().size;
  }
}

using PlaneWork = absl::FunctionRef<void(const std::byte*, std::byte*)>;

void ForEachPlane(std::span<const Axis> axes, const std::byte* source,
                  std::byte* destination, PlaneWork work) {
  if (axes.empty()) {
    work(source, destination);
    return;
  }
  for (int64_t i = 0; i < axes[0].size; ++i) {
    ForEachPlane(axes.subspan(1), source + i * axes[0].source,
                 destination + i * axes[0].destination, work);
  }
}

// The outer axis along which the source is densest, or null.
Axis* DensestSourceAxis(CopyPlan& plan) {
  Axis* densest = nullptr;
  for (Axis& axis : plan.outer) {
    if (axis.source == 0) continue;
    if (densest == nullptr ||
        std::abs(axis.source) < std::abs(densest->source)) {
      densest = &axis;
    }
  }
  return densest;
}

// Small planes follow one another along the source: scattered writes can wait
// in a queue, and scattered reads cannot.
void OrderPlanes(CopyPlan& plan, int64_t elements_each) {
  constexpr int64_t kSmallPlaneBytes = 4096;
  if (const Axis* densest = DensestSourceAxis(plan);
      densest != nullptr &&
      elements_each * plan.element_size < kSmallPlaneBytes) {
    plan.outer.push_back(plan.Take(densest));
  }
}

template <typename Kernel>
void RunKernel(CopyPlan& plan, Kernel kernel, int64_t source_pitch,
               int64_t destination_pitch, int64_t rows, int64_t columns) {
  OrderPlanes(plan, rows * columns);
  ForEachPlane(plan.outer, plan.source, plan.destination,
               [&](const std::byte* source, std::byte* destination) {
                 kernel(kernels::Plane{source, source_pitch, destination,
                                       destination_pitch, rows, columns,
                                       plan.element_size});
               });
}

// Any layout, element by element, in tiles that keep both sides in the cache.
void CopyInTiles(CopyPlan& plan, Axis columns) {
  constexpr int64_t kSide = 32;
  constexpr int64_t kShortLoop = 8;
  const Axis* const densest = DensestSourceAxis(plan);
  const bool crossed = densest != nullptr &&
                       std::abs(densest->source) < std::abs(columns.source);
  Axis rows = crossed ? plan.Take(densest) : plan.TakeInnermost();
  const bool swapped = columns.size < kShortLoop && rows.size > columns.size;
  if (swapped) std::swap(rows, columns);
  const int64_t width = crossed ? kSide : swapped ? 4 * kSide : columns.size;
  const bool streaming =
      plan.streaming && plan.element_size > kernels::kLargestTiledElement;
  const auto copy_tile =
      streaming ? kernels::StreamElements : kernels::CopyElements;
  ForEachPlane(
      plan.outer, plan.source, plan.destination,
      [&](const std::byte* source, std::byte* destination) {
        for (int64_t r = 0; r < rows.size; r += kSide) {
          for (int64_t c = 0; c < columns.size; c += width) {
            copy_tile(
                source + r * rows.source + c * columns.source,
                destination + r * rows.destination + c * columns.destination,
                {std::min(kSide, rows.size - r), rows.source, rows.destination},
                {std::min(width, columns.size - c), columns.source,
                 columns.destination},
                plan.element_size);
          }
        }
      });
}

// The Try functions need a destination that is dense along `inner`.

bool TryShuffle(CopyPlan& plan, const Axis& inner) {
  const int64_t size = plan.element_size;
  const auto shuffle = [&](const kernels::Plane& plane) {
    kernels::ShuffleChannels(plane, inner.source, plan.streaming);
  };
  const int64_t span = (inner.size - 1) * std::abs(inner.source) + size;
  if (!plan.outer.empty() && span <= kVectorBlock) {
    const Axis pixels = plan.outer.back();
    if (pixels.source > 0 && pixels.destination == inner.size * size &&
        pixels.destination <= kVectorBlock && pixels.size >= kVectorBlock) {
      plan.TakeInnermost();
      RunKernel(plan, shuffle, pixels.source, pixels.destination, pixels.size,
                inner.size);
      return true;
    }
  }
  // Every nth element, or some channels of each pixel.
  if (inner.source > 0 && inner.source + size <= kVectorBlock &&
      inner.size >= 8 * kVectorBlock) {
    RunKernel(plan, shuffle, inner.source, size, inner.size, 1);
    return true;
  }
  return false;
}

bool TryTranspose(CopyPlan& plan, const Axis& inner) {
  constexpr int64_t kMaxChannels = 4;
  const int64_t size = plan.element_size;
  Axis* const densest = DensestSourceAxis(plan);
  const bool worth_it =
      kernels::FitsLane(size) ||
      (size <= kernels::kLargestTiledElement && inner.size >= kVectorBlock);
  if (!worth_it || densest == nullptr || std::abs(densest->source) != size ||
      std::abs(inner.source) <= size) {
    return false;
  }
  Axis across = plan.Take(densest);
  if (across.source < 0) plan.Flip(across);
  const auto run = [&](auto kernel) {
    RunKernel(plan, kernel, inner.source, across.destination, inner.size,
              across.size);
  };
  if (inner.size <= kMaxChannels && across.destination == inner.size * size) {
    OrderPlanes(plan, inner.size * across.size);
    const Axis planes = plan.TakeInnermost();
    run([&](const kernels::Plane& plane) {
      kernels::Interleave(plane, planes, plan.streaming);
    });
  } else if (kernels::FitsLane(size) && across.size <= kMaxChannels &&
             inner.source == across.size * size) {
    run(kernels::Deinterleave);
  } else {
    run([&](const kernels::Plane& plane) {
      kernels::TransposeInTiles(plane, plan.streaming);
    });
  }
  return true;
}

bool TryReverse(CopyPlan& plan, const Axis& inner) {
  const int64_t shortest_row =
      kernels::FitsLane(plan.element_size) ? kVectorBlock : 8 * kVectorBlock;
  if (plan.element_size > kernels::kLargestReversedElement ||
      inner.source != -plan.element_size ||
      inner.size * plan.element_size < shortest_row) {
    return false;
  }
  const Axis rows = plan.TakeInnermost();
  const auto reverse = [&](const kernels::Plane& plane) {
    kernels::ReverseRows(plane, plan.streaming);
  };
  RunKernel(plan, reverse, rows.source, rows.destination, rows.size,
            inner.size);
  return true;
}

bool TryRepeat(CopyPlan& plan, const Axis& inner) {
  constexpr int64_t kLongRow = 256;
  constexpr int64_t kCachedBytes = 16 << 10;
  const int64_t size = plan.element_size;
  const int64_t total = inner.size * size;
  if (inner.source != 0) return false;
  if (kernels::FitsLane(size) && total >= kVectorBlock) {
    const Axis rows = plan.TakeInnermost();
    RunKernel(plan, kernels::RepeatElements, rows.source, rows.destination,
              rows.size, inner.size);
    return true;
  }
  if (total < kLongRow) return false;
  ForEachPlane(plan.outer, plan.source, plan.destination,
               [&](const std::byte* source, std::byte* destination) {
                 std::memcpy(destination, source, size);
                 for (int64_t done = size, step = size; done < total;) {
                   const int64_t now = std::min(step, total - done);
                   std::memcpy(destination + done, destination, now);
                   done += now;
                   if (step < kCachedBytes) step = done;
                 }
               });
  return true;
}

void Execute(CopyPlan& plan) {
  Simplify(plan);
  const Axis inner = plan.TakeInnermost();
  const bool done = inner.destination == plan.element_size &&
                    (TryTranspose(plan, inner) || TryShuffle(plan, inner) ||
                     TryReverse(plan, inner) || TryRepeat(plan, inner));
  if (!done) CopyInTiles(plan, inner);
  if (plan.streaming) kernels::FinishStreaming();
}

using BlockConsumer =
    absl::FunctionRef<absl::Status(std::span<const std::byte>)>;

absl::Status GatherBlocks(const std::byte* source, Dims dims, Dims strides,
                          int64_t element_size, std::span<std::byte> scratch,
                          BlockConsumer consume) {
  int64_t row_bytes = element_size;
  for (const int64_t dim : dims.subspan(1)) row_bytes *= dim;
  const int64_t rows = std::ssize(scratch) / row_bytes;
  DimVector block = ToVector(dims);
  for (int64_t row = 0; row < dims[0]; row += std::max<int64_t>(rows, 1)) {
    const std::byte* const first = source + row * strides[0];
    if (rows == 0) {
      TW_RETURN_IF_ERROR(GatherBlocks(first, dims.subspan(1),
                                      strides.subspan(1), element_size, scratch,
                                      consume));
      continue;
    }
    block[0] = std::min(rows, dims[0] - row);
    CopyLayouts(block, element_size, first, strides, scratch.data(), {});
    TW_RETURN_IF_ERROR(consume(scratch.first(block[0] * row_bytes)));
  }
  return absl::OkStatus();
}

}  // namespace

// Not inlined, so that a short copy saves no registers for it.
ABSL_ATTRIBUTE_NOINLINE void CopyManyBytes(std::byte* out, const std::byte* in,
                                           int64_t size) {
  // The direction matters most at about the size of the second-level cache.
  constexpr int64_t kMostBackwards = 2 << 20;
  if (kernels::OutgrowsCache(2 * size)) {
    kernels::StreamBytes(out, in, size);
    kernels::FinishStreaming();
  } else if (size <= kMostBackwards && kernels::StoresLeadLoads(out, in)) {
    kernels::CopyBackwards(out, in, size);
  } else {
    std::memcpy(out, in, size);
  }
}

void CopyLayouts(Dims dims, int64_t element_size, const void* source,
                 Dims source_strides, void* destination,
                 Dims destination_strides) {
  if (std::ranges::count(dims, 0) > 0) return;
  CopyPlan plan = {static_cast<const std::byte*>(source),
                   static_cast<std::byte*>(destination), element_size};
  int64_t dense = element_size;
  for (size_t axis = dims.size(); axis-- > 0; dense *= dims[axis]) {
    if (dims[axis] == 1) continue;
    plan.outer.push_back(
        {dims[axis], source_strides.empty() ? dense : source_strides[axis],
         destination_strides.empty() ? dense : destination_strides[axis]});
  }
  Execute(plan);
}

void CopyStrided(const TensorView& source,
                 const MutableTensorView& destination) {
  CopyLayouts(source.shape().dims(), source.element_size(), source.data(),
              source.byte_strides(), destination.data(),
              destination.byte_strides());
}

void Gather(const TensorView& source, void* out) {
  if (!source.is_contiguous()) {
    CopyLayouts(source.shape().dims(), source.element_size(), source.data(),
                source.byte_strides(), out, {});
  } else if (source.num_elements() > 0) {
    CopyBytes(out, source.data(), source.size_bytes());
  }
}

void Scatter(const void* in, const MutableTensorView& destination) {
  if (!destination.is_contiguous()) {
    CopyLayouts(destination.shape().dims(), destination.element_size(), in, {},
                destination.data(), destination.byte_strides());
  } else if (destination.num_elements() > 0) {
    CopyBytes(destination.data(), in, destination.size_bytes());
  }
}

absl::Status ForEachBlock(const TensorView& view, std::span<std::byte> scratch,
                          BlockConsumer consume) {
  const int64_t size = view.element_size();
  if (!view.is_contiguous()) {
    return GatherBlocks(view.data(), view.shape().dims(), view.byte_strides(),
                        size, scratch, consume);
  }
  const int64_t step = std::ssize(scratch) / size * size;
  const std::span all(view.data(), view.size_bytes());
  for (int64_t at = 0; at < std::ssize(all); at += step) {
    TW_RETURN_IF_ERROR(
        consume(all.subspan(at, std::min(step, std::ssize(all) - at))));
  }
  return absl::OkStatus();
}

}  // namespace tensorwire::internal
