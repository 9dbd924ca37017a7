#include "io/format_table.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "core/text.h"
#include "io/archive_layout.h"
#include "io/compression.h"
#include "io/hurray_descriptor.h"

namespace tensorwire {
namespace internal {
namespace {

template <const std::string_view& kMagic>
bool StartsWith(std::string_view head) {
  return head.starts_with(kMagic);
}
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
     .magic = StartsWith<hurray::kMagic>,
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

}  // namespace

absl::StatusOr<const Format*> FormatNamed(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(ToAbsl(name));
  for (const Format& format : kFormats) {
    if (format.name == lower || HasExtension(format, "." + lower)) {
      return &format;
    }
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

absl::StatusOr<const Format*> FormatOfOutput(const std::string& path) {
  // "x.npy.gz" would promise a compressed .npy.
  const bool compressed = CompressionOf(path) != Compression::kNone;
  const std::string inner =
      compressed ? ExtensionOf(std::filesystem::path(path).stem().string())
                 : "";
  for (const Format& format : kFormats) {
    if (format.holds != Holds::kRecords && HasExtension(format, inner)) break;
    if (HasExtension(format, ExtensionOf(path))) return &format;
  }
  return Invalid("cannot tell the output format from ", Quote(path),
                 "; name it (--to), as one of ", FormatNames());
}

}  // namespace internal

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
