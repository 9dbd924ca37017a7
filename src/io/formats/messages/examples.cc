// Examples, and the requests that hold them.

#include "proto/example/scanner.h"
#include "io/document/message_type.h"
#include "io/formats/examples/dataset.h"
#include "proto/message/reflection.h"
#include "proto/model/graph.h"
#include "tensorwire/example.h"
#include "tensorwire/example_calls.h"

namespace tensorwire::internal {
namespace {

// The only row of a column.
absl::StatusOr<Value> OnlyRow(const Value& column) {
  if (const auto* dense = std::get_if<Tensor>(&column)) {
    return dense->Reshape({-1});
  }
  TW_ASSIGN_OR_RETURN(const RaggedParts parts,
                      std::get<Composite>(column).AsRagged());
  if (parts.row_splits.size() == 1) return parts.values;
  return Composite::Ragged(parts.values, {parts.row_splits[1]});
}

template <typename Proto>
absl::StatusOr<Document> ReadExample(const SharedBytes& bytes,
                                     MessageFormat format,
                                     const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(Document document,
                      ReadGenerated<Proto>(bytes, format, options));
  Proto known = MessageIn<Proto>(document);
  known.DiscardUnknownFields();
  const std::string record = Deterministic(known);
  TW_ASSIGN_OR_RETURN(const NamedValues columns,
                      ParseExamples(std::array{std::string_view(record)},
                                    {.limits = options.limits}));
  document.named = true;
  for (const auto& [name, column] : columns) {
    TW_ASSIGN_OR_RETURN(Value row, OnlyRow(column));
    document.entries.push_back(Entry::Of(name, std::move(row)));
  }
  return document;
}

bool HasFeatureLists(std::string_view record) {
  return !LastField(record, v1::SequenceExample::kFeatureListsFieldNumber)
              .empty();
}

template <typename Proto>
constexpr MessageType ExampleType(std::string_view name) {
  constexpr auto kRecognizes = [](std::string_view bytes) {
    return HasFeatureLists(bytes) ==
               std::is_same_v<Proto, v1::SequenceExample> &&
           LooksLikeExample(bytes);
  };
  return {
      .name = name,
      .read = ReadExample<Proto>,
      .makes_sense =
          [](const Document& document) {
            return decltype(kRecognizes)()(Deterministic(*document.message));
          },
      .clear_entries =
          [](google::protobuf::Message& message) { message.Clear(); },
      .recognizes = kRecognizes,
      .tabulate = TabulateExamples};
}

// Its entries are the columns of its Examples.
template <typename Proto, auto kDecode>
absl::StatusOr<Document> ReadExampleCall(const SharedBytes& bytes,
                                         MessageFormat format,
                                         const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(Document document,
                      ReadGenerated<Proto>(bytes, format, options));
  TW_ASSIGN_OR_RETURN(
      const auto request,
      kDecode(Deterministic(*document.message), {.limits = options.limits}));
  TW_ASSIGN_OR_RETURN(const Tensor records,
                      MergeContext(request.input, options.limits));
  const absl::StatusOr<NamedValues> columns =
      ParseExamples(records, {.limits = options.limits});
  // Examples that disagree make no columns, and the message can still be shown.
  document.named = columns.ok();
  for (const auto& [name, column] : columns.value_or(NamedValues()))
    document.entries.push_back(Entry::Of(name, column));
  return document;
}

template <typename Proto, auto kDecode>
constexpr MessageType ExampleCallType(std::string_view name,
                                      bool (*makes_sense)(const Document&)) {
  return {.name = name,
          .read = ReadExampleCall<Proto, kDecode>,
          .makes_sense = makes_sense,
          .clear_entries = [](google::protobuf::Message& message) {
            static_cast<Proto&>(message).clear_input();
          }};
}

}  // namespace

void TabulateExamples(Document& stream, const ReadOptions& options) {
  if (!options.match.empty()) KeepMatchingFeatures(stream, options);
  // Examples and SequenceExamples may come in one stream.
  stream.read_record = [options](const SharedBytes& record) {
    return (HasFeatureLists(record.bytes)
                ? ReadExample<v1::SequenceExample>
                : ReadExample<v1::Example>)(record, MessageFormat::kBinary,
                                            options);
  };
  stream.read_columns = [records = stream.records, limits = options.limits](
                            const std::optional<std::string>& name) {
    return ReadExampleColumns(*records, name, limits);
  };
  stream.outliner = MakeExampleOutliner(options.limits);
  stream.record_type = "Example";
}

extern const MessageType kExampleType = ExampleType<v1::Example>("Example");
extern const MessageType kSequenceExampleType =
    ExampleType<v1::SequenceExample>("SequenceExample");

extern const MessageType kClassificationRequestType =
    ExampleCallType<v1::ClassificationRequest, DecodeExampleRequest>(
        "ClassificationRequest",
        [](const Document& document) { return !document.entries.empty(); });
// It has the very bytes of the other, so only its name can choose it.
extern const MessageType kRegressionRequestType =
    ExampleCallType<v1::RegressionRequest, DecodeExampleRequest>(
        "RegressionRequest", nullptr);
extern const MessageType kMultiInferenceRequestType =
    ExampleCallType<v1::MultiInferenceRequest, DecodeMultiInferenceRequest>(
        "MultiInferenceRequest", [](const Document& document) {
          const auto& tasks =
              MessageIn<v1::MultiInferenceRequest>(document).tasks();
          return !tasks.empty() &&
                 tasks[0].method_name().starts_with("tensorflow/");
        });

}  // namespace tensorwire::internal
