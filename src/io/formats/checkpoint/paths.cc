// The many ways to name a checkpoint.

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "core/base/errors.h"
#include "core/base/regular_file.h"
#include "io/document/entries.h"
#include "io/formats/checkpoint/checkpoint.h"
#include "proto/message/message_text.h"
#include "tensorwire/v1/training.pb.h"

namespace tensorwire::internal {
namespace {

// Empty if there is none.
std::string IndexOfPrefix(const std::string& prefix) {
  std::error_code ignored;
  for (const char* extension : {".index", ".INDEX"}) {
    if (std::filesystem::is_regular_file(prefix + extension, ignored))
      return prefix + extension;
  }
  return {};
}

// The state file often has a path of the machine that trained, and may name any
// other. Only its last part counts, unless all of it lies inside the folder.
absl::StatusOr<std::string> IndexInStateFile(
    const std::filesystem::path& folder) {
  TW_ASSIGN_OR_RETURN(const SharedBytes text,
                      ReadWholeFile(folder / "checkpoint"));
  v1::CheckpointState state;
  TW_RETURN_IF_ERROR(Annotate(
      ParseText(text.bytes, UnknownFields::kSkip, {}, state), "checkpoint"));
  std::string named = state.model_checkpoint_path();
  std::ranges::replace(named, '\\', '/');
  const std::filesystem::path name = std::filesystem::path(named).filename();
  std::string index =
      StaysInsideFolder(named) ? IndexOfPrefix(folder / named) : "";
  if (index.empty()) index = IndexOfPrefix(folder / name);
  if (!index.empty()) return index;
  // A checkpoint of format V1 is the named file itself.
  if (std::error_code ignored;
      std::filesystem::is_regular_file(folder / name, ignored))
    return folder / name;
  return absl::NotFoundError(
      Cat("its file 'checkpoint' names ", Quote(name.string()), ", but ",
          Quote(name.string() + ".index"), " is not in the folder"));
}

// Without a state file, the numbers in the names tell which is the latest.
std::string LastIndexIn(const std::filesystem::path& folder) {
  std::string last;
  std::error_code error;
  for (std::filesystem::directory_iterator file(folder, error), end;
       file != end; file.increment(error)) {
    const std::string path = file->path();
    if (path != PrefixOfIndex(path) &&
        !file->path().filename().string().starts_with('.') &&
        strverscmp(path.c_str(), last.c_str()) > 0)
      last = path;
  }
  return last;
}

}  // namespace

std::string ShardName(std::string_view prefix, int shard, int shard_count) {
  return absl::StrFormat("%s.data-%05d-of-%05d", ToAbsl(prefix), shard,
                         shard_count);
}

std::string PrefixOfShard(const std::string& path) {
  return MatchesPattern(path,
                        "*.data-?????"
                        "-of-?????")
             ? path.substr(0, path.rfind(".data-"))
             : "";
}

std::string PrefixOfIndex(const std::string& path) {
  return absl::EndsWithIgnoreCase(path, ".index")
             ? path.substr(0, path.rfind('.'))
             : path;
}

absl::StatusOr<std::string> LocateCheckpoint(const std::string& path) {
  std::error_code ignored;
  const std::filesystem::path given(path);
  if (std::filesystem::is_directory(given, ignored)) {
    if (std::filesystem::is_regular_file(given / "checkpoint", ignored))
      return IndexInStateFile(given);
    return LastIndexIn(given);
  }
  if (!std::filesystem::exists(given, ignored)) return IndexOfPrefix(path);
  const std::string prefix = PrefixOfShard(path);
  if (prefix.empty()) return "";
  if (std::string index = IndexOfPrefix(prefix); !index.empty()) return index;
  return absl::NotFoundError(
      "it is the data of a checkpoint, which cannot be read without " +
      Quote(prefix + ".index"));
}

}  // namespace tensorwire::internal
