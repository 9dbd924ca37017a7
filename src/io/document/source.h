#ifndef TENSORWIRE_IO_DOCUMENT_SOURCE_H_
#define TENSORWIRE_IO_DOCUMENT_SOURCE_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "tensorwire/file.h"

namespace tensorwire::internal {

// What a format reads: a file, a pipe, bytes in memory, or a folder.
class Source {
 public:
  static absl::StatusOr<Source> Open(const std::string& path);
  // It has no siblings: `file_name` only lends its extension and its stem.
  Source(InputFile input, std::string file_name)
      : path_(std::move(file_name)), input_(std::move(input)) {}

  const std::string& path() const { return path_; }
  bool is_folder() const { return !input_; }

  // The first 4 KiB, valid until the source is read. Empty for a folder.
  absl::StatusOr<std::string_view> Head();
  // These two use the source up.
  absl::StatusOr<InputFile> Stream();
  absl::StatusOr<SharedBytes> ReadAll();

  // What lies beside this file, or inside this folder. `name` may come from a
  // file, so it is refused if it would lead anywhere else.
  absl::StatusOr<Source> OpenSibling(std::string_view name) const;

 private:
  explicit Source(std::string folder) : path_(folder), folder_(folder) {}

  std::string path_;
  std::optional<InputFile> input_;
  std::optional<std::string> folder_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DOCUMENT_SOURCE_H_
