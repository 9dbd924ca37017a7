// Finding the runs of a log, and the stream that stands for them.

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "io/document/log_source.h"
#include "io/file/output_path.h"
#include "io/formats/events/events.h"
#include "io/formats/message.h"

namespace tensorwire::internal {
namespace {

ReadOptions OptionsForEvents(ReadOptions options) {
  options.type = "Event";
  return options;
}

class EventStream final : public LogSource {
 public:
  explicit EventStream(Log log)
      : LogSource(log.records,
                  {ReadBinaryMessage, OptionsForEvents(log.options)},
                  log.label),
        log_(std::move(log)) {}

  bool is_whole_run() const override {
    return log_.runs.size() == 1 && log_.options.match.empty();
  }
  absl::StatusOr<Values> ReadTags(IdlePattern idle) override {
    return ReadLogColumns(log_, idle);
  }
  absl::StatusOr<StreamOutline> Outline() override { return OutlineLog(log_); }
  absl::StatusOr<Scalars> ReadScalars() override {
    return ReadLogScalars(log_);
  }

 private:
  Log log_;
};

// macOS and Windows put files of their own beside one that is copied.
bool IsEventFileName(const std::string& name) {
  return name.find("tfevents") != std::string::npos && !name.starts_with('.') &&
         !name.ends_with("Zone.Identifier");
}

struct EventFileSearch {
  // Each folder is searched once, and by its own name rather than a link's.
  void Search(const std::filesystem::path& top) {
    std::deque<std::filesystem::path> pending = {top};
    while (!pending.empty()) {
      const std::filesystem::path folder = std::move(pending.front());
      pending.pop_front();
      std::error_code error;
      if (!seen.insert(std::filesystem::weakly_canonical(folder, error)).second)
        continue;
      std::set<std::filesystem::path> links;
      for (std::filesystem::directory_iterator child(folder, error), end;
           !error && child != end; child.increment(error)) {
        std::error_code ignored;
        const std::string name = child->path().filename();
        if (!child->is_directory(ignored)) {
          if (IsEventFileName(name)) files.push_back(child->path());
        } else if (name.starts_with('.')) {
          continue;
        } else if (child->is_symlink(ignored)) {
          links.insert(child->path());
        } else {
          pending.push_front(child->path());
        }
      }
      pending.insert(pending.end(), links.begin(), links.end());
      if (error) unlisted.push_back(folder);
    }
  }

  std::vector<std::string> files;
  std::vector<std::string> unlisted;
  std::set<std::filesystem::path> seen;
};

std::filesystem::path NormalFolder(const std::filesystem::path& folder) {
  std::error_code ignored;
  return (std::filesystem::absolute(folder, ignored) / "")
      .lexically_normal()
      .parent_path();
}

std::vector<RunFiles> RunsBelow(const std::filesystem::path& top,
                                const std::vector<std::string>& paths) {
  const std::filesystem::path base = NormalFolder(top);
  std::map<std::string, std::vector<std::string>> by_name;
  for (const std::string& path : paths)
    by_name[NormalFolder(FolderOf(path)).lexically_relative(base)].push_back(
        path);
  std::vector<RunFiles> runs;
  for (auto& [name, files] : by_name) {
    std::ranges::sort(files);  // Their names have the time.
    runs.push_back({name, std::move(files)});
  }
  return runs;
}

// The folder before the first wildcard.
std::filesystem::path TopOfPattern(const std::string& pattern) {
  return FolderOf(pattern.substr(0, pattern.find_first_of("*?[")) + "*");
}

}  // namespace

std::vector<RunFiles> RunsOfFiles(const std::vector<std::string>& paths) {
  if (paths.empty()) return {{std::string(kTopRun), {}}};
  std::filesystem::path top = NormalFolder(FolderOf(paths[0]));
  for (const std::string& path : paths) {
    const std::filesystem::path folder = NormalFolder(FolderOf(path));
    while (top.has_relative_path() &&
           std::mismatch(top.begin(), top.end(), folder.begin(), folder.end())
                   .first != top.end())
      top = top.parent_path();
  }
  return RunsBelow(top, paths);
}

std::unique_ptr<RecordSource> StreamOfLog(Log log) {
  return std::make_unique<EventStream>(std::move(log));
}

std::optional<Records> FindLogs(const std::string& path,
                                const ReadOptions& options,
                                const std::string& label) {
  if (path == "-" ||
      (!options.type.empty() && !options.type.ends_with("Event")))
    return std::nullopt;
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  EventFileSearch search;
  if (is_folder) {
    search.Search(path);
  } else if (const auto matches = FindShards(path);
             matches.ok() && *matches != std::vector{path}) {
    bool has_other_files = false;
    for (const std::filesystem::path match : *matches) {
      if (std::filesystem::is_directory(match, ignored)) {
        search.Search(match);
      } else if (IsEventFileName(match.filename())) {
        search.files.push_back(match);
      } else {
        has_other_files = true;
      }
    }
    // Event files may have been renamed, so then their content decides.
    if (has_other_files && search.seen.empty()) return std::nullopt;
  }
  if (search.files.empty()) return std::nullopt;
  if (!search.unlisted.empty() && options.on_note)
    options.on_note("cannot search " + QuoteAll(search.unlisted) + " for runs");
  Log log = {
      RunsBelow(is_folder ? std::filesystem::path(path) : TopOfPattern(path),
                search.files),
      nullptr, options, label};
  std::ranges::sort(search.files);
  log.records = std::make_shared<RecordReader>(
      RecordReader::OfShards(search.files, GrowingFileOptions(options)));
  return Records(StreamOfLog(std::move(log)));
}

}  // namespace tensorwire::internal
