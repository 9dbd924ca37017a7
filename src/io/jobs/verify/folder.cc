#include "io/jobs/verify/folder.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "io/formats/checkpoint/checkpoint.h"
#include "proto/model/model_file.h"

namespace tensorwire::internal {
namespace {

bool IsOneDocument(const std::filesystem::path& folder) {
  const Source source = Source::OfFolder(folder);
  return std::ranges::any_of(FormatTable(), [&](const Format* format) {
    return format->takes_folder != nullptr && format->takes_folder(source);
  });
}

class FolderWalk {
 public:
  explicit FolderWalk(std::filesystem::path top) : top_(std::move(top)) {}

  absl::StatusOr<FolderParts> Run() && {
    TW_RETURN_IF_ERROR(Visit(top_));
    return std::move(parts_);
  }

 private:
  void AddPart(const std::filesystem::path& path) {
    if (seen_.insert(path.lexically_normal()).second)
      parts_.paths.push_back(path);
  }

  absl::Status Visit(const std::filesystem::path& folder) {
    // Opening a state file tells whether its latest checkpoint is there.
    if (!LocateCheckpoint(folder).ok()) AddPart(folder / "checkpoint");
    for (const std::string& checkpoint : CheckpointsOfRun(folder))
      AddPart(checkpoint);
    std::error_code error;
    std::set<std::filesystem::path> children;
    for (std::filesystem::directory_iterator child(folder, error), end;
         !error && child != end; child.increment(error))
      children.insert(child->path());
    if (error) {
      return absl::Status(
          absl::ErrnoToStatusCode(error.value()),
          Cat("cannot list ", Quote(folder.string()), ": ", error.message()));
    }
    for (const std::filesystem::path& child : children)
      TW_RETURN_IF_ERROR(VisitChild(child));
    return absl::OkStatus();
  }

  absl::Status VisitChild(const std::filesystem::path& path) {
    std::error_code ignored;
    const bool is_folder = std::filesystem::is_directory(path, ignored);
    const std::string name = path.filename();
    if (is_folder ? IsOneDocument(path) : absl::StrContains(name, "tfevents")) {
      AddPart(path);
    } else if (is_folder && std::ranges::all_of(name, absl::ascii_isdigit) &&
               !FindModelFile(path.parent_path()).empty()) {
      parts_.unfinished_versions.push_back(path);
    } else if (is_folder && !std::filesystem::is_symlink(path, ignored)) {
      return Visit(path);  // A link could lead in a circle.
    } else if (name != "checkpoint" && PrefixOfShard(name).empty() &&
               !seen_.contains(path.lexically_normal())) {
      parts_.other_files.push_back(path.lexically_relative(top_));
    }
    return absl::OkStatus();
  }

  std::filesystem::path top_;
  FolderParts parts_;
  std::set<std::filesystem::path> seen_;
};

}  // namespace

absl::StatusOr<FolderParts> FindFolderParts(const std::string& path) {
  if (std::error_code ignored;
      path == "-" || !std::filesystem::is_directory(path, ignored))
    return FolderParts{.paths = CheckpointsOfRun(path), .other_files = {}};
  if (IsOneDocument(path)) return FolderParts();
  return FolderWalk(path).Run();
}

}  // namespace tensorwire::internal
