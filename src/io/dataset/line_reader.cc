#include "io/dataset/line_reader.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "core/base/string_building.h"
#include "core/base/unicode.h"
#include "io/dataset/batch_reader.h"
#include "io/json/plain_number.h"
#include "tensorwire/status.h"

namespace tensorwire::internal {

absl::Status LineReader::Open(const TextFile& file) {
  constexpr size_t kLookedAt = 1 << 20;
  TW_ASSIGN_OR_RETURN(input_, file.open());
  TW_ASSIGN_OR_RETURN(std::string_view head, input_.Peek(2));
  compression_ = DetectCompression(head);
  inflater_ = nullptr;
  if (compression_ != Compression::kNone) {
    inflater_ =
        std::make_shared<Inflater>(std::move(input_), limits_, threads_);
    input_ = InputFile([inflater = inflater_](std::span<char> out) {
      return inflater->Read(out);
    });
  }
  TW_ASSIGN_OR_RETURN(head, input_.Peek(4));
  std::string narrow;
  const absl::StatusOr<std::string_view> start = DecodeSavedText(head, narrow);
  if (start.ok() && start->end() == head.end()) {
    input_.Skip(head.size() - start->size());
  } else {  // UTF-16 or UTF-32, which is converted whole.
    TW_ASSIGN_OR_RETURN(const SharedBytes wide, std::move(input_).ReadAll());
    TW_RETURN_IF_ERROR(DecodeSavedText(wide.bytes, narrow).status());
    input_ = InputFile(SharedBytes::FromString(std::move(narrow)));
  }
  TW_ASSIGN_OR_RETURN(head, input_.Peek(kLookedAt));
  head = head.substr(0, kLookedAt);
  const bool has_only_returns = head.find('\n') == std::string_view::npos &&
                                head.find('\r') != std::string_view::npos;
  line_end_ = has_only_returns ? '\r' : '\n';
  line_number_ = 0;
  return absl::OkStatus();
}

NextRecord LineReader::ReadLine() {
  if (inflater_ != nullptr) inflater_->StartItem();
  for (size_t searched = 0;;) {
    TW_ASSIGN_OR_RETURN(const std::string_view text,
                        input_.Peek(2 * searched + 1));
    const size_t end = text.find(line_end_, searched);
    if (end != std::string_view::npos || text.size() <= 2 * searched) {
      if (text.empty()) return std::nullopt;
      const std::string_view line = text.substr(0, end);
      input_.Skip(std::min(text.size(), line.size() + 1));
      ++line_number_;
      return line;
    }
    searched = text.size();
    if (std::ssize(text) > limits_.max_message_bytes) {
      return OverLimit(
          Cat("line ", line_number_ + 1, " has over ", searched, " bytes"),
          "max_message_bytes", limits_.max_message_bytes);
    }
  }
}

NextRecord LineReader::Next() {
  if (lines_left_ && (*lines_left_)-- <= 0) return std::nullopt;
  while (true) {
    NextRecord line = ReadLine();
    if (!line.ok()) return Annotate(line.status(), file_name());
    if (line->has_value()) {
      if (!absl::StripLeadingAsciiWhitespace(ToAbsl(**line)).empty())
        return line;
    } else if (opened_ == files_.size()) {
      return line;
    } else {
      const TextFile& file = files_[opened_++];
      TW_RETURN_IF_ERROR(Annotate(Open(file), file.name));
    }
  }
}

bool LineReader::Fill(LineBlock& block) {
  // Several blocks are in memory at once, so they stop short of a wide batch.
  constexpr int64_t kMostBytes = 4 << 20;
  block.text_.Clear();
  block.lines_.clear();
  bool has_more = true;
  for (int64_t bytes = 0, keys = 0;
       bytes < kMostBytes && !IsBatchFull(block.size(), /*columns=*/0, 0) &&
       !IsBatchFull(/*rows=*/0, keys, bytes);) {
    const NextRecord next = Next();
    has_more = next.ok() && next->has_value();
    if (!has_more) {
      block.status_ = next.status();
      break;
    }
    const std::string_view line = **next;
    if (bytes == 0) keys = std::ranges::count(line.substr(0, 1 << 20), ':');
    bytes += std::ssize(line);
    block.text_.Append(line);
    block.lines_.push_back({block.text_.size(), {file_name(), line_number_}});
    block.text_.AppendItem('\0');
  }
  std::fill_n(block.text_.Reserve(kPlainNumberReach), kPlainNumberReach, '\0');
  block.compression_ = compression_;
  return has_more;
}

}  // namespace tensorwire::internal
