#ifndef TENSORWIRE_EXAMPLE_H_
#define TENSORWIRE_EXAMPLE_H_

// Converts batches of serialized tf.train.Examples and SequenceExamples to and
// from columns, without generated classes. The functions are thread-safe, and
// their results own their memory unless an option says otherwise.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "tensorwire/composite.h"
#include "tensorwire/feature.h"
#include "tensorwire/table.h"
#include "tensorwire/v1/example.pb.h"

namespace tensorwire {

struct ExampleOptions {
  // The features to read. Others are skipped. If unset, every feature is read:
  // as [N] if each record has one value, as [N, n] if each has n, and otherwise
  // as ragged. A feature list is then ragged [N, (steps), (n)].
  std::optional<ExampleSpec> spec = {};
  // Unless it is kNever, strings point into the records, which must outlive the
  // result. A Tensor of records is kept alive by the result.
  Aliasing aliasing = Aliasing::kNever;
  Limits limits = {};  // Defaults and padding count as fill.
};

// A column for each feature and feature list. A feature list that has the name
// of a feature is called "feature_lists/NAME". Ragged and sparse columns record
// which rows are present. An error names the record and the feature.
absl::StatusOr<Table> ParseExamples(std::span<const std::string_view> records,
                                    const ExampleOptions& options = {});
// The elements of a string tensor, in row-major order.
absl::StatusOr<Table> ParseExamples(const Tensor& records,
                                    const ExampleOptions& options = {});

struct EncodeExamplesOptions {
  // Called for each column of float64 that was rounded. If unset, these notes
  // are dropped.
  std::function<void(std::string_view)> on_note = nullptr;
};

// Returns string[N], with a serialized record for each row, byte for byte as
// deterministic protobuf writes it. Columns are dense, ragged, or sparse [N, n]
// in row-major order. One with two ragged dims is a feature list, and makes the
// records SequenceExamples. Integers and bools become int64, and floats
// float32. A float64 that would move by 1 or more is refused: cast it first.
absl::StatusOr<Tensor> EncodeExamples(
    const Table& table, const EncodeExamplesOptions& options = {});
// The same for columns in which every row is present.
absl::StatusOr<Tensor> EncodeExamples(
    const NamedValues& columns, const EncodeExamplesOptions& options = {});

// One record. A dense value is a feature, and a ragged one a feature list.
absl::StatusOr<std::string> EncodeExample(const NamedValues& row);

// For ToProto and FromProto in message.h: the message, its native type, and the
// options of FromProto and of ToProto.
// A feature is a vector, and a feature list is ragged, as for EncodeExample.
namespace internal {
TW_INTERNAL_ROW(Example, NamedValues, Limits, NoOptions);
TW_INTERNAL_ROW(SequenceExample, NamedValues, Limits, NoOptions);
}  // namespace internal

}  // namespace tensorwire

#endif  // TENSORWIRE_EXAMPLE_H_
