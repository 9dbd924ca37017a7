// records PATH COUNT SIZE, archive-open PATH COUNT, archive-write PATH, and
// memcpy SIZE for rows that run elsewhere.

#include <filesystem>

#include "bench/workload.h"
#include "tensorwire/archive.h"
#include "tensorwire/tfrecord.h"

namespace tensorwire::bench {
namespace {

void WriteArchive(const std::string& path, const std::vector<Tensor>& tensors) {
  ArchiveWriter writer = Must(ArchiveWriter::Create(path, {.sync = false}));
  for (size_t i = 0; i < tensors.size(); ++i) {
    Must(writer.Add("tensor_" + std::to_string(i), tensors[i]));
  }
  Must(writer.Close());
}

void RequireEntry(const std::string& path, size_t number,
                  const Tensor& expected) {
  const Value value =
      Must(Must(ArchiveReader::Open(path, {.aliasing = Aliasing::kWhenAligned}))
               .Read("tensor_" + std::to_string(number)));
  Require(!FindDifference(std::get<Tensor>(value), expected),
          "the archive has other values");
}

Workload RecordsWorkload(const std::string& path, int64_t count, int64_t size) {
  return {count * size, [=] {
            RecordReader reader =
                Must(RecordReader::Open(Must(InputFile::Open(path))));
            int64_t bytes = 0;
            while (const auto record = Must(reader.Next())) {
              bytes += std::ssize(*record);
            }
            Require(reader.records_read() == count && bytes == count * size,
                    "records are missing");
          }};
}

}  // namespace

std::optional<Workload> MakeFileWorkload(const Words& words) {
  if (words.at(0) == "memcpy") return Workload{std::stoll(words.at(1))};
  const std::string& path = words.at(1);
  if (words[0] == "records") {
    return RecordsWorkload(path, std::stoll(words.at(2)),
                           std::stoll(words.at(3)));
  }
  if (words[0] == "archive-open") {
    const Tensor tile =
        Must(std::move(*RandomBuffer(DType::kFloat32, {32, 32})).Freeze());
    const size_t count = std::stoul(words.at(2));
    WriteArchive(path, std::vector(count, tile));
    return Workload{tile.view().size_bytes(),
                    [=] { RequireEntry(path, count / 2, tile); }};
  }
  if (words[0] != "archive-write") return std::nullopt;
  std::vector<Tensor> tensors(32);
  for (Tensor& tensor : tensors) {
    tensor =
        Must(std::move(*RandomBuffer(DType::kFloat32, {4096, 1024})).Freeze());
  }
  WriteArchive(path, tensors);
  RequireEntry(path, tensors.size() - 1, tensors.back());
  return Workload{
      .payload_bytes = std::ssize(tensors) * tensors[0].view().size_bytes(),
      .ours = [=] { WriteArchive(path, tensors); },
      .reset = [=] { std::filesystem::remove(path); }};
}

}  // namespace tensorwire::bench
