// Recognizes files that we do not read, so that the error can say what they
// are.

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/base/errors.h"
#include "core/base/raw_bytes.h"
#include "core/wire/wire_format.h"
#include "io/document/format.h"
#include "io/file/binary_fields.h"
#include "io/records/compression.h"
#include "io/rest/body.h"
#include "tensorwire/onnx.h"

namespace tensorwire::internal {
namespace {

constexpr std::string_view kCsvTable =
    "a CSV table, which tensorwire does not read; save it as JSON Lines";
constexpr std::string_view kOnnxModel =
    "an ONNX model, which tensorwire does not read";
constexpr std::string_view kTensorFlowJs =
    "a TensorFlow.js model, which tensorwire does not read; give the "
    "SavedModel that it was made from";
constexpr std::string_view kPickle =
    "a Python pickle, which tensorwire does not read; save its arrays as .npz "
    "or safetensors";

// Blocks of a big-endian length and raw Snappy: a varint, and then a literal.
bool IsSnappyShard(std::string_view bytes) {
  if (bytes.size() < 16 || bytes[0] != 0) return false;
  uint64_t expanded = 0;
  const char* const tag = ReadVarint(&bytes[4], &bytes[9], expanded);
  const uint64_t packed = __builtin_bswap32(Load<uint32_t>(bytes.data()));
  return tag != nullptr && (*tag & 3) == 0 && expanded >= 8 && packed > 0 &&
         packed < 2 * expanded && expanded < 32 * packed;
}

struct Magic {
  std::string_view bytes;
  std::string_view what;
  size_t offset = 0;
};

constexpr auto kMagics = std::to_array<Magic>({
    {"version https://git-lfs",
     "a Git LFS pointer, not the file; run git lfs pull"},
    {"\x89HDF\r\n\x1A\n",
     "HDF5, which tensorwire does not read; export a Keras model as a "
     "SavedModel"},
    {"TFL3", "a TensorFlow Lite model, which tensorwire does not read", 4},
    {"\x83\xAF\x70\xD1\x0D\x88\x4A\x3F",
     "a chunked SavedModel (saved_model.cpb), which tensorwire does not read"},
    {"\xFF\xD8\xFF", "a JPEG image; decode it to an array first"},
    {"\x89PNG\r\n", "a PNG image; decode it to an array first"},
    {"GIF8", "a GIF image; decode it to an array first"},
    {"WEBPVP8", "a WebP image; decode it to an array first", 8},
    {{"II*\0", 4}, "a TIFF image; decode it to an array first"},
    {{"MM\0*", 4}, "a TIFF image; decode it to an array first"},
    {"WAVEfmt", "a WAV sound; decode it to an array first", 8},
    {"sNaPpY", "Snappy data, which tensorwire does not read", 4},
    {"\x28\xB5\x2F\xFD", "Zstandard data; decompress it first"},
    {"1AY&SY", "bzip2 data; decompress it first", 4},
    {"\xFD\x37zXZ", "XZ data; decompress it first"},
    {"\x04\x22\x4D\x18", "LZ4 data; decompress it first"},
    {"7z\xBC\xAF\x27\x1C", "a 7-Zip archive; extract it first"},
    {"Rar!\x1A\x07", "a RAR archive; extract it first"},
    {"ustar", "a tar archive; extract it first", 257},
    {"GGUF", "a GGUF model, which tensorwire does not read"},
    {"PAR1", "a Parquet file, which tensorwire does not read"},
    {"ARROW1", "an Arrow file, which tensorwire does not read"},
    {"Obj\x01", "an Avro file, which tensorwire does not read"},
    {"SQLite format 3", "an SQLite database, which tensorwire does not read"},
    {"\x80\x02\x8A\x0A", kPickle},  // As torch.save once wrote.
    {"\x80\x04\x95", kPickle},
    {"\x80\x05\x95", kPickle},
    {"<!DOCTYPE html", "an HTML page, perhaps from a failed download"},
    {"<!doctype html", "an HTML page, perhaps from a failed download"},
});

struct KnownName {
  const char* pattern;
  std::string_view what;
};

constexpr auto kKnownNames = std::to_array<KnownName>({
    {"*.[ct]sv", kCsvTable},
    {"*.[ct]sv.gz", kCsvTable},
    {"*.onnx", kOnnxModel},
    {"*.pkl", kPickle},
    {"*.pickle", kPickle},
    {"group*-shard*of*", kTensorFlowJs},
    {"tfhub_module.pb",
     "the marker of a TensorFlow Hub module, which holds no tensors; give its "
     "folder"},
    {"keras_metadata.pb",
     "Keras's notes on a SavedModel, which hold no tensors; give its folder"},
    {"fingerprint.pb",
     "the fingerprint of a SavedModel, which holds no tensors; give its "
     "folder"},
});

// The first lines have equally many separators outside quotes, and the header
// has none of the punctuation of JSON or of a text message.
bool IsCsv(std::string_view text) {
  constexpr size_t kLinesCompared = 3;
  std::string bare;
  bool quoted = false;
  for (const char c : text) {
    quoted ^= c == '"';
    if (!quoted) bare += c == ';' || c == '\t' ? ',' : c;
  }
  std::vector<std::string> lines =
      absl::StrSplit(bare, absl::ByAnyChar("\r\n"), absl::SkipEmpty());
  if (lines.size() < 2 || lines[0].find_first_of("#:[{<") != std::string::npos)
    return false;
  lines.resize(std::clamp(lines.size() - 1, size_t{2}, kLinesCompared));
  const auto separators = std::ranges::count(lines[0], ',');
  return separators > 0 && std::ranges::all_of(lines, [&](const auto& line) {
           return std::ranges::count(line, ',') == separators;
         });
}

// The numbers of a message's fields, by wire type. Both are empty unless the
// message is whole and its numbers are small.
struct FieldNumbers {
  explicit FieldNumbers(std::string_view message) {
    WireReader reader(message, /*max_depth=*/0);
    WireField field;
    bool small = true;
    while (small && reader.Next(field)) {
      small = field.number() < static_cast<int>(last.size());
      if (!small) break;
      (field.type() == WireType::kVarint ? varints : others)
          .set(field.number());
      last[field.number()] = field;
    }
    if (!small || !reader.status().ok()) varints = others = {};
  }

  std::bitset<32> varints;
  std::bitset<32> others;
  std::array<WireField, 32> last = {};
};

// It has an IR version, a graph, and an operator set with its version.
bool IsOnnxModel(const FieldNumbers& fields) {
  constexpr int kIrVersion = 1, kGraph = 7, kOpset = 8, kOpsetVersion = 2;
  return fields.varints[kIrVersion] && fields.others[kGraph] &&
         fields.others[kOpset] &&
         FieldNumbers(fields.last[kGraph].bytes).others.any() &&
         FieldNumbers(fields.last[kOpset].bytes).varints[kOpsetVersion];
}

// A SequenceProto or an OptionalProto has a name, the kind of its elements, and
// those in a field whose number follows from the kind.
bool HoldsOnnxTensors(const FieldNumbers& fields, int depth = 3) {
  constexpr int kName = 1, kKind = 2;
  constexpr uint64_t kTensor = 1, kOptional = 5;
  const uint64_t kind = fields.last[kKind].varint;
  if (fields.varints != 1U << kKind || kind < kTensor || kind > kOptional ||
      (fields.others & ~std::bitset<32>(1U << kName)) != 4U << kind) {
    return false;
  }
  const std::string_view element = fields.last[kind + 2].bytes;
  return kind == kTensor
             ? IsOnnxTensor(element)
             : depth > 0 && HoldsOnnxTensors(FieldNumbers(element), depth - 1);
}

// As much of it as `head` holds. Empty if that is not compressed.
std::string InflatedHead(std::string_view head) {
  if (DetectCompression(head) == Compression::kNone) return {};
  Inflater inflater(InputFile(SharedBytes{head, nullptr}), {});
  std::string inflated(kHeadSize, '\0');
  size_t size = 0;
  for (size_t added = 1; added > 0 && size < kHeadSize; size += added)
    added = inflater.Read(std::span(inflated).subspan(size)).value_or(0);
  return inflated.substr(0, size);
}

absl::Status LooksLike(std::string_view what) {
  return what.empty() ? absl::OkStatus() : Invalid("it looks like ", what);
}

std::string_view Identify(std::string_view bytes) {
  for (const Magic& magic : kMagics) {
    if (bytes.substr(std::min(magic.offset, bytes.size()))
            .starts_with(magic.bytes)) {
      return magic.what;
    }
  }
  if (bytes.size() >= 26 && bytes.starts_with("BM") &&
      Load<uint32_t>(&bytes[6]) == 0) {
    return "a BMP image; decode it to an array first";
  }
  if (IsSnappyShard(bytes)) {
    return "a shard that tf.data saved with Snappy, which is not a TFRecord; "
           "save it with GZIP or without compression";
  }
  const std::string text = LeadingText(bytes.substr(0, kHeadSize));
  if (text.starts_with('{') && (absl::StrContains(text, "\"modelTopology\"") ||
                                absl::StrContains(text, "\"weightsManifest\"")))
    return kTensorFlowJs;
  if (text.starts_with("```"))
    return "text inside a Markdown code fence; remove the lines of backticks";
  if (text.starts_with("//") || text.starts_with("/*"))
    return "text that starts with a comment in the style of C; remove it";
  if (IsCsv(text)) return kCsvTable;
  if (absl::StrContains(text, "dims") &&
      (absl::StrContains(text, "data_type") ||
       absl::StrContains(text, "dataType")))
    return "an ONNX message as text or JSON; save it in binary";
  return "";
}

}  // namespace

absl::Status RefuseUnsupported(std::string_view bytes) {
  TW_RETURN_IF_ERROR(RefuseOipRestBody(bytes));
  TW_RETURN_IF_ERROR(LooksLike(Identify(bytes)));
  const std::string inflated = InflatedHead(bytes.substr(0, kHeadSize));
  TW_RETURN_IF_ERROR(LooksLike(Identify(inflated)));
  for (const Format* format : FormatTable()) {
    if (format->holds != Holds::kRecords && format->magic != nullptr &&
        format->magic(inflated)) {
      return LooksLike(
          Cat(format->summary, ", compressed; decompress it first"));
    }
  }
  return absl::OkStatus();
}

absl::Status RefuseUnsupportedName(const std::string& path) {
  const std::string name = std::filesystem::path(path).filename();
  for (const KnownName& known : kKnownNames) {
    if (fnmatch(known.pattern, name.c_str(), FNM_CASEFOLD) == 0)
      return LooksLike(known.what);
  }
  return absl::OkStatus();
}

absl::Status RefuseOtherOnnxMessage(std::string_view file) {
  const FieldNumbers fields(file);
  if (IsOnnxModel(fields)) return LooksLike(kOnnxModel);
  if (!HoldsOnnxTensors(fields)) return absl::OkStatus();
  return LooksLike(
      "an ONNX sequence or optional of tensors, which tensorwire does not "
      "read");
}

absl::Status RefuseUnsupportedWhole(std::string_view file) {
  if (file.ends_with(kTableMagic)) {
    return LooksLike(
        "a checkpoint in the single file of TensorFlow's format V1, which "
        "tensorwire does not read; restore it in TensorFlow, and save it "
        "again");
  }
  TW_RETURN_IF_ERROR(RefuseUnsupported(file));
  TW_RETURN_IF_ERROR(RefuseOtherOnnxMessage(file));
  if (!IsOnnxTensor(file)) return absl::OkStatus();
  return Advise(LooksLike("an ONNX tensor"), Remedy::Kind::kSetInputFormat,
                {"onnx-tensor"});
}

}  // namespace tensorwire::internal
