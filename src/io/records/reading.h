#ifndef TENSORWIRE_IO_RECORDS_READING_H_
#define TENSORWIRE_IO_RECORDS_READING_H_

// What the readers of records share.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "tensorwire/tfrecord.h"

namespace tensorwire::internal {

using NextRecord = absl::StatusOr<std::optional<std::string_view>>;

// How much a thread reads in one job.
inline constexpr int64_t kBytesInAStep = 512 << 10;

// With the framing of its records.
inline int64_t SizeInFile(const RecordBlock& block) {
  constexpr int64_t kFraming = 16;
  if (block.records.empty()) return 0;
  const std::string_view last = block.records.back();
  return last.data() + last.size() - block.records.front().data() + kFraming;
}

// Skips the same damage, without reporting it twice.
inline RecordReaderOptions ForSecondReading(RecordReaderOptions options) {
  if (options.on_damage) options.on_damage = [](const absl::Status&) {};
  if (options.on_unfinished) options.on_unfinished = [](std::string_view) {};
  return options;
}

// `reader` has Next and Where. An error of `use` gets the record's place.
template <typename Reader, typename Use>
absl::Status ForEachRecord(Reader& reader, Use use) {
  while (true) {
    TW_ASSIGN_OR_RETURN(const auto record, reader.Next());
    if (!record) return absl::OkStatus();
    if (const absl::Status status = use(*record); !status.ok())
      return Annotate(status, reader.Where());
  }
}

// What a summary says of the records of a file, or of its lines.
struct RecordSizes {
  static constexpr size_t kFirstKept = 5;

  void Add(int64_t size) {
    ++count;
    bytes += size;
    largest = std::max(largest, size);
    if (first.size() < kFirstKept) first.push_back(size);
  }
  void Add(const RecordSizes& later) {
    count += later.count;
    bytes += later.bytes;
    largest = std::max(largest, later.largest);
    for (const int64_t size : later.first) {
      if (first.size() < kFirstKept) first.push_back(size);
    }
    compression = later.compression;
  }

  int64_t count = 0;
  int64_t bytes = 0;
  int64_t largest = 0;
  std::vector<int64_t> first = {};
  Compression compression = Compression::kNone;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_RECORDS_READING_H_
