// Recognizes files that we do not read, so that the error can say what they
// are.

#include "core/base/raw_bytes.h"
#include "core/wire/wire_format.h"
#include "io/document/format.h"
#include "io/file/binary_fields.h"

namespace tensorwire::internal {
namespace {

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
    {"ustar", "a tar archive; extract it first", 257},
    {"GGUF", "a GGUF model, which tensorwire does not read"},
    {"PAR1", "a Parquet file, which tensorwire does not read"},
    {"<!DOCTYPE html", "an HTML page, as a failed download leaves"},
    {"<!doctype html", "an HTML page, as a failed download leaves"},
});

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
    return "a shard that tf.data saved with Snappy, which is no TFRecord; save "
           "it with GZIP or without compression";
  }
  return {};
}

}  // namespace

absl::Status RefuseUnsupported(std::string_view bytes) {
  const std::string_view what = Identify(bytes);
  return what.empty() ? absl::OkStatus() : Invalid("it looks like ", what);
}

absl::Status RefuseUnsupportedWhole(std::string_view file) {
  if (!file.ends_with(kTableMagic)) return RefuseUnsupported(file);
  return Invalid(
      "it looks like a checkpoint in the single file of TensorFlow's format "
      "V1, which tensorwire does not read; restore it in TensorFlow, and save "
      "it again");
}

}  // namespace tensorwire::internal
