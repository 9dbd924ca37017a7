#include "io/json/list_reader.h"

#include "core/base/errors.h"
#include "core/tensor/layout.h"

namespace tensorwire::internal {

void ListReader::Level::AddSplit(int64_t split) {
  if (splits_.info().size == 4) {
    splits_.Append(static_cast<int32_t>(split));
  } else {
    splits_.Append(split);
  }
}

void ListReader::Level::MakeRagged() {
  if (std::exchange(ragged_, true)) return;
  for (int64_t row = 0; row <= rows_; ++row) AddSplit(row * length_);
}

absl::StatusOr<Tensor> ListReader::Level::TakeSplits() {
  if (splits_.info().size == 4 && total_ > INT32_MAX)
    return Invalid("int32 splits cannot count ", total_, " values");
  MakeRagged();
  return std::move(splits_).Finish({rows_ + 1});
}

absl::Status ListReader::RefuseDepth(bool is_list) const {
  return Invalid("values are at different depths: ", ListToString(index_),
                 is_list ? " is a list, but others at its depth are values"
                         : " is a value, but others at its depth are lists");
}

void ListReader::NoteUnevenness(size_t depth) {
  if (!unevenness_.ok()) return;
  unevenness_ =
      Invalid("the list at ", ListToString(std::span(index_).first(depth)),
              " has length ", index_[depth], ", but those before it have ",
              levels_[depth].first_length());
}

inline void ListReader::CloseList(size_t depth) {
  if (!levels_[depth].AddRow(index_[depth])) [[unlikely]]
    NoteUnevenness(depth);
  index_[depth] = 0;
}

// Takes one number after another, each with the brackets around it and the
// comma after it, while they stay inside the value.
void ListReader::ReadPlainNumbers(JsonCursor& cursor) {
  const std::string_view text = cursor.unparsed();
  if (text.size() <= kPlainNumberReach) return;
  const char* const last = text.data() + text.size() - kPlainNumberReach;
  const auto skip_brackets = [last](const char*& at, char bracket) {
    size_t count = 0;
    for (; at < last && (*at == bracket || *at == ' ' || *at == '\n' ||
                         *at == '\r' || *at == '\t');
         ++at)
      count += *at == bracket ? 1 : 0;
    return count;
  };
  const size_t rank = levels_.size();
  const size_t first_depth = index_.size();
  size_t depth = first_depth;
  index_.resize(rank);
  int64_t& position = index_.back();
  const char* taken = text.data();
  for (const char* at = taken; at < last; taken = ++at) {
    // The usual separators are predicted, which is faster than counting them.
    if (depth == rank && at[0] == ' ' && at[1] > ' ') {
      ++at;
    } else if (depth + 1 == rank && at[0] == ' ' && at[1] == '[' &&
               at[2] > ' ') {
      at += 2;
    } else if (depth + skip_brackets(at, '[') != rank) {
      break;
    }
    PlainNumber number;
    at = ReadPlainNumber(at, number);
    if (at == nullptr) break;
    size_t closed = 0;
    if (*at == ']') {
      ++at;
      ++closed;
    }
    if (*at != ',') closed += skip_brackets(at, ']');
    if (*at != ',' || closed + outer_depth_ >= rank ||
        !elements_.TryAppend(number))
      break;
    ++position;
    for (depth = rank; closed > 0; --closed, ++index_[depth - 1])
      CloseList(--depth);
  }
  index_.resize(depth);
  cursor.SkipUnparsed(taken - text.data(),
                      static_cast<int64_t>(depth - first_depth));
}

absl::Status ListReader::Read(const JsonToken& first, JsonCursor& cursor) {
  using Kind = JsonToken::Kind;
  for (const JsonToken* token = &first;; token = &cursor.Next()) {
    if (token->kind > Kind::kListEnd) {
      if (index_.size() != levels_.size())
        return RefuseDepth(/*is_list=*/false);
      has_elements_ = true;
      if (const absl::Status status = elements_.Read(*token, cursor);
          !status.ok()) {
        TW_RETURN_IF_ERROR(cursor.status());
        return Annotate(status, "element " + ListToString(index_));
      }
    } else if (token->kind == Kind::kListStart) {
      if (index_.size() == levels_.size()) {
        if (has_elements_) return RefuseDepth(/*is_list=*/true);
        levels_.emplace_back(layout_.splits_dtype);
      }
      index_.push_back(0);
      continue;
    } else if (token->kind == Kind::kListEnd) {
      CloseList(index_.size() - 1);
      index_.pop_back();
    } else {
      TW_RETURN_IF_ERROR(cursor.status());
      return Invalid("not valid JSON: it is empty");
    }
    if (index_.empty()) return absl::OkStatus();
    ++index_.back();
    if (index_.size() == outer_depth_) return absl::OkStatus();
    if (cursor.is_between_windows() && has_elements_) ReadPlainNumbers(cursor);
  }
}

void ListReader::OpenRows() {
  levels_.emplace_back(layout_.splits_dtype);
  index_.assign(1, 0);
  outer_depth_ = 1;
}

void ListReader::CloseRows() { levels_[0].AddRow(index_[0]); }

absl::StatusOr<Value> ListReader::Finish() && {
  // Empty lists end before they can show how deep they are.
  const int wanted = std::max(layout_.shape.rank(), layout_.ragged_rank + 1);
  while (!has_elements_ && std::ssize(levels_) < wanted)
    levels_.emplace_back(layout_.splits_dtype);
  const int rank = static_cast<int>(levels_.size());
  int ragged_rank = layout_.ragged_rank < rank ? layout_.ragged_rank : 0;
  DimVector dims;
  for (int depth = 0; depth < rank; ++depth) {
    dims.push_back(levels_[depth].length().value_or(
        std::max<int64_t>(0, layout_.shape.dim(depth))));
    // As tf.ragged.constant does, this makes every inner dim ragged.
    if (levels_[depth].is_ragged() && depth > ragged_rank)
      ragged_rank = rank - 1;
  }
  if (ragged_rank == 0) return std::move(elements_).Finish(dims);
  std::vector<Tensor> row_splits;
  for (Level& level : std::span(levels_).subspan(1, ragged_rank)) {
    TW_ASSIGN_OR_RETURN(row_splits.emplace_back(), level.TakeSplits());
  }
  dims[ragged_rank] = levels_[ragged_rank].total();
  TW_ASSIGN_OR_RETURN(Tensor values, std::move(elements_).Finish(
                                         Dims(dims).subspan(ragged_rank)));
  return Composite::Ragged(std::move(values), std::move(row_splits));
}

}  // namespace tensorwire::internal
