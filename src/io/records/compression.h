#ifndef TENSORWIRE_IO_RECORDS_COMPRESSION_H_
#define TENSORWIRE_IO_RECORDS_COMPRESSION_H_

// GZIP and ZLIB streams.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/parallel.h"
#include "tensorwire/file.h"
#include "tensorwire/tfrecord.h"

namespace tensorwire::internal {

// What the first two bytes announce.
Compression DetectCompression(std::string_view head);

class Inflater {
 public:
  // With several threads, one of them inflates a regular file ahead.
  Inflater(InputFile input, const Limits& limits, int threads = 1);
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater();

  // As InputFile::Reader. All that precedes a fault is returned before it.
  absl::StatusOr<size_t> Read(std::span<char> out);

  // The limits on expansion apply from one call of this to the next.
  void StartItem() { consumed_ = produced_ = 0; }

 private:
  class Decoder;
  struct Piece {
    std::string_view bytes = {};
    int64_t consumed = 0;  // Of the input, for these bytes.
    bool is_last = false;
    absl::Status status = {};  // Of what follows the last.
  };

  absl::Status TakePiece();

  Limits limits_;
  Piece piece_;  // What is left of it.
  uint64_t consumed_ = 0;
  uint64_t produced_ = 0;
  std::unique_ptr<Decoder> decoder_;
  std::unique_ptr<OrderedTasks<Piece>> ahead_;  // Null on one thread.
};

// Writes one stream, in pieces that threads compress each by itself. The bytes
// do not depend on the number of threads. It borrows `sink`.
class Deflater final : public Sink {
 public:
  Deflater(Sink& sink, Compression compression, int threads = 1);

  absl::Status Write(std::string_view bytes) override;
  absl::Status Finish();

 private:
  absl::Status EndPiece(bool is_last);

  Sink& sink_;
  bool is_gzip_;
  bool has_begun_ = false;
  uint32_t checksum_;
  uint32_t size_ = 0;   // Modulo 2^32, as GZIP has it.
  std::string window_;  // The end of the last piece, and then the next.
  size_t history_ = 0;  // Where in it the next starts.
  OrderedTasks<std::string> pieces_;
};

// Whether `head` starts a TFRecord file, compressed or not.
bool StartsWithRecord(std::string_view head);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_RECORDS_COMPRESSION_H_
