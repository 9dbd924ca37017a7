#include <zlib.h>

#include <set>

#include "absl/strings/match.h"
#include "core/base/memory.h"
#include "io/document/format.h"
#include "io/file/binary_fields.h"
#include "io/formats/npy.h"
#include "io/formats/npz/npz.h"
#include "io/formats/npz/zip_members.h"
#include "io/json/json.h"

namespace tensorwire::internal {
namespace {

absl::Status ZipError(zip_error_t* error, std::string_view prefix = "") {
  if (zip_error_code_zip(error) == ZIP_ER_MEMORY) return OutOfMemory();
  return Damaged(prefix, zip_error_strerror(error));
}

// It keeps the file alive.
struct OpenNpz {
  SharedBytes file;
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip = {nullptr, zip_discard};
  std::vector<std::string_view> members = {};
  ReadOptions options = {};
};

absl::StatusOr<Tensor> ReadArray(const OpenNpz& npz, size_t index) {
  zip_t* const zip = npz.zip.get();
  const ReadOptions& options = npz.options;
  const std::string_view stored = npz.members[index];
  zip_stat_t stat;
  if (zip_stat_index(zip, index, 0, &stat) != 0)
    return ZipError(zip_get_error(zip));
  if (stat.comp_method == ZIP_CM_STORE &&
      stat.encryption_method == ZIP_EM_NONE) {
    if (stat.size != stored.size() ||
        crc32_z(0, reinterpret_cast<const Bytef*>(stored.data()),
                stored.size()) != stat.crc) {
      return Damaged("its CRC or its size is wrong");
    }
    return ParseNpy({stored, npz.file.owner}, options);
  }
  TW_RETURN_IF_ERROR(CheckExpansion(stored.size(), stat.size, options.limits));
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(zip, stat.index, 0), zip_fclose);
  if (file == nullptr) return ZipError(zip_get_error(zip));
  // Asking for a byte more than there should be makes libzip check the CRC.
  const auto size = static_cast<int64_t>(stat.size);
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<char> memory, Allocate(size + 1));
  int64_t done = 0;
  for (int64_t added = 1; added > 0 && done <= size; done += added) {
    added = zip_fread(file.get(), memory.get() + done,
                      std::min<int64_t>(size + 1 - done, 1 << 30));
    if (added < 0) return ZipError(zip_file_get_error(file.get()));
  }
  if (done != size) {
    return Damaged("it does not have the ", size, " bytes that it declares");
  }
  return ParseNpy({AsText(memory.get(), size), memory}, options);
}

Metadata ReadComment(zip_t* zip, const Limits& limits) {
  int size = 0;
  const char* const comment =
      zip_get_archive_comment(zip, &size, ZIP_FL_ENC_GUESS);
  if (size == 0) return {};
  const absl::StatusOr<Json> json =
      ParsePlainJson(AsText(comment, size), limits);
  if (json.ok() && json->is_object() &&
      std::ranges::all_of(*json, &Json::is_string)) {
    return json->get<Metadata>();
  }
  return {{"comment", std::string(comment, size)}};
}

absl::StatusOr<Document> ReadNpz(const SharedBytes& bytes,
                                 const ReadOptions& options) {
  const auto npz =
      std::make_shared<OpenNpz>(OpenNpz{.file = bytes, .options = options});
  TW_ASSIGN_OR_RETURN(npz->members,
                      LocateZipMembers(bytes.bytes, options.limits));
  TW_ASSIGN_OR_RETURN(
      zip_t* const zip,
      OpenZip(zip_source_buffer_create(bytes.bytes.data(), bytes.bytes.size(),
                                       0, nullptr),
              ZIP_RDONLY));
  npz->zip.reset(zip);
  if (zip_get_num_entries(zip, 0) != std::ssize(npz->members)) {
    return Damaged("its directory does not have the members that it claims");
  }
  if (zip_name_locate(zip, "model.weights.h5", 0) >= 0) {
    return Invalid(
        "it looks like a .keras model, which tensorwire does not read; export "
        "it as a SavedModel");
  }
  if (zip_name_locate(zip, "data.pkl", ZIP_FL_NODIR) >= 0) {
    return Invalid(
        "it looks like a PyTorch pickle, which tensorwire does not read; save "
        "it as safetensors");
  }
  Document document = {.named = true,
                       .metadata = ReadComment(zip, options.limits)};
  std::set<std::string> names;
  for (size_t i = 0; i < npz->members.size(); ++i) {
    // Raw, as libzip would take a control character for a code page's glyph.
    const char* const file_name = zip_get_name(zip, i, ZIP_FL_ENC_RAW);
    if (file_name == nullptr) return ZipError(zip_get_error(zip));
    std::string name = file_name;
    if (name.ends_with('/')) continue;  // A folder.
    if (absl::EndsWithIgnoreCase(name, ToAbsl(kArraySuffix))) {
      name.resize(name.size() - kArraySuffix.size());
    }
    if (!names.insert(name).second) {
      return Damaged("the name ", Quote(name), " is used twice");
    }
    document.entries.push_back(
        {name, [npz, i, name]() -> absl::StatusOr<Value> {
           return Annotate(ReadArray(*npz, i), EntryLabel(name));
         }});
  }
  return document;
}

}  // namespace

absl::StatusOr<zip_t*> OpenZip(zip_source_t* source, int flags) {
  if (source == nullptr) return OutOfMemory();
  zip_error_t error;
  zip_error_init(&error);
  zip_t* const zip = zip_open_from_source(source, flags, &error);
  const absl::Status failure = ZipError(&error, "not a whole .npz file: ");
  zip_error_fini(&error);
  if (zip != nullptr) return zip;
  zip_source_free(source);
  return failure;
}

extern const Format kNpzFormat = {.name = "npz",
                                  .extensions = {".npz"},
                                  .summary = "NumPy arrays by name",
                                  .holds = Holds::kNamedValues,
                                  .magic =
                                      [](std::string_view head) {
                                        return head.starts_with("PK\3\4") ||
                                               head.starts_with("PK\5\6");
                                      },
                                  .read = ReadWhole<ReadNpz>,
                                  .write = WriteNpz,
                                  .checksummed = true};

}  // namespace tensorwire::internal
