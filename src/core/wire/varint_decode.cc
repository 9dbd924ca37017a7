// Packed varints to elements, 64 bytes at a time. A stretch whose varints have
// at most three bytes is decoded by shuffles; any other is cut at its varints'
// ends, and decoded in 64-bit lanes.

#include <array>
#include <bit>
#include <utility>

#include "core/wire/packed_varints.h"
#include "core/wire/varint_tables.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/wire/varint_decode.cc"
#include "hwy/foreach_target.h"  // Must precede the per-target headers.
//
#include "core/base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorwire::internal::kernels::HWY_NAMESPACE {
namespace {

constexpr int64_t kStretch = 64;
// Both ways of decoding read a little past their stretch.
[[maybe_unused]] constexpr int64_t kOverread = 16;

// Bit i is the top bit of byte i.
HWY_INLINE uint64_t ContinuationBits(const char* in) {
  uint64_t bits = 0;
#if TW_HAVE_VECTORS
  const Wide<int8_t> d;
  HWY_UNROLL(4)
  for (size_t i = 0; i < kStretch; i += hn::MaxLanes(d)) {
    bits |= uint64_t{MaskBits(d, hn::Lt(LoadAt(d, in + i), hn::Zero(d)))} << i;
  }
#else
  for (int i = 0; i < kStretch; ++i) {
    bits |= static_cast<uint64_t>(static_cast<uint8_t>(in[i]) >> 7) << i;
  }
#endif
  return bits;
}

std::optional<int64_t> CountAll(std::string_view packed) {
  int64_t count = 0;
  int run = 0;  // Continuation bytes since the last varint ended.
  size_t i = 0;
  while (i < packed.size() && packed.size() >= kStretch) {
    // The last stretch starts early, and drops what was seen.
    const size_t seen = i - std::min(i, packed.size() - kStretch);
    const uint64_t bits = ContinuationBits(packed.data() + i - seen) >> seen;
    const uint64_t two = bits & bits >> 1;
    const uint64_t four = two & two >> 2;
    const uint64_t ten = four & four >> 4 & two >> 8;
    if (ten != 0 || run + std::countr_one(bits) >= kMaxVarintBytes) {
      return std::nullopt;
    }
    run = std::countl_one(bits << seen);
    count += std::popcount(~bits << seen);
    i += kStretch - seen;
  }
  for (; i < packed.size(); ++i) {
    run = (packed[i] & 0x80) != 0 ? run + 1 : 0;
    if (run >= kMaxVarintBytes) return std::nullopt;
    count += run == 0 ? 1 : 0;
  }
  return run == 0 ? std::optional(count) : std::nullopt;
}

template <typename T>
HWY_INLINE T ElementOf(uint64_t varint, IntegerType type) {
  return static_cast<T>(sizeof(T) == 1 ? type.Narrow(varint) : varint);
}

#if TW_HAVE_VECTORS
using Lanes32 = Wide<uint32_t>;

template <typename T>
HWY_INLINE void StoreElements(hn::Vec<Lanes32> values, std::byte* out) {
  if constexpr (sizeof(T) == 8) {
    const Wide<uint64_t> d64;
    const hn::Half<Lanes32> half;
    StoreAt(hn::PromoteTo(d64, hn::LowerHalf(half, values)), out);
    StoreAt(hn::PromoteTo(d64, hn::UpperHalf(half, values)),
            out + hn::MaxLanes(d64) * 8);
  } else if constexpr (sizeof(T) == 4) {
    StoreAt(values, out);
  } else {
    StoreAt(hn::TruncateTo(hn::Rebind<T, Lanes32>(), values), out);
  }
}

// Reads two bytes before `in`, and writes up to eight elements too many.
template <typename T>
HWY_INLINE std::byte* DecodeShortStretch(const char* in, uint64_t bits,
                                         IntegerType type, std::byte* out,
                                         hn::Vec<Lanes32>& seen) {
  const Lanes32 d;
  const Wide<uint8_t> bytes;
  constexpr size_t kLanes = hn::MaxLanes(Lanes32());
  HWY_UNROLL(8)
  for (int at = 0; at < kStretch; at += 8) {
    const size_t index = (at == 0 ? bits << 2 : bits >> (at - 2)) & 0x3FF;
    const auto window =
        hn::LoadDup128(bytes, reinterpret_cast<const uint8_t*>(in + at - 2));
    HWY_UNROLL(2)
    for (size_t lane = 0; lane < 8; lane += kLanes) {
      const auto spread = hn::BitCast(
          d, hn::TableLookupBytesOr0(
                 window, LoadAt(bytes, &kSpreadTable.order[index][4 * lane])));
      auto values =
          hn::Or(hn::Or(hn::And(spread, hn::Set(d, 0x7F)),
                        hn::And(hn::ShiftRight<1>(spread), hn::Set(d, 0x3F80))),
                 hn::And(hn::ShiftRight<2>(spread), hn::Set(d, 0x1FC000)));
      if (sizeof(T) == 1 && type.bits == 1) {
        values = hn::Min(values, hn::Set(d, 1));
      }
      if constexpr (sizeof(T) < 4) seen = hn::Or(seen, values);
      StoreElements<T>(values, out + lane * sizeof(T));
    }
    out += kSpreadTable.count[index] * sizeof(T);
  }
  return out;
}

HWY_INLINE bool IsShortStretch(uint64_t bits) {
  return (bits & bits >> 1 & bits >> 2) == 0;
}

using Lanes64 = Wide<uint64_t>;

// `low` has the first eight bytes of each varint, and `high` the next eight.
HWY_INLINE hn::Vec<Lanes64> DecodeLanes(hn::Vec<Lanes64> low,
                                        hn::Vec<Lanes64> high) {
  const Lanes64 d;
  const auto ends = hn::AndNot(low, hn::Set(d, 0x8080808080808080));
  low = hn::And(low, hn::Xor(ends, hn::Sub(ends, hn::Set(d, 1))));
  low = hn::Or(KeepBits(low, 0x007F007F007F007F),
               KeepBits(hn::ShiftRight<1>(low), 0x3F803F803F803F80));
  low = hn::Or(KeepBits(low, 0x00003FFF00003FFF),
               KeepBits(hn::ShiftRight<2>(low), 0x0FFFC0000FFFC000));
  low = hn::Or(KeepBits(low, 0xFFFFFFF),
               KeepBits(hn::ShiftRight<4>(low), 0xFFFFFFF0000000));
  // The ninth byte's continuation bit stays if the tenth byte has bit 63.
  high = hn::IfThenElseZero(hn::Eq(ends, hn::Zero(d)), high);
  high = hn::And(high, hn::Or(hn::ShiftRight<1>(high), hn::Set(d, 0x7F)));
  return hn::Or(low, hn::ShiftLeft<56>(high));
}

// Sixteen bytes from every second start, one for each block of the vector.
template <typename D>
HWY_INLINE hn::Vec<D> LoadStarts(D d, const char* const* starts) {
  const Block<uint64_t> block;
  if constexpr (hn::MaxLanes(D()) == 2) {
    return LoadAt(block, starts[0]);
  } else {
    return hn::Combine(d, LoadAt(block, starts[2]), LoadAt(block, starts[0]));
  }
}

// Where each of a batch of varints starts.
struct LongVarints {
  static constexpr int64_t kCapacity = 4 * kStretch;
  static constexpr int64_t kGroup = 8;

  // Works in whole groups, as a loop that ends with the varints is
  // mispredicted. The last bit spares countr_zero a branch on zero.
  HWY_INLINE void AddStretch(const char* in, uint64_t bits) {
    constexpr uint64_t kLastBit = uint64_t{1} << 63;
    uint64_t ends = ~bits;
    const char** next = &starts[count];
    count += std::popcount(ends);
    *next++ = in;
    while (ends != 0) {
      HWY_UNROLL(8)
      for (int i = 0; i < kGroup; ++i, ends &= ends - 1) {
        *next++ = in + std::countr_zero(ends | kLastBit) + 1;
      }
    }
  }

  // Writes up to a vector too many.
  HWY_INLINE void Decode(std::byte* out) {
    const Lanes64 d;
    const int64_t total = std::exchange(count, 0);
    std::fill_n(&starts[total], hn::MaxLanes(d), starts[0]);
    for (int64_t i = 0; i < total; i += hn::MaxLanes(d)) {
      const auto even = LoadStarts(d, &starts[i]);
      const auto odd = LoadStarts(d, &starts[i + 1]);
      StoreAt(DecodeLanes(hn::InterleaveLower(d, even, odd),
                          hn::InterleaveUpper(d, even, odd)),
              out + i * 8);
    }
  }

  int64_t count = 0;
  std::array<const char*, kCapacity + kGroup> starts;
};

template <typename T>
HWY_INLINE std::byte* EmitBatch(LongVarints& batch, IntegerType type,
                                std::byte* out, bool& in_range) {
  const int64_t count = batch.count;
  if constexpr (sizeof(T) == 8) {
    batch.Decode(out);
    return out + count * 8;
  }
  std::array<uint64_t, LongVarints::kCapacity> values;
  batch.Decode(reinterpret_cast<std::byte*>(values.data()));
  // Only the value furthest above the minimum is checked, so that this
  // vectorizes.
  const auto lowest = static_cast<uint32_t>(type.min());
  uint32_t furthest = 0;
  for (int64_t i = 0; i < count; ++i) {
    furthest = std::max(furthest, static_cast<uint32_t>(values[i]) - lowest);
    Store(out + i * sizeof(T), ElementOf<T>(values[i], type));
  }
  in_range &= type.Holds(lowest + furthest);
  return out + count * sizeof(T);
}
#endif  // TW_HAVE_VECTORS

template <typename T>
DecodedVarints DecodeAs(std::string_view packed, IntegerType type,
                        std::byte* const first, int64_t capacity) {
  constexpr int64_t kSize = sizeof(T);
  const char* in = packed.data();
  const char* const end = in + packed.size();
  std::byte* out = first;
  const std::byte* const out_end = first + capacity * kSize;
  bool in_range = true;
#if TW_HAVE_VECTORS
  const Lanes32 d;
  auto seen = hn::Zero(d);
  LongVarints batch;
  while (true) {
    const bool more = end - in >= kStretch + kOverread &&
                      out_end - out >= (batch.count + kStretch + 8) * kSize;
    const uint64_t bits = more ? ContinuationBits(in) : 0;
    const bool is_short = IsShortStretch(bits) && in != packed.data();
    if (batch.count > 0 &&
        (is_short || batch.count + kStretch > LongVarints::kCapacity)) {
      out = EmitBatch<T>(batch, type, out, in_range);
    }
    if (!more) break;
    if (is_short) {
      out = DecodeShortStretch<T>(in, bits, type, out, seen);
    } else {
      batch.AddStretch(in, bits);
    }
    in += kStretch - std::countl_one(bits);
  }
  in_range &= type.Holds(hn::GetLane(hn::MaxOfLanes(d, seen)));
#endif
  while (in != end && out != out_end) {
    uint64_t varint = 0;
    in = ReadVarint(in, end, varint);
    in_range &= type.Holds(varint);
    Store(out, ElementOf<T>(varint, type));
    out += kSize;
  }
  return {(out - first) / kSize, in_range};
}

DecodedVarints DecodeAnySize(std::string_view packed, IntegerType type,
                             std::byte* out, int64_t capacity) {
  return WithUnsigned(type.size, [&]<typename T>(T) {
    return DecodeAs<T>(packed, type, out, capacity);
  });
}

}  // namespace
}  // namespace tensorwire::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorwire::internal::kernels {

HWY_EXPORT(CountAll);
HWY_EXPORT(DecodeAnySize);

std::optional<int64_t> CountVarints(std::string_view packed) {
  return HWY_DYNAMIC_DISPATCH(CountAll)(packed);
}

DecodedVarints DecodeVarints(std::string_view packed, IntegerType type,
                             std::byte* out, int64_t capacity) {
  return HWY_DYNAMIC_DISPATCH(DecodeAnySize)(packed, type, out, capacity);
}

}  // namespace tensorwire::internal::kernels
#endif  // HWY_ONCE
