#include <filesystem>
#include <fstream>

#include "core/wire/varint.h"
#include "fuzz/checks.h"
#include "fuzz/targets.h"
#include "io/file/binary_fields.h"
#include "io/formats/checkpoint/payload.h"
#include "tensorwire/report.h"

namespace tensorwire::fuzz {
namespace {

// A folder with the data file of a checkpoint that is called "sliced".
struct CheckpointFolder {
  CheckpointFolder() {
    Require(mkdtemp(path.data()) != nullptr, "cannot make a folder");
    std::filesystem::copy(
        TENSORWIRE_TESTS_DIR "/data/training/sliced.data-00000-of-00001", path);
  }
  ~CheckpointFolder() { std::filesystem::remove_all(path); }

  std::string path =
      std::filesystem::temp_directory_path() / "tensorwire-XXXXXX";
};

// Mends the checksum of a table's first block, or no mutation would get past
// it.
std::string WithBlockChecksum(std::string table) {
  constexpr size_t kFooterSize = 48;
  if (table.size() < kFooterSize) return table;
  uint64_t next_block = 0;
  internal::ReadVarint(&table[table.size() - kFooterSize], &table.back(),
                       next_block);
  if (next_block < 5 || next_block > table.size()) return table;
  internal::Store(&table[next_block - 4],
                  internal::MaskCrc(internal::Crc32c(
                      std::string_view(table).substr(0, next_block - 4))));
  return table;
}

}  // namespace

void FuzzCheckpoint(std::string_view input) {
  static const CheckpointFolder folder;
  const std::string index = folder.path + "/sliced.index";
  std::filesystem::remove(index);
  std::ofstream(index, std::ios::binary)
      << WithBlockChecksum(std::string(input));
  if (const auto document = ReadDocument(index, {.limits = kLimits});
      document.ok()) {
    StringSink sink;
    std::ignore = WriteSummary(*document, &sink, {.read_values = true});
  }
  // And as the bytes of strings or variants.
  for (const DType dtype : {DType::kString, DType::kVariant}) {
    const Shape shape = Shape::Make({std::ssize(input) % 5}).value();
    std::ignore = internal::ReadStoredTensor(
        {{input, nullptr}, dtype, shape, 0, input.size() % 2 == 0});
  }
}

void FuzzGraph(std::string_view input) {
  for (const char* type : {"GraphDef", "MetaGraphDef", "RunMetadata"})
    UseFile(input, {.format = "pb", .type = type});
}

// The records of the input, with their checksums mended.
void FuzzEvents(std::string_view input) {
  StringSink file;
  RecordWriter writer(&file);
  for (internal::FieldCursor records(input); !records.overran();) {
    const auto size = records.Take<uint64_t>();
    records.TakeBytes(4);
    Require(writer.Write(records.TakeBytes(size)).ok(),
            "cannot write a record");
    records.TakeBytes(4);
  }
  UseFile(file.bytes(), {.format = "tfrecord", .type = "Event"});
  UseFile(file.bytes(),
          {.format = "tfrecord", .type = "Event", .match = {"*"}});
}

}  // namespace tensorwire::fuzz
