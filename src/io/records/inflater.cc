#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/errors.h"
#include "core/base/raw_bytes.h"
#include "io/file/binary_fields.h"
#include "io/records/compression.h"

namespace tensorwire::internal {
namespace {

absl::Status TruncatedStream() {
  return Damaged("the compressed stream is truncated");
}

absl::Status DamagedStream(std::string_view cause) {
  return Damaged("the compressed stream is damaged: ", cause);
}

}  // namespace

Compression DetectCompression(std::string_view head) {
  if (head.starts_with("\x1F\x8B")) return Compression::kGzip;
  if (head.size() < 2) return Compression::kNone;
  const int header =
      static_cast<uint8_t>(head[0]) << 8 | static_cast<uint8_t>(head[1]);
  const bool zlib = (header & 0x8F00) == 0x0800 && header % 31 == 0;
  return zlib ? Compression::kZlib : Compression::kNone;
}

// ISA-L inflates twice as fast as zlib. zlib reads the headers, as ISA-L 2.30
// cannot take every header in parts.
class Inflater::Decoder {
 public:
  explicit Decoder(InputFile input) : input_(std::move(input)) {}

  // Its bytes are valid until the call after the next.
  Piece Next() {
    turn_ = 1 - turn_;
    const std::span<char> out = buffers_[turn_];
    const int64_t start = input_.position();
    Piece piece;
    size_t size = 0;
    while (size == 0 && piece.status.ok() && part_ != Part::kEnd) {
      piece.status = part_ == Part::kHeader ? ReadHeader()
                     : part_ == Part::kData ? ReadData(out, size)
                                            : ReadTrailer();
    }
    piece.bytes = {out.data(), size};
    piece.consumed = input_.position() - start;
    piece.is_last = size == 0 || !piece.status.ok();
    return piece;
  }

 private:
  enum class Part { kHeader, kData, kTrailer, kEnd };
  // More than ISA-L's own buffer, so that a fault leaves nothing behind there.
  static constexpr size_t kPieceSize = 128 << 10;
  static_assert(kPieceSize > sizeof(inflate_state::tmp_out_buffer));

  // At least a byte, but for the end of the input.
  absl::StatusOr<std::string_view> Peek() {
    constexpr size_t kMostAtOnce = 1 << 20;
    if (!unread_.empty()) return unread_;
    TW_ASSIGN_OR_RETURN(const std::string_view bytes, input_.Peek(1));
    return bytes.substr(0, kMostAtOnce);
  }
  void Skip(size_t size) {
    if (unread_.empty()) return input_.Skip(size);
    unread_.erase(0, size);
  }

  absl::Status ReadHeader() {
    constexpr int kEitherWrapper = 32;
    constexpr int kAtBlockStart = 128;
    z_stream stream = {};
    if (inflateInit2(&stream, MAX_WBITS + kEitherWrapper) != Z_OK)
      return OutOfMemory();
    const std::unique_ptr<z_stream, int (*)(z_stream*)> end(&stream,
                                                            inflateEnd);
    while ((stream.data_type & kAtBlockStart) == 0) {
      TW_ASSIGN_OR_RETURN(const std::string_view bytes, Peek());
      if (bytes.empty()) return TruncatedStream();
      if (stream.total_in == 0) is_gzip_ = bytes[0] == '\x1F';
      Bytef no_output = 0;
      stream.next_in =
          reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
      stream.avail_in = static_cast<uInt>(bytes.size());
      stream.next_out = &no_output;
      const int result = inflate(&stream, Z_BLOCK);
      Skip(bytes.size() - stream.avail_in);
      if (result != Z_OK)
        return DamagedStream(stream.msg != nullptr ? stream.msg
                                                   : zError(result));
    }
    isal_inflate_init(&state_);
    state_.crc_flag = is_gzip_ ? ISAL_GZIP_NO_HDR : ISAL_ZLIB_NO_HDR;
    part_ = Part::kData;
    is_drained_ = true;
    return absl::OkStatus();
  }

  absl::Status ReadData(std::span<char> out, size_t& size) {
    // What is still to come of earlier input must not wait for a pipe.
    std::string_view bytes = "";
    if (is_drained_ || state_.avail_in > 0) {
      TW_ASSIGN_OR_RETURN(bytes, Peek());
      if (bytes.empty()) return TruncatedStream();
    }
    state_.next_in =
        reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data()));
    state_.avail_in = static_cast<uint32_t>(bytes.size());
    state_.next_out = reinterpret_cast<uint8_t*>(out.data());
    state_.avail_out = static_cast<uint32_t>(out.size());
    const int result = isal_inflate(&state_);
    Skip(bytes.size() - state_.avail_in);
    size = out.size() - std::min<size_t>(state_.avail_out, out.size());
    is_drained_ = size < out.size();
    if (result < 0) {
      return DamagedStream(result == ISAL_INVALID_BLOCK ? "invalid block"
                           : result == ISAL_INVALID_LOOKBACK
                               ? "invalid distance too far back"
                               : "invalid code");
    }
    if (state_.block_state != ISAL_BLOCK_FINISH) return absl::OkStatus();
    // It has taken up to 8 bytes beyond the data.
    const uint64_t beyond = state_.read_in >> (state_.read_in_length % 8);
    unread_.insert(0, AsText(&beyond, state_.read_in_length / 8));
    part_ = Part::kTrailer;
    return absl::OkStatus();
  }

  absl::Status ReadTrailer() {
    std::string expected;
    AppendNumber(is_gzip_ ? state_.crc : __builtin_bswap32(state_.crc),
                 expected);
    if (is_gzip_) AppendNumber(state_.total_out, expected);
    for (size_t at = 0; at < expected.size(); ++at) {
      TW_ASSIGN_OR_RETURN(const std::string_view bytes, Peek());
      if (bytes.empty()) return TruncatedStream();
      if (bytes[0] != expected[at]) {
        return DamagedStream(at < sizeof(uint32_t) ? "incorrect data check"
                                                   : "incorrect length check");
      }
      Skip(1);
    }
    // Files that were joined with cat are one valid GZIP file.
    TW_ASSIGN_OR_RETURN(const std::string_view rest, Peek());
    part_ = rest.empty() ? Part::kEnd : Part::kHeader;
    return absl::OkStatus();
  }

  InputFile input_;
  std::string unread_;  // Comes before the rest of the input.
  Part part_ = Part::kHeader;
  bool is_gzip_ = false;
  bool is_drained_ = true;  // Whether more output needs more input.
  inflate_state state_;
  std::array<std::array<char, kPieceSize>, 2> buffers_;
  size_t turn_ = 0;
};

Inflater::Inflater(InputFile input, const Limits& limits, int threads)
    : limits_(limits) {
  piece_.status = CatchOutOfMemory([&] {
    if (threads > 1 && input.is_regular_file())
      ahead_ = std::make_unique<OrderedTasks<Piece>>(2);
    decoder_ = std::make_unique<Decoder>(std::move(input));
    return absl::OkStatus();
  });
  piece_.is_last = !piece_.status.ok();
}

Inflater::~Inflater() = default;

absl::Status Inflater::TakePiece() {
  piece_ = ahead_ && !ahead_->empty() ? ahead_->Pop() : decoder_->Next();
  if (ahead_ && !piece_.is_last)
    ahead_->Push([this] { return decoder_->Next(); });
  consumed_ += piece_.consumed;
  produced_ += piece_.bytes.size();
  return CheckExpansion(consumed_, produced_, limits_);
}

absl::StatusOr<size_t> Inflater::Read(std::span<char> out) {
  if (piece_.bytes.empty() && !piece_.is_last) {
    if (absl::Status status = TakePiece(); !status.ok())
      piece_ = {.is_last = true, .status = std::move(status)};
  }
  if (piece_.bytes.empty()) TW_RETURN_IF_ERROR(piece_.status);
  const size_t size = piece_.bytes.copy(out.data(), out.size());
  piece_.bytes.remove_prefix(size);
  return size;
}

}  // namespace tensorwire::internal
