#ifndef TENSORWIRE_IO_DOCUMENT_LOG_SOURCE_H_
#define TENSORWIRE_IO_DOCUMENT_LOG_SOURCE_H_

// The event files of training runs, as one stream.

#include <optional>
#include <string>
#include <utility>

#include "io/document/record_source.h"
#include "tensorwire/events.h"

namespace tensorwire::internal {

// What becomes of a pattern of ReadOptions::match that fits no entry.
enum class IdlePattern { kRefused, kAllowed };

// Its columns and its scalars follow ReadOptions::match.
class LogSource : public MessageStream {
 public:
  using MessageStream::MessageStream;

  LogSource* log() final { return this; }
  bool has_columns() const final { return true; }

  absl::StatusOr<Values> ReadColumns() final;

  virtual absl::StatusOr<Values> ReadTags(IdlePattern idle) = 0;
  // Whether a copy of its records would be what was asked for, and one run.
  virtual bool is_whole_run() const = 0;
  virtual absl::StatusOr<Scalars> ReadScalars() = 0;

  // Set if a checkpoint or a model in the same folder could not be read.
  const absl::Status& fault_beside() const { return fault_beside_; }
  void set_fault_beside(absl::Status fault) {
    fault_beside_ = std::move(fault);
  }

 private:
  absl::Status fault_beside_;
};

// The runs in and below a folder, or what a pattern matches. Empty if there are
// none, and for one file. No file is opened yet.
std::optional<Records> FindLogs(const std::string& path,
                                const ReadOptions& options,
                                const std::string& label);

// The document's own stream, or the one beside its weights. Null if it has
// none.
LogSource* LogIn(const Document& document);

// The entries of Document::logs, which may be none.
absl::StatusOr<Values> EntriesOfLogs(const Document& document);

// As AsEntries, for a document that is not a stream, and less Document::logs.
absl::StatusOr<Values> OwnValues(const Document& document);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DOCUMENT_LOG_SOURCE_H_
