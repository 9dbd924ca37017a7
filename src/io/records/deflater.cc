#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>
#include <optional>
#include <utility>

#include "core/base/errors.h"
#include "io/file/binary_fields.h"
#include "io/records/compression.h"

namespace tensorwire::internal {
namespace {

constexpr size_t kDeflatePiece = 512 << 10;
constexpr size_t kDeflateHistory = 32 << 10;
// How many earlier strings zlib tries for each match. TensorFlow uses level 6,
// which is the first. Level 5 is no faster than the second, and loses more.
constexpr int kFullSearch = 128;
constexpr int kShortSearch = 48;

// Bytes to compress, with those that lie before them in the stream. The result
// ends on a whole byte, so results can be joined.
struct DeflateInput {
  std::string_view history;
  std::string_view bytes;
  bool is_last = false;
};

uint8_t* Octets(std::string_view bytes) {
  return reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data()));
}

std::string RoomToDeflate(const DeflateInput& input) {
  return std::string(input.bytes.size() + input.bytes.size() / 8 + 1024, '\0');
}

std::string DeflateByZlib(const DeflateInput& input, int search) {
  constexpr int kLevel = 6;
  constexpr int kMemoryLevel = 8;
  std::string out = RoomToDeflate(input);
  z_stream stream = {};
  if (deflateInit2(&stream, kLevel, Z_DEFLATED, -MAX_WBITS, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  // The lengths are those of the level.
  deflateTune(&stream, /*good_length=*/8, /*max_lazy=*/16, /*nice_length=*/128,
              search);
  if (!input.history.empty()) {
    deflateSetDictionary(&stream, Octets(input.history),
                         static_cast<uInt>(input.history.size()));
  }
  stream.next_in = Octets(input.bytes);
  stream.avail_in = static_cast<uInt>(input.bytes.size());
  stream.next_out = Octets(out);
  stream.avail_out = static_cast<uInt>(out.size());
  deflate(&stream, input.is_last ? Z_FINISH : Z_SYNC_FLUSH);
  deflateEnd(&stream);
  out.resize(stream.total_out);
  return out;
}

// Empty if ISA-L fails.
std::optional<std::string> DeflateByIsal(const DeflateInput& input) {
  struct Memory {
    isal_zstream stream;
    std::array<uint8_t, ISAL_DEF_LVL2_DEFAULT> tables;
  };
  // Zeroed, so that the result depends on the input alone.
  const auto memory = std::make_unique<Memory>();
  std::string out = RoomToDeflate(input);
  isal_zstream& stream = memory->stream;
  isal_deflate_init(&stream);
  stream.level = 2;
  stream.level_buf = memory->tables.data();
  stream.level_buf_size = memory->tables.size();
  if (!input.history.empty()) {
    isal_deflate_set_dict(&stream, Octets(input.history),
                          static_cast<uint32_t>(input.history.size()));
  }
  stream.end_of_stream = input.is_last ? 1 : 0;
  stream.flush = input.is_last ? NO_FLUSH : SYNC_FLUSH;
  stream.next_in = Octets(input.bytes);
  stream.avail_in = static_cast<uint32_t>(input.bytes.size());
  stream.next_out = Octets(out);
  stream.avail_out = static_cast<uint32_t>(out.size());
  if (isal_deflate(&stream) != COMP_OK || stream.avail_out == 0)
    return std::nullopt;
  out.resize(stream.total_out);
  return out;
}

// ISA-L is over ten times as fast as zlib at TensorFlow's level. Its result is
// as small for token ids or floats, but can be twice as large for records that
// mostly repeat. So a sample picks the fastest way that loses little.
std::string DeflatePiece(const DeflateInput& piece) {
  constexpr size_t kSample = 16 << 10;
  constexpr double kMostGrowth = 1.07;
  // Where so much remains, there are few matches for zlib to find.
  constexpr double kHardlyCompressed = 0.75;
  const auto size_of = [](std::string_view bytes) {
    return static_cast<double>(bytes.size());
  };
  if (piece.bytes.size() < kDeflateHistory + 2 * kSample)
    return DeflateByZlib(piece, kFullSearch);
  const size_t start = piece.bytes.size() / 2;
  const DeflateInput sample = {
      piece.bytes.substr(start - kDeflateHistory, kDeflateHistory),
      piece.bytes.substr(start, kSample)};

  const std::optional<std::string> tried = DeflateByIsal(sample);
  std::optional<std::string> fast;
  if (tried && size_of(*tried) > kHardlyCompressed * size_of(sample.bytes)) {
    fast = DeflateByIsal(piece);
    if (fast && size_of(*fast) > kHardlyCompressed * size_of(piece.bytes))
      return *std::move(fast);
  }
  const double allowed =
      kMostGrowth * size_of(DeflateByZlib(sample, kFullSearch));
  if (tried && size_of(*tried) <= allowed) {
    if (!fast) fast = DeflateByIsal(piece);
    if (fast) return *std::move(fast);
  }
  const bool loses_little =
      size_of(DeflateByZlib(sample, kShortSearch)) <= allowed;
  return DeflateByZlib(piece, loses_little ? kShortSearch : kFullSearch);
}

}  // namespace

Deflater::Deflater(Sink& sink, Compression compression, int threads)
    : sink_(sink),
      is_gzip_(compression == Compression::kGzip),
      checksum_(is_gzip_ ? 0 : 1),
      pieces_(threads) {}

absl::Status Deflater::EndPiece(bool is_last) {
  constexpr std::string_view kGzipHeader("\x1F\x8B\x08\0\0\0\0\0\0\x03", 10);
  if (!std::exchange(has_begun_, true))
    TW_RETURN_IF_ERROR(sink_.Write(is_gzip_ ? kGzipHeader : "\x78\x9C"));
  const std::string_view bytes = std::string_view(window_).substr(history_);
  checksum_ = (is_gzip_ ? crc32_gzip_refl : isal_adler32)(
      checksum_, Octets(bytes), bytes.size());
  size_ += static_cast<uint32_t>(bytes.size());

  std::string next;
  if (!is_last) {
    next.reserve(kDeflateHistory + kDeflatePiece);
    next = bytes.substr(kDeflatePiece - kDeflateHistory);
  }
  pieces_.Push([window = std::exchange(window_, std::move(next)),
                history = std::exchange(history_, kDeflateHistory), is_last] {
    const std::string_view all = window;
    return DeflatePiece({all.substr(0, history), all.substr(history), is_last});
  });
  while (is_last ? !pieces_.empty() : pieces_.full())
    TW_RETURN_IF_ERROR(sink_.Write(pieces_.Pop()));
  return absl::OkStatus();
}

absl::Status Deflater::Write(std::string_view bytes) {
  return CatchOutOfMemory([&]() -> absl::Status {
    while (true) {
      const size_t room = history_ + kDeflatePiece - window_.size();
      window_ += bytes.substr(0, room);
      if (bytes.size() <= room) return absl::OkStatus();
      bytes.remove_prefix(room);
      TW_RETURN_IF_ERROR(EndPiece(/*is_last=*/false));
    }
  });
}

absl::Status Deflater::Finish() {
  return CatchOutOfMemory([&]() -> absl::Status {
    TW_RETURN_IF_ERROR(EndPiece(/*is_last=*/true));
    std::string trailer;
    AppendNumber(is_gzip_ ? checksum_ : __builtin_bswap32(checksum_), trailer);
    if (is_gzip_) AppendNumber(size_, trailer);
    return sink_.Write(trailer);
  });
}

}  // namespace tensorwire::internal
