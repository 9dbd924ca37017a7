// The files that a pattern stands for.

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "core/base/errors.h"
#include "io/records/shard_sets.h"
#include "tensorwire/tfrecord.h"

namespace tensorwire {
namespace {

bool IsShardPattern(const std::string& path) {
  std::error_code ignored;
  return path.find_first_of("*?[") != std::string::npos &&
         !std::filesystem::exists(path, ignored);
}

std::vector<std::string> Glob(const std::string& pattern) {
  glob_t found = {};
  const absl::Cleanup release = [&] { globfree(&found); };
  if (glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) != 0) return {};
  std::vector<std::string> paths(found.gl_pathv,
                                 found.gl_pathv + found.gl_pathc);
  std::ranges::sort(paths);
  return paths;
}

// A name such as "train-00002-of-00004.tfrecord".
struct ShardLabel {
  static std::optional<ShardLabel> Of(const std::filesystem::path& path) {
    constexpr std::string_view kDigits = "0123456789";
    constexpr std::string_view kOf = "-of-";
    constexpr int kMostShards = 1'000'000;
    const std::string name = path.filename();
    const size_t of = name.rfind(kOf);
    if (of == std::string::npos || of == 0) return std::nullopt;
    const size_t start = name.find_last_not_of(kDigits, of - 1) + 1;
    const size_t end =
        std::min(name.find_first_not_of(kDigits, of + kOf.size()), name.size());
    ShardLabel label = {.folder = path.parent_path(),
                        .before = name.substr(0, start),
                        .after = name.substr(of),
                        .digits = static_cast<int>(of - start)};
    if (!absl::SimpleAtoi(name.substr(start, of - start), &label.index) ||
        !absl::SimpleAtoi(name.substr(of + kOf.size(), end - of - kOf.size()),
                          &label.count) ||
        label.index > label.count || label.count > kMostShards) {
      return std::nullopt;
    }
    return label;
  }

  std::filesystem::path PathOf(int shard) const {
    return folder / absl::StrFormat("%s%0*d%s", before, digits, shard, after);
  }

  std::filesystem::path folder;
  std::string before;  // The index.
  std::string after;
  int digits = 0;  // That the index is padded to.
  int index = 0;
  int count = 0;
};

// `set` is what the pattern matched of one set.
absl::Status CheckShardSet(std::span<const ShardLabel> set,
                           const std::string& name_pattern) {
  const ShardLabel& model =
      *std::ranges::min_element(set, {}, &ShardLabel::digits);
  std::vector<bool> found(model.count + 1);
  for (const ShardLabel& shard : set) found[shard.index] = true;
  // Some writers count from 1.
  std::error_code ignored;
  const bool has_last =
      found[model.count] ||
      std::filesystem::exists(model.PathOf(model.count), ignored);
  const int first = has_last && !found[0] ? 1 : 0;
  std::string first_missing;
  int64_t missing = 0;
  for (int index = first; index < first + model.count; ++index) {
    if (found[index]) continue;
    const std::filesystem::path path = model.PathOf(index);
    if (fnmatch(name_pattern.c_str(), path.filename().c_str(), 0) != 0)
      continue;
    if (missing++ == 0) first_missing = path;
  }
  if (missing == 0) return absl::OkStatus();
  return internal::Damaged(
      "the shard ", internal::Quote(first_missing), " is missing",
      missing > 1 ? internal::Cat(", with ", missing - 1, " more") : "",
      "; to read a part of the set, give a narrower pattern");
}

// Fails if the pattern would have matched a shard that is not among `paths`.
absl::Status CheckShardSets(const std::vector<std::string>& paths,
                            const std::string& pattern) {
  std::map<std::pair<std::string, int>, std::vector<ShardLabel>> namesakes;
  for (const std::string& path : paths) {
    if (const auto label = ShardLabel::Of(path))
      namesakes[{label->before, label->count}].push_back(*label);
  }
  const std::string name_pattern = std::filesystem::path(pattern).filename();
  for (const auto& [name, shards] : namesakes) {
    // One set may be spread over folders, or each folder may have its own.
    std::set<int> indices;
    for (const ShardLabel& shard : shards) indices.insert(shard.index);
    const bool is_one_set = indices.size() == shards.size();
    std::map<std::filesystem::path, std::vector<ShardLabel>> sets;
    for (const ShardLabel& shard : shards)
      sets[is_one_set ? "" : shard.folder].push_back(shard);
    for (const auto& [folder, set] : sets)
      TW_RETURN_IF_ERROR(CheckShardSet(set, name_pattern));
  }
  return absl::OkStatus();
}

// As when the shell expands a pattern of two shards into IN and OUT.
bool IsOtherShardOf(const std::string& output, const std::string& input) {
  const std::optional<ShardLabel> in = ShardLabel::Of(input);
  const std::optional<ShardLabel> out = ShardLabel::Of(output);
  std::error_code ignored;
  return in && out && in->index != out->index &&
         std::filesystem::equivalent(in->PathOf(out->index), output, ignored);
}

}  // namespace

absl::StatusOr<std::vector<std::string>> FindShards(
    const std::string& pattern) {
  TW_ASSIGN_OR_RETURN(std::vector<std::string> set,
                      internal::FindShardSet(pattern));
  if (!set.empty()) return set;
  if (!IsShardPattern(pattern)) return std::vector{pattern};
  std::vector<std::string> paths = Glob(pattern);
  if (paths.empty())
    return absl::NotFoundError("no file matches " + internal::Quote(pattern));
  TW_RETURN_IF_ERROR(CheckShardSets(paths, pattern));
  return paths;
}

absl::Status CheckOutsidePattern(const std::string& output,
                                 const std::string& pattern) {
  TW_ASSIGN_OR_RETURN(const auto shards, internal::NumberedShards(output));
  for (const std::string& shard : shards)
    TW_RETURN_IF_ERROR(CheckOutsidePattern(shard, pattern));
  if (IsOtherShardOf(output, pattern)) {
    return internal::Invalid("the output ", internal::Quote(output),
                             " is another shard of ", internal::Quote(pattern),
                             "; to read both, put their pattern in quotes");
  }
  if (output == "-" || !IsShardPattern(pattern)) return absl::OkStatus();
  // Folders are compared as what they are, however each path spells them.
  const std::filesystem::path wanted = std::filesystem::path(".") / pattern;
  const auto matches = [&](const std::filesystem::path& path) {
    return fnmatch(wanted.filename().c_str(), path.filename().c_str(),
                   FNM_PERIOD) == 0 &&
           std::ranges::any_of(Glob(wanted.parent_path()), [&](const auto& in) {
             std::error_code ignored;
             return std::filesystem::equivalent(in, path.parent_path(),
                                                ignored);
           });
  };
  std::error_code ignored;
  const std::filesystem::path path = std::filesystem::path(".") / output;
  if (!matches(path) && !matches(std::filesystem::canonical(path, ignored)))
    return absl::OkStatus();
  return internal::Invalid(
      "the input pattern ", internal::Quote(pattern), " matches the output ",
      internal::Quote(output),
      ", so a second run would read its own result; choose another name or "
      "folder");
}

}  // namespace tensorwire
