#ifndef TENSORWIRE_IO_DOCUMENT_FORMAT_H_
#define TENSORWIRE_IO_DOCUMENT_FORMAT_H_

// A format is one constant in src/io/formats, and one row of table.cc there.

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "io/document/entries.h"
#include "io/document/source.h"
#include "tensorwire/message.h"
#include "tensorwire/rest.h"

namespace tensorwire::internal {

enum class Holds { kValue, kValueOrMessage, kNamedValues, kRecords };

struct Format {
  std::string_view name;
  std::array<std::string_view, 6> extensions = {};
  std::string_view summary;
  Holds holds;
  // Tests of Source::Head. `magic` overrules the extension, and `resembles`
  // only settles what that leaves open.
  bool (*magic)(std::string_view) = nullptr;
  bool (*resembles)(std::string_view) = nullptr;
  size_t head_size = kHeadSize;  // For `resembles`.
  bool (*takes_folder)(const Source&) = nullptr;
  // What to open for a path that stands for another, as the prefix of a
  // checkpoint does. Empty if the path means nothing to this format.
  absl::StatusOr<std::string> (*locate)(const std::string& path) = nullptr;
  // Tensors alias the input wherever they can. Null if it is only written.
  absl::StatusOr<Document> (*read)(Source&, const ReadOptions&) = nullptr;
  absl::Status (*write)(const Document&, Sink&, const WriteOptions&) = nullptr;
  // In place of `write`, for a format of several files.
  absl::Status (*write_files)(const Values&, const std::string& path,
                              const WriteOptions&) = nullptr;
  // For a format that is a run of records, which can be cut into shards: the
  // next record of what `write` gave, with its framing.
  absl::StatusOr<std::string_view> (*peek_record)(InputFile&) = nullptr;
  bool is_table = false;  // Whether logs are written as their scalars.
  bool keeps_extras = false;
  bool keeps_metadata = false;   // As every format of named values does.
  bool keeps_row_count = false;  // Of a table without columns.
  bool checksummed = false;
  std::optional<MessageFormat> encoding = {};  // If it is one protobuf message.
  std::optional<RestForm> rest_form =
      {};  // If it is a body of Serving's REST API.
};

// Format::read, from a function that takes all the bytes at once.
template <auto kRead>
absl::StatusOr<Document> ReadWhole(Source& source, const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(const SharedBytes bytes, source.ReadAll());
  return kRead(bytes, options);
}

// Format::read, from a function that reads an index now and each entry later.
template <auto kRead>
absl::StatusOr<Document> ReadInParts(Source& source,
                                     const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(const RandomAccessFile file, source.RandomAccess());
  return kRead(file, options);
}

// Format::write, from a function that takes values.
template <auto kWrite>
absl::Status WriteValuesWith(const Document& document, Sink& sink,
                             const WriteOptions& options) {
  return kWrite(document.values(), sink, options);
}

// The first is the default, and the first that locates a path has it.
std::span<const Format* const> FormatTable();

absl::StatusOr<const Format*> FormatNamed(std::string_view name);
absl::StatusOr<const Format*> DetectFormat(Source& source,
                                           const ReadOptions& options);
absl::StatusOr<const Format*> FormatOfOutput(const std::string& path);

// As ReadDocument. Unless it is empty, `label` starts each error, also those of
// later loads and records.
absl::StatusOr<Document> ReadSource(Source source, ReadOptions options,
                                    const std::string& label);

// `head` as UTF-8 from its first word on, or empty if it is not text.
std::string LeadingText(std::string_view head);

// Says what the bytes are, if TensorFlow's users are likely to have them and we
// do not read them; otherwise OK. The head of the file is enough.
absl::Status RefuseUnsupported(std::string_view bytes);

// Likewise by its name, for a file that could not be read.
absl::Status RefuseUnsupportedName(const std::string& path);

// Says so if the bytes are an ONNX model, or a sequence or the like of ONNX
// tensors; otherwise OK.
absl::Status RefuseOtherOnnxMessage(std::string_view file);

// Also by its end, for a file that no format claims: a V1 checkpoint ends as
// the index of any other does.
absl::Status RefuseUnsupportedWhole(std::string_view file);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DOCUMENT_FORMAT_H_
