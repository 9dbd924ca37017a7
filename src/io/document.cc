#include "tensorwire/document.h"

#include <algorithm>
#include <filesystem>
#include <limits>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "core/text.h"
#include "core/unicode.h"
#include "io/archive_layout.h"
#include "io/compression.h"
#include "io/formats.h"

namespace tensorwire {
namespace internal {
namespace {

constexpr size_t kHeadSize = 4096;

enum class Holds { kValue, kValueOrMessage, kNamedValues, kRecords };

struct Format {
  std::string_view name;
  std::array<std::string_view, 6> extensions;
  std::string_view summary;
  Holds holds;
  // `magic` overrules the extension. `resembles` only settles what that leaves
  // open.
  bool (*magic)(std::string_view) = nullptr;
  bool (*resembles)(std::string_view) = nullptr;
  ReadFunction* read = nullptr;
  StreamFunction* stream = nullptr;
  WriteFunction* write = nullptr;
  bool checksummed = false;
};

template <const std::string_view& kMagic>
bool StartsWith(std::string_view head) {
  return head.starts_with(kMagic);
}
constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr std::string_view kHurrayMagic = "HRRY";
bool StartsLikeZip(std::string_view head) {
  return head.starts_with("PK\3\4") || head.starts_with("PK\5\6");
}

// The first row is the default.
constexpr auto kFormats = std::to_array<Format>({
    {.name = "pb",
     .extensions = {".pb", ".binpb"},
     .summary = "a binary message",
     .holds = Holds::kValueOrMessage,
     .read = ReadBinaryMessage,
     .write = WriteBinaryMessage},
    {.name = "delimited",
     .extensions = {},
     .summary = "a binary message after its length",
     .holds = Holds::kValueOrMessage,
     .read = ReadDelimitedMessage,
     .write = WriteDelimitedMessage},
    {.name = "pbtxt",
     .extensions = {".pbtxt", ".txtpb", ".textproto"},
     .summary = "a text message",
     .holds = Holds::kValueOrMessage,
     .resembles = StartsLikeTextMessage,
     .read = ReadTextMessage,
     .write = WriteTextMessage},
    {.name = "json",
     .extensions = {".json"},
     .summary = "a message in proto3 JSON",
     .holds = Holds::kValueOrMessage,
     .resembles = StartsLikeJsonObject,
     .read = ReadJsonMessage,
     .write = WriteJsonMessage},
    {.name = "values",
     .extensions = {".json"},
     .summary = "plain JSON: nested lists, or a sparse object",
     .holds = Holds::kValue,
     .resembles = StartsLikeValues,
     .read = ReadValues,
     .write = WriteValues},
    {.name = "sparse",
     .extensions = {},
     .summary = "the TensorProto of tf.io.serialize_sparse",
     .holds = Holds::kValue,
     .read = ReadSerializedSparse,
     .write = WriteSerializedSparse},
    {.name = "npy",
     .extensions = {".npy"},
     .summary = "a NumPy array",
     .holds = Holds::kValue,
     .magic = StartsWith<kNpyMagic>,
     .read = ReadNpy,
     .write = WriteNpy},
    {.name = "npz",
     .extensions = {".npz"},
     .summary = "NumPy arrays by name",
     .holds = Holds::kNamedValues,
     .magic = StartsLikeZip,
     .read = ReadNpz,
     .write = WriteNpz,
     .checksummed = true},
    {.name = "twa",
     .extensions = {".twa"},
     .summary = "a tensorwire archive",
     .holds = Holds::kNamedValues,
     .magic = StartsWith<kArchiveMagic>,
     .read = ReadTwa,
     .write = WriteTwa,
     .checksummed = true},
    {.name = "hurray",
     .extensions = {".hrry"},
     .summary = "a Hurray file",
     .holds = Holds::kNamedValues,
     .magic = StartsWith<kHurrayMagic>,
     .read = ReadHurray,
     .write = WriteHurray},
    {.name = "tfrecord",
     .extensions = {".tfrecord", ".tfrecords", ".tfrec", ".gz", ".zlib", ".zz"},
     .summary = "a stream of messages",
     .holds = Holds::kRecords,
     .magic = StartsWithRecord,
     .stream = ReadRecords,
     .write = WriteRecords,
     .checksummed = true},
    {.name = "safetensors",
     .extensions = {".safetensors"},
     .summary = "dense tensors by name",
     .holds = Holds::kNamedValues,
     .magic = StartsLikeSafetensors,
     .read = ReadSafetensors,
     .write = WriteSafetensors},
});

std::string ExtensionOf(std::string_view path) {
  return absl::AsciiStrToLower(
      std::filesystem::path(path).extension().string());
}

bool HasExtension(const Format& format, std::string_view extension) {
  return !extension.empty() &&
         std::ranges::count(format.extensions, extension) > 0;
}

std::string FormatNames() {
  return absl::StrJoin(
      kFormats, ", ",
      [](std::string* out, const Format& format) { *out += format.name; });
}

absl::StatusOr<const Format*> FormatNamed(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(ToAbsl(name));
  for (const Format& format : kFormats) {
    if (format.name == lower || HasExtension(format, "." + lower))
      return &format;
  }
  return Invalid("unknown format ", Quote(name), "; expected one of ",
                 FormatNames());
}

const Format& DetectFormat(std::string_view head, std::string_view file_name,
                           const ReadOptions& options) {
  for (const Format& format : kFormats) {
    if (format.magic != nullptr && format.magic(head)) return format;
  }
  const std::string extension = ExtensionOf(file_name);
  // The later of two rows that fit is the more specific.
  const Format* best = kFormats.data();
  int best_score = 0;
  for (const Format& format : kFormats) {
    const bool fits_type =
        options.type.empty() || format.holds == Holds::kValueOrMessage;
    const bool resembles =
        fits_type && format.resembles != nullptr && format.resembles(head);
    const int score =
        (HasExtension(format, extension) ? 2 : 0) + (resembles ? 1 : 0);
    if (score > best_score || (score == best_score && resembles)) {
      best = &format;
      best_score = score;
    }
  }
  return *best;
}

const Entry* FindEntry(const std::vector<Entry>& entries,
                       std::string_view name) {
  for (const Entry& entry : entries) {
    if (entry.name == name) return &entry;
    if (const Entry* member = FindEntry(entry.members, name)) return member;
  }
  return nullptr;
}

std::string EntryNames(const Document& document) {
  std::vector<std::string_view> names;
  names.reserve(document.entries.size());
  for (const Entry& entry : document.entries) names.push_back(entry.name);
  return QuoteAll(names);
}

absl::StatusOr<Document> PickRecord(const Document& stream, int64_t index) {
  if (stream.records == nullptr)
    return Invalid("it has no records to index (--index)");
  while (true) {
    TW_ASSIGN_OR_RETURN(const auto record, stream.records->Next());
    if (!record) {
      return absl::OutOfRangeError(Cat("there is no record ", index,
                                       " among its ",
                                       stream.records->records_read()));
    }
    if (stream.records->records_read() - 1 != index) continue;
    return Annotate(stream.read_record({*record, stream.records}),
                    Cat("record ", index));
  }
}

absl::StatusOr<Document> Narrow(Document document, const std::string& file_name,
                                const ReadOptions& options) {
  const std::string format = document.format;
  if (options.index) {
    TW_ASSIGN_OR_RETURN(document, PickRecord(document, *options.index));
  }
  if (!options.tags.empty()) {
    if (!document.model)
      return Invalid("it is not a model, so it has no tags (--tags)");
    TW_ASSIGN_OR_RETURN(const MetaGraph* graph,
                        document.model->Select(options.tags));
    document.model = Model{{*graph}};
  }
  if (!document.named && document.entries.size() == 1) {
    const std::string stem = std::filesystem::path(file_name).stem();
    document.entries[0].name =
        options.name.value_or(stem.empty() || stem == "-" ? "value" : stem);
  } else if (options.name) {
    const Entry* const entry = FindEntry(document.entries, *options.name);
    if (entry == nullptr) {
      return absl::NotFoundError(Cat("no entry ", Quote(*options.name),
                                     "; it has ", EntryNames(document)));
    }
    document = {.entries = {*entry}, .named = true};
  }
  document.format = format;
  return document;
}

absl::StatusOr<Document> ReadInput(InputFile input,
                                   const std::string& file_name,
                                   ReadOptions options) {
  const Format* format = nullptr;
  if (options.format.empty()) {
    TW_ASSIGN_OR_RETURN(const std::string_view head, input.Peek(kHeadSize));
    format = &DetectFormat(head.substr(0, kHeadSize), file_name, options);
  } else {
    TW_ASSIGN_OR_RETURN(format, FormatNamed(options.format));
  }
  // A SavedModel starts with the very bytes of a float32 tensor.
  if (options.type.empty() &&
      absl::AsciiStrToLower(std::filesystem::path(file_name).stem().string()) ==
          "saved_model") {
    options.type = "SavedModel";
  }
  Document document;
  if (format->stream != nullptr) {
    TW_ASSIGN_OR_RETURN(document, format->stream(std::move(input), options));
  } else {
    TW_ASSIGN_OR_RETURN(const SharedBytes bytes, std::move(input).ReadAll());
    TW_ASSIGN_OR_RETURN(document, format->read(bytes, options));
  }
  document.format = format->name;
  return Narrow(std::move(document), file_name, options);
}

// What every container asks of its names and its metadata.
absl::Status CheckNames(const Document& document) {
  if (!document.named && document.entries.empty())
    return document.OnlyValue().status();
  std::set<std::string_view> names;
  for (const Entry& entry : document.entries) {
    if (!IsUtf8(entry.name))
      return Invalid(EntryLabel(entry.name),
                     ": the name is not UTF-8; give another");
    if (!names.insert(entry.name).second)
      return Invalid(EntryLabel(entry.name), ": the name is used twice");
  }
  for (const auto& [key, value] : document.metadata) {
    if (!IsUtf8(key) || !IsUtf8(value))
      return Invalid("metadata ", Quote(key), " is not UTF-8");
  }
  return absl::OkStatus();
}

absl::Status WriteAs(const Format& format, const Document& document, Sink& sink,
                     const WriteOptions& options) {
  if (document.records != nullptr && format.holds != Holds::kRecords) {
    const bool many = format.holds == Holds::kNamedValues;
    TW_ASSIGN_OR_RETURN(
        const Document entries,
        RecordsAsEntries(document,
                         many ? std::numeric_limits<int64_t>::max() : 1));
    return WriteAs(format, entries, sink, options);
  }
  if (format.holds == Holds::kNamedValues)
    TW_RETURN_IF_ERROR(CheckNames(document));
  return CatchOutOfMemory(
      [&] { return format.write(document, sink, options); });
}

}  // namespace

std::string LeadingText(std::string_view head) {
  std::string storage;
  // The head may end inside a character.
  absl::StatusOr<std::string_view> text = DecodeSavedText(head, storage);
  if (!text.ok()) text = storage;
  const auto is_binary = [](char c) {
    return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c);
  };
  if (std::ranges::any_of(*text, is_binary)) return {};
  return std::string(absl::StripLeadingAsciiWhitespace(ToAbsl(*text)));
}

Document LoneValue(Value value) {
  return {.entries = {Entry::Of("", std::move(value))}};
}

std::string EntryLabel(std::string_view name) { return "entry " + Quote(name); }

Entry RefusedEntry(const std::string& name, const std::string& reason) {
  const absl::Status status =
      absl::UnimplementedError(Cat(EntryLabel(name), ": ", reason));
  return {name, [status] { return absl::StatusOr<Value>(status); }};
}

absl::StatusOr<Tensor> LoadDense(const Entry& entry, std::string_view format) {
  TW_ASSIGN_OR_RETURN(Value value, entry.load());
  if (auto* dense = std::get_if<Tensor>(&value)) return std::move(*dense);
  return Invalid(EntryLabel(entry.name), ": ", format,
                 " holds dense tensors only, not ", SpecOf(value),
                 "; use .twa or .pb");
}

}  // namespace internal

using internal::Invalid;

Entry Entry::Of(std::string name, Value value) {
  return {
      std::move(name),
      [value = std::move(value)]() -> absl::StatusOr<Value> { return value; }};
}

absl::StatusOr<Value> Document::OnlyValue() const {
  if (records != nullptr) {
    TW_ASSIGN_OR_RETURN(const Document only,
                        internal::RecordsAsEntries(*this, 1));
    return only.OnlyValue();
  }
  if (entries.size() == 1) return entries[0].load();
  if (entries.empty()) return Invalid("the input holds no tensor");
  return Invalid(
      "the input has ", entries.size(),
      " entries; choose one with --name: ", internal::EntryNames(*this));
}

absl::StatusOr<Document> ReadDocument(InputFile input,
                                      const std::string& file_name,
                                      const ReadOptions& options) {
  return internal::CatchOutOfMemory([&] {
    return internal::ReadInput(std::move(input), file_name, options);
  });
}

absl::StatusOr<Document> ReadDocument(const std::string& path,
                                      const ReadOptions& options) {
  const std::string label = path == "-" ? "standard input" : Printable(path);
  if (std::error_code ignored;
      path != "-" && std::filesystem::is_directory(path, ignored)) {
    TW_ASSIGN_OR_RETURN(Model model, Model::Load(path, options.limits));
    return Annotate(
        internal::Narrow({.format = "SavedModel", .model = std::move(model)},
                         path, options),
        label);
  }
  TW_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(path));
  TW_ASSIGN_OR_RETURN(
      Document document,
      Annotate(ReadDocument(std::move(input), path, options), label));
  for (Entry& entry : document.entries) {
    entry.load = [label, load = std::move(entry.load)] {
      return Annotate(load(), label);
    };
  }
  return document;
}

absl::Status WriteDocument(const Document& document, Sink* sink,
                           const WriteOptions& options) {
  TW_ASSIGN_OR_RETURN(const internal::Format* format,
                      internal::FormatNamed(options.format));
  return internal::WriteAs(*format, document, *sink, options);
}

absl::Status WriteDocument(const Document& document, const std::string& path,
                           const WriteOptions& options) {
  WriteOptions resolved = options;
  if (!resolved.compression) resolved.compression = CompressionOf(path);
  for (const internal::Format& format : internal::kFormats) {
    if (resolved.format.empty() &&
        HasExtension(format, internal::ExtensionOf(path))) {
      resolved.format = format.name;
    }
  }
  TW_ASSIGN_OR_RETURN(const auto file,
                      OutputFile::Create(path, options.output));
  if (resolved.format.empty()) {
    return Invalid("cannot tell the output format from ", internal::Quote(path),
                   "; name it (--to), as one of ", internal::FormatNames());
  }
  TW_RETURN_IF_ERROR(WriteDocument(document, file.get(), resolved));
  return file->Commit();
}

std::vector<FormatInfo> AllFormats() {
  std::vector<FormatInfo> all;
  for (const internal::Format& format : internal::kFormats) {
    all.push_back({format.name,
                   {format.extensions.begin(), format.extensions.end()},
                   format.summary,
                   format.checksummed});
    std::erase(all.back().extensions, "");
  }
  return all;
}

Compression CompressionOf(std::string_view path) {
  const std::string extension = internal::ExtensionOf(path);
  if (extension == ".gz") return Compression::kGzip;
  return extension == ".zlib" || extension == ".zz" ? Compression::kZlib
                                                    : Compression::kNone;
}

}  // namespace tensorwire
