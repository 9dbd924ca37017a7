#include "io/records/feed.h"

#include <glob.h>

#include <deque>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"
#include "proto/example/scanner.h"
#include "core/wire/wire_format.h"

namespace tensorwire {
namespace internal {
namespace {

class ShardFeed final : public RecordFeed {
 public:
  ShardFeed(std::vector<std::string> paths, RecordReaderOptions options)
      : paths_(std::move(paths)), options_(std::move(options)) {}

  NextRecord Next() override {
    while (true) {
      NextRecord record = shard_.ok() ? shard_->Next() : shard_.status();
      if (!record.ok()) return Annotate(record.status(), name_);
      if (record->has_value() || opened_ == paths_.size()) return record;
      name_ = Printable(paths_[opened_]);
      shard_ = Open(paths_[opened_++]);
    }
  }
  std::string Where() const override {
    return shard_.ok() ? Cat(name_, ": ", shard_->Where()) : name_;
  }
  Compression compression() const override {
    return shard_.ok() ? shard_->compression() : Compression::kNone;
  }

 private:
  absl::StatusOr<RecordReader> Open(const std::string& path) {
    RecordReaderOptions options = {options_.limits};
    if (options_.on_progress) {
      options.on_progress = [this, before = bytes_](int64_t bytes) {
        options_.on_progress(bytes_ = before + bytes);
      };
    }
    if (options_.on_damage) {
      options.on_damage = [this](const absl::Status& loss) {
        options_.on_damage(Annotate(loss, name_));
      };
    }
    if (options_.on_unfinished) {
      options.on_unfinished = [this](std::string_view note) {
        options_.on_unfinished(Cat(name_, ": ", note));
      };
    }
    TW_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(path));
    return RecordReader::Open(std::move(input), options);
  }

  std::vector<std::string> paths_;
  RecordReaderOptions options_;
  size_t opened_ = 0;
  int64_t bytes_ = 0;
  std::string name_;
  absl::StatusOr<RecordReader> shard_ =
      RecordReader::Open(InputFile(SharedBytes{}));
};

bool TellsItsType(std::string_view record) {
  constexpr size_t kLargestEmpty = 4;
  return record.size() > kLargestEmpty &&
         CheckWhole(record, Limits().max_depth).ok() &&
         !HasOnlyKindlessFeatures(record);
}

// Gives what was looked at, and then the rest.
class ReplayFeed final : public RecordFeed {
 public:
  explicit ReplayFeed(RecordReader rest) : rest_(std::move(rest)) {}

  std::string_view ReadAhead() {
    constexpr size_t kMostAhead = 1000;
    constexpr size_t kMostBytesAhead = 1 << 20;
    for (size_t bytes = 0; ahead_.size() < kMostAhead;) {
      // A reader repeats its error, and its end.
      const std::optional<std::string_view> record =
          rest_.Next().value_or(std::nullopt);
      if (!record) break;
      const bool telling =
          (bytes += record->size()) > kMostBytesAhead || TellsItsType(*record);
      ahead_.push_back({telling ? SharedBytes{*record, nullptr}
                                : SharedBytes::FromString(std::string(*record)),
                        rest_.Where()});
      if (telling) return *record;
    }
    return {};
  }

  NextRecord Next() override {
    replayed_.reset();
    if (ahead_.empty()) return rest_.Next();
    replayed_ = std::move(ahead_.front());
    ahead_.pop_front();
    return replayed_->record.bytes;
  }
  std::string Where() const override {
    return replayed_ ? replayed_->where : rest_.Where();
  }
  Compression compression() const override { return rest_.compression(); }

 private:
  struct Seen {
    SharedBytes record;
    std::string where;
  };

  RecordReader rest_;
  std::deque<Seen> ahead_;
  std::optional<Seen> replayed_;
};

}  // namespace

std::string_view PeekTellingRecord(RecordReader& reader) {
  const auto feed = std::make_shared<ReplayFeed>(std::move(reader));
  reader = RecordReader(feed);
  return feed->ReadAhead();
}

}  // namespace internal

RecordReader RecordReader::OfShards(std::vector<std::string> paths,
                                    const RecordReaderOptions& options) {
  return RecordReader(
      std::make_shared<internal::ShardFeed>(std::move(paths), options));
}

absl::StatusOr<std::vector<std::string>> FindShards(
    const std::string& pattern) {
  if (std::error_code ignored;
      pattern.find_first_of("*?[") == std::string::npos ||
      std::filesystem::exists(pattern, ignored)) {
    return std::vector{pattern};
  }
  glob_t found = {};
  const absl::Cleanup release = [&] { globfree(&found); };
  if (glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) != 0) {
    return absl::NotFoundError("no file matches " + internal::Quote(pattern));
  }
  std::vector<std::string> paths(found.gl_pathv,
                                 found.gl_pathv + found.gl_pathc);
  std::ranges::sort(paths);
  return paths;
}

}  // namespace tensorwire
