#include "io/dataset/table_spool.h"

#include <algorithm>
#include <array>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/base/raw_bytes.h"
#include "core/base/string_building.h"
#include "core/tensor/string_elements.h"
#include "core/tensor/tensor_builder.h"
#include "proto/example/row_index.h"
#include "tensorwire/copy.h"
#include "tensorwire/status.h"

namespace tensorwire::internal {

// One column of one batch. Its parts follow it in the spool.
struct TableSpool::Piece {
  enum Part : uint8_t {
    kValues,  // The elements, or the sizes of strings.
    kCharacters,
    kOuterSplits,
    kInnerSplits,
    kPresent,
    kKindless,
    kPartCount,
  };

  int64_t previous;
  int64_t id;
  int64_t first_row;
  int64_t rows;
  int64_t item_size;
  int64_t dtype;
  std::array<int64_t, kPartCount> sizes;
};

// Joins pieces into one column.
class TableSpool::ColumnBuilder {
 public:
  ColumnBuilder(const Spool& spool, const Census& census, const FeatureKey& key)
      : spool_(spool),
        key_(key),
        spec_(census.SpecOf(key)),
        values_(spec_.dtype) {}

  // Call it once, with all the pieces, so that no value has to move.
  template <typename Pieces>
  absl::Status MakeRoom(const Pieces& pieces) {
    int64_t count = 0;
    int64_t characters = 0;
    for (const Piece& piece : pieces) {
      const auto dtype = static_cast<DType>(piece.dtype);
      count += piece.sizes[Piece::kValues] / (HoldsViews(dtype)
                                                  ? int64_t{sizeof(size_t)}
                                                  : GetDTypeInfo(dtype).size);
      characters += piece.sizes[Piece::kCharacters];
    }
    if (count == 0) return absl::OkStatus();
    const int64_t size = count * values_.info().size;
    MapPagesNow(values_.elements().Reserve(size), size);
    if (!HoldsViews(spec_.dtype)) return absl::OkStatus();
    TW_ASSIGN_OR_RETURN(characters_, Allocate(characters));
    next_character_ = characters_.get();
    MapPagesNow(next_character_, characters);
    return absl::OkStatus();
  }

  // Returns the offset after the piece.
  absl::StatusOr<int64_t> Add(const Piece& piece, int64_t offset,
                              int64_t first_row) {
    std::array<int64_t, Piece::kPartCount + 1> starts = {
        offset + int64_t{sizeof(Piece)}};
    for (size_t i = 0; i < Piece::kPartCount; ++i)
      starts[i + 1] = starts[i] + piece.sizes[i];
    const auto part = [&](Piece::Part which, DType dtype) {
      return ReadVector(dtype, starts[which], piece.sizes[which]);
    };
    const int64_t values_before = values_.count();
    TW_RETURN_IF_ERROR(AddValues(piece, starts[Piece::kValues]));
    if (spec_.kind == FeatureSpec::Kind::kFixed) return starts.back();

    FlatColumn flat = {.key = key_,
                       .rows = piece.rows,
                       .values = {},
                       .item_size = piece.item_size};
    for (const Piece::Part splits :
         {Piece::kOuterSplits, Piece::kInnerSplits}) {
      if (piece.sizes[splits] == 0) continue;
      TW_ASSIGN_OR_RETURN(flat.splits.emplace_back(),
                          part(splits, DType::kInt64));
    }
    if (piece.sizes[Piece::kPresent] > 0) {
      TW_ASSIGN_OR_RETURN(flat.present, part(Piece::kPresent, DType::kBool));
    }
    if (piece.sizes[Piece::kKindless] > 0) {
      TW_ASSIGN_OR_RETURN(flat.kindless, part(Piece::kKindless, DType::kBool));
    }
    AddRows(flat, first_row, values_before);
    return starts.back();
  }

  absl::StatusOr<Column> Finish(int64_t rows) && {
    DimVector dims = {values_.count()};
    if (spec_.kind == FeatureSpec::Kind::kFixed) {
      if (spec_.shape.rank() > 0) dims = {rows, spec_.shape.dim(0)};
      return std::move(values_).Finish(dims, characters_);
    }
    TW_ASSIGN_OR_RETURN(Tensor values,
                        std::move(values_).Finish(dims, characters_));
    return index_.MakeColumn(std::move(values), rows, key_.is_list,
                             RowIndex::Form::kRagged);
  }

 private:
  absl::StatusOr<Tensor> ReadVector(DType dtype, int64_t offset,
                                    int64_t size) const {
    TW_ASSIGN_OR_RETURN(
        Buffer buffer,
        Buffer::Uninitialized(dtype, {size / GetDTypeInfo(dtype).size}));
    TW_RETURN_IF_ERROR(spool_.ReadInto(
        offset,
        std::span(reinterpret_cast<char*>(buffer.view().data()), size)));
    return std::move(buffer).Freeze();
  }

  absl::Status AddValues(const Piece& piece, int64_t offset) {
    const int64_t size = piece.sizes[Piece::kValues];
    const auto dtype = static_cast<DType>(piece.dtype);
    if (size == 0) return absl::OkStatus();
    if (HoldsViews(dtype)) {
      TW_ASSIGN_OR_RETURN(const SharedBytes lengths, spool_.Read(offset, size));
      TW_RETURN_IF_ERROR(spool_.ReadInto(
          offset + size,
          std::span(next_character_, piece.sizes[Piece::kCharacters])));
      for (int64_t at = 0; at < size; at += sizeof(size_t)) {
        const auto length = Load<size_t>(&lengths.bytes[at]);
        values_.Append(std::string_view(next_character_, length));
        next_character_ += length;
      }
      return absl::OkStatus();
    }
    GrowingBytes& elements = values_.elements();
    if (dtype == spec_.dtype) {
      TW_RETURN_IF_ERROR(
          spool_.ReadInto(offset, std::span(elements.Reserve(size), size)));
      elements.Advance(size);
      return absl::OkStatus();
    }
    TW_ASSIGN_OR_RETURN(const Tensor narrow, ReadVector(dtype, offset, size));
    TW_ASSIGN_OR_RETURN(const Tensor wide, Cast(narrow, spec_.dtype));
    elements.Append(AsText(wide.view().data(), wide.view().size_bytes()));
    return absl::OkStatus();
  }

  void AddRows(const FlatColumn& flat, int64_t first_row,
               int64_t values_before) {
    for (int64_t row = 0; row < flat.rows; ++row) {
      const int64_t first = flat.FirstList(row);
      const int64_t end = flat.FirstList(row + 1);
      if (!key_.is_list && flat.IsKindless(row)) {
        index_.AddKindlessRow(first_row + row);
      } else if (flat.Has(row)) {
        index_.AddRow(first_row + row,
                      key_.is_list
                          ? end - first
                          : flat.FirstValue(end) - flat.FirstValue(first));
      }
      for (int64_t step = first; key_.is_list && step < end; ++step)
        index_.AddStep(values_before + flat.FirstValue(step + 1),
                       flat.IsKindless(step));
    }
  }

  const Spool& spool_;
  const FeatureKey& key_;
  FeatureSpec spec_;
  TensorBuilder values_;
  std::shared_ptr<char> characters_;  // Null for numbers.
  char* next_character_ = nullptr;
  RowIndex index_;
};

absl::Status TableSpool::AddPiece(const FlatColumn& column, int64_t first_row) {
  const auto bytes_of = [](const Tensor& tensor) {
    return AsText(tensor.view().data(), tensor.view().size_bytes());
  };
  std::array<std::string_view, Piece::kPartCount> parts = {
      bytes_of(column.values)};
  std::span<const std::string_view> strings;
  std::vector<size_t> lengths;
  if (HoldsViews(column.values.dtype())) {
    strings = {reinterpret_cast<const std::string_view*>(column.ValueAt(0)),
               static_cast<size_t>(column.values.view().num_elements())};
    for (const std::string_view text : strings) lengths.push_back(text.size());
    parts[Piece::kValues] =
        AsText(lengths.data(), lengths.size() * sizeof(size_t));
  }
  for (size_t i = 0; i < column.splits.size(); ++i)
    parts[Piece::kOuterSplits + i] = bytes_of(column.splits[i]);
  if (column.present) parts[Piece::kPresent] = bytes_of(*column.present);
  if (column.kindless) parts[Piece::kKindless] = bytes_of(*column.kindless);

  const auto [chain, is_new] =
      chains_.try_emplace(column.key, Chain{std::ssize(keys_)});
  if (is_new) keys_.push_back(&chain->first);
  Piece piece = {.previous = std::exchange(chain->second.last, spool_.size()),
                 .id = chain->second.id,
                 .first_row = first_row,
                 .rows = column.rows,
                 .item_size = column.item_size,
                 .dtype = static_cast<int64_t>(column.values.dtype()),
                 .sizes = {}};
  std::ranges::transform(parts, piece.sizes.begin(), std::ranges::ssize);
  for (const std::string_view text : strings)
    piece.sizes[Piece::kCharacters] += std::ssize(text);

  TW_RETURN_IF_ERROR(spool_.Write(AsText(&piece, sizeof(piece))));
  TW_RETURN_IF_ERROR(spool_.Write(parts[Piece::kValues]));
  for (const std::string_view text : strings)
    TW_RETURN_IF_ERROR(spool_.Write(text));
  for (const std::string_view part :
       std::span(parts).subspan(Piece::kOuterSplits))
    TW_RETURN_IF_ERROR(spool_.Write(part));
  return absl::OkStatus();
}

absl::Status TableSpool::Add(const Table& batch) {
  TW_ASSIGN_OR_RETURN(const std::vector<FlatColumn> columns,
                      FlattenTable(batch));
  const int64_t first_row = census_.rows;
  TW_RETURN_IF_ERROR(census_.Add(batch.rows(), columns));
  for (const FlatColumn& column : columns)
    TW_RETURN_IF_ERROR(AddPiece(column, first_row));
  batches_.push_back({batch.rows(), spool_.size()});
  return absl::OkStatus();
}

absl::Status TableSpool::AddUncounted(const Table& batch) {
  TW_ASSIGN_OR_RETURN(const std::vector<FlatColumn> columns,
                      FlattenTable(batch));
  for (const FlatColumn& column : columns)
    TW_RETURN_IF_ERROR(AddPiece(column, census_.rows));
  census_.rows += batch.rows();
  batches_.push_back({batch.rows(), spool_.size()});
  return absl::OkStatus();
}

void TableSpool::SetCensus(Census census) {
  census_ = std::move(census);
  std::erase_if(census_.features, [&](const auto& feature) {
    return !chains_.contains(feature.first);
  });
}

absl::StatusOr<TableSpool::Piece> TableSpool::ReadPiece(int64_t offset) const {
  Piece piece = {};
  TW_RETURN_IF_ERROR(spool_.ReadInto(
      offset, {reinterpret_cast<char*>(&piece), sizeof(piece)}));
  return piece;
}

absl::StatusOr<std::optional<Table>> TableSpool::NextBatch() {
  if (batches_read_ == batches_.size()) return std::nullopt;
  const Batch& batch = batches_[batches_read_++];
  Table::Columns columns;
  while (offset_read_ < batch.end) {
    TW_ASSIGN_OR_RETURN(const Piece piece, ReadPiece(offset_read_));
    const FeatureKey& key = *keys_[piece.id];
    ColumnBuilder builder(spool_, census_, key);
    TW_RETURN_IF_ERROR(builder.MakeRoom(std::array{piece}));
    TW_ASSIGN_OR_RETURN(offset_read_,
                        builder.Add(piece, offset_read_, /*first_row=*/0));
    TW_ASSIGN_OR_RETURN(columns[census_.NameOf(key)],
                        std::move(builder).Finish(batch.rows));
  }
  return Table::Make(std::move(columns), batch.rows);
}

absl::StatusOr<Column> TableSpool::LoadColumn(const FeatureKey& key) const {
  std::vector<std::pair<Piece, int64_t>> pieces;
  for (int64_t offset = chains_.at(key).last; offset >= 0;
       offset = pieces.back().first.previous) {
    TW_ASSIGN_OR_RETURN(const Piece piece, ReadPiece(offset));
    pieces.emplace_back(piece, offset);
  }
  ColumnBuilder builder(spool_, census_, key);
  TW_RETURN_IF_ERROR(builder.MakeRoom(std::views::keys(pieces)));
  for (size_t i = pieces.size(); i-- > 0;) {
    const auto& [piece, offset] = pieces[i];
    TW_RETURN_IF_ERROR(builder.Add(piece, offset, piece.first_row).status());
  }
  return std::move(builder).Finish(census_.rows);
}

}  // namespace tensorwire::internal
