// The many ways to name a checkpoint.

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "core/base/errors.h"
#include "core/base/regular_file.h"
#include "io/document/entries.h"
#include "io/file/output_path.h"
#include "io/formats/checkpoint/checkpoint.h"
#include "io/records/shard_sets.h"
#include "proto/message/message_text.h"
#include "tensorwire/v1/training.pb.h"

namespace tensorwire::internal {
namespace {

namespace fs = std::filesystem;

constexpr const char* kStateFileName = "checkpoint";

// Empty if there is none.
std::string IndexOfPrefix(const std::string& prefix) {
  std::error_code ignored;
  for (const char* extension : {".index", ".INDEX"}) {
    if (fs::is_regular_file(prefix + extension, ignored))
      return prefix + extension;
  }
  return {};
}

absl::StatusOr<v1::CheckpointState> ReadStateFile(const fs::path& path) {
  TW_ASSIGN_OR_RETURN(const SharedBytes text, ReadWholeFile(path));
  v1::CheckpointState state;
  TW_RETURN_IF_ERROR(Annotate(
      ParseText(text.bytes, UnknownFields::kSkip, {}, state), "checkpoint"));
  return state;
}

// Any other file may have that name too.
bool IsStateFile(const fs::path& path) {
  constexpr uintmax_t kLargestStateFile = 64 << 20;
  std::error_code ignored;
  if (path.filename() != kStateFileName ||
      fs::file_size(path, ignored) > kLargestStateFile) {
    return false;
  }
  const absl::StatusOr<v1::CheckpointState> state = ReadStateFile(path);
  return state.ok() && !state->model_checkpoint_path().empty();
}

// The state file often has a path of the machine that trained, and may name any
// other. These are the places inside `folder` that it may mean, likeliest
// first.
std::vector<fs::path> PlacesOf(std::string named, const fs::path& folder) {
  std::ranges::replace(named, '\\', '/');
  const fs::path path = fs::path(named).lexically_normal();
  std::error_code ignored;
  const fs::path here = fs::weakly_canonical(folder, ignored);
  if (const fs::path inside = path.lexically_relative(here);
      !inside.empty() && StaysInsideFolder(inside.string())) {
    return {inside};  // The folder has not moved.
  }
  // Each ending of the path, the longest first. But a folder that has moved has
  // usually kept its name, and a relative path starts in the folder.
  std::vector<fs::path> places;
  fs::path ending;
  fs::path after_own_name;
  const fs::path parts = path.relative_path();
  for (auto part = parts.end(); part != parts.begin() && *--part != "..";) {
    if (*part == here.filename() && after_own_name.empty())
      after_own_name = ending;
    ending = ending.empty() ? *part : *part / ending;
    places.insert(places.begin(), ending);
  }
  if (!after_own_name.empty())
    places.insert(places.begin() + (ending == path ? 1 : 0), after_own_name);
  return places;
}

absl::StatusOr<std::string> IndexNamedByState(const std::string& named,
                                              const fs::path& folder) {
  const std::vector<fs::path> places = PlacesOf(named, folder);
  if (places.empty())
    return Invalid("its 'checkpoint' file does not name a checkpoint");
  for (const fs::path& place : places) {
    if (std::string index = IndexOfPrefix(folder / place); !index.empty())
      return index;
  }
  // A checkpoint of format V1 is the named file itself.
  const fs::path& name = places.back();
  if (std::error_code ignored; fs::is_regular_file(folder / name, ignored))
    return folder / name;
  return absl::NotFoundError(
      Cat("its file 'checkpoint' names ", Quote(name.string()), ", but ",
          Quote(name.string() + ".index"), " is not in the folder"));
}

absl::StatusOr<std::string> IndexInStateFile(const fs::path& folder) {
  TW_ASSIGN_OR_RETURN(const v1::CheckpointState state,
                      ReadStateFile(folder / kStateFileName));
  return IndexNamedByState(state.model_checkpoint_path(), folder);
}

// In the order of the numbers in their names, without hidden ones.
std::vector<std::string> FilesInOrder(const fs::path& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::directory_iterator file(folder, error), end; file != end;
       file.increment(error)) {
    if (!file->path().filename().string().starts_with('.'))
      paths.push_back(file->path());
  }
  std::ranges::sort(paths, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return paths;
}

// Without a state file, the numbers in the names tell which is the latest.
std::string LastIndexIn(const fs::path& folder) {
  std::string last;
  for (const std::string& path : FilesInOrder(folder)) {
    if (path != PrefixOfIndex(path) && !IsRecordIndex(path)) last = path;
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
  const fs::path given(path);
  if (fs::is_directory(given, ignored)) {
    if (fs::is_regular_file(given / kStateFileName, ignored))
      return IndexInStateFile(given);
    return LastIndexIn(given);
  }
  if (!fs::exists(given, ignored)) return IndexOfPrefix(path);
  if (IsStateFile(given)) return IndexInStateFile(FolderOf(given));
  const std::string prefix = PrefixOfShard(path);
  if (prefix.empty()) return "";
  if (std::string index = IndexOfPrefix(prefix); !index.empty()) return index;
  return absl::NotFoundError(
      "it is the data of a checkpoint, which cannot be read without " +
      Quote(prefix + ".index"));
}

std::vector<std::string> CheckpointsOfRun(const std::string& path) {
  const fs::path folder = IsStateFile(path) ? FolderOf(path) : fs::path(path);
  std::vector<std::string> found;
  std::set<std::string> prefixes;
  const auto add = [&](const std::string& prefix, const std::string& file) {
    if (prefixes.insert(prefix).second) found.push_back(file);
  };
  for (const std::string& file : FilesInOrder(folder)) {
    if (file != PrefixOfIndex(file) && !IsRecordIndex(file))
      add(PrefixOfIndex(file), file);
    const std::string prefix = PrefixOfShard(file);
    if (!prefix.empty() && IndexOfPrefix(prefix).empty()) add(prefix, file);
  }
  absl::StatusOr<v1::CheckpointState> state =
      ReadStateFile(folder / kStateFileName);
  if (!state.ok()) return found;
  state->add_all_model_checkpoint_paths(state->model_checkpoint_path());
  for (const std::string& named : state->all_model_checkpoint_paths()) {
    // People delete old checkpoints without telling the state file.
    if (const auto index = IndexNamedByState(named, folder); index.ok())
      add(PrefixOfIndex(*index), *index);
  }
  return found;
}

}  // namespace tensorwire::internal
