#include "core/numeric/converter.h"

#include <array>
#include <cstring>
#include <utility>

#include "core/base/memory.h"
#include "core/base/raw_bytes.h"
#include "core/numeric/small_float.h"
#include "core/tensor/integer_type.h"

namespace tensorwire::internal {
namespace {

bool IsNibble(DType dtype) {
  return dtype == DType::kInt4 || dtype == DType::kUInt4;
}

bool FitsFloat32(DType dtype) {
  return dtype == DType::kFloat32 || GetDTypeInfo(dtype).size < 4;
}

}  // namespace

DType NativeOf(DType dtype) {
  const DTypeInfo& info = GetDTypeInfo(dtype);
  if (info.kind == DTypeKind::kFloat || info.kind == DTypeKind::kComplex) {
    const bool wide = dtype == DType::kFloat64 || dtype == DType::kComplex128;
    return wide ? DType::kFloat64 : DType::kFloat32;
  }
  return WithUnsigned(info.size, [&]<typename T>(T) {
    return info.kind == DTypeKind::kSigned ? DTypeOf<std::make_signed_t<T>>()
                                           : DTypeOf<T>();
  });
}

DType ArithmeticOf(DType from, DType to) {
  return FitsFloat32(from) && FitsFloat32(to) ? DType::kFloat32
                                              : DType::kFloat64;
}

Converter::Converter(DType from, DType to, CastPolicy policy, bool scaled)
    : arguments_{policy} {
  const DTypeInfo& source = GetDTypeInfo(from);
  const DTypeInfo& target = GetDTypeInfo(to);
  copied_size_ = target.size;
  if (source.kind == DTypeKind::kComplex &&
      target.kind == DTypeKind::kComplex) {
    parts_ = 2;
    AddConversion(NativeOf(from), NativeOf(to));
    return;
  }
  DType native = AddUnpacking(source);
  if (scaled) {
    const DType arithmetic = ArithmeticOf(from, to);
    // Pixels are what is scaled most, so one loop widens them too.
    const bool fused = native == DType::kUInt8 && arithmetic == DType::kFloat32;
    if (fused) {
      AddStreamingLoop(NativeLoop(kernels::Step::kScale, native));
    } else {
      AddConversion(native, arithmetic);
      loops_.push_back(NativeLoop(kernels::Step::kScale, arithmetic));
    }
    native = arithmetic;
  }
  AddPacking(native, target);
}

void Converter::AddConversion(DType from, DType to) {
  if (from != to)
    loops_.push_back(NativeLoop(kernels::Step::kConvert, from, to));
}

void Converter::AddStreamingLoop(kernels::Loop loop) {
  loops_.push_back(loop);
  streaming_loop_ = loop;
}

DType Converter::AddUnpacking(const DTypeInfo& from) {
  using kernels::Step;
  const DType native = NativeOf(from.dtype);
  if (IsSmallFloat(from)) {
    AddStreamingLoop(kernels::UnpackLoop(from.dtype));
  } else if (IsNibble(from.dtype)) {
    loops_.push_back(NativeLoop(Step::kFromNibble, from.dtype));
  } else if (from.kind == DTypeKind::kBool) {
    loops_.push_back(NativeLoop(Step::kToBool, native));
  } else if (from.kind == DTypeKind::kComplex) {
    loops_.push_back(NativeLoop(Step::kToRealPart, native));
  }
  return native;
}

void Converter::AddPacking(DType native, const DTypeInfo& to) {
  using kernels::Step;
  const DType last = NativeOf(to.dtype);
  const bool as_tensorflow = arguments_.policy == CastPolicy::kTensorFlow;
  if (IsSmallFloat(to)) {
    // TensorFlow rounds twice, by way of float32.
    if (as_tensorflow || FitsFloat32(native)) {
      AddConversion(std::exchange(native, last), last);
    } else if (native != DType::kFloat64) {
      loops_.push_back(
          NativeLoop(Step::kToOddFloat, std::exchange(native, last)));
    }
    AddStreamingLoop(kernels::PackLoop(to.dtype, native));
  } else if (to.kind == DTypeKind::kFloat || to.kind == DTypeKind::kComplex) {
    AddConversion(native, last);
    if (to.dtype != last) loops_.push_back(NativeLoop(Step::kToComplex, last));
  } else if (to.kind == DTypeKind::kBool && as_tensorflow) {
    loops_.push_back(NativeLoop(Step::kToBool, native));
  } else {
    const IntegerType type = IntegerType::Of(to.dtype);
    arguments_.min = type.min();
    arguments_.max = type.max();
    if (native != last || type.bits < 8)
      loops_.push_back(NativeLoop(Step::kConvert, native, last));
    const bool is_wide = native == DType::kInt64 || native == DType::kUInt64;
    if (is_wide && to.size == 4 && arguments_.policy != CastPolicy::kSaturate)
      streaming_loop_ = loops_.back();
    if (IsNibble(to.dtype) && as_tensorflow)
      loops_.push_back(NativeLoop(Step::kFromNibble, to.dtype));
  }
}

bool Converter::Convert(const std::byte* in, std::byte* out, int64_t count,
                        const std::byte* scales, const std::byte* offsets,
                        bool streaming) const {
  if (loops_.empty()) std::memcpy(out, in, count * copied_size_);
  kernels::LoopArguments arguments = arguments_;
  arguments.scales = scales;
  arguments.offsets = offsets;
  alignas(kCacheLine)
      std::array<std::array<std::byte, kBlock * sizeof(double)>, 2>
          between;
  bool fit = true;
  for (size_t i = 0; i < loops_.size(); ++i) {
    const bool is_last = i + 1 == loops_.size();
    std::byte* const next = is_last ? out : between[i % 2].data();
    arguments.streaming = streaming && is_last;
    fit = loops_[i](in, next, count * parts_, arguments) && fit;
    in = next;
  }
  return fit || arguments.policy != CastPolicy::kRefuse;
}

}  // namespace tensorwire::internal
