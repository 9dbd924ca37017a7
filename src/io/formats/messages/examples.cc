// Examples, and the requests that hold them.

#include "io/dataset/example_records.h"
#include "io/dataset/outline.h"
#include "io/document/message_type.h"
#include "io/document/record_source.h"
#include "proto/example/census.h"
#include "proto/example/flat_column.h"
#include "proto/example/scanner.h"
#include "proto/message/reflection.h"
#include "proto/model/graph.h"
#include "tensorwire/example.h"
#include "tensorwire/example_calls.h"

namespace tensorwire::internal {
namespace {

// A TFRecord file of Examples. Its records stay as they are, unless features
// are chosen.
class ExampleStream final : public TableStream {
 public:
  ExampleStream(const RecordFile& file, const FeatureFilter& filter,
                const ReadOptions& options)
      : TableStream(
            ParseExampleBatches(file.reader, {filter, options.limits,
                                              file.reopen, options.on_note}),
            options, file.label),
        reader_(file.reader),
        is_whole_(filter.keeps_all()) {}

  NextRecord Next() override {
    return is_whole_ ? reader_->Next() : TableStream::Next();
  }
  std::string Where() const override {
    return is_whole_ ? reader_->Where() : TableStream::Where();
  }
  std::shared_ptr<RecordReader> stored() const override {
    return is_whole_ ? reader_ : nullptr;
  }

  absl::StatusOr<Document> Pick(int64_t index) override {
    return MessageStream(reader_, parser(), label()).Pick(index);
  }

  absl::StatusOr<StreamOutline> Outline() override {
    if (!is_whole_) return TableStream::Outline();
    ExampleCounter counter(/*reads_values=*/true, parser().options().limits);
    StreamOutline result = ScanRecords(
        *reader_, [&](std::string_view record) { return counter.Add(record); });
    result.outline = OutlineOf(counter.census());
    return result;
  }

 private:
  std::shared_ptr<RecordReader> reader_;
  bool is_whole_;
};

std::unique_ptr<RecordSource> StreamExamples(const RecordFile& file,
                                             const ReadOptions& options) {
  return std::make_unique<ExampleStream>(
      file, FeatureFilter(options.name, options.match), options);
}

template <typename Proto>
absl::StatusOr<Document> ReadExample(const SharedBytes& bytes,
                                     MessageFormat format,
                                     const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(Message message,
                      ParseGenerated<Proto>(bytes, format, options));
  Proto known = MessageIn<Proto>(message);
  known.DiscardUnknownFields();
  const std::string record = Deterministic(known);
  TW_ASSIGN_OR_RETURN(const Table columns,
                      ParseExamples(std::array{std::string_view(record)},
                                    {.limits = options.limits}));
  message.values.named = true;
  for (const auto& [name, column] : columns) {
    TW_ASSIGN_OR_RETURN(const FlatColumn flat, FlatColumn::Of(name, column));
    TW_ASSIGN_OR_RETURN(Value row, flat.Row(0));
    message.values.entries.push_back(Entry::Of(name, std::move(row)));
  }
  return message;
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
            return decltype(kRecognizes)()(Deterministic(*ParsedIn(document)));
          },
      .clear_entries =
          [](google::protobuf::Message& message) { message.Clear(); },
      .recognizes = kRecognizes,
      .stream = StreamExamples};
}

// Its entries are the columns of its Examples.
template <typename Proto, auto kDecode>
absl::StatusOr<Document> ReadExampleCall(const SharedBytes& bytes,
                                         MessageFormat format,
                                         const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(Message message,
                      ParseGenerated<Proto>(bytes, format, options));
  TW_ASSIGN_OR_RETURN(
      const auto request,
      kDecode(Deterministic(*message.parsed), {.limits = options.limits}));
  TW_ASSIGN_OR_RETURN(const Tensor records,
                      MergeContext(request.input, options.limits));
  const absl::StatusOr<Table> columns =
      ParseExamples(records, {.limits = options.limits});
  // Examples that disagree make no columns, and the message can still be shown.
  if (!columns.ok()) return message;
  message.values = {.named = true, .rows = columns->rows()};
  for (const auto& [name, column] : *columns)
    message.values.entries.push_back(Entry::Of(name, column));
  return message;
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

extern const MessageType kExampleType = ExampleType<v1::Example>("Example");
extern const MessageType kSequenceExampleType =
    ExampleType<v1::SequenceExample>("SequenceExample");

extern const MessageType kClassificationRequestType =
    ExampleCallType<v1::ClassificationRequest, DecodeExampleRequest>(
        "ClassificationRequest", [](const Document& document) {
          return !document.values().entries.empty();
        });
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

const MessageType& ExampleMessageType() { return kExampleType; }

bool IsExample(const Message& message) {
  return message.type == kExampleType.name ||
         message.type == kSequenceExampleType.name;
}

absl::StatusOr<Document> ReadExampleRecord(const SharedBytes& record,
                                           const ReadOptions& options) {
  const MessageType& type =
      HasFeatureLists(record.bytes) ? kSequenceExampleType : kExampleType;
  return type.read(record, MessageFormat::kBinary, options);
}

}  // namespace tensorwire::internal
