#include "io/file/payload_writer.h"

#include <cstring>
#include <string>

#include "core/base/memory.h"
#include "core/base/raw_bytes.h"
#include "core/codec/field_values.h"
#include "core/copy/strided_copy.h"
#include "io/file/binary_fields.h"

namespace tensorwire::internal {
namespace {

constexpr int64_t kCachedBlock = 1 << 20;

// Copies `bytes`, and continues `crc` over the copy. It takes a page at a time,
// so that later pages arrive from memory while one is summed.
uint32_t CopyAndSum(std::string_view bytes, char* copy, uint32_t crc) {
  constexpr size_t kPage = 4096;
  for (; bytes.size() > kPage; bytes.remove_prefix(kPage), copy += kPage) {
    for (size_t at = 0; at < kPage; at += kCacheLine) {
      __builtin_prefetch(bytes.data() + 2 * kPage + at, /*write=*/0,
                         /*locality=*/2);
      std::memcpy(copy + at, bytes.data() + at, kCacheLine);
    }
    crc = Crc32c({copy, kPage}, crc);
  }
  return Crc32c({copy, bytes.copy(copy, bytes.size())}, crc);
}

}  // namespace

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
  std::string_view rest = AsText(view.data(), view.size_bytes());
  for (int64_t size = kCachedBlock - position_ % kCachedBlock; !rest.empty();
       size = kCachedBlock) {
    const std::string_view block = rest.substr(0, size);
    TW_RETURN_IF_ERROR(consume(block));
    rest.remove_prefix(block.size());
  }
  return absl::OkStatus();
}

absl::Status PayloadWriter::Write(std::string_view bytes, uint32_t& crc) {
  if (block_ == nullptr) {
    TW_ASSIGN_OR_RETURN(block_, Allocate(kCachedBlock));
  }
  for (size_t at = 0; at < bytes.size(); at += kCachedBlock) {
    const std::string_view part = bytes.substr(at, kCachedBlock);
    crc = CopyAndSum(part, block_.get(), crc);
    TW_RETURN_IF_ERROR(Write({block_.get(), part.size()}));
  }
  return absl::OkStatus();
}

absl::Status PayloadWriter::WriteElements(const TensorView& view) {
  return WriteBlocks(view, nullptr);
}

absl::Status PayloadWriter::WriteElements(const TensorView& view,
                                          uint32_t& crc) {
  return WriteBlocks(view, &crc);
}

absl::Status PayloadWriter::WriteBlocks(const TensorView& view, uint32_t* crc) {
  sink_->Expect(view.size_bytes());
  const int64_t start = position_;
  return ForEachBlock(view, [&](std::string_view block) {
    if (view.dtype() == DType::kBool) {
      TW_RETURN_IF_ERROR(CheckBools(block, position_ - start));
    }
    if (crc == nullptr) return Write(block);
    if (view.is_contiguous()) return Write(block, *crc);
    *crc = Crc32c(block, *crc);  // A gathered block is a copy already.
    return Write(block);
  });
}

}  // namespace tensorwire::internal
