// Replacing the index is the one step that turns the old checkpoint into the
// new one, so the new data must not take the old data's name before it.

#include <filesystem>
#include <set>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "io/document/entries.h"
#include "io/file/output_path.h"
#include "io/formats/checkpoint/checkpoint.h"
#include "io/formats/checkpoint/object_graph.h"
#include "io/formats/checkpoint/payload.h"
#include "io/formats/checkpoint/table.h"
#include "io/formats/checkpoint/variables.h"
#include "tensorwire/proto.h"
#include "tensorwire/v1/training.pb.h"

namespace tensorwire::internal {
namespace {

// `all_keys` are those that the bundle will have in the end.
absl::Status AddToBundle(const Entry& entry,
                         const std::set<std::string>& all_keys,
                         PayloadWriter& data, IndexTable& table) {
  const std::string& key = KeyInBundle(entry);
  if (key.empty() || key[0] == '\0' || table.contains(key)) {
    return Invalid(EntryLabel(entry.name),
                   ": a checkpoint cannot have this name");
  }
  TW_ASSIGN_OR_RETURN(Tensor tensor, LoadDense(entry, "a checkpoint"));
  if (key == kObjectGraphKey) {
    TW_ASSIGN_OR_RETURN(
        tensor, Annotate(FitObjectGraph(tensor, all_keys), EntryLabel(key)));
  }
  TW_RETURN_IF_ERROR(data.PadTo(kCacheLine));  // So that a reader can alias it.
  v1::BundleEntryProto row;
  row.set_dtype(static_cast<v1::DataType>(tensor.dtype()));
  *row.mutable_shape() = ToProto(tensor.shape());
  row.set_offset(data.position());
  TW_ASSIGN_OR_RETURN(
      const uint32_t crc,
      Annotate(WriteStoredTensor(tensor, data), EntryLabel(entry.name)));
  row.set_crc32c(crc);
  row.set_size(data.position() - row.offset());
  table[key] = row.SerializeAsString();
  for (const std::string& copy : entry.copies) {
    if (copy.empty() || !table.emplace(copy, row.SerializeAsString()).second)
      return Invalid(EntryLabel(copy), ": a checkpoint cannot have this name");
  }
  return absl::OkStatus();
}

absl::StatusOr<IndexTable> WriteBundleData(const Values& values,
                                           const std::string& path,
                                           const OutputOptions& options) {
  TW_ASSIGN_OR_RETURN(const auto file, OutputFile::Create(path, options));
  PayloadWriter data(*file);
  std::set<std::string> keys;
  for (const auto* entries : {&values.entries, &values.extras}) {
    for (const Entry& entry : *entries) {
      keys.insert(KeyInBundle(entry));
      keys.insert(entry.copies.begin(), entry.copies.end());
    }
  }
  IndexTable table;
  for (const auto* entries : {&values.entries, &values.extras}) {
    for (const Entry& entry : *entries)
      TW_RETURN_IF_ERROR(AddToBundle(entry, keys, data, table));
  }
  TW_RETURN_IF_ERROR(file->Commit());
  return table;
}

absl::Status WriteBundleIndex(IndexTable& table, int shard_count,
                              const std::string& path,
                              const OutputOptions& options) {
  v1::BundleHeaderProto header;
  header.set_num_shards(shard_count);
  header.mutable_version()->set_producer(kBundleVersion);
  table[""] = header.SerializeAsString();
  TW_ASSIGN_OR_RETURN(const auto file, OutputFile::Create(path, options));
  TW_RETURN_IF_ERROR(WriteIndexTable(table, *file));
  return file->Commit();
}

std::vector<std::filesystem::path> ShardsOfPrefix(
    const std::filesystem::path& prefix) {
  std::vector<std::filesystem::path> shards;
  std::error_code error;
  for (std::filesystem::directory_iterator file(FolderOf(prefix), error), end;
       file != end; file.increment(error)) {
    if (PrefixOfShard(file->path().filename()) == prefix.filename())
      shards.push_back(file->path());
  }
  return shards;
}

}  // namespace

absl::Status WriteCheckpoint(const Values& values, const std::string& path,
                             const WriteOptions& options) {
  const std::string prefix = PrefixOfIndex(path);
  if (std::filesystem::path(prefix).filename().empty())
    return Invalid(Quote(path), " has no prefix for the checkpoint's files");
  const std::string index = prefix + ".index";
  if (values.metadata.contains(std::string(kRowsKey))) {
    return Invalid(
        "a checkpoint cannot record that '0' is a column rather than a record; "
        "use .twa, .npz or .safetensors");
  }
  if (options.on_omission && !values.metadata.empty())
    options.on_omission("a checkpoint has no place for the metadata");
  // The files belong together, but their links may lead anywhere. So a link is
  // replaced, as TensorFlow does, and what it led to stays as it is.
  OutputOptions output = options.output;
  output.follow_links = false;
  TW_ASSIGN_OR_RETURN(const Descriptor lock,
                      Annotate(LockFolder(FolderOf(index)), Printable(index)));
  const auto old_shards = ShardsOfPrefix(prefix);
  // The count is part of a shard's name. Readers open only the shards they
  // need.
  std::error_code error;
  int count = 1;
  while (exists(
      std::filesystem::symlink_status(ShardName(prefix, 0, count), error)))
    ++count;
  const std::string data = ShardName(prefix, 0, count);
  TW_ASSIGN_OR_RETURN(IndexTable table, WriteBundleData(values, data, output));
  if (const absl::Status status = WriteBundleIndex(table, count, index, output);
      !status.ok()) {
    std::filesystem::remove(data, error);
    return status;
  }

  // The new checkpoint is whole after each of these steps, which give its data
  // the usual name.
  for (const auto& shard : old_shards) std::filesystem::remove(shard, error);
  if (count == 1) return absl::OkStatus();
  const std::string usual = ShardName(prefix, 0, 1);
  std::filesystem::create_hard_link(data, usual, error);
  const bool renamed =
      !error && WriteBundleIndex(table, 1, index, {.sync = output.sync}).ok();
  std::filesystem::remove(renamed ? data : usual, error);
  return absl::OkStatus();
}

}  // namespace tensorwire::internal
