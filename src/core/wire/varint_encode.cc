// Elements to packed varints, a vector at a time: in 32-bit lanes while the
// values are below 2^28, and otherwise in 64-bit lanes. Nothing branches on a
// length.

#include <array>

#include "core/wire/packed_varints.h"
#include "core/wire/varint_tables.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/wire/varint_encode.cc"
#include "hwy/foreach_target.h"  // Must precede the per-target headers.
//
#include "core/base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorwire::internal::kernels::HWY_NAMESPACE {
namespace {

template <typename T>
HWY_INLINE uint64_t LoadWidened(const std::byte* elements, int64_t i,
                                IntegerType type) {
  const auto element = Load<T>(elements + i * sizeof(T));
  return sizeof(T) == 8 ? element : type.Widen(element);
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

using Lanes64 = Wide<int64_t>;
constexpr int64_t kHalfGroup = kGroup / 2;

template <typename T>
HWY_INLINE hn::Vec<Lanes64> LoadLongValues(const std::byte* elements,
                                           IntegerType type) {
  const Lanes64 d;
  if constexpr (sizeof(T) == 8) {
    return LoadAt(d, elements);
  } else {
    const hn::Rebind<int32_t, Lanes64> narrow;
    hn::Vec<decltype(narrow)> values;
    if constexpr (sizeof(T) == 4) {
      values = LoadAt(narrow, elements);
    } else {
      values =
          hn::PromoteTo(narrow, LoadAt(hn::Rebind<T, Lanes64>(), elements));
    }
    values = hn::ShiftRightSame(hn::ShiftLeftSame(values, 32 - type.bits),
                                32 - type.bits);
    return hn::And(hn::PromoteTo(d, values),
                   hn::Set(d, type.is_signed ? -1 : type.max_as_signed()));
  }
}

// The bytes of each varint beyond its first.
HWY_INLINE hn::Vec<Lanes64> CountExtraBytes(hn::Vec<Lanes64> values) {
  const Lanes64 d;
  auto extra = hn::IfThenElseZero(hn::Lt(values, hn::Zero(d)), hn::Set(d, 9));
  HWY_UNROLL(8)
  for (int bits = 7; bits <= 56; bits += 7) {
    extra = hn::Sub(
        extra, hn::VecFromMask(
                   d, hn::Gt(values, hn::Set(d, (int64_t{1} << bits) - 1))));
  }
  return extra;
}

// Writes up to ten bytes for each value.
HWY_INLINE char* WriteLongValues(hn::Vec<Lanes64> signed_values, char* out) {
  const Wide<uint64_t> d;
  const auto values = hn::BitCast(d, signed_values);

  auto low = hn::Or(KeepBits(values, 0xFFFFFFF),
                    KeepBits(hn::ShiftLeft<4>(values), 0x0FFFFFFF00000000));
  low = hn::Or(KeepBits(low, 0x00003FFF00003FFF),
               hn::ShiftLeft<2>(KeepBits(low, 0x0FFFC0000FFFC000)));
  low = hn::Add(low, KeepBits(low, 0x3F803F803F803F80));
  std::array<uint64_t, kHalfGroup> first_eight;
  std::array<uint64_t, kHalfGroup> last_two;
  std::array<int64_t, kHalfGroup> extra;
  StoreAt(low, first_eight.data());
  StoreAt(hn::Or(hn::ShiftRight<56>(values), hn::Set(d, 0x100)),
          last_two.data());
  StoreAt(CountExtraBytes(signed_values), extra.data());
  HWY_UNROLL(4)
  for (int lane = 0; lane < kHalfGroup; ++lane) {
    Store(out, first_eight[lane] | kContinuationBits[extra[lane]]);
    Store(out + 8, static_cast<uint16_t>(last_two[lane]));
    out += extra[lane] + 1;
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
    auto extra = hn::Zero(d);
    const int64_t end = std::min(count, i + kBeforeLanesOverflow);
    for (; i + kGroup <= end; i += kGroup) {
      const std::byte* const group = elements + i * sizeof(T);
      hn::Vec<Lanes32> values;
      if (LoadShortValues<T>(group, type, values)) {
        for (const int32_t most : {0x7F, 0x3FFF, 0x1FFFFF}) {
          extra = hn::Sub(extra,
                          hn::VecFromMask(d, hn::Gt(values, hn::Set(d, most))));
        }
        continue;
      }
      for (const int64_t half : {int64_t{0}, kHalfGroup}) {
        extra = hn::Add(extra,
                        hn::BitCast(d, CountExtraBytes(LoadLongValues<T>(
                                           group + half * sizeof(T), type))));
      }
    }
    size += hn::GetLane(hn::SumOfLanes(d, extra));
  }
  size += i;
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
    const std::byte* const group = elements + i * sizeof(T);
    hn::Vec<Lanes32> values;
    if (LoadShortValues<T>(group, type, values)) {
      out = WriteShortValues(values, out);
    } else {
      out = WriteLongValues(LoadLongValues<T>(group, type), out);
      out = WriteLongValues(
          LoadLongValues<T>(group + kHalfGroup * sizeof(T), type), out);
    }
  }
#endif
  for (; i < count; ++i) {
    const uint64_t value = LoadWidened<T>(elements, i, type);
    if (!HasRoomForVarint(value, out, limit)) return nullptr;
    out = WriteVarint(value, out);
  }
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
