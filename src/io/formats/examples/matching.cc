// Choosing features record by record, so that a missing one stays missing.

#include <set>

#include "proto/example/feature_rules.h"
#include "core/wire/wire_format.h"
#include "io/formats/examples/dataset.h"
#include "io/records/feed.h"
#include "proto/model/graph.h"

namespace tensorwire::internal {
namespace {

class MatchingFeed final : public RecordFeed {
 public:
  MatchingFeed(RecordReader records, const ReadOptions& options)
      : records_(std::move(records)),
        pattern_(options.match),
        max_depth_(options.limits.max_depth) {}

  NextRecord Next() override {
    TW_ASSIGN_OR_RETURN(const auto record, records_.Next());
    if (!record && !matched_) {
      return absl::NotFoundError(Cat("no entry matches ", Quote(pattern_),
                                     "; it has ", QuoteAll(others_)));
    }
    // Whoever reads a malformed record tells what is wrong with it.
    if (!record || !Narrow(*record)) return record;
    return narrow_;
  }
  std::string Where() const override { return records_.Where(); }
  Compression compression() const override { return records_.compression(); }

 private:
  bool Narrow(std::string_view record) {
    narrow_.clear();
    WireReader reader(record, max_depth_);
    for (WireField field; reader.Next(field);) {
      const bool are_lists = field.tag == BytesTag(2);
      if (!are_lists && field.tag != BytesTag(1)) return false;
      entries_.clear();
      WireReader map = reader.Nested(field);
      for (WireField entry; map.Next(entry);) {
        if (Keeps(LastField(entry.bytes, 1), are_lists))
          entries_.append(entry.start, map.position());
      }
      if (!map.status().ok()) return false;
      AppendBytesField(field.number(), entries_, narrow_);
    }
    return reader.status().ok();
  }

  bool Keeps(std::string_view key, bool is_list) {
    constexpr size_t kMostOthers = 1000;
    name_ = is_list && pattern_.starts_with(kListPrefix) ? kListPrefix : "";
    const bool keeps = MatchesPattern(name_ += key, pattern_);
    matched_ |= keeps;
    if (!matched_ && others_.size() < kMostOthers) others_.insert(name_);
    return keeps;
  }

  RecordReader records_;
  std::string pattern_;
  int max_depth_;
  bool matched_ = false;
  std::set<std::string> others_;
  std::string name_;
  std::string entries_;
  std::string narrow_;
};

}  // namespace

void KeepMatchingFeatures(Document& stream, const ReadOptions& options) {
  const auto narrow = [options](RecordReader records) {
    return RecordReader(
        std::make_shared<MatchingFeed>(std::move(records), options));
  };
  *stream.records = narrow(std::move(*stream.records));
  if (!stream.reopen) return;
  stream.reopen = [narrow,
                   reopen = stream.reopen]() -> absl::StatusOr<RecordReader> {
    TW_ASSIGN_OR_RETURN(RecordReader again, reopen());
    return narrow(std::move(again));
  };
}

}  // namespace tensorwire::internal
