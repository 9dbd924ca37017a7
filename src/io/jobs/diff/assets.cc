#include "io/jobs/diff/assets.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>

#include "core/base/errors.h"
#include "io/file/random_access_file.h"

namespace tensorwire::internal {
namespace {

// Each is listed from its own path, because it may be a link to a folder.
absl::StatusOr<std::set<std::string>> AssetFiles(const ModelParts& model) {
  std::set<std::string> names;
  for (const char* folder : {"assets", "assets.extra"}) {
    TW_ASSIGN_OR_RETURN(const auto files, FilesBelow(model.folder / folder));
    for (const std::string& file : files) names.insert(Cat(folder, "/", file));
  }
  return names;
}

absl::StatusOr<RandomAccessFile> OpenAsset(const std::string& path) {
  TW_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(path));
  return RandomAccessFile::Of(std::move(input), Aliasing::kNever);
}

absl::StatusOr<std::optional<std::string>> DescribeFileChange(
    const std::string& before, const std::string& after) {
  constexpr int64_t kBlockSize = 1 << 20;
  TW_ASSIGN_OR_RETURN(const RandomAccessFile old_file, OpenAsset(before));
  TW_ASSIGN_OR_RETURN(const RandomAccessFile new_file, OpenAsset(after));
  const int64_t shorter = std::min(old_file.size(), new_file.size());
  int64_t equal = 0;
  int64_t line = 1;
  while (equal < shorter) {
    const int64_t size = std::min(kBlockSize, shorter - equal);
    TW_ASSIGN_OR_RETURN(const SharedBytes a, old_file.Read(equal, size));
    TW_ASSIGN_OR_RETURN(const SharedBytes b, new_file.Read(equal, size));
    const std::string_view same = {a.bytes.begin(),
                                   std::ranges::mismatch(a.bytes, b.bytes).in1};
    line += std::ranges::count(same, '\n');
    equal += std::ssize(same);
    if (std::ssize(same) < size) break;
  }
  if (equal == old_file.size() && equal == new_file.size()) return std::nullopt;
  return Cat("differs from line ", line, " on; it has ",
             Counted(new_file.size(), "byte"), ", and had ", old_file.size());
}

}  // namespace

absl::Status CompareAssets(const ModelParts& before, const ModelParts& after,
                           const Findings& findings) {
  const auto report = [&](const std::string& file, std::string description,
                          bool breaking = false) {
    findings.report(
        {"file " + Quote(file), std::move(description), breaking, "assets"});
  };
  TW_ASSIGN_OR_RETURN(const auto old_files, AssetFiles(before));
  TW_ASSIGN_OR_RETURN(const auto new_files, AssetFiles(after));
  const std::set<std::string> were_missing = before.MissingAssets();
  const std::set<std::string> missing = after.MissingAssets();
  for (const std::string& file : missing) {
    if (were_missing.contains(file)) {
      findings.NoteUnchecked(Cat(Quote(file), ": both models lack it"));
    } else {
      report(file,
             Cat(findings.NameOf(false), " needs it, and does not have it"),
             /*breaking=*/true);
    }
  }
  for (const std::string& file : old_files) {
    if (!new_files.contains(file) && !missing.contains(file))
      report(file, "removed: " + findings.OnlyIn(true));
  }
  for (const std::string& file : new_files) {
    if (!old_files.contains(file)) {
      report(file, "added: " + findings.OnlyIn(false));
      continue;
    }
    TW_ASSIGN_OR_RETURN(
        const auto change,
        DescribeFileChange(before.folder / file, after.folder / file));
    if (change) report(file, *change);
  }
  std::set<std::string> others = before.OtherFiles();
  others.merge(after.OtherFiles());
  if (!others.empty())
    findings.NoteUnchecked("the other files of the folders: " +
                           QuoteAll(others));
  return absl::OkStatus();
}

}  // namespace tensorwire::internal
