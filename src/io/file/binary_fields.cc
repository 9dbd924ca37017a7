#include "io/file/binary_fields.h"

#include <isa-l/crc.h>
#ifdef __x86_64__
#include <nmmintrin.h>
#endif

#include "core/base/errors.h"
#include "core/tensor/fill_budget.h"

namespace tensorwire::internal {
namespace {

// Not inlined, so that a short record saves no registers for it.
[[gnu::noinline]] uint32_t LongCrc32c(std::string_view bytes, uint32_t so_far) {
  uint32_t state = ~so_far;
  constexpr size_t kMostAtOnce = 1 << 30;  // ISA-L takes an int.
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, kMostAtOnce);
    state = crc32_iscsi(
        reinterpret_cast<unsigned char*>(const_cast<char*>(part.data())),
        static_cast<int>(part.size()), state);
    bytes.remove_prefix(part.size());
  }
  return ~state;
}

#ifdef __x86_64__
// ISA-L takes longer to start and finish than this takes for a short record.
[[gnu::target("sse4.2")]] uint32_t ShortCrc32c(std::string_view bytes,
                                               uint32_t so_far) {
  uint32_t state = ~so_far;
  for (; bytes.size() >= 8; bytes.remove_prefix(8))
    state = _mm_crc32_u64(state, Load<uint64_t>(bytes.data()));
  if (bytes.size() >= 4) {
    state = _mm_crc32_u32(state, Load<uint32_t>(bytes.data()));
    bytes.remove_prefix(4);
  }
  for (const char byte : bytes) state = _mm_crc32_u8(state, byte);
  return ~state;
}
#endif

}  // namespace

uint32_t Crc32c(std::string_view bytes, uint32_t so_far) {
#ifdef __x86_64__
  constexpr size_t kLongestShort = 256;
  if (bytes.size() <= kLongestShort && __builtin_cpu_supports("sse4.2"))
    return ShortCrc32c(bytes, so_far);
#endif
  return LongCrc32c(bytes, so_far);
}

absl::Status CheckIndexSize(uint64_t size, const Limits& limits) {
  if (size <= static_cast<uint64_t>(limits.max_index_bytes)) {
    return absl::OkStatus();
  }
  return OverLimit(Cat("the header or index has ", size, " bytes"),
                   "max_index_bytes", limits.max_index_bytes);
}

absl::Status CheckExpansion(uint64_t compressed, uint64_t expanded,
                            const Limits& limits) {
  constexpr uint64_t kPlausibleRatio = 100;
  if (expanded <= compressed) return absl::OkStatus();
  const auto what = [&] {
    return Cat(compressed, " compressed bytes expand to ", expanded);
  };
  if (expanded > static_cast<uint64_t>(limits.max_expanded_bytes)) {
    return OverLimit(what(), "max_expanded_bytes", limits.max_expanded_bytes);
  }
  if (expanded / kPlausibleRatio <= compressed) return absl::OkStatus();
  return FillBudget(limits).Take(
      static_cast<int64_t>(expanded - compressed * kPlausibleRatio), 1, what);
}

absl::StatusOr<Tensor> AliasTensor(const SharedBytes& bytes, DType dtype,
                                   Dims dims) {
  TW_ASSIGN_OR_RETURN(TensorView view,
                      TensorView::FromBytes(AsBytes(bytes.bytes), dtype, dims));
  return Tensor(std::move(view), bytes.owner);
}

absl::StatusOr<Tensor> ReadSwapped(std::string_view data, DType dtype,
                                   Dims dims) {
  TW_ASSIGN_OR_RETURN(Buffer buffer, Buffer::Uninitialized(dtype, dims));
  const DTypeInfo& info = GetDTypeInfo(dtype);
  WithUnsigned(info.kind == DTypeKind::kComplex ? info.size / 2 : info.size,
               [&]<typename T>(T) {
                 std::byte* const out = buffer.view().data();
                 for (size_t at = 0; at < data.size(); at += sizeof(T)) {
                   Store(out + at,
                         static_cast<T>(__builtin_bswap64(Load<T>(&data[at])) >>
                                        (64 - 8 * sizeof(T))));
                 }
               });
  return std::move(buffer).Freeze();
}

absl::StatusOr<Tensor> ReverseAxes(const Tensor& tensor) {
  DimVector axes;
  for (int axis = tensor.shape().rank(); axis-- > 0;) axes.push_back(axis);
  return tensor.Permute(axes);
}

}  // namespace tensorwire::internal
