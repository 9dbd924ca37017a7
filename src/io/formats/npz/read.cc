#include <zlib.h>

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/match.h"
#include "core/base/memory.h"
#include "io/document/format.h"
#include "io/file/binary_fields.h"
#include "io/formats/npy.h"
#include "io/formats/npz/npz.h"
#include "io/json/json.h"

namespace tensorwire::internal {
namespace {

absl::Status ZipError(zip_error_t* error, std::string_view prefix = "") {
  if (zip_error_code_zip(error) == ZIP_ER_MEMORY) return OutOfMemory();
  return Damaged(prefix, zip_error_strerror(error));
}

// A file as a source for libzip.
struct ZipInput {
  static zip_int64_t Call(void* self, void* data, zip_uint64_t size,
                          zip_source_cmd_t command) {
    return static_cast<ZipInput*>(self)->Handle(data, size, command);
  }

  zip_int64_t Handle(void* data, zip_uint64_t size, zip_source_cmd_t command) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_STAT:
        static_cast<zip_stat_t*>(data)->size = file.size();
        static_cast<zip_stat_t*>(data)->valid |= ZIP_STAT_SIZE;
        return 0;
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t target = zip_source_seek_compute_offset(
            position, file.size(), data, size, nullptr);
        if (target >= 0) position = target;
        return target >= 0 ? 0 : -1;
      }
      case ZIP_SOURCE_TELL:
        return position;
      case ZIP_SOURCE_READ: {
        size = std::min<zip_uint64_t>(size, file.size() - position);
        failure = file.ReadInto(position, {static_cast<char*>(data), size});
        if (failure.ok() && while_opening != nullptr) {
          failure = CheckIndexSize(index_size += size, *while_opening);
        }
        position += static_cast<int64_t>(size);
        return failure.ok() ? static_cast<zip_int64_t>(size) : -1;
      }
      case ZIP_SOURCE_ERROR:
        Store(data, std::array{ZIP_ER_INCONS, 0});
        return 2 * sizeof(int);
      default:
        return 0;
    }
  }

  // libzip's error, unless the cause was ours.
  absl::Status Explain(const absl::Status& error) const {
    return failure.ok() ? error : failure;
  }

  RandomAccessFile file;
  int64_t position = 0;
  absl::Status failure = {};
  // If set, what libzip reads counts as the index.
  const Limits* while_opening = nullptr;
  uint64_t index_size = 0;
};

struct OpenNpz {
  ZipInput input;
  ReadOptions options;
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip = {nullptr, zip_discard};
};

// libzip has no call for the place of a member, but reads its first byte there.
absl::StatusOr<Tensor> ReadStored(OpenNpz& npz, const zip_stat_t& stat,
                                  zip_file_t* member) {
  if (char first = 0; zip_fread(member, &first, 1) < 0) {
    return ZipError(zip_file_get_error(member));
  }
  TW_ASSIGN_OR_RETURN(
      const SharedBytes stored,
      npz.input.file.Read(npz.input.position - 1, stat.comp_size));
  if (stat.size != stored.bytes.size() ||
      crc32_z(0, reinterpret_cast<const Bytef*>(stored.bytes.data()),
              stored.bytes.size()) != stat.crc) {
    return Damaged("its CRC or its size is wrong");
  }
  return ParseNpy(stored, npz.options);
}

absl::StatusOr<Tensor> ReadArray(OpenNpz& npz, const zip_stat_t& stat) {
  zip_t* const zip = npz.zip.get();
  const ReadOptions& options = npz.options;
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(zip, stat.index, 0), zip_fclose);
  if (file == nullptr) return ZipError(zip_get_error(zip));
  if (stat.comp_method == ZIP_CM_STORE)
    return ReadStored(npz, stat, file.get());
  TW_RETURN_IF_ERROR(CheckExpansion(stat.comp_size, stat.size, options.limits));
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

absl::Status OpenDirectory(OpenNpz& npz) {
  ZipInput& input = npz.input;
  if (input.file.size() == 0) {
    return Damaged("not a complete .npz file: it is empty");
  }
  input.while_opening = &npz.options.limits;
  // CHECKCONS compares each member's own header with the directory.
  const absl::StatusOr<zip_t*> zip =
      OpenZip(zip_source_function_create(ZipInput::Call, &input, nullptr),
              ZIP_RDONLY | ZIP_CHECKCONS);
  input.while_opening = nullptr;
  if (zip.ok()) npz.zip.reset(*zip);
  return input.Explain(zip.status());
}

// NumPy goes by a member's content. One with the name of an array is damaged
// if it has other content.
bool MayBeArray(zip_t* zip, int64_t index) {
  const char* const name = zip_get_name(zip, index, ZIP_FL_ENC_RAW);
  if (name == nullptr || absl::EndsWithIgnoreCase(name, ToAbsl(kArraySuffix)))
    return true;
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(zip, index, 0), zip_fclose);
  std::string start(kNpyMagic.size(), '\0');
  return file != nullptr &&
         zip_fread(file.get(), start.data(), start.size()) > 0 &&
         start == kNpyMagic;
}

absl::Status RefuseOtherZip(zip_t* zip) {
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
  const int64_t count = zip_get_num_entries(zip, 0);
  for (int64_t i = 0; i < count; ++i) {
    if (MayBeArray(zip, i)) return absl::OkStatus();
  }
  if (count == 0) return absl::OkStatus();
  return Invalid(
      "it is a ZIP archive of other files than NumPy arrays, such as ",
      Quote(zip_get_name(zip, count - 1, ZIP_FL_ENC_RAW)),
      "; extract it first");
}

absl::StatusOr<Document> ReadNpz(const RandomAccessFile& file,
                                 const ReadOptions& options) {
  const auto npz = std::make_shared<OpenNpz>(OpenNpz{{file}, options});
  TW_RETURN_IF_ERROR(OpenDirectory(*npz));
  zip_t* const zip = npz->zip.get();
  TW_RETURN_IF_ERROR(RefuseOtherZip(zip));
  Values values = {.named = true, .metadata = ReadComment(zip, options.limits)};
  std::set<std::string> names;
  uint64_t unclaimed = file.size();
  for (int64_t i = 0; i < zip_get_num_entries(zip, 0); ++i) {
    // Raw, as libzip would take a control character for a code page's glyph.
    zip_stat_t stat;
    const char* const file_name = zip_get_name(zip, i, ZIP_FL_ENC_RAW);
    if (file_name == nullptr || zip_stat_index(zip, i, 0, &stat) != 0) {
      return ZipError(zip_get_error(zip));
    }
    if (stat.comp_size > unclaimed) return Damaged("its members overlap");
    unclaimed -= stat.comp_size;
    std::string name = file_name;
    if (name.ends_with('/')) continue;  // A folder.
    if (absl::EndsWithIgnoreCase(name, ToAbsl(kArraySuffix))) {
      name.resize(name.size() - kArraySuffix.size());
    }
    if (!names.insert(name).second) {
      return Damaged("the name ", Quote(name), " is used twice");
    }
    values.entries.push_back(
        {name, [npz, stat, name]() -> absl::StatusOr<Value> {
           absl::StatusOr<Tensor> array = ReadArray(*npz, stat);
           if (array.ok()) return *std::move(array);
           return Annotate(npz->input.Explain(array.status()),
                           EntryLabel(name));
         }});
  }
  return values;
}

}  // namespace

absl::StatusOr<zip_t*> OpenZip(zip_source_t* source, int flags) {
  if (source == nullptr) return OutOfMemory();
  zip_error_t error;
  zip_error_init(&error);
  zip_t* const zip = zip_open_from_source(source, flags, &error);
  const absl::Status failure = ZipError(&error, "not a complete .npz file: ");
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
                                  .read = ReadInParts<ReadNpz>,
                                  .write = WriteValuesWith<WriteNpz>,
                                  .checksummed = true};

}  // namespace tensorwire::internal
