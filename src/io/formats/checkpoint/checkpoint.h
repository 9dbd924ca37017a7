#ifndef TENSORWIRE_IO_FORMATS_CHECKPOINT_CHECKPOINT_H_
#define TENSORWIRE_IO_FORMATS_CHECKPOINT_CHECKPOINT_H_

// TensorFlow's tensor bundles: PREFIX.index, and PREFIX.data-* beside it.

#include <string>
#include <string_view>
#include <vector>

#include "io/document/format.h"

namespace tensorwire::internal {

inline constexpr int kBundleVersion = 1;

// "PREFIX.data-00000-of-00001".
std::string ShardName(std::string_view prefix, int shard, int shard_count);

// The prefix of a path with such an ending, or else empty.
std::string PrefixOfShard(const std::string& path);

// The path less ".index".
std::string PrefixOfIndex(const std::string& path);

// A path to open for each checkpoint in a folder, oldest first, and then for
// those in subfolders that its state file names. `path` is the folder or that
// file; anything else has none. Data that has lost its index is listed too, so
// that opening it reports the loss.
std::vector<std::string> CheckpointsOfRun(const std::string& path);

// As the members of Format.
absl::StatusOr<std::string> LocateCheckpoint(const std::string& path);
absl::StatusOr<Values> ReadCheckpoint(Source& index,
                                      const ReadOptions& options);
absl::Status WriteCheckpoint(const Values& values, const std::string& path,
                             const WriteOptions& options);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_CHECKPOINT_CHECKPOINT_H_
