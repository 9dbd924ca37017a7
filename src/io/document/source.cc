#include "io/document/source.h"

#include <algorithm>
#include <filesystem>

#include "core/base/errors.h"
#include "io/document/format.h"
#include "tensorwire/tfrecord.h"

namespace tensorwire::internal {

bool StaysInsideFolder(std::string_view name) {
  const std::filesystem::path relative(name);
  return !relative.is_absolute() && std::ranges::count(relative, "..") == 0;
}

absl::StatusOr<Source> Source::Open(const std::string& path) {
  std::string located;
  for (const Format* format : FormatTable()) {
    if (format->locate == nullptr || !located.empty() || path == "-") continue;
    TW_ASSIGN_OR_RETURN(located,
                        Annotate(format->locate(path), Printable(path)));
  }
  const std::string& found = located.empty() ? path : located;
  if (std::error_code ignored;
      found != "-" && std::filesystem::is_directory(found, ignored) &&
      std::ranges::any_of(FormatTable(), [&](const Format* format) {
        return format->takes_folder != nullptr &&
               format->takes_folder(Source(found));
      })) {
    return Source(found);
  }
  TW_ASSIGN_OR_RETURN(std::vector<std::string> shards, FindShards(found));
  const auto has_bytes = [](const std::string& shard) {
    std::error_code ignored;
    return std::filesystem::file_size(shard, ignored) != 0;
  };
  const auto first = std::find_if(shards.begin(), shards.end() - 1, has_bytes);
  TW_ASSIGN_OR_RETURN(Source source, OpenOne(*first));
  if (shards.size() > 1) source.shards_ = std::move(shards);
  return source;
}

bool Source::can_reopen() const {
  std::error_code ignored;
  return folder_ && std::filesystem::is_regular_file(path_, ignored);
}

absl::StatusOr<Source> Source::OpenOne(const std::string& path) {
  if (std::error_code ignored;
      path != "-" && std::filesystem::is_directory(path, ignored)) {
    return Source(path);
  }
  TW_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(path));
  Source source(std::move(input), path);
  if (path != "-") source.folder_ = std::filesystem::path(path).parent_path();
  return source;
}

absl::StatusOr<std::string_view> Source::Head(size_t size) {
  if (is_folder()) return "";
  TW_ASSIGN_OR_RETURN(const std::string_view head, input_->Peek(size));
  return head.substr(0, size);
}

absl::StatusOr<InputFile> Source::Stream() {
  if (is_folder()) return Invalid("it is a folder; expected a file");
  if (!shards_.empty()) {
    // Not kInvalidArgument, which `verify` would report as damage.
    return absl::UnimplementedError(
        Cat("the pattern matches ", shards_.size(),
            " files, but only a dataset can be read from several; give one "
            "file at a time"));
  }
  return std::move(*input_);
}

absl::StatusOr<SharedBytes> Source::ReadAll() {
  TW_ASSIGN_OR_RETURN(InputFile input, Stream());
  return std::move(input).ReadAll(aliasing_);
}

absl::StatusOr<RandomAccessFile> Source::RandomAccess() {
  TW_ASSIGN_OR_RETURN(InputFile input, Stream());
  return RandomAccessFile::Of(std::move(input), aliasing_);
}

Source Source::Folder() const {
  Source folder(path_);
  folder.folder_ = folder_;
  folder.aliasing_ = aliasing_;
  return folder;
}

absl::StatusOr<Source> Source::OpenSibling(std::string_view name) const {
  if (!StaysInsideFolder(name)) {
    return Invalid(Quote(name), " leads outside the folder");
  }
  if (!folder_) return absl::NotFoundError("a stream has no " + Quote(name));
  const std::filesystem::path folder = folder_->empty() ? "." : *folder_;
  TW_ASSIGN_OR_RETURN(Source sibling, OpenOne(folder / name));
  sibling.aliasing_ = aliasing_;
  return sibling;
}

}  // namespace tensorwire::internal
