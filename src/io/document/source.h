#ifndef TENSORWIRE_IO_DOCUMENT_SOURCE_H_
#define TENSORWIRE_IO_DOCUMENT_SOURCE_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "io/file/random_access_file.h"
#include "tensorwire/file.h"

namespace tensorwire::internal {

inline constexpr size_t kHeadSize = 4096;

bool StaysInsideFolder(std::string_view name);

// What a format reads: a file, a pipe, bytes in memory, or a folder.
class Source {
 public:
  // Of the shards of a pattern, it opens the first that is not empty.
  static absl::StatusOr<Source> Open(const std::string& path);
  // It has no siblings: `file_name` only lends its extension and its stem.
  Source(InputFile input, std::string file_name)
      : path_(std::move(file_name)), input_(std::move(input)) {}

  // That very folder, where Open would look for something inside it.
  static Source OfFolder(std::string folder) {
    return Source(std::move(folder));
  }

  const std::string& path() const { return path_; }
  bool is_folder() const { return !input_; }

  // Empty unless a pattern matched several files. Only a format that asks for
  // these can read those.
  const std::vector<std::string>& shards() const { return shards_; }
  // Whether Open(path()) would give the same bytes again.
  bool can_reopen() const;

  // The first bytes, valid until the source is used. Empty for a folder.
  absl::StatusOr<std::string_view> Head(size_t size = kHeadSize);
  // Whether ReadAll and RandomAccess give views or copies, here and in
  // siblings.
  void set_aliasing(Aliasing aliasing) { aliasing_ = aliasing; }
  // What errors call it. A stream adds this to those that turn up later.
  const std::string& label() const { return label_; }
  void set_label(std::string label) { label_ = std::move(label); }

  // These three use the source up.
  absl::StatusOr<InputFile> Stream();
  absl::StatusOr<SharedBytes> ReadAll();
  absl::StatusOr<RandomAccessFile> RandomAccess();

  // What lies beside this file, or inside this folder. `name` may come from a
  // file, so it is refused if it would lead anywhere else.
  absl::StatusOr<Source> OpenSibling(std::string_view name) const;
  // A source with the same siblings, to keep for later.
  Source Folder() const;

 private:
  static absl::StatusOr<Source> OpenOne(const std::string& path);
  explicit Source(std::string folder) : path_(folder), folder_(folder) {}

  std::string path_;
  std::string label_;
  std::optional<InputFile> input_;
  std::optional<std::string> folder_;
  std::vector<std::string> shards_;
  Aliasing aliasing_ = Aliasing::kNever;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DOCUMENT_SOURCE_H_
