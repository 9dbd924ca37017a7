#ifndef TENSORWIRE_TABLE_H_
#define TENSORWIRE_TABLE_H_

// Columns of equal length, in which some rows may be missing. These are plain
// values: they share their tensors, and are safe to read from many threads.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "tensorwire/composite.h"

namespace tensorwire {

// A dense, ragged or sparse value with a row for each record, and a mask of the
// rows that are present. Used as a plain Value, it shows a missing row as an
// empty one.
struct Column : Value {
  Column() = default;
  // NOLINTBEGIN(google-explicit-constructor): any value is a full column.
  Column(Value whole) : Value(std::move(whole)) {}
  Column(Tensor whole) : Value(std::move(whole)) {}
  Column(Composite whole) : Value(std::move(whole)) {}
  // NOLINTEND(google-explicit-constructor)

  const Value& value() const { return *this; }
  bool has_gaps() const { return present || kindless; }

  // bool[rows], false where a record lacks the feature. If unset, every row is
  // present.
  std::optional<Tensor> present;
  // A bool for each row, or for each step of a feature list. It is true where
  // an Example has a Feature that is none of the three kinds of list.
  // TensorFlow reads such a row as missing, so it is not `present`. If unset,
  // there is none.
  std::optional<Tensor> kindless;
};

// Columns by name, in the order of their names.
class Table {
 public:
  using Columns = std::map<std::string, Column>;

  Table() = default;
  // Fails unless every column has the same number of rows. Without columns,
  // only `rows` can say how many there are.
  static absl::StatusOr<Table> Make(Columns columns,
                                    std::optional<int64_t> rows = {});

  int64_t rows() const { return rows_; }
  size_t size() const { return columns_.size(); }  // Counts columns.
  bool contains(const std::string& name) const {
    return columns_.contains(name);
  }
  // The column must exist.
  const Column& at(const std::string& name) const { return columns_.at(name); }
  Columns::const_iterator begin() const { return columns_.begin(); }
  Columns::const_iterator end() const { return columns_.end(); }

  // The values alone, as tf.io.parse_example gives them and a model takes them.
  operator NamedValues() const {  // NOLINT(google-explicit-constructor)
    return {begin(), end()};
  }

 private:
  Columns columns_;
  int64_t rows_ = 0;
};

}  // namespace tensorwire

#endif  // TENSORWIRE_TABLE_H_
