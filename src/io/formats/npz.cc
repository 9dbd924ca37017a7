// NumPy's .npz: a ZIP of .npy files. Metadata is JSON in the ZIP's comment,
// which NumPy ignores.

#include <unistd.h>
#include <zip.h>

#include <cerrno>
#include <deque>
#include <set>

#include "absl/strings/match.h"
#include "core/base/errors.h"
#include "core/base/memory.h"
#include "io/document/format.h"
#include "io/file/binary_fields.h"
#include "io/file/scratch_file.h"
#include "io/formats/npy.h"
#include "io/json/json.h"

namespace tensorwire::internal {
namespace {

constexpr std::string_view kArraySuffix = ".npy";

// Takes over `source`.
absl::StatusOr<zip_t*> OpenZip(zip_source_t* source, int flags) {
  zip_error_t error;
  zip_error_init(&error);
  zip_t* const zip =
      source == nullptr ? nullptr : zip_open_from_source(source, flags, &error);
  const std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  if (zip != nullptr) return zip;
  zip_source_free(source);
  return Damaged("not a whole .npz file: ", cause);
}

absl::StatusOr<Tensor> ReadArray(zip_t* zip, const zip_stat_t& stat,
                                 size_t file_size, const ReadOptions& options) {
  TW_RETURN_IF_ERROR(
      CheckExpansion(std::min<uint64_t>(stat.comp_size, file_size), stat.size,
                     options.limits));
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(zip, stat.index, 0), zip_fclose);
  if (file == nullptr) return Damaged(zip_strerror(zip));
  // Asking for a byte more than there should be makes libzip check the CRC.
  const auto size = static_cast<int64_t>(stat.size);
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<char> memory, Allocate(size + 1));
  int64_t done = 0;
  for (int64_t added = 1; added > 0 && done <= size; done += added) {
    added = zip_fread(file.get(), memory.get() + done,
                      std::min<int64_t>(size + 1 - done, 1 << 30));
    if (added < 0) return Damaged(zip_file_strerror(file.get()));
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

zip_int64_t ReportError(void* data, int code) {
  Store(data, std::array{code, errno});
  return 2 * sizeof(int);
}

// libzip pulls the arrays in as it closes, so each is rendered when its turn
// comes; a large one into a scratch file.
class ArraySource {
 public:
  ArraySource(const Entry& entry, const Limits& limits, absl::Status& failure)
      : entry_(entry), limits_(limits), failure_(failure) {}

  static zip_int64_t Call(void* self, void* data, zip_uint64_t size,
                          zip_source_cmd_t command) {
    return static_cast<ArraySource*>(self)->Handle(data, size, command);
  }

 private:
  struct ScratchSink final : Sink {
    explicit ScratchSink(int file) : descriptor(file) {}
    absl::Status Write(std::string_view bytes) override {
      return WriteFully(descriptor, bytes);
    }
    int descriptor;
  };

  absl::Status Render() {
    TW_ASSIGN_OR_RETURN(const Tensor tensor, LoadDense(entry_, ".npz"));
    const std::string label = EntryLabel(entry_.name);
    if (HoldsViews(tensor.dtype()) || tensor.view().size_bytes() < (16 << 20)) {
      auto sink = std::make_shared<StringSink>();
      TW_RETURN_IF_ERROR(Annotate(PrintNpy(tensor, limits_, *sink), label));
      rest_ = {sink->bytes(), sink};
    } else {
      TW_ASSIGN_OR_RETURN(const Descriptor file, OpenScratchFile());
      ScratchSink sink(*file);
      TW_RETURN_IF_ERROR(Annotate(PrintNpy(tensor, limits_, sink), label));
      TW_ASSIGN_OR_RETURN(rest_, MapFrom(*file, 0));
    }
    size_ = rest_.bytes.size();
    return absl::OkStatus();
  }

  zip_int64_t Handle(void* data, zip_uint64_t size, zip_source_cmd_t command) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_READABLE;
      case ZIP_SOURCE_STAT: {
        if (size_ == 0 && failure_.ok()) {
          failure_ = CatchOutOfMemory([&] { return Render(); });
        }
        auto* const stat = static_cast<zip_stat_t*>(data);
        stat->size = size_;
        stat->mtime = kFixedTime;
        stat->valid |= ZIP_STAT_SIZE | ZIP_STAT_MTIME;
        return failure_.ok() ? 0 : -1;
      }
      case ZIP_SOURCE_READ: {
        const size_t copied = rest_.bytes.copy(static_cast<char*>(data), size);
        rest_.bytes.remove_prefix(copied);
        return static_cast<zip_int64_t>(copied);
      }
      case ZIP_SOURCE_CLOSE:
        rest_ = {};
        return 0;
      case ZIP_SOURCE_ERROR:
        return ReportError(data, ZIP_ER_READ);
      default:
        return 0;
    }
  }

  // 1980-01-02, so that the same arrays give the same file.
  static constexpr time_t kFixedTime = 315'662'400;

  const Entry& entry_;
  const Limits& limits_;
  absl::Status& failure_;
  SharedBytes rest_;
  uint64_t size_ = 0;
};

// libzip seeks back to finish each header, so it writes to a scratch file too.
zip_int64_t WriteZipTo(void* state, void* data, zip_uint64_t size,
                       zip_source_cmd_t command) {
  const int file = *static_cast<const int*>(state);
  switch (command) {
    case ZIP_SOURCE_SUPPORTS:
      return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT:
      static_cast<zip_stat_t*>(data)->size = 0;
      static_cast<zip_stat_t*>(data)->valid |= ZIP_STAT_SIZE;
      return 0;
    case ZIP_SOURCE_WRITE:
      return WriteFully(file, {static_cast<char*>(data), size}).ok()
                 ? static_cast<zip_int64_t>(size)
                 : -1;
    case ZIP_SOURCE_SEEK_WRITE: {
      const auto* const seek = static_cast<zip_source_args_seek_t*>(data);
      return lseek(file, seek->offset, seek->whence) < 0 ? -1 : 0;
    }
    case ZIP_SOURCE_TELL_WRITE:
      return lseek(file, 0, SEEK_CUR);
    case ZIP_SOURCE_ERROR:
      return ReportError(data, ZIP_ER_WRITE);
    default:
      return 0;
  }
}

absl::Status AddArray(zip_t* zip, const std::string& name, ArraySource& array,
                      bool deflate) {
  if (name.find('\0') != std::string::npos) {
    return Invalid("a name in an .npz cannot contain NUL");
  }
  zip_source_t* const source =
      zip_source_function(zip, ArraySource::Call, &array);
  const zip_int64_t index = zip_file_add(zip, Cat(name, kArraySuffix).c_str(),
                                         source, ZIP_FL_ENC_UTF_8);
  if (index < 0) zip_source_free(source);
  if (index < 0 ||
      zip_set_file_compression(
          zip, index, deflate ? ZIP_CM_DEFLATE : ZIP_CM_STORE, 6) != 0) {
    return Invalid(zip_strerror(zip));
  }
  return absl::OkStatus();
}

absl::StatusOr<Document> ReadNpz(const SharedBytes& bytes,
                                 const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(
      zip_t* const opened,
      OpenZip(zip_source_buffer_create(bytes.bytes.data(), bytes.bytes.size(),
                                       0, nullptr),
              ZIP_RDONLY));
  const std::shared_ptr<zip_t> zip(
      opened, [owner = bytes.owner](zip_t* self) { zip_discard(self); });
  if (zip_name_locate(zip.get(), "model.weights.h5", 0) >= 0) {
    return Invalid(
        "it looks like a .keras model, which tensorwire does not read; export "
        "it as a SavedModel");
  }
  Document document = {.named = true,
                       .metadata = ReadComment(zip.get(), options.limits)};
  const auto shared_options = std::make_shared<ReadOptions>(options);
  std::set<std::string> names;
  for (zip_int64_t i = 0; i < zip_get_num_entries(zip.get(), 0); ++i) {
    zip_stat_t stat;
    if (zip_stat_index(zip.get(), i, 0, &stat) != 0) {
      return Damaged(zip_strerror(zip.get()));
    }
    std::string name = stat.name;
    if (name.ends_with('/') && stat.size == 0) continue;  // A folder.
    if (absl::EndsWithIgnoreCase(name, ToAbsl(kArraySuffix))) {
      name.resize(name.size() - kArraySuffix.size());
    }
    if (!names.insert(name).second) {
      return Damaged("the name ", Quote(name), " is used twice");
    }
    document.entries.push_back(
        {name,
         [zip, stat, name, shared_options,
          size = bytes.bytes.size()]() -> absl::StatusOr<Value> {
           return Annotate(ReadArray(zip.get(), stat, size, *shared_options),
                           EntryLabel(name));
         }});
  }
  return document;
}

absl::Status WriteNpz(const Document& document, Sink& sink,
                      const WriteOptions& options) {
  const std::string comment = document.metadata.empty()
                                  ? ""
                                  : Json(document.metadata).dump(-1, ' ', true);
  if (comment.size() > UINT16_MAX) {
    return Invalid(".npz holds at most 64 KiB of metadata");
  }
  if (document.entries.empty()) {
    // libzip writes no file for an empty archive, which is only an end record.
    std::string end = "PK\5\6" + std::string(16, '\0');
    AppendNumber(static_cast<uint16_t>(comment.size()), end);
    return sink.Write(end + comment);
  }
  TW_ASSIGN_OR_RETURN(const Descriptor scratch, OpenScratchFile());
  int file = *scratch;
  absl::Status failure;
  std::deque<ArraySource> arrays;
  TW_ASSIGN_OR_RETURN(
      zip_t* const opened,
      OpenZip(zip_source_function_create(WriteZipTo, &file, nullptr),
              ZIP_CREATE | ZIP_TRUNCATE));
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip(opened, zip_discard);
  const bool deflate =
      options.compression.value_or(Compression::kNone) != Compression::kNone;
  for (const Entry& entry : document.entries) {
    TW_RETURN_IF_ERROR(Annotate(
        AddArray(zip.get(), entry.name,
                 arrays.emplace_back(entry, options.limits, failure), deflate),
        EntryLabel(entry.name)));
  }
  if (zip_set_archive_comment(zip.get(), comment.data(),
                              static_cast<uint16_t>(comment.size())) != 0 ||
      zip_close(zip.get()) != 0) {
    return failure.ok() ? absl::InternalError(Cat("cannot write the .npz: ",
                                                  zip_strerror(zip.get())))
                        : failure;
  }
  std::ignore = zip.release();  // zip_close has freed it.
  TW_ASSIGN_OR_RETURN(const SharedBytes whole, MapFrom(file, 0));
  return sink.Write(whole.bytes);
}

}  // namespace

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
