#ifndef TENSORWIRE_DOCUMENT_H_
#define TENSORWIRE_DOCUMENT_H_

// Any supported file, read and written through one table of formats. The
// functions are thread-safe; a Document is for one thread at a time.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "tensorwire/archive.h"
#include "tensorwire/composite.h"
#include "tensorwire/file.h"
#include "tensorwire/signature.h"
#include "tensorwire/tfrecord.h"

namespace tensorwire {

namespace internal {
class Outliner;
}  // namespace internal

// A value that is read when it is needed. It keeps its file alive.
struct Entry {
  static Entry Of(std::string name, Value value);

  std::string name;
  std::function<absl::StatusOr<Value>()> load;
  std::vector<Entry> members = {};  // Parts that have names of their own.
  std::optional<CompositeForm> form = {};  // In which a TensorProto held it.
  int64_t filled = 0;  // Elements that its TensorProto left to the fill rule.
  // Set if an index tells it, so that a listing need not load the value.
  std::optional<TensorSpec> spec = {};
  std::string full_name = {};  // If `name` is short for it, as in a checkpoint.
};

// What a file holds. Several parts can be set: a request is a message, and has
// an entry for each input.
struct Document {
  enum class Kind {
    kValue,        // One entry.
    kNamedValues,  // Any number of entries.
    kMessage,      // `message`, and an entry for each of its tensors.
    kModel,    // `model`, with a SavedModel's variables or a server's reply.
    kRecords,  // `records` and `read_record`.
  };

  Kind kind() const;
  // The only entry's value. Fails, listing the names, if there are others.
  absl::StatusOr<Value> OnlyValue() const;

  std::string format = {};
  std::vector<Entry> entries = {};
  // False for a lone value, whose entry is merely named after its file.
  bool named = false;
  Metadata metadata = {};
  // Any message but TensorProto, which is an entry.
  std::shared_ptr<const google::protobuf::Message> message = {};
  std::optional<Model> model = {};
  // A stream, which can be read once: OnlyValue and WriteDocument use it up,
  // for every copy of the document.
  std::shared_ptr<RecordReader> records = {};
  // Reads one record. Under Aliasing::kAlways the result aliases its argument,
  // which `records` reuses; otherwise a record without an owner is copied.
  std::function<absl::StatusOr<Document>(SharedBytes)> read_record = {};
  // Not OK if the file is as sound when read in another way, which this
  // advises.
  absl::Status doubt = {};
  // Set if the records together make columns, as Examples do. It uses `records`
  // up, and gives named values. Given a name, it may refuse to load the others.
  std::function<absl::StatusOr<Document>(
      const std::optional<std::string>& name)>
      read_columns = {};
  // With it: "Event", or "Example", also for SequenceExamples.
  std::string record_type = {};
  // Set if the same records can be read once more.
  std::function<absl::StatusOr<RecordReader>()> reopen = {};
  std::shared_ptr<internal::Outliner> outliner = {};  // For WriteSummary.
  // What is no weight, such as a checkpoint's object graph. It can be chosen by
  // name, and only a checkpoint is written with it.
  std::vector<Entry> extras = {};
  // The file that it was read from, for the errors of `records`. May be empty.
  std::string label = {};
};

struct ReadOptions {
  std::string format = {};  // The default goes by content, then by extension.
  std::string type = {};    // Of a message. The default is TensorProto, or else
                            // the one type that fits.
  // For `values` JSON, which has no types of its own. Without these it reads as
  // bool, int64, float64 or string, and as ragged if its rows differ in length.
  // A spec overrules the dtype, and the value must fit it. A sparse one also
  // reads serialize_sparse's result. The dtype also names one that .npy lacks.
  std::optional<DType> dtype = {};
  std::optional<ValueSpec> spec = {};
  // These narrow the document to one record, one entry or one MetaGraph. A lone
  // value, which has no name of its own, is given `name`.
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
  // Hears how many bytes of a stream have been read, or of a file verified.
  std::function<void(int64_t)> on_progress = nullptr;
  // As in RecordReaderOptions: if set, damaged records are skipped.
  std::function<void(const absl::Status&)> on_damage = nullptr;
  // For JSON Lines: the dtypes of the features that it names.
  std::optional<ExampleSpec> features = {};
  // Keeps the entries whose names fit a shell's pattern, or else contain it.
  std::string match = {};
  // Hears of what is no fault, such as an event file that is still being
  // written.
  std::function<void(std::string_view)> on_note = nullptr;
};

// `path` may be a folder, the prefix of a checkpoint, a pattern for the shards
// of a dataset, or "-".
absl::StatusOr<Document> ReadDocument(const std::string& path,
                                      const ReadOptions& options = {});
// `file_name` only lends its extension and its stem.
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
absl::StatusOr<Document> ReadNamedFiles(std::span<const NamedFile> files,
                                        const ReadOptions& options = {});

// A stream's columns, or else its records as entries "0", "1" and so on. Any
// other document stays as it is.
absl::StatusOr<Document> AsEntries(const Document& document,
                                   const Limits& limits = {});

// The same entries, which load as `dtype`.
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
  // Hears of what is not a value and is left out, such as metadata.
  std::function<void(std::string_view)> on_omission = nullptr;
};

// What the format cannot hold is refused by entry name and reason.
absl::Status WriteDocument(const Document& document, const std::string& path,
                           const WriteOptions& options = {});
// `options.format` must be set, and not to one of several files.
absl::Status WriteDocument(const Document& document, Sink* sink,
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

// kGzip for .gz, kZlib for .zlib and .zz, and otherwise kNone.
Compression CompressionOf(std::string_view path);

}  // namespace tensorwire

#endif  // TENSORWIRE_DOCUMENT_H_
