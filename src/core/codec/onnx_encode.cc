// ONNX's TensorProto, as framing around the payloads of encoder.h.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/base/unicode.h"
#include "core/codec/encoder.h"
#include "core/codec/exact_decoder.h"
#include "core/codec/message_plan.h"
#include "core/codec/onnx_schema.h"
#include "core/codec/payload_writers.h"
#include "core/codec/tensor_scan.h"
#include "tensorwire/onnx.h"

namespace tensorwire {
namespace internal {
namespace {

// The elements as a vector of uint8, two in each.
absl::StatusOr<Tensor> PackNibbles(const TensorView& view) {
  const int64_t count = view.num_elements();
  const int64_t pairs = count / 2 + count % 2;
  TW_RETURN_IF_ERROR(CheckMessageSize(pairs, {}));
  TW_ASSIGN_OR_RETURN(Buffer packed,
                      Buffer::Uninitialized(DType::kUInt8, {pairs}));
  std::byte* const start = packed.view().data();
  int64_t done = 0;
  VisitPrefix(view, count, [&](const std::byte* in, int64_t n) {
    constexpr auto kLow = std::byte{15};
    std::byte* out = start + done / 2;
    const bool starts_high = done % 2 != 0 && n > 0;
    done += n;
    if (starts_high) {
      *out++ |= *in++ << 4;
      --n;
    }
    for (int64_t i = 0; i < n / 2; ++i)
      out[i] = (in[2 * i] & kLow) | in[2 * i + 1] << 4;
    if (n % 2 != 0) out[n / 2] = in[n - 1] & kLow;
  });
  return std::move(packed).Freeze();
}

// Borrows the view, its owner and the options.
class OnnxEncoder {
 public:
  OnnxEncoder(const TensorView& view, const OnnxOptions& options,
              const MessagePlan::Owner* owner = nullptr)
      : view_(view), options_(options), owner_(owner), payload_(view) {}
  OnnxEncoder(const OnnxEncoder&) = delete;
  OnnxEncoder& operator=(const OnnxEncoder&) = delete;

  // The result borrows from this.
  absl::StatusOr<const MessagePlan*> Plan() {
    TW_RETURN_IF_ERROR(PlanPayload());
    // Protobuf writes the fields in the order of their numbers.
    AddSpec();
    if (field_ > kOnnxName) AddName();
    if (HasLength()) plan_.AddHeader(field_, payload_.size());
    plan_.Add(payload_, owner_);
    if (field_ < kOnnxName) AddName();
    return &plan_;
  }

  absl::StatusOr<OnnxParts> ToParts() {
    TW_RETURN_IF_ERROR(Plan().status());
    TW_RETURN_IF_ERROR(plan_.CheckedSize().status());
    OnnxParts parts;
    if (field_ == kOnnxRawData) {
      TW_RETURN_IF_ERROR(Reserve(parts.raw_data.emplace(), payload_.size()));
      TW_RETURN_IF_ERROR(payload_.AppendTo(*parts.raw_data));
      plan_ = {};
      AddSpec();
      AddName();
    }
    TW_ASSIGN_OR_RETURN(parts.other_fields, plan_.ToBytes());
    return parts;
  }

 private:
  absl::Status PlanPayload() {
    const auto* const type =
        std::ranges::find(kOnnxTypes, view_.dtype(), &OnnxType::dtype);
    if (type == kOnnxTypes.end())
      return Invalid("ONNX has no data_type for ", view_.dtype());
    data_type_ = type - kOnnxTypes.begin();
    if (!IsUtf8(options_.name))
      return Invalid("the name ", Quote(options_.name), " is not UTF-8");
    if (IsPackedInPairs(view_.dtype())) {
      TW_ASSIGN_OR_RETURN(packed_, PackNibbles(view_));
      payload_ = TensorEncoder(packed_->view());
      owner_ = &packed_->owner();
    }
    const bool must_be_typed = view_.dtype() == DType::kString ||
                               options_.encoding == Encoding::kFields;
    if (must_be_typed || options_.encoding == Encoding::kSmallest) {
      const TypedField& typed = kOnnxTypedFields[type->data];
      field_ = typed.number;
      absl::Status planned = payload_.PlanPayload(&typed);
      if (must_be_typed ||
          (planned.ok() && payload_.size() < payload_.view().size_bytes())) {
        return planned;
      }
    }
    field_ = kOnnxRawData;
    return payload_.PlanPayload();
  }

  // Each string has its own, and protobuf leaves out an empty list.
  bool HasLength() const {
    return field_ == kOnnxRawData ||
           (payload_.size() > 0 && view_.dtype() != DType::kString);
  }

  void AddNumber(int number, int64_t value) {
    std::array<char, 1 + kMaxVarintBytes> field;
    field[0] = static_cast<char>(VarintTag(number));
    plan_.AddBytes({field.data(), WriteVarint(value, field.data() + 1)});
  }
  void AddSpec() {
    for (const int64_t dim : view_.shape().dims()) AddNumber(kOnnxDims, dim);
    AddNumber(kOnnxDataType, data_type_);
  }
  void AddName() {
    if (!options_.name.empty()) plan_.AddField(kOnnxName, options_.name);
  }

  const TensorView& view_;
  const OnnxOptions& options_;
  const MessagePlan::Owner* owner_;
  std::optional<Tensor> packed_;
  TensorEncoder payload_;
  int64_t data_type_ = 0;
  int field_ = 0;
  MessagePlan plan_;
};

}  // namespace

absl::StatusOr<OnnxParts> EncodeOnnxParts(const TensorView& view,
                                          const OnnxOptions& options) {
  return OnnxEncoder(view, options).ToParts();
}

}  // namespace internal

absl::StatusOr<std::string> EncodeOnnx(const TensorView& view,
                                       const OnnxOptions& options) {
  internal::OnnxEncoder encoder(view, options);
  TW_ASSIGN_OR_RETURN(const auto* plan, encoder.Plan());
  return plan->ToBytes();
}

absl::StatusOr<size_t> EncodedOnnxSize(const TensorView& view,
                                       const OnnxOptions& options) {
  internal::OnnxEncoder encoder(view, options);
  TW_ASSIGN_OR_RETURN(const auto* plan, encoder.Plan());
  return plan->CheckedSize();
}

absl::StatusOr<size_t> EncodeOnnxTo(const TensorView& view, std::span<char> out,
                                    const OnnxOptions& options) {
  internal::OnnxEncoder encoder(view, options);
  TW_ASSIGN_OR_RETURN(const auto* plan, encoder.Plan());
  return plan->WriteTo(out);
}

absl::StatusOr<Segments> EncodeOnnxSegments(const Tensor& tensor,
                                            const OnnxOptions& options) {
  internal::OnnxEncoder encoder(tensor, options, &tensor.owner());
  TW_ASSIGN_OR_RETURN(const auto* plan, encoder.Plan());
  return plan->ToSegments();
}

}  // namespace tensorwire
