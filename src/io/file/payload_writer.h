#ifndef TENSORWIRE_IO_FILE_PAYLOAD_WRITER_H_
#define TENSORWIRE_IO_FILE_PAYLOAD_WRITER_H_

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "tensorwire/file.h"

namespace tensorwire::internal {

// Counts what it passes on to a sink.
class PayloadWriter {
 public:
  explicit PayloadWriter(Sink& sink) : sink_(&sink) {}

  absl::Status Write(std::string_view bytes);
  absl::Status PadTo(int64_t alignment);

  // Hands the row-major bytes of `view` to `consume`, through a bounded buffer.
  absl::Status ForEachBlock(
      const TensorView& view,
      absl::FunctionRef<absl::Status(std::string_view)> consume);
  absl::Status WriteElements(const TensorView& view);
  // These two also continue the CRC32C `crc`. They copy each block first, so
  // the checksum fits what is written even if another thread changes the
  // source.
  absl::Status WriteElements(const TensorView& view, uint32_t& crc);
  absl::Status Write(std::string_view bytes, uint32_t& crc);

  int64_t position() const { return position_; }

 private:
  absl::Status WriteBlocks(const TensorView& view, uint32_t* crc);

  Sink* sink_;
  int64_t position_ = 0;
  std::shared_ptr<char> scratch_;
  std::shared_ptr<char> block_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FILE_PAYLOAD_WRITER_H_
