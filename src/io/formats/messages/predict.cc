// Serving's Predict call and its log, whose tensors are entries.

#include "io/formats/messages/tensor.h"
#include "proto/message/reflection.h"

namespace tensorwire::internal {
namespace {

using TensorMap = google::protobuf::Map<std::string, v1::TensorProto>;

// Calls `visit(prefix, tensors)` for each map of a message.
void VisitMaps(v1::PredictRequest& request, auto visit) {
  visit("", *request.mutable_inputs());
}
void VisitMaps(v1::PredictResponse& response, auto visit) {
  visit("", *response.mutable_outputs());
}
void VisitMaps(v1::PredictionLog& log, auto visit) {
  if (log.predict_log().has_request()) {
    visit("request/",
          *log.mutable_predict_log()->mutable_request()->mutable_inputs());
  }
  if (log.predict_log().has_response()) {
    visit("response/",
          *log.mutable_predict_log()->mutable_response()->mutable_outputs());
  }
}

template <typename Proto>
absl::StatusOr<Document> ReadCall(const SharedBytes& bytes,
                                  MessageFormat format,
                                  const ReadOptions& options) {
  const auto message = std::make_shared<Proto>();
  TW_RETURN_IF_ERROR(ParseMessage(bytes.bytes, format, message.get(),
                                  {.limits = options.limits}));
  Document document = {.named = true, .message = message};
  VisitMaps(*message, [&](const std::string& prefix, const TensorMap& tensors) {
    const auto budget = std::make_shared<FillBudget>(options.limits);
    for (const std::string& key : SortedKeys(tensors)) {
      const v1::TensorProto* const proto = &tensors.at(key);
      document.entries.push_back(
          {prefix + key, LoadWithin(budget, proto->ByteSizeLong(),
                                    [proto, owner = document.message,
                                     decode = InPlace(options),
                                     key]() -> absl::StatusOr<Value> {
                                      return Annotate(
                                          DecodeOwned(*proto, owner, decode),
                                          "tensor " + Quote(key));
                                    })});
    }
  });
  return document;
}

template <typename Proto>
constexpr MessageType CallType(std::string_view name,
                               bool (*names_file)(std::string_view) = nullptr) {
  return {.name = name,
          .read = ReadCall<Proto>,
          .names_file = names_file,
          .makes_sense =
              [](const Document& document) {
                return !document.entries.empty() &&
                       document.entries[0].load().ok();
              },
          .clear_entries =
              [](google::protobuf::Message& message) {
                VisitMaps(static_cast<Proto&>(message),
                          [](const char*, TensorMap& map) { map.clear(); });
              }};
}

}  // namespace

extern const MessageType kPredictRequestType =
    CallType<v1::PredictRequest>("PredictRequest");
extern const MessageType kPredictResponseType =
    CallType<v1::PredictResponse>("PredictResponse");
extern const MessageType kPredictionLogType =
    CallType<v1::PredictionLog>("PredictionLog", IsWarmupPath);

}  // namespace tensorwire::internal
