#include "io/dataset/plain_lines.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/base/raw_bytes.h"
#include "io/dataset/batch_reader.h"
#include "io/json/plain_text.h"

namespace tensorwire::internal {
namespace {

// An object, a feature list, a step and {"b64": ...}.
constexpr int kDepthOfFeatures = 4;

// Gathers the lines of one batch.
class LineScanner {
 public:
  LineScanner(PlainBatch& batch, FeatureFilter& filter, const Limits& limits,
              int64_t most_columns)
      : batch_(batch),
        filter_(filter),
        depth_(std::min(limits.max_depth, 64)),
        most_columns_(most_columns) {}

  // False if the line is not plain. The batch is then of no use.
  bool Add(std::string_view line) {
    const char* at = line.data();
    const char* const end = at + line.size();
    const int64_t row = batch_.rows++;
    Member* before = &start_;
    for (char opening = '{';; opening = ',') {
      Member* member = before->next;
      if (member != nullptr && *at == opening && member->Leads(at, end)) {
        at += member->lead.size();
      } else {
        at = SkipJsonSpace(at);
        if (*at != opening)
          return opening == ',' && *at == '}' && SkipJsonSpace(at + 1) == end;
        if (const char* const next = SkipJsonSpace(at + 1); *next == '}')
          return opening == '{' && SkipJsonSpace(next + 1) == end;
        member = before->next = FindMember(at);
        if (member == nullptr) return false;
      }
      if (std::exchange(member->last_row, row) == row) return false;
      at = SkipJsonSpace(at);
      at = member->is_wanted ? member->column->Read(at, row, scratch_)
                             : SkipPlainValue(at, depth_ - 1, scratch_);
      if (at == nullptr) return false;
      before = member;
    }
  }

 private:
  // Most lines have their keys in one order and one spelling, so a key is
  // predicted from the one before, and only compared.
  struct Member {
    bool Leads(const char* at, const char* end) const {
      const auto size = std::ssize(lead);
      if (size > end - at) return false;
      // The first byte is a comma or a brace, which the caller checks.
      const char* const wanted = lead.data();
      if (size <= 8)
        return (Load<uint64_t>(at) ^ Load<uint64_t>(wanted)) >>
                   8 << (72 - 8 * size) ==
               0;
      uint64_t differs =
          Load<uint64_t>(at + size - 8) ^ Load<uint64_t>(wanted + size - 8);
      for (int64_t i = 1; i < size - 8; i += 8)
        differs |= Load<uint64_t>(at + i) ^ Load<uint64_t>(wanted + i);
      return differs == 0;
    }

    std::string_view lead = {};  // From the comma to the value, in the block.
    Member* next = nullptr;
    PlainColumn* column = nullptr;
    int64_t last_row = -1;
    bool is_wanted = true;
  };

  // Moves `at` from the comma or the brace to the value.
  Member* FindMember(const char*& at) {
    const char* const start = at;
    std::string_view key;
    at = ReadPlainKey(SkipJsonSpace(at + 1), scratch_, key);
    if (at == nullptr) return nullptr;
    auto known = by_name_.find(key);
    if (known == by_name_.end()) {
      if (std::ssize(members_) >= most_columns_) return nullptr;
      const bool is_wanted =
          filter_.keeps_all() || filter_.Keeps({std::string(key)});
      PlainColumn& column = batch_.columns.emplace_back(key, is_wanted);
      members_.push_back({.column = &column, .is_wanted = is_wanted});
      known = by_name_.emplace(column.seen().name, &members_.back()).first;
    }
    known->second->lead = {start, at};
    return known->second;
  }

  PlainBatch& batch_;
  FeatureFilter& filter_;
  int depth_;
  int64_t most_columns_;
  Member start_;
  std::deque<Member> members_;
  absl::flat_hash_map<std::string_view, Member*> by_name_;
  std::string scratch_;
};

}  // namespace

std::deque<PlainBatch> ScanPlainLines(const LineBlock& block,
                                      FeatureFilter filter,
                                      const Limits& limits) {
  std::deque<PlainBatch> batches;
  if (limits.max_depth < kDepthOfFeatures || !IsLongUtf8(block.text()))
    return batches;
  // A column takes about a kilobyte, and lines may have nothing but new keys.
  int64_t columns_left = 1024 + std::ssize(block.text()) / 256;
  for (int64_t line = 0; line < block.size();) {
    PlainBatch& batch = batches.emplace_back();
    LineScanner scanner(batch, filter, limits, columns_left);
    bool is_plain = true;
    for (int64_t bytes = 0;
         is_plain && line < block.size() &&
         !IsBatchFull(batch.rows, std::ssize(batch.columns), bytes);
         ++line) {
      is_plain = scanner.Add(block.TextOf(line));
      bytes += std::ssize(block.TextOf(line));
    }
    if (!is_plain ||
        !std::ranges::all_of(batch.columns, &PlainColumn::Finish)) {
      batches.pop_back();
      break;
    }
    columns_left -= std::ssize(batch.columns);
  }
  return batches;
}

}  // namespace tensorwire::internal
