#ifndef TENSORWIRE_ARCHIVE_H_
#define TENSORWIRE_ARCHIVE_H_

// .twa archives: named dense and composite tensors in one indexed, checksummed,
// mappable file. docs/archive-format.md specifies the format.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/composite.h"
#include "tensorwire/file.h"
#include "tensorwire/limits.h"
#include "tensorwire/table.h"
#include "tensorwire/v1/archive.pb.h"

namespace tensorwire {

using Metadata = std::map<std::string, std::string>;

// One entry to write to an archive. It shares its tensors.
struct CompositeWrite {
  std::string name;
  v1::EntryDescriptor descriptor;
  std::vector<Tensor> buffers;  // None for a head, and one for a tensor.
};

// For a composite, a head that carries its TypeSpec, then its members under
// names such as "name/values". For a tensor, its one entry. Thread-safe.
std::vector<CompositeWrite> FlattenComposite(const std::string& name,
                                             const Value& value);

// Writes in one forward pass, so the sink may be a pipe. After an error, every
// call returns that error. Not thread-safe.
class ArchiveWriter {
 public:
  // The file appears only when Close succeeds.
  static absl::StatusOr<ArchiveWriter> Create(const std::string& path,
                                              OutputOptions options = {});
  // `sink` must outlive the writer.
  explicit ArchiveWriter(Sink* sink);
  ArchiveWriter(ArchiveWriter&&) noexcept;
  ArchiveWriter& operator=(ArchiveWriter&&) noexcept;
  ~ArchiveWriter();

  // Names are unique, not empty, and UTF-8. Keeps no reference to `value`.
  absl::Status Add(const std::string& name, const Column& value);
  // A head must be followed by all its members, in order. Their tensors are
  // kept until the last of them is written.
  absl::Status Write(const CompositeWrite& entry);

  // Keys and values are UTF-8. `rows` says that the entries are the columns of
  // a table of that length.
  absl::Status Close(const Metadata& metadata = {},
                     std::optional<int64_t> rows = {});

 private:
  class State;
  std::unique_ptr<State> state_;
};

struct ArchiveReaderOptions {
  // Whether Read verifies the checksum of a payload.
  bool verify_checksums = true;
  Limits limits = {};
  // By default Read copies a payload, and fails with kFailedPrecondition if the
  // file has changed. Otherwise tensors are views of the bytes or of the mapped
  // file (see WatchMappedFiles), and a payload is verified only when it is
  // first read.
  Aliasing aliasing = Aliasing::kNever;
  // How many threads may share the reading of a large payload: see threads.h.
  int threads = 1;
};

// Validates the index on open, and touches a payload only when it is read.
// Cheap to copy, and safe to share between threads. Damage is a kDataLoss.
class ArchiveReader {
 public:
  static absl::StatusOr<ArchiveReader> Open(
      const std::string& path, const ArchiveReaderOptions& options = {});
  static absl::StatusOr<ArchiveReader> Open(
      SharedBytes bytes, const ArchiveReaderOptions& options = {});
  static absl::StatusOr<ArchiveReader> Open(
      InputFile input, const ArchiveReaderOptions& options = {});

  // The tensors and composites in file order, without the members of
  // composites.
  std::vector<std::string> names() const;
  // The members of a composite. Empty for any other name.
  std::vector<std::string> MembersOf(std::string_view name) const;
  const Metadata& metadata() const;
  std::optional<int64_t> rows() const;  // As it was given to Close.

  // These two also take the name of a composite's member, such as "x/values".
  absl::StatusOr<v1::EntryDescriptor> ReadDescriptor(
      std::string_view name) const;
  // The tensors outlive the reader.
  absl::StatusOr<Column> Read(std::string_view name) const;

  // Checks every byte of the file, and every composite.
  absl::Status Verify() const;

 private:
  class State;
  explicit ArchiveReader(std::shared_ptr<const State> state)
      : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace tensorwire

#endif  // TENSORWIRE_ARCHIVE_H_
