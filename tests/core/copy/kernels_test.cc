#include "core/copy/kernels.h"

#include <numeric>

#include "core/base/memory.h"
#include "core/copy/strided_copy.h"
#include "core/copy/tiling.h"
#include "core/every_target.h"
#include "core/tensor/layout.h"
#include "tensorwire/copy.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

SUITE_ON_EVERY_TARGET(KernelTest);

// Compares Copy with a naive loop, over the gaps of the destination too.
void ExpectNaiveResult(const TensorView& source, std::vector<std::byte>& memory,
                       const MutableTensorView& destination) {
  std::vector<std::byte> expected = memory;
  for (int64_t i = 0; i < source.num_elements(); ++i) {
    std::memcpy(&expected[internal::AddressAt(destination, i) - memory.data()],
                internal::AddressAt(source, i), source.element_size());
  }
  Must(Copy(source, destination));
  ASSERT_EQ(std::memcmp(memory.data(), expected.data(), memory.size()), 0)
      << ToString(source.spec()) << " from "
      << ::testing::PrintToString(source.byte_strides()) << " to "
      << ::testing::PrintToString(destination.byte_strides());
}

// A layout of `dims` in `memory`, which it fills.
MutableTensorView RandomLayout(Generator& random, DType dtype,
                               const std::vector<int64_t>& dims,
                               std::vector<std::byte>& memory) {
  std::vector<size_t> order(dims.size());
  std::iota(order.rbegin(), order.rend(), 0);
  for (int swaps = static_cast<int>(random.NextInteger(0, 2)); swaps > 0;
       --swaps) {
    std::swap(order[random.NextInteger(0, std::ssize(dims) - 1)],
              order[random.NextInteger(0, std::ssize(dims) - 1)]);
  }
  const int64_t size = GetDTypeInfo(dtype).size;
  const int64_t start = random.NextInteger(0, 3);
  std::vector<int64_t> strides(dims.size());
  int64_t offset = start;
  int64_t extent = size;
  for (int64_t pitch = size; const size_t axis : order) {
    if (random.NextInteger(0, 7) == 0) pitch += random.NextInteger(1, 2 * size);
    strides[axis] = random.NextInteger(0, 4) == 0 ? -pitch : pitch;
    extent += pitch * (dims[axis] - 1);
    if (strides[axis] < 0) offset += pitch * (dims[axis] - 1);
    pitch *= dims[axis];
  }
  memory = Noise(start + extent);
  return Must(
      MutableTensorView::FromBytes(memory, dtype, dims, strides, offset));
}

constexpr std::array kOneOfEachSize = {DType::kUInt8, DType::kFloat16,
                                       DType::kFloat32, DType::kInt64,
                                       DType::kComplex128};

TEST_P(KernelTest, CopyEqualsANaiveLoop) {
  Generator random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const DType dtype = kOneOfEachSize[trial % kOneOfEachSize.size()];
    std::vector<int64_t> dims(random.NextInteger(1, 4));
    int64_t room = 3000;
    for (int64_t& dim : dims) {
      dim = random.NextInteger(
          1, std::min<int64_t>(room, random.NextInteger(0, 1) == 0 ? 5 : 300));
      room /= dim;
    }
    std::vector<std::byte> from;
    std::vector<std::byte> to;
    TensorView source = RandomLayout(random, dtype, dims, from);
    if (trial % 11 == 0) {
      source =
          Must(Must(source.Slice(source.rank() - 1, 0, 1)).Broadcast(dims));
    }
    const MutableTensorView destination = RandomLayout(random, dtype, dims, to);
    ASSERT_NO_FATAL_FAILURE(ExpectNaiveResult(source, to, destination));
  }
}

TEST_P(KernelTest, EveryChannelCountAndSizeTransposesAndReverses) {
  for (const DType dtype : kOneOfEachSize) {
    for (int64_t channels = 2; channels <= 17; ++channels) {
      const size_t size = 67 * channels * GetDTypeInfo(dtype).size;
      std::vector<std::byte> from = Noise(size);
      std::vector<std::byte> to = Noise(size);
      const TensorView pixels =
          Must(TensorView::FromBytes(from, dtype, {67, channels}));
      const TensorView planes = Must(pixels.Reshape({channels, 67}));
      for (const TensorView& source :
           {Must(pixels.Permute({1, 0})), Must(planes.Permute({1, 0})),
            Must(pixels.Reverse(1)), Must(pixels.Reverse(0))}) {
        const auto destination = Must(
            MutableTensorView::FromBytes(to, dtype, source.shape().dims()));
        ASSERT_NO_FATAL_FAILURE(ExpectNaiveResult(source, to, destination));
      }
    }
  }
}

TEST_P(KernelTest, ImagesOfEveryPixelSizeTransposeAndMirror) {
  for (const int64_t channels : {2, 3, 4, 5, 6, 7, 9, 12, 16, 17, 32, 33}) {
    for (const int64_t width : {7, 8, 9, 10, 11, 70, 133}) {
      std::vector<std::byte> from = Noise(19 * width * channels);
      std::vector<std::byte> to = Noise(from.size());
      const TensorView image = Must(
          TensorView::FromBytes(from, DType::kUInt8, {19, width, channels}));
      for (const TensorView& source :
           {Must(image.Permute({1, 0, 2})), Must(image.Reverse(1))}) {
        const auto destination = Must(MutableTensorView::FromBytes(
            to, DType::kUInt8, source.shape().dims()));
        ASSERT_NO_FATAL_FAILURE(ExpectNaiveResult(source, to, destination));
      }
    }
  }
}

TEST_P(KernelTest, PlanesAreCutIntoPatchesOfPixels) {
  for (const DType dtype : kOneOfEachSize) {
    const std::array<int64_t, 6> dims = {2, 3, 2, 5, 3, 33};
    const std::vector<std::byte> from = Noise(
        Must(Shape::Make(dims)).num_elements() * GetDTypeInfo(dtype).size);
    std::vector<std::byte> to = Noise(from.size());
    const TensorView source =
        Must(Must(TensorView::FromBytes(from, dtype, dims))
                 .Permute({0, 2, 4, 3, 5, 1}));
    ASSERT_NO_FATAL_FAILURE(ExpectNaiveResult(
        source, to,
        Must(MutableTensorView::FromBytes(to, dtype, source.shape().dims()))));
  }
}

// The output starts `skew` bytes after a cache line. With a skew, its rows also
// have gaps, and the rows of both sides run backwards.
void ExpectTiledTranspose(int64_t rows, int64_t columns, int64_t size,
                          int64_t skew, bool streaming) {
  const std::vector<std::byte> from = Noise(rows * columns * size);
  int64_t in_pitch = columns * size;
  int64_t out_pitch = rows * size + skew;
  std::vector<std::byte> to =
      Noise(columns * out_pitch + 2 * internal::kCacheLine);
  int64_t in = 0;
  int64_t out = internal::BytesToLineEnd(to.data()) + skew;
  if (skew > 0) {
    in += (rows - 1) * std::exchange(in_pitch, -in_pitch);
    out += (columns - 1) * std::exchange(out_pitch, -out_pitch);
  }
  std::vector<std::byte> expected = to;
  for (int64_t i = 0; i < rows * columns; ++i) {
    std::memcpy(&expected[out + i % columns * out_pitch + i / columns * size],
                &from[in + i / columns * in_pitch + i % columns * size], size);
  }
  internal::kernels::TransposeInTiles(
      {&from[in], in_pitch, &to[out], out_pitch, rows, columns, size},
      streaming);
  internal::kernels::FinishStreaming();
  EXPECT_EQ(std::memcmp(to.data(), expected.data(), to.size()), 0)
      << rows << " by " << columns << " of " << size << " at " << skew;
}

TEST_P(KernelTest, TransposingByCacheLinesGivesTheSameBytes) {
  for (const int64_t skew : {0, 3}) {
    for (const int64_t size : {1, 2, 4, 8}) {
      ExpectTiledTranspose(1496 / size, 70, size, skew, /*streaming=*/true);
      ExpectTiledTranspose(1024 / size, 70, size, skew, /*streaming=*/false);
    }
    for (const int64_t size : {3, 12, 16, 128, 160, 1000, 1024}) {
      ExpectTiledTranspose(1100 / size + 16, 19, size, skew,
                           /*streaming=*/true);
    }
  }
  // Source rows that share their sets of the cache.
  ExpectTiledTranspose(530, 1024, 1, 0, /*streaming=*/true);
}

TEST_P(KernelTest, TransposingInStripsGivesTheSameBytes) {
  for (const int64_t skew : {0, 3, 16}) {
    for (const int64_t size : {1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 32}) {
      const int64_t side = size <= 3 ? 128 : 48;
      ExpectTiledTranspose(side, side + 3, size, skew, /*streaming=*/false);
      ExpectTiledTranspose(side + 5, side, size, skew, /*streaming=*/false);
    }
  }
  // Rows of the source, then of the destination, that share sets of the cache.
  ExpectTiledTranspose(130, 1024, 1, 0, /*streaming=*/false);
  ExpectTiledTranspose(128, 35, 4, 0, /*streaming=*/false);
}

TEST_P(KernelTest, TransposingInWideTilesGivesTheSameBytes) {
  ExpectTiledTranspose(131, 259, 4, 0, /*streaming=*/false);
  ExpectTiledTranspose(267, 21, 3, 3, /*streaming=*/false);
}

// Runs `kernel(in, out, streaming)` both ways and at several alignments. Byte i
// of its output must be byte `origin(i)` of its input.
template <typename Origin, typename Kernel>
void ExpectPermutation(int64_t bytes, Origin origin, Kernel kernel) {
  const std::vector<std::byte> from = Noise(bytes);
  std::vector<std::byte> wanted(bytes);
  for (int64_t i = 0; i < bytes; ++i) wanted[i] = from[origin(i)];
  const std::vector<std::byte> before = Noise(bytes + 2 * internal::kCacheLine);
  for (const bool streaming : {false, true}) {
    for (const int64_t skew : {0, 3, 8, 48}) {
      std::vector<std::byte> to = before;
      std::vector<std::byte> expected = before;
      const int64_t start = internal::BytesToLineEnd(to.data()) + skew;
      std::memcpy(&expected[start], wanted.data(), bytes);
      kernel(from.data(), &to[start], streaming);
      internal::kernels::FinishStreaming();
      ASSERT_EQ(std::memcmp(to.data(), expected.data(), to.size()), 0)
          << "at " << skew << ", streaming " << streaming;
    }
  }
}

TEST_P(KernelTest, RowsOfEveryElementSizeMirror) {
  for (int64_t size = 1; size <= internal::kernels::kLargestReversedElement;
       ++size) {
    for (const int64_t least : {16, 33, 200, 1024, 2100}) {
      const int64_t row = internal::RoundUp(least, size);
      SCOPED_TRACE(std::to_string(row) + " by " + std::to_string(size));
      ExpectPermutation(
          2 * row,
          [&](int64_t i) {
            return i / row * row + row - size - i % row / size * size +
                   i % size;
          },
          [&](const std::byte* in, std::byte* out, bool streaming) {
            internal::kernels::ReverseRows(
                {in + row - size, row, out, row, 2, row / size, size},
                streaming);
          });
    }
  }
}

TEST_P(KernelTest, ABackwardCopyKeepsTheOrderOfItsBytes) {
  for (const int64_t size : {1, 63, 64, 65, 200, 4099}) {
    ExpectPermutation(
        size, [](int64_t i) { return i; },
        [&](const std::byte* in, std::byte* out, bool /*streaming*/) {
          internal::kernels::CopyBackwards(out, in, size);
        });
  }
}

TEST_P(KernelTest, LongRunsOfPixelsReverseTheirChannels) {
  for (const int64_t size : {1, 2, 3, 4, 8}) {
    for (int64_t pixel = 2 * size; pixel <= 16; pixel += size) {
      const int64_t pixels = 4200 / pixel;
      SCOPED_TRACE(std::to_string(pixel) + " by " + std::to_string(size));
      ExpectPermutation(
          pixels * pixel,
          [&](int64_t i) {
            return i / pixel * pixel + pixel - size - i % pixel / size * size +
                   i % size;
          },
          [&](const std::byte* in, std::byte* out, bool streaming) {
            internal::kernels::ShuffleChannels(
                {in + pixel - size, pixel, out, pixel, pixels, pixel / size,
                 size},
                -size, streaming);
          });
    }
  }
}

TEST_P(KernelTest, LongPlanesInterleave) {
  for (const int64_t size : {1, 2, 4, 8}) {
    for (const int64_t channels : {2, 3, 4}) {
      const int64_t pixel = channels * size;
      const int64_t pixels = 4200 / pixel;
      SCOPED_TRACE(std::to_string(pixel) + " by " + std::to_string(size));
      ExpectPermutation(
          pixels * pixel,
          [&](int64_t i) {
            return (i % pixel / size * pixels + i / pixel) * size + i % size;
          },
          [&](const std::byte* in, std::byte* out, bool streaming) {
            internal::kernels::Interleave(
                {in, pixels * size, out, pixel, channels, pixels, size}, {},
                streaming);
          });
    }
  }
}

TEST_P(KernelTest, AColumnBroadcastsToEveryWidth) {
  for (const DType dtype : kOneOfEachSize) {
    const int64_t size = GetDTypeInfo(dtype).size;
    const std::vector<std::byte> from = Noise(5 * size);
    const TensorView column = Must(TensorView::FromBytes(from, dtype, {5, 1}));
    for (int64_t width = 2; width <= 35; ++width) {
      std::vector<std::byte> to = Noise(5 * width * size);
      ASSERT_NO_FATAL_FAILURE(ExpectNaiveResult(
          Must(column.Broadcast({5, width})), to,
          Must(MutableTensorView::FromBytes(to, dtype, {5, width}))));
    }
  }
}

TEST_P(KernelTest, StreamingEqualsMemcpyAtEveryOffset) {
  for (const int64_t size : {0, 1, 63, 64, 65, 300}) {
    const std::vector<std::byte> from = Noise(size);
    for (int64_t start = 0; start < internal::kCacheLine; ++start) {
      std::vector<std::byte> to = Noise(start + size + 1);
      std::vector<std::byte> expected = to;
      std::ranges::copy(from, &expected[start]);
      internal::kernels::StreamBytes(&to[start], from.data(), size);
      internal::kernels::FinishStreaming();
      ASSERT_TRUE(to == expected) << size << " at " << start;
    }
  }
}

TEST(CopyTest, RunsOfAnyLengthAreRightBeyondTheCache) {
  Buffer from = Must(Buffer::Uninitialized(
      DType::kUInt64, {internal::kernels::CachedBytes() / 16 + (1 << 20)}));
  const std::span<uint64_t> words = Must(from.view().As<uint64_t>());
  std::iota(words.begin(), words.end(), 0);
  std::string to(words.size_bytes() + 1, '\0');
  for (const int64_t run : {25, 300, 100'000}) {
    const int64_t rows = std::ssize(words) / run / 3;
    const TensorView source =
        Must(Must(TensorView::Of(words.first(rows * 3 * run), {rows, 3, run}))
                 .Permute({1, 0, 2}));
    internal::Gather(source, &to[1]);
    for (int64_t at = 0; at < source.num_elements(); at += run) {
      ASSERT_EQ(std::memcmp(&to[1 + at * 8], internal::AddressAt(source, at),
                            run * 8),
                0)
          << run << " at " << at;
    }
  }
  internal::Gather(from.view(), &to[1]);
  EXPECT_EQ(std::memcmp(&to[1], words.data(), words.size_bytes()), 0);
}

TEST(CopyTest, HandlesOverlapAndRefusesASharedDestination) {
  std::vector<int32_t> values = {0, 1, 2, 3};
  const MutableTensorView square = Must(MutableTensorView::Of(values, {2, 2}));
  Must(Copy(Must(square.Permute({1, 0})), square));
  EXPECT_THAT(values, ElementsAre(0, 2, 1, 3));
  EXPECT_ERROR(
      Copy(square, Must(Must(square.Slice(0, 0, 1)).Broadcast({2, 2}))),
      kInvalidArgument, "overlap");
  EXPECT_ERROR(Copy(Counting(DType::kInt32), square), kInvalidArgument,
               "cannot copy int32[2, 3] into int32[2, 2]");
}

TEST(CopyTest, TakesAxesThatInterleaveWithoutTouching) {
  std::array<std::byte, 8> memory = {};
  const auto woven =
      Must(MutableTensorView::FromBytes(memory, DType::kUInt8, {2, 3}, {3, 2}));
  Must(Copy(Counting(DType::kUInt8), woven));
  EXPECT_THAT(woven, TensorEq(Counting(DType::kUInt8)));
  EXPECT_ERROR(Copy(Counting(DType::kUInt8),
                    Must(MutableTensorView::FromBytes(memory, DType::kUInt8,
                                                      {2, 3}, {2, 2}))),
               kInvalidArgument, "overlap");
}

}  // namespace
}  // namespace tensorwire::testing
