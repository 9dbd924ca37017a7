#ifndef TENSORWIRE_IO_RECORDS_FEED_H_
#define TENSORWIRE_IO_RECORDS_FEED_H_

#include <optional>
#include <string>
#include <string_view>

#include "tensorwire/tfrecord.h"

namespace tensorwire::internal {

using NextRecord = absl::StatusOr<std::optional<std::string_view>>;

// Records for a RecordReader that do not come from one file. The functions are
// those of the reader.
class RecordFeed {
 public:
  virtual ~RecordFeed() = default;
  virtual NextRecord Next() = 0;
  virtual std::string Where() const = 0;
  virtual Compression compression() const = 0;
};

// The first record that is a message with something in it, or else nothing. It
// is valid until `reader` is used, which still gives every record.
std::string_view PeekTellingRecord(RecordReader& reader);

// Skips the same damage, without reporting it twice.
inline RecordReaderOptions ForSecondReading(RecordReaderOptions options) {
  if (options.on_damage) options.on_damage = [](const absl::Status&) {};
  if (options.on_unfinished) options.on_unfinished = [](std::string_view) {};
  return options;
}

// An error of `use` is put down to its record.
template <typename Use>
absl::Status ForEachRecord(RecordReader& reader, Use use) {
  while (true) {
    TW_ASSIGN_OR_RETURN(const auto record, reader.Next());
    if (!record) return absl::OkStatus();
    if (const absl::Status status = use(*record); !status.ok())
      return Annotate(status, reader.Where());
  }
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_RECORDS_FEED_H_
