// The codec, with a cast on the way.

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/base/values_changed.h"
#include "core/codec/decode.h"
#include "core/codec/encoder.h"
#include "core/codec/tensor_scan.h"
#include "core/codec/typed_field.h"
#include "core/numeric/cast_blocks.h"
#include "core/numeric/converter.h"
#include "core/tensor/overlap.h"
#include "core/wire/packed_varints.h"
#include "tensorwire/cast.h"
#include "tensorwire/copy.h"

namespace tensorwire {
namespace internal {
namespace {

// A repeated zero stands in for the values while the header is planned, and
// they are cast straight into the message. Borrows its arguments.
class CastingEncoder {
 public:
  CastingEncoder(const TensorView& view, DType dtype, const CastOptions& cast)
      : view_(view), cast_(cast), dtype_(dtype) {}

  absl::StatusOr<size_t> Plan(const EncodeOptions& options) {
    TW_RETURN_IF_ERROR(DTypeFromNumber(static_cast<int32_t>(dtype_)).status());
    // The smallest encoding depends on the last values, so it needs them all.
    whole_ = options.encoding == Encoding::kSmallest || HoldsViews(dtype_) ||
             unchanged();
    varints_ = !whole_ && options.encoding == Encoding::kFields &&
               GetTypedField(GetDTypeInfo(dtype_).typed_field).kind ==
                   FieldKind::kVarint;
    TW_ASSIGN_OR_RETURN(planned_, whole_ ? WholeValues() : Zeros());
    int64_t varint_bytes = varints_ ? 0 : -1;
    const auto measure = [&](const std::byte* elements, int64_t count) {
      varint_bytes +=
          kernels::MeasureVarints(elements, count, IntegerType::Of(dtype_));
    };
    if (varints_)
      TW_RETURN_IF_ERROR(CastToBlocks(view_, dtype_, cast_, measure));
    encoder_ = TensorEncoder(planned_.view(), varint_bytes);
    TW_RETURN_IF_ERROR(encoder_.Plan(options));
    return encoder_.size();
  }

  absl::Status Write(char* out) const {
    if (whole_) return encoder_.Write(out);
    const std::span payload(encoder_.WriteHeader(out), encoder_.payload_size());
    if (varints_) return WriteVarints(payload);
    TW_ASSIGN_OR_RETURN(
        const MutableTensorView destination,
        MutableTensorView::FromBytes(std::as_writable_bytes(payload), dtype_,
                                     view_.shape().dims()));
    return CastInto(view_, destination, cast_);
  }

 private:
  absl::Status WriteVarints(std::span<char> payload) const {
    char* out = payload.data();
    const char* const end = out + payload.size();
    TW_RETURN_IF_ERROR(CastToBlocks(
        view_, dtype_, cast_, [&](const std::byte* elements, int64_t count) {
          if (out == nullptr) return;
          out = kernels::EncodeVarints(elements, count, IntegerType::Of(dtype_),
                                       out, end);
        }));
    return out == end ? absl::OkStatus() : ValuesChanged();
  }

  bool unchanged() const { return view_.dtype() == dtype_ && !IsScaled(cast_); }

  absl::StatusOr<Tensor> WholeValues() const {
    return unchanged() ? Tensor::Borrow(view_)
                       : CastToNew(view_, dtype_, cast_);
  }

  absl::StatusOr<Tensor> Zeros() const {
    static constexpr std::array<std::byte, 16> kZero = {};
    TW_ASSIGN_OR_RETURN(
        const TensorView zeros,
        TensorView::FromBytes(kZero, dtype_, view_.shape().dims(),
                              DimVector(view_.rank(), 0)));
    return Tensor::Borrow(zeros);
  }

  const TensorView& view_;
  const CastOptions& cast_;
  DType dtype_;
  bool whole_ = false;
  bool varints_ = false;
  Tensor planned_;
  TensorEncoder encoder_{planned_.view()};
};

// Decodes packed varints a few at a time.
class VarintBlocks {
 public:
  VarintBlocks(std::string_view packed, DType dtype)
      : packed_(packed), type_(IntegerType::Of(dtype)) {}

  const std::byte* Next(int64_t count) {
    if (end_ - next_ < count * type_.size) {
      end_ = std::copy(next_, end_, elements_.data());
      next_ = elements_.data();
    }
    while (end_ - next_ < count * type_.size) {
      size_t size = std::min(packed_.size(), kBytesAtOnce);
      while (static_cast<uint8_t>(packed_[size - 1]) >= 0x80) --size;
      const kernels::DecodedVarints decoded = kernels::DecodeVarints(
          packed_.substr(0, size), type_, end_, kBytesAtOnce);
      packed_.remove_prefix(size);
      end_ += decoded.count * type_.size;
      in_range_ &= decoded.in_range;
    }
    return std::exchange(next_, next_ + count * type_.size);
  }

  bool in_range() const { return in_range_; }

 private:
  static constexpr size_t kBytesAtOnce = 2048;

  std::string_view packed_;
  IntegerType type_;
  bool in_range_ = true;
  std::array<std::byte, (Converter::kBlock + kBytesAtOnce) * sizeof(int64_t)>
      elements_;
  std::byte* next_ = elements_.data();
  std::byte* end_ = elements_.data();
};

// `destination_for(dims)` gives the view to write to.
template <typename DestinationFor>
absl::Status DecodeCasting(std::string_view bytes, const CastOptions& cast,
                           DecodeOptions options,
                           DestinationFor destination_for) {
  TensorFields fields;
  TW_RETURN_IF_ERROR(
      ScanTensor(bytes, options.limits, ScanDepth::kWhole, fields));
  if (const std::string_view packed = WholePackedVarints(fields, options);
      !packed.empty()) {
    const auto dtype = static_cast<DType>(fields.dtype);
    VarintBlocks blocks(packed, dtype);
    TW_ASSIGN_OR_RETURN(const MutableTensorView destination,
                        destination_for(fields.dims));
    absl::Status status = CastFromBlocks(
        dtype, [&](int64_t count) { return blocks.Next(count); }, destination,
        cast);
    // The decoder words the error of an integer out of range.
    if (blocks.in_range() || options.lenient) return status;
  }
  const Aliasing asked = std::exchange(options.aliasing, Aliasing::kAlways);
  TW_ASSIGN_OR_RETURN(const Tensor decoded,
                      DecodeFields(fields, nullptr, options));
  TW_ASSIGN_OR_RETURN(const MutableTensorView destination,
                      destination_for(fields.dims));
  if (decoded.dtype() == destination.dtype() && !IsScaled(cast)) {
    return Copy(decoded, destination, asked);
  }
  return CastInto(decoded, destination, cast);
}

}  // namespace
}  // namespace internal

absl::StatusOr<size_t> EncodedSizeAs(const TensorView& view, DType dtype,
                                     const CastOptions& cast,
                                     const EncodeOptions& options) {
  return internal::CastingEncoder(view, dtype, cast).Plan(options);
}

absl::StatusOr<size_t> EncodeAsTo(const TensorView& view, DType dtype,
                                  std::span<char> out, const CastOptions& cast,
                                  const EncodeOptions& options) {
  internal::CastingEncoder encoder(view, dtype, cast);
  TW_ASSIGN_OR_RETURN(const size_t size, encoder.Plan(options));
  TW_RETURN_IF_ERROR(
      internal::CheckRoom(static_cast<int64_t>(size), out, view));
  TW_RETURN_IF_ERROR(encoder.Write(out.data()));
  return size;
}

absl::StatusOr<std::string> EncodeAs(const TensorView& view, DType dtype,
                                     const CastOptions& cast,
                                     const EncodeOptions& options) {
  internal::CastingEncoder encoder(view, dtype, cast);
  TW_ASSIGN_OR_RETURN(const size_t size, encoder.Plan(options));
  std::string out;
  TW_RETURN_IF_ERROR(internal::Reserve(out, size));
  out.resize(size);
  TW_RETURN_IF_ERROR(encoder.Write(out.data()));
  return out;
}

absl::StatusOr<Tensor> DecodeAs(std::string_view bytes, DType dtype,
                                const CastOptions& cast,
                                const DecodeOptions& options) {
  std::optional<Buffer> buffer;
  const auto allocate = [&](Dims dims) -> absl::StatusOr<MutableTensorView> {
    TW_ASSIGN_OR_RETURN(buffer, Buffer::Uninitialized(dtype, dims));
    return buffer->view();
  };
  // Freeze copies the characters of strings.
  const DecodeOptions borrowing = {Aliasing::kAlways, options.lenient,
                                   options.limits};
  TW_RETURN_IF_ERROR(internal::DecodeCasting(bytes, cast, borrowing, allocate));
  return std::move(*buffer)
      .Freeze();  // NOLINT(bugprone-unchecked-optional-access)
}

absl::Status DecodeAsInto(std::string_view bytes,
                          const MutableTensorView& destination,
                          const CastOptions& cast,
                          const DecodeOptions& options) {
  if (internal::MayOverlap(destination, bytes))
    return internal::Invalid("the destination overlaps the message");
  return internal::DecodeCasting(
      bytes, cast, options,
      [&](Dims dims) -> absl::StatusOr<MutableTensorView> {
        if (std::ranges::equal(dims, destination.shape().dims()))
          return destination;
        return internal::Invalid(
            "the message has the shape ", internal::ListToString(dims),
            ", but the destination is ", destination.spec());
      });
}

}  // namespace tensorwire
