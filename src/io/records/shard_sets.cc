#include "io/records/shard_sets.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <ranges>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "core/base/errors.h"
#include "io/records/compression.h"
#include "tensorwire/tfrecord.h"

namespace tensorwire::internal {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";

// A path such as "data/train@4.tfrecord".
struct CountedName {
  static std::optional<CountedName> Of(const std::string& path) {
    const size_t at = path.find_last_of("@/");
    if (at == std::string::npos || path[at] != '@') return std::nullopt;
    const size_t end =
        std::min(path.find_first_not_of(kDecimalDigits, at + 1), path.size());
    std::error_code ignored;
    if (end == at + 1 || (end < path.size() && path[end] != '.') ||
        std::filesystem::exists(path, ignored)) {
      return std::nullopt;
    }
    return CountedName{path.substr(0, at), path.substr(at + 1, end - at - 1),
                       path.substr(end)};
  }

  std::string before;
  std::string count;
  std::string after;
};

std::string AsLiteralPattern(const std::string& text) {
  return absl::StrReplaceAll(
      text, {{"*", "[*]"}, {"?", "[?]"}, {"[", "[[]"}, {"\\", "\\\\"}});
}

bool NameFits(const std::string& name, const char* pattern) {
  return fnmatch(pattern, name.c_str(), 0) == 0;
}

// In name order. Hadoop and Spark hide their own files behind "." and "_".
std::vector<std::filesystem::path> VisibleChildren(
    const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> children;
  std::error_code error;
  for (std::filesystem::directory_iterator child(folder, error), end;
       child != end; child.increment(error)) {
    if (!NameFits(child->path().filename(), "[._]*"))
      children.push_back(child->path());
  }
  std::ranges::sort(children);
  return children;
}

bool HasSidecarExtension(const std::filesystem::path& file) {
  for (const char* extension :
       {".index", ".idx", ".tfindex", ".crc", ".json", ".md5", ".sha256"}) {
    if (file.extension() == extension) return true;
  }
  return false;
}

bool HasRecordsName(const std::filesystem::path& file) {
  return NameFits(absl::AsciiStrToLower(file.filename().string()), "*.tfrec*");
}

bool HoldsRecords(const std::filesystem::path& file) {
  constexpr size_t kEnough = 4096;
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored))
    return false;
  absl::StatusOr<InputFile> input = InputFile::Open(file);
  return input.ok() && StartsWithRecord(input->Peek(kEnough).value_or(""));
}

// A pattern that the name shares with the other shards of its split.
std::string SplitPatternOf(const std::string& name) {
  if (name.starts_with("part-")) return "part-*";  // A job's id follows.
  if (NameFits(name, "*[0-9]-of-[0-9]*")) {
    const size_t of = name.rfind("-of-");
    return name.substr(0, name.find_last_not_of(kDecimalDigits, of - 1) + 1) +
           "*" + name.substr(of);
  }
  std::string pattern;
  for (const char c : name) {
    if (!absl::ascii_isdigit(c)) {
      pattern += c;
    } else if (!pattern.ends_with('*')) {
      pattern += '*';
    }
  }
  return pattern;
}

// The files of each split, by its pattern.
using SplitFiles = std::map<std::string, std::vector<std::string>>;

// If a folder has only subfolders, their records count, as in the
// NAME/CONFIG/VERSION of TensorFlow Datasets.
void FindSplits(const std::filesystem::path& folder, int depth,
                SplitFiles& splits) {
  constexpr int kDeepest = 3;
  SplitFiles here;
  bool has_files = false;
  std::vector<std::filesystem::path> subfolders;
  for (const std::filesystem::path& child : VisibleChildren(folder)) {
    if (std::error_code ignored;
        std::filesystem::is_directory(child, ignored)) {
      subfolders.push_back(child);
    } else if (HasSidecarExtension(child)) {
      has_files = true;
    } else {
      here[folder / SplitPatternOf(child.filename())].push_back(child);
    }
  }
  has_files |= !here.empty();
  // One shard speaks for its split, so that a damaged one is not left out.
  std::erase_if(here, [&](const auto& split) {
    const auto& [pattern, files] = split;
    const bool is_sharded = NameFits(pattern, "*[*]*");
    return std::ranges::none_of(files, HasRecordsName) &&
           ((depth > 0 && !is_sharded) || NameFits(pattern, "*tfevents*") ||
            std::ranges::none_of(files, HoldsRecords));
  });
  if (has_files || depth == kDeepest) return splits.merge(here);
  for (const std::filesystem::path& subfolder : subfolders)
    FindSplits(subfolder, depth + 1, splits);
}

absl::StatusOr<std::vector<std::string>> ShardsOfFolder(
    const std::string& folder) {
  SplitFiles splits;
  FindSplits(folder, 0, splits);
  if (splits.empty()) return std::vector<std::string>();
  if (splits.size() > 1) {
    std::string names;
    constexpr int kMostNamed = 20;
    for (const auto& [pattern, files] : splits | std::views::take(kMostNamed)) {
      names += Cat(names.empty() ? "'" : ", '",
                   Printable(files.size() == 1 ? files[0] : pattern), "'");
    }
    return Invalid(Printable(folder), ": the folder has ", splits.size(),
                   " splits, which are not read as one; choose among ", names);
  }
  const auto& [pattern, files] = *splits.begin();
  if (const size_t star = pattern.rfind("*-of-"); star != std::string::npos) {
    // This finds a shard that is missing.
    TW_RETURN_IF_ERROR(FindShards(AsLiteralPattern(pattern.substr(0, star)) +
                                  "*" +
                                  AsLiteralPattern(pattern.substr(star + 1)))
                           .status());
  }
  return files;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> NumberedShards(
    const std::string& path) {
  constexpr int kMostNumbered = 99'999;
  std::vector<std::string> shards;
  const std::optional<CountedName> name = CountedName::Of(path);
  if (!name) return shards;
  int count = 0;
  if (!absl::SimpleAtoi(name->count, &count) || count < 1 ||
      count > kMostNumbered) {
    return Invalid(Quote(path), ": the number of shards must be from 1 to ",
                   kMostNumbered);
  }
  shards.reserve(count);
  for (int index = 0; index < count; ++index) {
    shards.push_back(absl::StrFormat("%s-%05d-of-%05d%s", name->before, index,
                                     count, name->after));
  }
  return shards;
}

std::string WithoutShardCount(const std::string& path) {
  const std::optional<CountedName> name = CountedName::Of(path);
  return name ? name->before + name->after : path;
}

std::vector<std::string> ShardsOfOtherCounts(const std::string& path) {
  std::vector<std::string> others;
  const std::optional<CountedName> name = CountedName::Of(path);
  const absl::StatusOr<std::vector<std::string>> own = NumberedShards(path);
  if (!name || !own.ok()) return others;
  const std::filesystem::path first = own->front();
  const std::string five_digits = "[0-9][0-9][0-9][0-9][0-9]";
  const std::string any_count =
      Cat(AsLiteralPattern(name->before.substr(name->before.rfind('/') + 1)),
          "-", five_digits, "-of-", five_digits, AsLiteralPattern(name->after));
  const std::string own_end =
      absl::StrFormat("-of-%05d%s", own->size(), name->after);
  for (const std::filesystem::path& file :
       VisibleChildren(first.has_parent_path() ? first.parent_path() : ".")) {
    if (NameFits(file.filename(), any_count.c_str()) &&
        !file.string().ends_with(own_end)) {
      others.push_back(file);
    }
  }
  return others;
}

absl::StatusOr<std::vector<std::string>> FindShardSet(const std::string& path) {
  std::error_code ignored;
  if (path != "-" && std::filesystem::is_directory(path, ignored))
    return ShardsOfFolder(path);
  TW_ASSIGN_OR_RETURN(std::vector<std::string> shards, NumberedShards(path));
  for (const std::string& shard : shards) {
    if (!std::filesystem::exists(shard, ignored)) {
      return absl::NotFoundError(
          Cat(Printable(path), ": the shard ", Quote(shard), " is missing"));
    }
  }
  return shards;
}

bool IsRecordIndex(const std::string& path) {
  const std::string stem = std::filesystem::path(path).replace_extension();
  for (const char* extension : {"", ".tfrecord", ".tfrecords", ".tfrec"}) {
    if (HoldsRecords(stem + extension)) return true;
  }
  return false;
}

}  // namespace tensorwire::internal
