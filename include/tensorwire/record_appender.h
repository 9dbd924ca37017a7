#ifndef TENSORWIRE_RECORD_APPENDER_H_
#define TENSORWIRE_RECORD_APPENDER_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "tensorwire/tensor.h"

namespace tensorwire {

struct RecordAppenderOptions {
  // If set, Flush waits for the disk. If not, flushed records survive a kill of
  // the process, but not a crash of the machine.
  bool sync = true;
};

// An uncompressed TFRecord that grows in place, as a log does. Thread-safe.
class RecordAppender {
 public:
  // Creates the file, or reads all of it and drops an unfinished last record.
  // Refuses any other damage, without changing the file, and a file that
  // another appender has open.
  static absl::StatusOr<std::unique_ptr<RecordAppender>> Open(
      const std::string& path, const RecordAppenderOptions& options = {});
  ~RecordAppender();  // Flushes, but cannot report a failure.

  // After a failure, such as a full disk, the file stays valid. The record is
  // copied. A Write that fails drops its own record; the others wait for a
  // Flush that succeeds.
  absl::Status Write(std::string_view record);
  absl::Status Write(std::span<const SharedBytes> pieces);
  absl::Status Flush();

 private:
  RecordAppender(std::string name, std::shared_ptr<const int> descriptor,
                 int64_t size, const RecordAppenderOptions& options)
      : name_(std::move(name)),
        descriptor_(std::move(descriptor)),
        options_(options),
        size_(size) {}
  absl::Status WritePending();

  const std::string name_;
  const std::shared_ptr<const int> descriptor_;
  const RecordAppenderOptions options_;
  std::mutex mutex_;
  int64_t size_;  // Of the whole records in the file.
  std::string pending_;
};

}  // namespace tensorwire

#endif  // TENSORWIRE_RECORD_APPENDER_H_
