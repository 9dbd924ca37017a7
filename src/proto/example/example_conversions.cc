// The rows of example.h, for generated classes of any package.

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "core/base/errors.h"
#include "proto/example/flat_column.h"
#include "proto/message/transfer.h"
#include "tensorwire/example.h"

namespace tensorwire::internal {
namespace {

absl::StatusOr<NamedValues> ReadOneRecord(
    const google::protobuf::Message& message, const Limits& limits) {
  // Strings point into the serialized record, so they are copied only once.
  const auto record =
      std::make_shared<std::pair<std::string, std::string_view>>();
  TW_ASSIGN_OR_RETURN(record->first, BytesOf(message));
  record->second = record->first;
  TW_ASSIGN_OR_RETURN(TensorView records,
                      TensorView::Of(std::span(&record->second, 1), {1}));
  TW_ASSIGN_OR_RETURN(
      const Table table,
      ParseExamples(Tensor(std::move(records), record),
                    {.aliasing = Aliasing::kAlways, .limits = limits}));
  NamedValues row;
  for (const auto& [name, column] : table) {
    TW_ASSIGN_OR_RETURN(const FlatColumn flat, FlatColumn::Of(name, column));
    // A feature of no kind is missing, as it is for TensorFlow.
    if (!flat.Has(0)) continue;
    TW_ASSIGN_OR_RETURN(row[name], flat.Row(0));
  }
  return row;
}

}  // namespace

absl::StatusOr<NamedValues> ExampleRow::Read(
    const google::protobuf::Message& message, const Limits& options) {
  return ReadOneRecord(message, options);
}

absl::Status ExampleRow::Write(const NamedValues& value,
                               const NoOptions& options,
                               google::protobuf::Message& message) {
  for (const auto& [name, feature] : value) {
    if (std::holds_alternative<Composite>(feature)) {
      return Invalid(Quote(name), " is ", SpecOf(feature),
                     ", but an Example holds dense values; a SequenceExample "
                     "also holds ragged ones");
    }
  }
  return SequenceExampleRow::Write(value, options, message);
}

absl::StatusOr<NamedValues> SequenceExampleRow::Read(
    const google::protobuf::Message& message, const Limits& options) {
  return ReadOneRecord(message, options);
}

absl::Status SequenceExampleRow::Write(const NamedValues& value,
                                       const NoOptions& /*options*/,
                                       google::protobuf::Message& message) {
  TW_ASSIGN_OR_RETURN(const std::string record, EncodeExample(value));
  return TransferBytes(record, message);
}

}  // namespace tensorwire::internal
