#ifndef TENSORWIRE_IO_RECORDS_COMPRESSION_H_
#define TENSORWIRE_IO_RECORDS_COMPRESSION_H_

// GZIP and ZLIB streams.

#include <zlib.h>

#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/file.h"
#include "tensorwire/tfrecord.h"

namespace tensorwire::internal {

// What the first two bytes announce.
Compression DetectCompression(std::string_view head);

class Inflater {
 public:
  Inflater(InputFile input, const Limits& limits);
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater();

  // As InputFile::Reader. All that precedes a fault is returned before it.
  absl::StatusOr<size_t> Read(std::span<char> out);

  // The limits on expansion apply from one call of this to the next.
  void StartItem() { consumed_ = produced_ = 0; }

 private:
  absl::Status Step();

  InputFile input_;
  Limits limits_;
  z_stream stream_ = {};
  bool between_members_ = false;
  bool ended_ = false;
  uint64_t consumed_ = 0;
  uint64_t produced_ = 0;
  absl::Status status_;
};

// Borrows `sink`.
class Deflater final : public Sink {
 public:
  Deflater(Sink& sink, Compression compression);
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;
  ~Deflater() override;

  absl::Status Write(std::string_view bytes) override;
  absl::Status Finish() { return Pump({}, Z_FINISH); }

 private:
  absl::Status Pump(std::string_view bytes, int flush);

  Sink& sink_;
  z_stream stream_ = {};
  std::vector<char> buffer_;
};

// Whether `head` starts a TFRecord file, compressed or not.
bool StartsWithRecord(std::string_view head);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_RECORDS_COMPRESSION_H_
