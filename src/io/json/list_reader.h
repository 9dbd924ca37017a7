#ifndef TENSORWIRE_IO_JSON_LIST_READER_H_
#define TENSORWIRE_IO_JSON_LIST_READER_H_

#include <optional>
#include <vector>

#include "io/json/element_reader.h"
#include "tensorwire/composite.h"

namespace tensorwire::internal {

// What the JSON leaves open.
struct ListLayout {
  PartialShape shape = PartialShape::UnknownRank();
  int ragged_rank = 0;
  DType splits_dtype = DType::kInt64;
};

// Nested lists as a dense tensor, or as a ragged one if their lengths differ.
class ListReader {
 public:
  ListReader(ElementReader elements, ListLayout layout)
      : elements_(std::move(elements)), layout_(std::move(layout)) {}

  // Reads the value that starts with `first`.
  absl::Status Read(const JsonToken& first, JsonCursor& cursor);
  // Between these two, each Read is one item of an outer list.
  void OpenRows();
  void CloseRows();
  absl::StatusOr<Value> Finish() &&;
  // Names the first list whose length made the value ragged.
  const absl::Status& unevenness() const { return unevenness_; }

  const ElementReader& elements() const { return elements_; }
  ListLayout& layout() { return layout_; }

 private:
  // The lists at one depth. They take no memory while they have one length.
  class Level {
   public:
    explicit Level(DType splits_dtype) : splits_(splits_dtype) {}

    // Returns whether it has the length of all those before.
    bool AddRow(int64_t length) {
      if (!ragged_ && (rows_ == 0 || length == length_)) [[likely]] {
        length_ = length;
      } else {
        MakeRagged();
        AddSplit(total_ + length);
      }
      total_ += length;
      ++rows_;
      return !ragged_;
    }
    bool is_ragged() const { return ragged_; }
    std::optional<int64_t> length() const {
      return rows_ > 0 && !ragged_ ? std::optional(length_) : std::nullopt;
    }
    int64_t first_length() const { return length_; }
    int64_t total() const { return total_; }
    absl::StatusOr<Tensor> TakeSplits();

   private:
    void MakeRagged();
    void AddSplit(int64_t split);

    int64_t rows_ = 0;
    int64_t length_ = 0;
    int64_t total_ = 0;
    bool ragged_ = false;
    TensorBuilder splits_;
  };

  absl::Status RefuseDepth(bool is_list) const;
  void NoteUnevenness(size_t depth);
  void CloseList(size_t depth);
  void ReadPlainNumbers(JsonCursor& cursor);

  ElementReader elements_;
  ListLayout layout_;
  std::vector<Level> levels_;
  std::vector<int64_t> index_;  // Of the next item.
  size_t outer_depth_ = 0;
  bool has_elements_ = false;
  absl::Status unevenness_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JSON_LIST_READER_H_
