// The files that a pattern stands for.

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"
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

}  // namespace

absl::StatusOr<std::vector<std::string>> FindShards(
    const std::string& pattern) {
  if (!IsShardPattern(pattern)) return std::vector{pattern};
  std::vector<std::string> paths = Glob(pattern);
  if (paths.empty())
    return absl::NotFoundError("no file matches " + internal::Quote(pattern));
  return paths;
}

absl::Status CheckOutsidePattern(const std::string& output,
                                 const std::string& pattern) {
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
