// Sets of shards that one path stands for: NAME@N, and a folder.

#ifndef TENSORWIRE_IO_RECORDS_SHARD_SETS_H_
#define TENSORWIRE_IO_RECORDS_SHARD_SETS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace tensorwire::internal {

// For "train@2.gz": "train-00000-of-00002.gz" and the next, which need not
// exist. Empty for any other name, and for a file that has this very name.
absl::StatusOr<std::vector<std::string>> NumberedShards(
    const std::string& path);

// "train.gz" for "train@2.gz" and for "train.gz@2".
std::string WithoutShardCount(const std::string& path);

// The files that would be among NumberedShards(path) if its count were another.
std::vector<std::string> ShardsOfOtherCounts(const std::string& path);

// The files of NAME@N, or the TFRecord files of a folder in name order. Fails
// if one is missing, or if the folder has several splits. Empty for a folder
// without records, and for any other path.
absl::StatusOr<std::vector<std::string>> FindShardSet(const std::string& path);

// Whether this is an index of offsets beside a TFRecord file.
bool IsRecordIndex(const std::string& path);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_RECORDS_SHARD_SETS_H_
