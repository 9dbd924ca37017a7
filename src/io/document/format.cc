#include "io/document/format.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "io/records/shard_sets.h"

namespace tensorwire {
namespace internal {
namespace {

std::string ExtensionOf(std::string_view path) {
  return absl::AsciiStrToLower(
      std::filesystem::path(path).extension().string());
}

bool HasExtension(const Format& format, std::string_view extension) {
  return !extension.empty() &&
         std::ranges::count(format.extensions, extension) > 0;
}

// Of "x.jsonl.gz" it is ".jsonl". Only records are compressed whole.
std::string TellingExtension(std::string_view path) {
  const std::string inner =
      ExtensionOf(std::filesystem::path(path).stem().string());
  const auto compresses = [&](const Format* format) {
    return format->holds == Holds::kRecords && HasExtension(*format, inner);
  };
  return CompressionOf(path) != Compression::kNone &&
                 std::ranges::any_of(FormatTable(), compresses)
             ? inner
             : ExtensionOf(path);
}

std::vector<std::string> FormatNames() {
  std::vector<std::string> names;
  for (const Format* format : FormatTable()) {
    if (format->write != nullptr || format->write_files != nullptr)
      names.emplace_back(format->name);
  }
  return names;
}

FormatInfo InfoOf(const Format& format) {
  FormatInfo info = {format.name,
                     {format.extensions.begin(), format.extensions.end()},
                     format.summary,
                     format.checksummed};
  std::erase(info.extensions, "");
  return info;
}

}  // namespace

absl::StatusOr<const Format*> FormatNamed(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(ToAbsl(name));
  for (const Format* format : FormatTable()) {
    if (absl::EqualsIgnoreCase(ToAbsl(format->name), lower) ||
        HasExtension(*format, "." + lower)) {
      return format;
    }
  }
  return Invalid("unknown format ", Quote(name), "; expected one of ",
                 absl::StrJoin(FormatNames(), ", "));
}

absl::StatusOr<const Format*> DetectFormat(Source& source,
                                           const ReadOptions& options) {
  if (!options.format.empty() && !source.is_folder()) {
    TW_ASSIGN_OR_RETURN(const Format* named, FormatNamed(options.format));
    if (named->read != nullptr) return named;
    return Invalid("the format ", named->name, " is for output only");
  }
  TW_ASSIGN_OR_RETURN(const std::string_view head, source.Head());
  for (const Format* format : FormatTable()) {
    if (source.is_folder()
            ? format->takes_folder != nullptr && format->takes_folder(source)
            : format->magic != nullptr && format->magic(head)) {
      return format;
    }
  }
  if (source.is_folder()) {
    if (absl::StatusOr<Source> model = source.OpenSibling("model.json");
        model.ok()) {
      TW_RETURN_IF_ERROR(RefuseUnsupported(model->Head().value_or("")));
    }
    return absl::NotFoundError(
        "it is a folder, and has no saved_model.pb, numbered version, "
        "checkpoint, event file, saved dataset or TFRecord file");
  }
  const std::string extension = TellingExtension(source.path());
  // The later of two rows that fit is the more specific.
  const Format* best = FormatTable()[0];
  int best_score = 0;
  for (const Format* format : FormatTable()) {
    if (format->read == nullptr) continue;
    const bool fits_type =
        options.type.empty() || format->holds == Holds::kValueOrMessage;
    const bool resembles =
        fits_type && format->resembles != nullptr &&
        format->resembles(source.Head(format->head_size).value_or(""));
    const int score =
        (HasExtension(*format, extension) ? 2 : 0) + (resembles ? 1 : 0);
    if (score > best_score || (score == best_score && resembles)) {
      best = format;
      best_score = score;
    }
  }
  return best;
}

absl::StatusOr<const Format*> FormatOfOutput(const std::string& path) {
  // "x.npy.gz" would promise a compressed .npy.
  const bool compressed = CompressionOf(path) != Compression::kNone;
  const std::string inner =
      compressed ? ExtensionOf(std::filesystem::path(path).stem().string())
                 : "";
  for (const Format* format : FormatTable()) {
    if (format->holds != Holds::kRecords && HasExtension(*format, inner)) break;
    if (HasExtension(*format, TellingExtension(path))) return format;
  }
  return Advise(Invalid("cannot tell the output format from ", Quote(path)),
                Remedy::Kind::kSetOutputFormat, FormatNames());
}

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

}  // namespace internal

std::vector<FormatInfo> AllFormats() {
  std::vector<FormatInfo> all;
  for (const internal::Format* format : internal::FormatTable()) {
    if (format->read != nullptr &&
        (format->write != nullptr || format->write_files != nullptr))
      all.push_back(internal::InfoOf(*format));
  }
  return all;
}

absl::StatusOr<FormatInfo> FormatInfoOf(std::string_view name) {
  TW_ASSIGN_OR_RETURN(const auto* format, internal::FormatNamed(name));
  return internal::InfoOf(*format);
}

absl::StatusOr<FormatInfo> FormatOfPath(const std::string& path) {
  TW_ASSIGN_OR_RETURN(
      const auto* format,
      internal::FormatOfOutput(internal::WithoutShardCount(path)));
  return internal::InfoOf(*format);
}

Compression CompressionOf(std::string_view path) {
  const std::string extension = internal::ExtensionOf(path);
  if (extension == ".gz") return Compression::kGzip;
  return extension == ".zlib" || extension == ".zz" ? Compression::kZlib
                                                    : Compression::kNone;
}

}  // namespace tensorwire
