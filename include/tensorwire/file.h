#ifndef TENSORWIRE_FILE_H_
#define TENSORWIRE_FILE_H_

// Files that are read as a stream or mapped, and files that appear whole or not
// at all. No object here is thread-safe. The path "-" is standard input or
// output.

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "tensorwire/tensor.h"
#include "tensorwire/wire.h"

namespace tensorwire {

namespace internal {
class RandomAccessFile;
class RegularFile;
}  // namespace internal

// A buffered stream of bytes from a file, a pipe, memory or a function. It owns
// its file, and is move-only.
class InputFile {
 public:
  // Fills the start of a buffer, and returns the number of bytes, or 0 at the
  // end.
  using Reader = std::function<absl::StatusOr<size_t>(std::span<char>)>;
  // Gives memory of at least this size.
  using Allocator =
      std::function<absl::StatusOr<std::shared_ptr<char>>(int64_t)>;

  // A regular file is read as it is now: it may be appended to, replaced or
  // deleted. If it is changed in any other way, a read fails with
  // kFailedPrecondition. A forked child reads its copy of this object without
  // disturbing the parent.
  static absl::StatusOr<InputFile> Open(const std::string& path);
  explicit InputFile(SharedBytes bytes);
  explicit InputFile(Reader reader);

  // The next bytes: at least `size` of them, unless the input ends first. They
  // are valid until the next Peek.
  absl::StatusOr<std::string_view> Peek(size_t size);
  // Consumes bytes that Peek has returned.
  void Skip(size_t size);
  int64_t position() const { return position_; }
  // If so, a read never waits for another program.
  bool is_regular_file() const { return file_ != nullptr; }

  // Reads the rest of the input. By default the result is a copy, which lies in
  // a temporary file if the input is a long pipe or has over 2 GiB. With any
  // other `aliasing` a regular file is mapped: see WatchMappedFiles.
  absl::StatusOr<SharedBytes> ReadAll(Aliasing aliasing = Aliasing::kNever) &&;

  InputFile(InputFile&&) = default;
  InputFile& operator=(InputFile&&) = default;

 private:
  friend class RecordReader;
  friend class internal::RandomAccessFile;

  // The bytes that the last Peek showed stay valid while the result lives.
  std::shared_ptr<const void> Keep();
  // Where its buffers come from. If unset, from the heap.
  void set_allocator(Allocator allocate) { allocate_ = std::move(allocate); }

  Reader reader_;  // Null once the input has ended.
  std::shared_ptr<const internal::RegularFile> file_;  // Null for other inputs.
  int64_t start_ = 0;                  // The offset in `file_` of position 0.
  std::shared_ptr<const void> owner_;  // Of `window_`.
  std::span<char> buffer_;             // Empty after Keep.
  Allocator allocate_;
  std::string_view window_;
  int64_t position_ = 0;
};

// For programs that ask for views of files, with an Aliasing other than kNever.
// A view follows the changes of its file, and reading one raises SIGBUS if the
// file has shrunk. The library installs no signal handler; a program can.
//
// After WatchMappedFiles, the process keeps track of each file that it maps.
// Once one of them has changed while it was mapped, CheckMappedFiles fails with
// kFailedPrecondition, and so does every OutputFile instead of publishing
// anything more. Both are thread-safe.
void WatchMappedFiles();
absl::Status CheckMappedFiles();

// Where a writer sends its bytes.
class Sink {
 public:
  virtual ~Sink() = default;
  // `bytes` is valid only during the call.
  virtual absl::Status Write(std::string_view bytes) = 0;
  // A hint that at least this many bytes are about to be written.
  virtual void Expect(int64_t /*size*/) {}
  // Set by a writer from its start until its Close, if its format has an end.
  virtual void SetUnfinished(bool /*unfinished*/) {}
};

class StringSink final : public Sink {
 public:
  absl::Status Write(std::string_view bytes) override;
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// The step that an OutputFile is about to take.
struct OutputEvent {
  enum class Kind { kWrite, kSync, kRename };

  Kind kind;
  int64_t bytes_written;
};

struct OutputOptions {
  bool sync = true;  // Commit waits until the bytes are on the disk.
  // If false, whatever is at the path is replaced, even a link or a pipe.
  bool follow_links = true;
  // If set, it is called before each step, for example to show progress. If it
  // returns an error, the operation fails with it.
  std::function<absl::Status(const OutputEvent&)> observer = nullptr;
};

// Writes to a temporary file, which Commit renames to the path. Until then any
// old file is untouched, also if the process is killed. It gets the mode and,
// where that is allowed, the owner of the old file. A pipe, a device, or a
// descriptor such as /dev/fd/3 is written directly. After an error, every call
// returns that error.
class OutputFile final : public Sink {
 public:
  static absl::StatusOr<std::unique_ptr<OutputFile>> Create(
      const std::string& path, OutputOptions options = {});
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() override;  // Discards what was not committed.

  absl::Status Write(std::string_view bytes) override;
  void Expect(int64_t size) override;
  void SetUnfinished(bool unfinished) override { unfinished_ = unfinished; }
  // Fails while a writer has not been closed.
  absl::Status Commit();

 private:
  OutputFile(std::string name, OutputOptions options)
      : name_(std::move(name)), options_(std::move(options)) {}
  absl::Status OpenPath(const std::string& path);
  absl::Status Notify(OutputEvent::Kind kind) const;
  absl::Status WriteThrough(std::string_view bytes);
  absl::Status Publish();

  std::string name_;
  OutputOptions options_;
  int descriptor_ = -1;
  std::string target_;     // Empty when writing directly.
  std::string temporary_;  // Empty while the file has no name.
  std::string buffer_;
  int64_t written_ = 0;
  bool unfinished_ = false;
  absl::Status status_;
};

// Writable memory that is backed by a nameless file in `folder`, or else in the
// temporary folder. For AssemblerOptions::allocate.
absl::StatusOr<std::shared_ptr<char>> MapScratchFile(
    int64_t size, const std::string& folder = {});

}  // namespace tensorwire

#endif  // TENSORWIRE_FILE_H_
