#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <deque>

#include "core/base/memory.h"
#include "io/document/entries.h"
#include "io/file/binary_fields.h"
#include "io/file/spool.h"
#include "io/formats/npy.h"
#include "io/formats/npz/npz.h"
#include "io/json/json.h"

namespace tensorwire::internal {
namespace {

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
  absl::Status Render() {
    TW_ASSIGN_OR_RETURN(const Tensor tensor, LoadDense(entry_, ".npz"));
    spool_ = std::make_unique<Spool>();
    TW_RETURN_IF_ERROR(
        Annotate(PrintNpy(tensor, limits_, *spool_), EntryLabel(entry_.name)));
    size_ = spool_->size();
    return absl::OkStatus();
  }

  // Noon of 1980-01-02, so that the same arrays give the same file. libzip
  // writes the local time.
  static time_t FixedTime() {
    std::tm noon = {};
    noon.tm_year = 80;
    noon.tm_mday = 2;
    noon.tm_hour = 12;
    noon.tm_isdst = -1;
    return std::mktime(&noon);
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
        stat->mtime = FixedTime();
        stat->valid |= ZIP_STAT_SIZE | ZIP_STAT_MTIME;
        return failure_.ok() ? 0 : -1;
      }
      case ZIP_SOURCE_READ: {
        size = std::min(size, size_ - done_);
        failure_ = spool_->ReadInto(static_cast<int64_t>(done_),
                                    {static_cast<char*>(data), size});
        done_ += size;
        return failure_.ok() ? static_cast<zip_int64_t>(size) : -1;
      }
      case ZIP_SOURCE_CLOSE:
        spool_ = nullptr;
        return 0;
      case ZIP_SOURCE_ERROR:
        return ReportError(data, ZIP_ER_READ);
      default:
        return 0;
    }
  }

  const Entry& entry_;
  const Limits& limits_;
  absl::Status& failure_;
  std::unique_ptr<Spool> spool_;
  uint64_t done_ = 0;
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
  if (name.size() + kArraySuffix.size() > UINT16_MAX) {
    return Invalid("a name in an .npz has at most ",
                   UINT16_MAX - kArraySuffix.size(), " bytes");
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

}  // namespace

absl::Status WriteNpz(const Values& values, Sink& sink,
                      const WriteOptions& options) {
  const std::string comment =
      values.metadata.empty() ? "" : Json(values.metadata).dump(-1, ' ', true);
  if (comment.size() > UINT16_MAX) {
    return Invalid(".npz holds at most 64 KiB of metadata");
  }
  if (values.entries.empty()) {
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
  for (const Entry& entry : values.entries) {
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
  const int64_t size = lseek(file, 0, SEEK_END);
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<char> whole,
                      MapDescriptor(file, size));
  return sink.Write(std::string_view(whole.get(), size));
}

}  // namespace tensorwire::internal
