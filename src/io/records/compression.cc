#include "io/records/compression.h"

#include <algorithm>

#include "core/base/errors.h"
#include "io/file/binary_fields.h"

namespace tensorwire::internal {
namespace {

constexpr int kGzipWrapper = 16;
constexpr int kEitherWrapper = 32;
constexpr size_t kMostPerCall = 1 << 20;

void SetInput(z_stream& stream, std::string_view bytes) {
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = static_cast<uInt>(bytes.size());
}

void SetOutput(z_stream& stream, std::span<char> out) {
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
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

Inflater::Inflater(InputFile input, const Limits& limits)
    : input_(std::move(input)), limits_(limits) {
  if (inflateInit2(&stream_, MAX_WBITS + kEitherWrapper) != Z_OK) {
    status_ = OutOfMemory();
  }
}

Inflater::~Inflater() { inflateEnd(&stream_); }

absl::Status Inflater::Step() {
  TW_ASSIGN_OR_RETURN(std::string_view bytes, input_.Peek(1));
  if (between_members_) {
    // Files that were joined with cat are one valid GZIP file.
    ended_ = bytes.empty();
    if (ended_) return absl::OkStatus();
    inflateReset(&stream_);
  }
  bytes = bytes.substr(0, kMostPerCall);
  SetInput(stream_, bytes);
  const int result = inflate(&stream_, Z_NO_FLUSH);
  input_.Skip(bytes.size() - stream_.avail_in);
  consumed_ += bytes.size() - stream_.avail_in;
  between_members_ = result == Z_STREAM_END;
  if (result == Z_OK || result == Z_STREAM_END) return absl::OkStatus();
  if (result == Z_MEM_ERROR) return OutOfMemory();
  if (result == Z_BUF_ERROR) {
    return Damaged("the compressed stream is truncated");
  }
  return Damaged("the compressed stream is damaged: ",
                 stream_.msg != nullptr ? stream_.msg : zError(result));
}

absl::StatusOr<size_t> Inflater::Read(std::span<char> out) {
  out = out.first(std::min(out.size(), kMostPerCall));
  SetOutput(stream_, out);
  while (status_.ok() && !ended_ && stream_.avail_out == out.size()) {
    status_ = Step();
  }
  const size_t size = out.size() - stream_.avail_out;
  produced_ += size;
  TW_RETURN_IF_ERROR(CheckExpansion(consumed_, produced_, limits_));
  if (size == 0 && !status_.ok()) return status_;
  return size;
}

Deflater::Deflater(Sink& sink, Compression compression)
    : sink_(sink), buffer_(64 << 10) {
  constexpr int kMemoryLevel = 8;
  // If this fails, so does the first deflate.
  deflateInit2(
      &stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
      MAX_WBITS + (compression == Compression::kGzip ? kGzipWrapper : 0),
      kMemoryLevel, Z_DEFAULT_STRATEGY);
}

Deflater::~Deflater() { deflateEnd(&stream_); }

absl::Status Deflater::Pump(std::string_view bytes, int flush) {
  SetInput(stream_, bytes);
  do {
    SetOutput(stream_, buffer_);
    if (deflate(&stream_, flush) == Z_STREAM_ERROR) {
      return absl::InternalError("cannot compress");
    }
    TW_RETURN_IF_ERROR(
        sink_.Write({buffer_.data(), buffer_.size() - stream_.avail_out}));
  } while (stream_.avail_out == 0);
  return absl::OkStatus();
}

absl::Status Deflater::Write(std::string_view bytes) {
  for (size_t at = 0; at < bytes.size(); at += kMostPerCall) {
    TW_RETURN_IF_ERROR(Pump(bytes.substr(at, kMostPerCall), Z_NO_FLUSH));
  }
  return absl::OkStatus();
}

}  // namespace tensorwire::internal
