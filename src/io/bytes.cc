#include "io/bytes.h"

#include <isa-l/crc.h>

#include "core/memory.h"
#include "core/strided_copy.h"
#include "core/text.h"

namespace tensorwire::internal {

uint32_t Crc32c(std::string_view bytes, uint32_t so_far) {
  constexpr size_t kMostAtOnce = 1 << 30;  // ISA-L takes an int.
  uint32_t state = ~so_far;
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, kMostAtOnce);
    state = crc32_iscsi(
        reinterpret_cast<unsigned char*>(const_cast<char*>(part.data())),
        static_cast<int>(part.size()), state);
    bytes.remove_prefix(part.size());
  }
  return ~state;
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
  const bool too_large =
      expanded > static_cast<uint64_t>(limits.max_expanded_bytes);
  const bool too_dense = expanded / kPlausibleRatio > compressed &&
                         expanded - compressed * kPlausibleRatio >
                             static_cast<uint64_t>(limits.max_fill_bytes);
  if (!too_large && !too_dense) return absl::OkStatus();
  return OverLimit(
      Cat(compressed, " compressed bytes expand to ", expanded),
      too_large ? "max_expanded_bytes" : "max_fill_bytes",
      too_large ? limits.max_expanded_bytes : limits.max_fill_bytes);
}

absl::StatusOr<Tensor> AliasTensor(const SharedBytes& bytes, DType dtype,
                                   Dims dims) {
  TW_ASSIGN_OR_RETURN(TensorView view,
                      TensorView::FromBytes(AsBytes(bytes.bytes), dtype, dims));
  return Tensor(std::move(view), bytes.owner);
}

absl::StatusOr<Tensor> ReverseAxes(const Tensor& tensor) {
  DimVector axes;
  for (int axis = tensor.shape().rank(); axis-- > 0;) axes.push_back(axis);
  TW_ASSIGN_OR_RETURN(TensorView view, tensor.view().Permute(axes));
  return Tensor(std::move(view), tensor.owner());
}

absl::Status PayloadWriter::Write(std::string_view bytes) {
  position_ += std::ssize(bytes);
  return sink_->Write(bytes);
}

absl::Status PayloadWriter::PadTo(int64_t alignment) {
  return Write(std::string(RoundUp(position_, alignment) - position_, '\0'));
}

absl::Status PayloadWriter::ForEachBlock(
    const TensorView& view,
    absl::FunctionRef<absl::Status(std::string_view)> consume) {
  if (!view.is_contiguous()) {
    constexpr int64_t kGatherBlock = 8 << 20;  // Enough rows to fill its tiles.
    if (scratch_ == nullptr) {
      TW_ASSIGN_OR_RETURN(scratch_, Allocate(kGatherBlock));
    }
    return internal::ForEachBlock(
        view, std::as_writable_bytes(std::span(scratch_.get(), kGatherBlock)),
        [&](std::span<const std::byte> block) {
          return consume(AsText(block.data(), std::ssize(block)));
        });
  }
  // Blocks fit the cache, and end on round offsets of the file, where the
  // kernel can take them in large pages.
  constexpr int64_t kBlock = 256 << 10;
  std::string_view rest = AsText(view.data(), view.size_bytes());
  for (int64_t size = kBlock - position_ % kBlock; !rest.empty();
       size = kBlock) {
    const std::string_view block = rest.substr(0, size);
    TW_RETURN_IF_ERROR(consume(block));
    rest.remove_prefix(block.size());
  }
  return absl::OkStatus();
}

absl::Status PayloadWriter::WriteElements(
    const TensorView& view, absl::FunctionRef<void(std::string_view)> observe) {
  sink_->Expect(view.size_bytes());
  return ForEachBlock(view, [&](std::string_view block) {
    observe(block);
    return Write(block);
  });
}

}  // namespace tensorwire::internal
