#include "io/file/payload_reader.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/base/parallel.h"
#include "io/file/binary_fields.h"

namespace tensorwire::internal {
namespace {

// Of two polynomials, modulo that of CRC32C. The top bit stands for 1.
uint32_t MultiplyCrcs(uint32_t a, uint32_t b) {
  uint32_t product = 0;
  for (; a != 0; a <<= 1, b = b >> 1 ^ (b & 1) * 0x82F63B78)
    product ^= (a >> 31) * b;
  return product;
}

// The checksum of two stretches in a row, from that of each.
uint32_t JoinCrcs(uint32_t first, uint32_t second, int64_t second_size) {
  uint32_t shift = 1 << 23;  // x^8, which moves a checksum along by a byte.
  for (; second_size > 0 && first != 0; second_size /= 2) {
    if (second_size % 2 != 0) first = MultiplyCrcs(first, shift);
    shift = MultiplyCrcs(shift, shift);
  }
  return first ^ second;
}

// Fills `copy` from the file, unless it is null. `bytes` are then the file's.
absl::Status ReadAndSum(const RandomAccessFile& file, char* copy,
                        std::string_view bytes, uint32_t* crc32c) {
  constexpr int64_t kCachedBlock = 256 << 10;
  int64_t at = 0;
  do {  // An empty read, too, finds that the file has changed.
    const std::string_view part = bytes.substr(at, kCachedBlock);
    if (copy != nullptr) {
      MapPagesNow(copy + at, std::ssize(part));
      TW_RETURN_IF_ERROR(file.ReadInto(at, std::span(copy + at, part.size())));
    }
    if (crc32c != nullptr) *crc32c = Crc32c(part, *crc32c);
    at += kCachedBlock;
  } while (at < file.size());
  return absl::OkStatus();
}

// The same, in pieces on several threads if that is worth starting them.
absl::Status ReadAndSumOn(int threads, const RandomAccessFile& file, char* copy,
                          std::string_view bytes, uint32_t* crc32c) {
  constexpr int64_t kSmallestPiece = 512 << 10;
  // Two threads that touched one huge page would both clear it.
  constexpr int64_t kLargestPiece = 2 << 20;
  const int64_t piece =
      std::min<int64_t>(std::bit_floor(bytes.size() / 2), kLargestPiece);
  if (threads == 1 || piece < (copy ? kSmallestPiece : kLargestPiece))
    return ReadAndSum(file, copy, bytes, crc32c);
  std::vector<uint32_t> crcs(RoundUp(file.size(), piece) / piece);
  return ParallelFor(
      std::ssize(crcs), threads,
      [&](int64_t i) {
        return ReadAndSum(
            file.Slice(i * piece, piece), copy ? copy + i * piece : nullptr,
            bytes.substr(i * piece, piece), crc32c ? &crcs[i] : nullptr);
      },
      [&](int64_t i) {
        if (crc32c == nullptr) return;
        *crc32c = JoinCrcs(*crc32c, crcs[i],
                           std::min(piece, file.size() - i * piece));
      });
}

}  // namespace

absl::StatusOr<SharedBytes> ReadPayloadBytes(const RandomAccessFile& payload,
                                             int threads, uint32_t* crc32c) {
  SharedBytes result;
  std::shared_ptr<char> copy;
  if (payload.copies()) {
    TW_ASSIGN_OR_RETURN(copy, Allocate(payload.size()));
    result = {std::string_view(copy.get(), payload.size()), copy};
  } else {
    TW_ASSIGN_OR_RETURN(result, payload.Read());
    if (crc32c == nullptr) return result;
  }
  if (crc32c != nullptr) *crc32c = 0;
  TW_RETURN_IF_ERROR(
      ReadAndSumOn(threads, payload, copy.get(), result.bytes, crc32c));
  return result;
}

}  // namespace tensorwire::internal
