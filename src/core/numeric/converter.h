#ifndef TENSORWIRE_CORE_NUMERIC_CONVERTER_H_
#define TENSORWIRE_CORE_NUMERIC_CONVERTER_H_

// Chains the loops that take one numeric dtype to another.

#include <cstddef>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "core/numeric/loops.h"

namespace tensorwire::internal {

class Converter {
 public:
  // Short enough that all the steps meet in the first-level cache.
  static constexpr int64_t kBlock = 512;

  Converter(DType from, DType to, CastPolicy policy = CastPolicy::kRefuse,
            bool scaled = false);

  // A single loop has nothing to keep in the cache, and takes longer blocks.
  int64_t longest_block() const {
    return loops_.size() == 1 ? 8 * kBlock : kBlock;
  }

  // Whether Convert heeds `streaming`, which is as in LoopArguments.
  bool can_stream() const {
    return !loops_.empty() && loops_.back() == streaming_loop_;
  }

  // Converts at most longest_block() elements. Returns false if one is refused.
  bool Convert(const std::byte* in, std::byte* out, int64_t count,
               const std::byte* scales = nullptr,
               const std::byte* offsets = nullptr,
               bool streaming = false) const;

 private:
  // Adds the steps to a native dtype, which it returns, and from one.
  DType AddUnpacking(const DTypeInfo& from);
  void AddPacking(DType native, const DTypeInfo& to);
  void AddConversion(DType from, DType to);
  void AddStreamingLoop(kernels::Loop loop);

  absl::InlinedVector<kernels::Loop, 6> loops_;
  kernels::Loop streaming_loop_ = nullptr;  // The last one that can.
  kernels::LoopArguments arguments_;
  int parts_ = 1;            // 2 from complex to complex.
  int64_t copied_size_ = 0;  // If no loop is needed.
};

// The narrowest dtype of C++ that holds every value of a real dtype, or every
// part of a complex one.
DType NativeOf(DType dtype);

// float32 if it holds every value of both dtypes, and otherwise float64. Scales
// and offsets have this type.
DType ArithmeticOf(DType from, DType to);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_NUMERIC_CONVERTER_H_
