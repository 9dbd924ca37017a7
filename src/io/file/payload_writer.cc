#include "io/file/payload_writer.h"

#include "core/base/memory.h"
#include "core/base/raw_bytes.h"
#include "core/codec/field_values.h"
#include "core/copy/strided_copy.h"

namespace tensorwire::internal {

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
  const int64_t start = position_;
  return ForEachBlock(view, [&](std::string_view block) {
    if (view.dtype() == DType::kBool) {
      TW_RETURN_IF_ERROR(CheckBools(block, position_ - start));
    }
    observe(block);
    return Write(block);
  });
}

}  // namespace tensorwire::internal
