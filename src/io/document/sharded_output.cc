#include "io/document/sharded_output.h"

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"
#include "io/file/output_path.h"
#include "io/file/spool.h"
#include "io/records/compression.h"
#include "io/records/shard_sets.h"

namespace tensorwire::internal {
namespace {

absl::StatusOr<int64_t> CountSpooled(const Spool& spool, const Format& format) {
  int64_t count = 0;
  for (InputFile input = spool.Stream(); input.position() < spool.size();
       ++count) {
    TW_ASSIGN_OR_RETURN(const std::string_view record,
                        format.peek_record(input));
    input.Skip(record.size());
  }
  return count;
}

absl::Status WriteOneShard(InputFile& input, int64_t count,
                           const Format& format, const std::string& path,
                           const WriteOptions& options) {
  TW_ASSIGN_OR_RETURN(const auto file,
                      OutputFile::Create(path, options.output));
  std::optional<Deflater> deflater;
  if (options.compression.value_or(Compression::kNone) != Compression::kNone)
    deflater.emplace(*file, *options.compression, options.threads);
  for (; count > 0; --count) {
    TW_ASSIGN_OR_RETURN(const std::string_view record,
                        format.peek_record(input));
    TW_RETURN_IF_ERROR(deflater ? deflater->Write(record)
                                : file->Write(record));
    input.Skip(record.size());
  }
  if (deflater) TW_RETURN_IF_ERROR(deflater->Finish());
  return file->Commit();
}

// All old shards leave before a new one comes. So a kill leaves a set that
// readers find incomplete, and never a mix of two.
absl::Status PublishShards(const std::string& staging,
                           const std::vector<std::string>& shards) {
  std::vector<std::pair<std::string, std::string>> moves;
  for (size_t i = 0; i < shards.size(); ++i) {
    std::error_code ignored;
    const auto old = std::filesystem::symlink_status(shards[i], ignored);
    if (std::filesystem::is_directory(old))
      return Invalid(Quote(shards[i]), " is a folder; expected a file name");
    if (std::filesystem::exists(old))
      moves.emplace_back(shards[i], Cat(staging, "/old-", i));
  }
  for (size_t i = 0; i < shards.size(); ++i)
    moves.emplace_back(Cat(staging, "/", i), shards[i]);
  for (size_t done = 0; done < moves.size(); ++done) {
    if (std::rename(moves[done].first.c_str(), moves[done].second.c_str()) == 0)
      continue;
    absl::Status error = ErrnoError("replace the shards");
    while (done-- > 0)
      std::rename(moves[done].second.c_str(), moves[done].first.c_str());
    return error;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteShards(const Document& document, const Format& format,
                         const std::string& path, const WriteOptions& options) {
  TW_ASSIGN_OR_RETURN(const auto shards, NumberedShards(path));
  if (const auto others = ShardsOfOtherCounts(path); !others.empty()) {
    return Invalid(Quote(others[0]), " belongs to an older set of shards, ",
                   "which a pattern would read together with ", Quote(path),
                   "; remove that set, or choose another name");
  }
  std::string staging = FolderOf(path) / ".tensorwire-XXXXXX";
  if (mkdtemp(staging.data()) == nullptr)
    return Annotate(ErrnoError("create"), Printable(path));
  const absl::Cleanup remove_staging = [&] {
    std::error_code ignored;
    std::filesystem::remove_all(staging, ignored);
  };

  WriteOptions plain = options;
  plain.format = format.name;
  plain.compression = Compression::kNone;
  Spool spool;
  TW_RETURN_IF_ERROR(WriteDocument(document, &spool, plain));
  TW_ASSIGN_OR_RETURN(const int64_t records, CountSpooled(spool, format));
  InputFile input = spool.Stream();
  const int64_t count = std::ssize(shards);
  for (int64_t i = 0; i < count; ++i) {
    TW_RETURN_IF_ERROR(
        WriteOneShard(input, records / count + (i < records % count ? 1 : 0),
                      format, Cat(staging, "/", i), options));
  }
  TW_ASSIGN_OR_RETURN(const Descriptor lock, LockFolder(FolderOf(path)));
  return Annotate(PublishShards(staging, shards), Printable(path));
}

}  // namespace tensorwire::internal
