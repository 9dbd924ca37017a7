#ifndef TENSORWIRE_DOCUMENT_H_
#define TENSORWIRE_DOCUMENT_H_

// Reads and writes a file of any supported format. The functions are
// thread-safe; a Document is for one thread at a time. A Document keeps its
// file alive. Its records, if it has any, can be read only once.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/content.h"
#include "tensorwire/feature.h"
#include "tensorwire/file.h"
#include "tensorwire/tfrecord.h"

namespace tensorwire {

// What a file holds.
struct Document {
  using Content = std::variant<Values, Message, StoredModel, Records>;
  enum class Kind { kValue, kNamedValues, kMessage, kModel, kRecords };

  Document() = default;
  // NOLINTBEGIN(google-explicit-constructor): each of them is a document.
  Document(Values values) : content(std::move(values)) {}
  Document(Message message) : content(std::move(message)) {}
  Document(StoredModel model) : content(std::move(model)) {}
  Document(Records records) : content(std::move(records)) {}
  // NOLINTEND(google-explicit-constructor)

  Kind kind() const;

  // The values, a message's tensors, or a model's variables. A stream has none
  // until AsEntries reads it.
  const Values& values() const;

  // These are null for other content. A model has a message too.
  const Message* message() const;
  const StoredModel* model() const {
    return std::get_if<StoredModel>(&content);
  }
  const Records* records() const { return std::get_if<Records>(&content); }

  // The document's only value, which may be a stream's only record or column.
  // Fails, listing the names, if there are others.
  absl::StatusOr<Value> OnlyValue() const;

  Content content;
  std::string format;
  std::string path;  // Or the pattern. Empty if it was not read by path.
  // Set if the bytes also parse as another message type. It names that type.
  absl::Status doubt;
  // The event files in and below the folder of a checkpoint or a model.
  std::optional<Records> logs;
};

// What the entries of a checkpoint are called.
enum class Names {
  kKeys,       // By their place among the saved objects, as in "variables/7".
  kVariables,  // By variable name, as in "hidden/kernel", without copies.
};

struct ReadOptions {
  std::string format = {};  // The default goes by content, then by extension.
  std::string type = {};    // Of a message. The default is TensorProto, or else
                            // the one type that fits.
  // The type of plain JSON, which does not record one. If both are unset, it
  // reads as bool, int64, float64 or string, and as ragged if its rows differ
  // in length. `spec` overrides `dtype`, and the value must fit it. With a
  // sparse spec, the result of serialize_sparse is read too. `dtype` also gives
  // the type of a .npy file of raw bytes, such as bfloat16.
  std::optional<DType> dtype = {};
  std::optional<ValueSpec> spec = {};
  // These select one record, one entry or one MetaGraph. A lone value, which
  // has no name of its own, is given `name`.
  std::optional<int64_t> index = {};
  std::optional<std::string> name = {};
  std::vector<std::string> tags = {};
  // By default each load copies its entry from the file, and fails with
  // kFailedPrecondition if the file has changed. Otherwise the file is mapped,
  // and tensors are views of it: see WatchMappedFiles. Only kAlways gives
  // tensors that are strided or unaligned.
  Aliasing aliasing = Aliasing::kNever;
  bool lenient = false;
  Limits limits = {};
  // Called with the number of bytes of a stream that have been read, or of a
  // file that have been verified.
  std::function<void(int64_t)> on_progress = nullptr;
  // As in RecordReaderOptions: if set, damaged records are skipped.
  std::function<void(const absl::Status&)> on_damage = nullptr;
  // For JSON Lines: gives the dtypes of the features that it lists. The others
  // are inferred.
  std::optional<ExampleSpec> features = {};
  // Keeps the entries whose names fit one of these shell patterns, or contain
  // one. If empty, all are kept.
  std::vector<std::string> match = {};
  // Keeps the first records of a stream, or the first rows of each entry. What
  // follows them in a stream is not read. If unset, all are kept.
  std::optional<int64_t> head = {};
  // These two are for a checkpoint or a model, and do nothing to other files.
  Names names = Names::kKeys;
  bool skip_optimizer = false;  // If set, optimizer state is left out.
  // Called with each warning, such as that an event file is still being
  // written. If unset, warnings are dropped.
  std::function<void(std::string_view)> on_note = nullptr;
  // Called with Document::doubt, if that is set. Use it with the functions that
  // open files but do not return their documents.
  std::function<void(const absl::Status&)> on_doubt = nullptr;
  // How many threads may read, inflate and parse: see threads.h.
  int threads = 1;
};

// Opens a file. Entries and records are read when you ask for them. `path` may
// also be a folder, the prefix of a checkpoint, a pattern for the shards of a
// dataset, or "-".
absl::StatusOr<Document> ReadDocument(const std::string& path,
                                      const ReadOptions& options = {});
// `file_name` is not opened. It gives the extension, and the name of a single
// value.
absl::StatusOr<Document> ReadDocument(InputFile input,
                                      const std::string& file_name,
                                      const ReadOptions& options = {});

struct NamedFile {
  std::string name;
  std::string path;
  bool as_bytes = false;  // For ReadInputs: the file, undecoded, is one string.
};

// An entry for each file: its only value, or else its entry of that name. A
// file is opened when its entry is loaded.
absl::StatusOr<Values> ReadNamedFiles(std::span<const NamedFile> files,
                                      const ReadOptions& options = {});

// The document's values. For a stream they are its columns, or else its records
// as entries "0", "1" and so on, and are kept in a temporary file. The entries
// of Document::logs come last.
absl::StatusOr<Values> AsEntries(const Document& document,
                                 const Limits& limits = {});
// The same, without a copy of what may be many thousands of entries.
absl::StatusOr<Values> AsEntries(Document&& document,
                                 const Limits& limits = {});

// Casts the entries or columns to `dtype`. If there are several, a float dtype
// changes only the floats.
absl::StatusOr<Document> CastEntries(Document document, DType dtype);

struct WriteOptions {
  std::string format = {};  // The default goes by extension.
  EncodeOptions encode = {};
  // The default is the form that was read, or else CompositeForm::kVariant.
  std::optional<CompositeForm> form = {};
  // For TFRecord and .npz. The default goes by extension: see CompressionOf.
  std::optional<Compression> compression = {};
  bool drop_unknown_fields = false;  // As in SerializeOptions.
  // Bounds what the output adds to the input: the padding of .npy strings, and
  // the fill of all the records that become entries.
  Limits limits = {};
  OutputOptions output = {};
  // Called for each loss that is allowed: metadata that is left out, and
  // fractions that are rounded for an Example. If unset, these notes are
  // dropped.
  std::function<void(std::string_view)> on_omission = nullptr;
  // How many threads may encode and compress: see threads.h.
  int threads = 1;
};

// Writes the whole file or nothing. If the format cannot hold an entry, the
// error names it and says why. A path such as "train@4.tfrecord" writes that
// many shards, all or none.
absl::Status WriteDocument(const Document& document, const std::string& path,
                           const WriteOptions& options = {});
// `options.format` must be set, to a format that is a single file.
absl::Status WriteDocument(const Document& document, Sink* sink,
                           const WriteOptions& options);

// The same for values, as in WriteDocument({.entries = {...}}, path).
absl::Status WriteDocument(Values values, const std::string& path,
                           const WriteOptions& options = {});
absl::Status WriteDocument(Values values, Sink* sink,
                           const WriteOptions& options);

struct FormatInfo {
  std::string_view name;
  std::vector<std::string_view> extensions;  // Such as ".npy".
  std::string_view summary;
  bool checksummed;  // Whether reading everything detects any damage.
};

// The formats that can be both read and written.
std::vector<FormatInfo> AllFormats();
// By name or extension, in any letter case.
absl::StatusOr<FormatInfo> FormatInfoOf(std::string_view name);

// The format that WriteDocument takes for this name, by its extension.
absl::StatusOr<FormatInfo> FormatOfPath(const std::string& path);

// kGzip for .gz, kZlib for .zlib and .zz, and otherwise kNone.
Compression CompressionOf(std::string_view path);

}  // namespace tensorwire

#endif  // TENSORWIRE_DOCUMENT_H_
