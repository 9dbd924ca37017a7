#include "tensorwire/cast.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/copy/paired_runs.h"
#include "core/copy/strided_copy.h"
#include "core/numeric/channel_numbers.h"
#include "core/numeric/converter.h"
#include "core/numeric/scalar.h"
#include "core/tensor/layout.h"
#include "core/tensor/overlap.h"
#include "tensorwire/copy.h"

namespace tensorwire {
namespace internal {
namespace {

bool IsScaled(const CastOptions& options) {
  return !options.scale.empty() || !options.offset.empty();
}

// The axis along which the scale or the offset changes, or -1.
absl::StatusOr<int> FindChannelAxis(const TensorView& source,
                                    const CastOptions& options) {
  int axis = -1;
  for (const std::vector<double>* numbers : {&options.scale, &options.offset}) {
    const std::string_view name =
        numbers == &options.scale ? "scale" : "offset";
    if (!std::ranges::all_of(*numbers,
                             [](double x) { return std::isfinite(x); })) {
      return Invalid("the ", name, " is not finite");
    }
    if (numbers->size() <= 1) continue;
    axis =
        options.channel_axis + (options.channel_axis < 0 ? source.rank() : 0);
    TW_RETURN_IF_ERROR(
        Annotate(CheckAxis(axis, source.rank()), "channel_axis"));
    if (std::ssize(*numbers) != source.shape().dim(axis)) {
      return Invalid("the ", name, " has ", numbers->size(),
                     " numbers, but axis ", axis, " of ", source.spec(),
                     " has ", source.shape().dim(axis));
    }
  }
  return axis;
}

class Caster {
 public:
  Caster(const TensorView& source, DType dtype, const CastOptions& options,
         int channel_axis)
      : scales_(options.scale, 1, ArithmeticOf(source.dtype(), dtype)),
        // Adding 0 would turn -0 into 0.
        offsets_(options.offset, -0.0, ArithmeticOf(source.dtype(), dtype)),
        source_(source),
        target_(GetDTypeInfo(dtype)),
        converter_(source.dtype(), dtype, options.policy, IsScaled(options)),
        channel_axis_(channel_axis),
        scaled_(IsScaled(options)) {}

  absl::Status WriteTo(const MutableTensorView& destination) {
    const bool streaming =
        source_.size_bytes() + destination.size_bytes() >= 2 * kStreamingBytes;
    const bool fit = ForEachRun<std::byte>(
        source_, destination, {.channel_axis = channel_axis_},
        [&](const PairedRun<std::byte>& run) {
          return Write(run, streaming && !run.staged);
        });
    if (streaming) kernels::FinishStreaming();
    return fit ? absl::OkStatus() : NameFirstMisfit();
  }

 private:
  template <typename Byte>
  bool Convert(const PairedRun<Byte>& run, int64_t start, int64_t count,
               std::byte* out) {
    const std::byte* const in = run.source + start * source_.element_size();
    if (!scaled_) return converter_.Convert(in, out, count);
    return converter_.Convert(in, out, count,
                              scales_.Spread(run.channels, start, count),
                              offsets_.Spread(run.channels, start, count));
  }

  // The hardware's own prefetching stops while a block is streamed out.
  void PrefetchAfter(const PairedRun<std::byte>& run, int64_t start) const {
    const int64_t size = source_.element_size();
    const int64_t first = (start + 2 * Converter::kBlock) * size;
    const int64_t end =
        std::min(first + Converter::kBlock * size, run.count * size);
    for (int64_t at = first; at < end; at += kCacheLine) {
      __builtin_prefetch(run.source + at, /*write=*/0, /*locality=*/2);
    }
  }

  bool Write(const PairedRun<std::byte>& run, bool streaming) {
    // Blocks of whole pixels and whole cache lines can share their scales.
    const int64_t period = run.channels.repeat * run.channels.size;
    const int64_t unit =
        16 * period <= Converter::kBlock ? 16 * period : period;
    const int64_t block = unit > Converter::kBlock
                              ? Converter::kBlock
                              : Converter::kBlock / unit * unit;
    int64_t count = block;
    if (const int64_t head = BytesToLineEnd(run.target) / target_.size;
        streaming && head > 0) {
      count = std::min(head, block);
    }
    for (int64_t start = 0; start < run.count; start += count, count = block) {
      count = std::min(count, run.count - start);
      std::byte* const out = run.target + start * target_.size;
      if (streaming) PrefetchAfter(run, start);
      if (!Convert(run, start, count, streaming ? staged_.data() : out))
        return false;
      if (streaming)
        kernels::StreamBytes(out, staged_.data(), count * target_.size);
    }
    return true;
  }

  absl::Status NameFirstMisfit() {
    int64_t position = 0;
    ForEachRun<const std::byte>(
        source_, source_, {.row_major = true, .channel_axis = channel_axis_},
        [&](const PairedRun<const std::byte>& run) {
          int64_t block = Converter::kBlock;
          for (int64_t start = 0; start < run.count;) {
            const int64_t count = std::min(block, run.count - start);
            if (Convert(run, start, count, staged_.data())) {
              start += count;
              position += count;
            } else if (std::exchange(block, 1) == 1) {
              return false;
            }
          }
          return true;
        });
    const Scalar value =
        LoadScalar(source_.dtype(), AddressAt(source_, position));
    return Invalid("element ",
                   ListToString(Unravel(position, source_.shape().dims())),
                   ": ", target_.dtype, " cannot hold ",
                   FormatScalar(value, DType::kFloat64),
                   scaled_ ? " after the scale and the offset" : "");
  }

  ChannelNumbers scales_;
  ChannelNumbers offsets_;
  alignas(kCacheLine) std::array<
      std::byte, Converter::kBlock * sizeof(std::complex<double>)> staged_;
  const TensorView& source_;
  const DTypeInfo& target_;
  Converter converter_;
  int channel_axis_;
  bool scaled_;
};

absl::Status CheckCastable(DType from, DType to, bool scaled) {
  for (const DType dtype : {from, to}) {
    const DTypeKind kind = GetDTypeInfo(dtype).kind;
    if (kind == DTypeKind::kBytes)
      return Invalid("cannot cast ", from, " to ", to);
    if (kind == DTypeKind::kComplex && scaled) {
      return Invalid("a scale and an offset are for real numbers, not ", dtype);
    }
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace internal

absl::Status CastInto(const TensorView& source,
                      const MutableTensorView& destination,
                      const CastOptions& options) {
  if (source.shape() != destination.shape()) {
    return internal::Invalid("cannot cast ", source.spec(), " into ",
                             destination.spec());
  }
  const bool scaled = internal::IsScaled(options);
  if (source.dtype() == destination.dtype() && !scaled)
    return Copy(source, destination);
  TW_RETURN_IF_ERROR(
      internal::CheckCastable(source.dtype(), destination.dtype(), scaled));
  TW_ASSIGN_OR_RETURN(const int channel_axis,
                      internal::FindChannelAxis(source, options));
  TW_RETURN_IF_ERROR(internal::CheckWritable(destination));
  if (internal::MayOverlap(source, internal::Extent(destination))) {
    TW_ASSIGN_OR_RETURN(const Tensor apart, Tensor::CopyOf(source));
    return CastInto(apart, destination, options);
  }
  return internal::Caster(source, destination.dtype(), options, channel_axis)
      .WriteTo(destination);
}

absl::StatusOr<Tensor> Cast(const TensorView& source, DType dtype) {
  if (source.dtype() == dtype) return Tensor::CopyOf(source);
  TW_RETURN_IF_ERROR(internal::CheckCastable(source.dtype(), dtype, false));
  TW_ASSIGN_OR_RETURN(Buffer buffer,
                      Buffer::Uninitialized(dtype, source.shape().dims()));
  TW_RETURN_IF_ERROR(CastInto(source, buffer.view()));
  return std::move(buffer).Freeze();
}

}  // namespace tensorwire
