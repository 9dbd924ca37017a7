#ifndef TENSORWIRE_IO_FILE_SPOOL_H_
#define TENSORWIRE_IO_FILE_SPOOL_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "io/file/scratch_file.h"
#include "tensorwire/file.h"

namespace tensorwire::internal {

// Keeps what is written to it: a little in memory, and more in a scratch file.
class Spool final : public Sink {
 public:
  absl::Status Write(std::string_view bytes) override;
  int64_t size() const { return stored_ + std::ssize(tail_); }

  // These copy bytes that were written.
  absl::Status ReadInto(int64_t offset, std::span<char> out) const;
  absl::StatusOr<SharedBytes> Read(int64_t offset, int64_t size) const;
  // All that was written. It borrows the spool.
  InputFile Stream() const;
  // All that was written, in memory or as a mapping of the scratch file.
  absl::StatusOr<SharedBytes> Finish() &&;

 private:
  absl::Status Store(std::string_view bytes);

  Descriptor file_;
  int64_t stored_ = 0;
  std::string tail_;
};

// What remains of `input`, by way of a Spool.
absl::StatusOr<SharedBytes> SpoolWhole(InputFile input);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FILE_SPOOL_H_
