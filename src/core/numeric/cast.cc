#include "tensorwire/cast.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/base/raw_bytes.h"
#include "core/base/values_changed.h"
#include "core/copy/paired_runs.h"
#include "core/copy/strided_copy.h"
#include "core/numeric/cast_blocks.h"
#include "core/numeric/channel_numbers.h"
#include "core/numeric/converter.h"
#include "core/numeric/scalar.h"
#include "core/tensor/layout.h"
#include "core/tensor/overlap.h"
#include "tensorwire/copy.h"

namespace tensorwire {
namespace internal {
namespace {

// The axis along which the scale or the offset changes, or -1.
absl::StatusOr<int> FindChannelAxis(const Shape& shape, DType arithmetic,
                                    const CastOptions& options) {
  const double largest = arithmetic == DType::kFloat32
                             ? std::numeric_limits<float>::max()
                             : std::numeric_limits<double>::max();
  int axis = -1;
  for (const std::vector<double>* numbers : {&options.scale, &options.offset}) {
    const std::string_view name =
        numbers == &options.scale ? "scale" : "offset";
    if (!std::ranges::all_of(
            *numbers, [&](double x) { return std::abs(x) <= largest; })) {
      return Invalid("the ", name, " is not finite in ", arithmetic);
    }
    if (numbers->size() <= 1) continue;
    axis = options.channel_axis + (options.channel_axis < 0 ? shape.rank() : 0);
    TW_RETURN_IF_ERROR(Annotate(CheckAxis(axis, shape.rank()), "channel_axis"));
    if (std::ssize(*numbers) != shape.dim(axis)) {
      return Invalid("the ", name, " has ", numbers->size(),
                     " numbers, but axis ", axis, " of ", shape, " has ",
                     shape.dim(axis));
    }
  }
  return axis;
}

// Blocks of whole pixels can share their scales. Whole cache lines are better.
int64_t BlockOfPixels(const Channels& channels) {
  const int64_t period = channels.repeat * channels.size;
  const int64_t unit = 16 * period <= Converter::kBlock ? 16 * period : period;
  return unit > Converter::kBlock ? Converter::kBlock
                                  : Converter::kBlock / unit * unit;
}

// Whether float64 arithmetic could pass off a rounded integer as the result.
bool MustScaleExactly(const DTypeInfo& from, const DTypeInfo& to,
                      const CastOptions& options) {
  const auto is_integer = [](const DTypeInfo& info) {
    return info.kind == DTypeKind::kSigned || info.kind == DTypeKind::kUnsigned;
  };
  return options.policy == CastPolicy::kRefuse && IsScaled(options) &&
         is_integer(from) && is_integer(to) && (from.size == 8 || to.size == 8);
}

// Whether float64 loses no whole unit of value * scale + offset.
bool ScalesExactly(const Scalar& integer, double scale, double offset) {
  constexpr double kFirstGap = 0x1p53;
  const auto* const as_signed = std::get_if<int64_t>(&integer);
  const uint64_t bits = as_signed != nullptr ? static_cast<uint64_t>(*as_signed)
                                             : std::get<uint64_t>(integer);
  const bool negative = as_signed != nullptr && *as_signed < 0;
  const uint64_t magnitude = negative ? 0 - bits : bits;
  if (std::countl_zero(magnitude) + std::countr_zero(magnitude) < 64 - 53)
    return false;
  const double value = static_cast<double>(magnitude) * (negative ? -1 : 1);
  const double product = value * scale;
  if (std::abs(product) >= kFirstGap && std::fma(value, scale, -product) != 0)
    return false;
  const double sum = product + offset;
  return std::abs(sum) < kFirstGap ||
         (sum - product == offset && sum - offset == product);
}

class Caster {
 public:
  Caster(DType from, DType to, const CastOptions& options, int channel_axis)
      : scales_(options.scale, 1, ArithmeticOf(from, to)),
        // Adding 0 would turn -0 into 0.
        offsets_(options.offset, -0.0, ArithmeticOf(from, to)),
        from_(GetDTypeInfo(from)),
        to_(GetDTypeInfo(to)),
        converter_(from, to, options.policy, IsScaled(options)),
        channel_axis_(channel_axis),
        scaled_(IsScaled(options)),
        exact_(MustScaleExactly(from_, to_, options)) {}

  absl::Status Write(const TensorView& source,
                     const MutableTensorView& destination) {
    // An output that must be staged is worth streaming only well beyond the
    // cache.
    const int64_t bytes = source.size_bytes() + destination.size_bytes();
    const bool streaming =
        kernels::OutgrowsCache(converter_.can_stream() ? bytes : bytes / 3 * 2);
    const bool fit = ForEachRun<std::byte>(
        source, destination, {.channel_axis = channel_axis_},
        [&](const PairedRun<std::byte>& run) {
          return WriteRun(run, streaming && !run.staged);
        });
    if (streaming) kernels::FinishStreaming();
    if (fit) return absl::OkStatus();
    // The first misfit in that order need not be the first in row-major order.
    TW_RETURN_IF_ERROR(ToBlocks(source, [](const std::byte*, int64_t) {}));
    return ValuesChanged();
  }

  absl::Status ToBlocks(const TensorView& source, TakeBlock take) {
    return InRowMajorOrder(
        source, [&](const auto& run, int64_t start, int64_t count) {
          if (!ConvertNext(run.source + start * from_.size, staged_.data(),
                           run.channels, start, count))
            return false;
          take(staged_.data(), count);
          return true;
        });
  }

  absl::Status FromBlocks(NextBlock next,
                          const MutableTensorView& destination) {
    return InRowMajorOrder(
        destination, [&](const auto& run, int64_t start, int64_t count) {
          return ConvertNext(next(count), run.target + start * to_.size,
                             run.channels, start, count);
        });
  }

 private:
  // `count` elements, which are `start` into a run with those channels.
  bool Convert(const std::byte* in, std::byte* out, const Channels& channels,
               int64_t start, int64_t count, bool streaming = false) {
    if (exact_) {
      rounded_ = !AllScaleExactly(in, channels, start, count);
      if (rounded_) return false;
    }
    return converter_.Convert(
        in, out, count,
        scaled_ ? scales_.Spread(channels, start, count) : nullptr,
        scaled_ ? offsets_.Spread(channels, start, count) : nullptr, streaming);
  }

  bool AllScaleExactly(const std::byte* in, const Channels& channels,
                       int64_t start, int64_t count) {
    const std::byte* const scales = scales_.Spread(channels, start, count);
    const std::byte* const offsets = offsets_.Spread(channels, start, count);
    for (int64_t i = 0; i < count; ++i) {
      if (!ScalesExactly(LoadScalar(from_.dtype, in + i * from_.size),
                         Load<double>(scales + i * sizeof(double)),
                         Load<double>(offsets + i * sizeof(double))))
        return false;
    }
    return true;
  }

  // As Convert, but it keeps the position, and the value that is refused.
  bool ConvertNext(const std::byte* in, std::byte* out,
                   const Channels& channels, int64_t start, int64_t count) {
    if (Convert(in, out, channels, start, count)) {
      position_ += count;
      return true;
    }
    for (int64_t i = 0; i < count; ++i, ++position_, in += from_.size) {
      if (Convert(in, out, channels, start + i, 1)) continue;
      misfit_ = LoadScalar(from_.dtype, in);
      break;
    }
    return false;
  }

  template <typename Byte, typename VisitBlock>
  absl::Status InRowMajorOrder(const BasicTensorView<Byte>& view,
                               VisitBlock visit) {
    const auto visit_run = [&](const PairedRun<Byte>& run) {
      for (int64_t start = 0; start < run.count; start += Converter::kBlock) {
        if (!visit(run, start, std::min(Converter::kBlock, run.count - start)))
          return false;
      }
      return true;
    };
    if (ForEachRun<Byte>(view, view,
                         {.row_major = true, .channel_axis = channel_axis_},
                         visit_run)) {
      return absl::OkStatus();
    }
    if (!misfit_) return ValuesChanged();
    if (rounded_) {
      return Invalid("element ",
                     ListToString(Unravel(position_, view.shape().dims())),
                     ": the scale and the offset are applied in float64, which "
                     "would round the result for ",
                     FormatScalar(*misfit_, DType::kFloat64));
    }
    return Invalid(
        "element ", ListToString(Unravel(position_, view.shape().dims())), ": ",
        to_.dtype, " cannot hold ", FormatScalar(*misfit_, DType::kFloat64),
        scaled_ ? " after the scale and the offset" : "");
  }

  bool WriteRun(const PairedRun<std::byte>& run, bool streaming) {
    // A short first block lets the others start a cache line.
    constexpr int64_t kLongRun = 2 * Converter::kBlock;
    const int64_t head = streaming || run.count >= kLongRun
                             ? BytesToLineEnd(run.target) / to_.size
                             : 0;
    // Short, so that the processor converts one while it streams another.
    constexpr int64_t kStagedBlock = 256;
    const bool direct = converter_.can_stream();
    const int64_t block =
        scaled_ ? BlockOfPixels(run.channels) : converter_.longest_block();
    int64_t count = head > 0 ? std::min(head, block) : block;
    for (int64_t start = 0; start < run.count; start += count, count = block) {
      count = std::min(count, run.count - start);
      const std::byte* const in = run.source + start * from_.size;
      std::byte* const out = run.target + start * to_.size;
      if (!streaming || (direct && BytesToLineEnd(out) == 0)) {
        if (!Convert(in, out, run.channels, start, count, streaming))
          return false;
        continue;
      }
      if (!scaled_) count = std::min(count, kStagedBlock);
      if (!Convert(in, staged_.data(), run.channels, start, count))
        return false;
      kernels::StreamBytes(out, staged_.data(), count * to_.size);
    }
    return true;
  }

  ChannelNumbers scales_;
  ChannelNumbers offsets_;
  alignas(kCacheLine) std::array<
      std::byte, Converter::kBlock * sizeof(std::complex<double>)> staged_;
  const DTypeInfo& from_;
  const DTypeInfo& to_;
  Converter converter_;
  int64_t position_ = 0;
  std::optional<Scalar> misfit_;
  int channel_axis_;
  bool scaled_;
  bool exact_;
  bool rounded_ = false;  // Why the last block was refused.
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

// Returns the channel axis.
absl::StatusOr<int> CheckCast(DType from, DType to, const Shape& shape,
                              const CastOptions& options) {
  TW_RETURN_IF_ERROR(CheckCastable(from, to, IsScaled(options)));
  return FindChannelAxis(shape, ArithmeticOf(from, to), options);
}

}  // namespace

absl::StatusOr<Tensor> CastToNew(const TensorView& source, DType dtype,
                                 const CastOptions& options) {
  TW_RETURN_IF_ERROR(CheckCastable(source.dtype(), dtype, IsScaled(options)));
  TW_ASSIGN_OR_RETURN(Buffer buffer,
                      Buffer::Uninitialized(dtype, source.shape().dims()));
  TW_RETURN_IF_ERROR(CastInto(source, buffer.view(), options));
  return std::move(buffer).Freeze();
}

absl::Status CastToBlocks(const TensorView& source, DType dtype,
                          const CastOptions& options, TakeBlock take) {
  TW_ASSIGN_OR_RETURN(const int axis, CheckCast(source.dtype(), dtype,
                                                source.shape(), options));
  return Caster(source.dtype(), dtype, options, axis).ToBlocks(source, take);
}

absl::Status CastFromBlocks(DType dtype, NextBlock next,
                            const MutableTensorView& destination,
                            const CastOptions& options) {
  TW_ASSIGN_OR_RETURN(const int axis, CheckCast(dtype, destination.dtype(),
                                                destination.shape(), options));
  TW_RETURN_IF_ERROR(CheckWritable(destination));
  return Caster(dtype, destination.dtype(), options, axis)
      .FromBlocks(next, destination);
}

}  // namespace internal

absl::Status CastInto(const TensorView& source,
                      const MutableTensorView& destination,
                      const CastOptions& options) {
  if (source.shape() != destination.shape()) {
    return internal::Invalid("cannot cast ", source.spec(), " into ",
                             destination.spec());
  }
  if (source.dtype() == destination.dtype() && !internal::IsScaled(options))
    return Copy(source, destination);
  TW_ASSIGN_OR_RETURN(const int axis,
                      internal::CheckCast(source.dtype(), destination.dtype(),
                                          source.shape(), options));
  TW_RETURN_IF_ERROR(internal::CheckWritable(destination));
  if (internal::MayOverlap(source, internal::Extent(destination))) {
    TW_ASSIGN_OR_RETURN(const Tensor apart, Tensor::CopyOf(source));
    return CastInto(apart, destination, options);
  }
  return internal::Caster(source.dtype(), destination.dtype(), options, axis)
      .Write(source, destination);
}

absl::StatusOr<Tensor> Cast(const TensorView& source, DType dtype) {
  if (source.dtype() == dtype) return Tensor::CopyOf(source);
  return internal::CastToNew(source, dtype, {});
}

}  // namespace tensorwire
