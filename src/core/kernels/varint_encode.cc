// Elements to packed varints. Values below 2^28 go a vector at a time; the
// others one at a time, without a branch on their length.

#include <array>
#include <type_traits>

#include "core/kernels/kernels.h"
#include "core/kernels/varint_tables.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/varint_encode.cc"
#include "hwy/foreach_target.h"  // Must precede the per-target headers.
//
#include "core/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorwire::internal::kernels::HWY_NAMESPACE {
namespace {

template <typename T>
HWY_INLINE uint64_t LoadWidened(const std::byte* elements, int64_t i,
                                IntegerType type) {
  const auto element = Load<T>(elements + i * sizeof(T));
  return sizeof(T) == 8 ? element : type.Widen(element);
}

// Writes ten bytes, of which the varint is the start.
HWY_INLINE char* WriteVarintWithSlack(uint64_t value, char* out) {
  const int size = VarintSize(value);
  uint64_t low = (value & 0xFFFFFFF) | (value << 4 & 0x0FFFFFFF00000000);
  low += (low & 0x0FFFC0000FFFC000) * 3;
  low += low & 0x3F803F803F803F80;
  Store(out, low | kContinuationBits[size]);
  Store(out + 8, static_cast<uint16_t>(value >> 56 | value >> 63 << 8));
  return out + size;
}

#if TW_HAVE_VECTORS
using Lanes32 = Wide<int32_t>;
constexpr int64_t kGroup = hn::MaxLanes(Lanes32());

// Loads kGroup elements. False unless each has a varint of at most four bytes.
template <typename T>
HWY_INLINE bool LoadShortValues(const std::byte* elements, IntegerType type,
                                hn::Vec<Lanes32>& values) {
  const Lanes32 d;
  hn::Vec<Lanes32> excess;
  if constexpr (sizeof(T) == 8) {
    const Wide<uint64_t> d64;
    const auto lower = LoadAt(d64, elements);
    const auto upper = LoadAt(d64, elements + kGroup * 4);
    excess = hn::BitCast(d, hn::ShiftRight<28>(hn::Or(lower, upper)));
    values = hn::ConcatEven(d, hn::BitCast(d, upper), hn::BitCast(d, lower));
  } else {
    if constexpr (sizeof(T) == 4) {
      values = LoadAt(d, elements);
    } else {
      values = hn::PromoteTo(d, LoadAt(hn::Rebind<T, Lanes32>(), elements));
    }
    excess = hn::ShiftRightSame(
        values, std::min(28, type.bits - (type.is_signed ? 1 : 0)));
  }
  return hn::AllTrue(d, hn::Eq(excess, hn::Zero(d)));
}

// Writes up to 4 * kGroup bytes.
HWY_INLINE char* WriteShortValues(hn::Vec<Lanes32> values, char* out) {
  const Lanes32 d;
  const auto two = hn::Gt(values, hn::Set(d, 0x7F));
  const auto three = hn::Gt(values, hn::Set(d, 0x3FFF));
  const auto four = hn::Gt(values, hn::Set(d, 0x1FFFFF));
  // Adding the bits above a boundary to themselves opens a gap below them.
  for (const int32_t above : {~0x7F, ~0x7FFF, ~0x7FFFFF}) {
    values = hn::Add(values, hn::And(values, hn::Set(d, above)));
  }
  values = hn::Or(hn::Or(values, hn::IfThenElseZero(two, hn::Set(d, 0x80))),
                  hn::Or(hn::IfThenElseZero(three, hn::Set(d, 0x8000)),
                         hn::IfThenElseZero(four, hn::Set(d, 0x800000))));
  const uint32_t low_bits = MaskBits(d, hn::Xor(hn::Xor(two, three), four));
  const uint32_t high_bits = MaskBits(d, three);
  std::array<int32_t, kGroup> lanes;
  hn::StoreU(values, d, lanes.data());
  const Block<uint8_t> block;
  HWY_UNROLL(2)
  for (int lane = 0; lane < kGroup; lane += 4) {
    const uint32_t index = (low_bits >> lane & 15) | (high_bits >> lane & 15)
                                                         << 4;
    StoreAt(hn::TableLookupBytes(LoadAt(block, &lanes[lane]),
                                 LoadAt(block, &kPackTable.order[index])),
            out);
    out += kPackTable.size[index];
  }
  return out;
}
#endif  // TW_HAVE_VECTORS

template <typename T>
int64_t MeasureAs(const std::byte* elements, int64_t count, IntegerType type) {
  int64_t size = 0;
  int64_t i = 0;
#if TW_HAVE_VECTORS
  const Lanes32 d;
  constexpr int64_t kBeforeLanesOverflow = 1 << 24;
  while (i + kGroup <= count) {
    auto extra_bytes = hn::Zero(d);
    const int64_t end = std::min(count, i + kBeforeLanesOverflow);
    for (; i + kGroup <= end; i += kGroup) {
      hn::Vec<Lanes32> values;
      if (LoadShortValues<T>(elements + i * sizeof(T), type, values)) {
        size += kGroup;
        for (const int32_t most : {0x7F, 0x3FFF, 0x1FFFFF}) {
          extra_bytes =
              hn::Sub(extra_bytes,
                      hn::VecFromMask(d, hn::Gt(values, hn::Set(d, most))));
        }
        continue;
      }
      HWY_UNROLL(8)
      for (int64_t k = 0; k < kGroup; ++k) {
        size += VarintSize(LoadWidened<T>(elements, i + k, type));
      }
    }
    size += hn::GetLane(hn::SumOfLanes(d, extra_bytes));
  }
#endif
  for (; i < count; ++i) size += VarintSize(LoadWidened<T>(elements, i, type));
  return size;
}

template <typename T>
char* EncodeAs(const std::byte* elements, int64_t count, IntegerType type,
               char* out, const char* limit) {
  int64_t i = 0;
#if TW_HAVE_VECTORS
  for (; i + kGroup <= count && limit - out >= kGroup * kMaxVarintBytes;
       i += kGroup) {
    hn::Vec<Lanes32> values;
    if (LoadShortValues<T>(elements + i * sizeof(T), type, values)) {
      out = WriteShortValues(values, out);
      continue;
    }
    HWY_UNROLL(8)
    for (int64_t k = 0; k < kGroup; ++k) {
      out = WriteVarintWithSlack(LoadWidened<T>(elements, i + k, type), out);
    }
  }
#endif
  for (; i < count && limit - out >= kMaxVarintBytes; ++i) {
    out = WriteVarintWithSlack(LoadWidened<T>(elements, i, type), out);
  }
  for (; i < count; ++i)
    out = WriteVarint(LoadWidened<T>(elements, i, type), out);
  return out;
}

int64_t MeasureAnySize(const std::byte* elements, int64_t count,
                       IntegerType type) {
  return WithUnsigned(type.size, [&]<typename T>(T) {
    return MeasureAs<T>(elements, count, type);
  });
}

char* EncodeAnySize(const std::byte* elements, int64_t count, IntegerType type,
                    char* out, const char* limit) {
  return WithUnsigned(type.size, [&]<typename T>(T) {
    return EncodeAs<T>(elements, count, type, out, limit);
  });
}

}  // namespace
}  // namespace tensorwire::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorwire::internal::kernels {

HWY_EXPORT(MeasureAnySize);
HWY_EXPORT(EncodeAnySize);

int64_t MeasureVarints(const std::byte* elements, int64_t count,
                       IntegerType type) {
  return HWY_DYNAMIC_DISPATCH(MeasureAnySize)(elements, count, type);
}

char* EncodeVarints(const std::byte* elements, int64_t count, IntegerType type,
                    char* out, const char* limit) {
  return HWY_DYNAMIC_DISPATCH(EncodeAnySize)(elements, count, type, out, limit);
}

}  // namespace tensorwire::internal::kernels
#endif  // HWY_ONCE
