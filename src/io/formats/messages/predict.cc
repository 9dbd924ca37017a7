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
  Message call = Message::Of(message);
  call.values.named = true;
  VisitMaps(*message, [&](const std::string& prefix, const TensorMap& tensors) {
    const auto budget = std::make_shared<FillBudget>(options.limits);
    for (const std::string& key : SortedKeys(tensors)) {
      const v1::TensorProto* const proto = &tensors.at(key);
      const auto load = [proto, owner = call.parsed, decode = InPlace(options),
                         budget,
                         taken = false]() mutable -> absl::StatusOr<Value> {
        TW_ASSIGN_OR_RETURN(const Tensor tensor,
                            DecodeOwned(*proto, owner, decode));
        TW_RETURN_IF_ERROR(
            budget->TakeOnce({&tensor, 1}, proto->ByteSizeLong(), taken));
        return tensor;
      };
      call.values.entries.push_back({.name = prefix + key,
                                     .load =
                                         [key, own = load]() mutable {
                                           return Annotate(
                                               own(), "tensor " + Quote(key));
                                         },
                                     .filled = CountFilled(*proto)});
    }
  });
  // Protobuf would take a log's call for the client_id of a request.
  if (std::is_same_v<Proto, v1::PredictRequest> &&
      call.values.entries.empty() && !options.lenient) {
    TW_RETURN_IF_ERROR(DecodeRequest(Deterministic(*message)).status());
  }
  return call;
}

bool HasOtherCall(const google::protobuf::Message& /*call*/) { return false; }
bool HasOtherCall(const v1::PredictionLog& log) {
  return log.classify_log().request().has_input() ||
         log.regress_log().request().has_input() ||
         log.multi_inference_log().request().has_input() ||
         log.session_run_log().has_request() ||
         !log.predict_streamed_log().request().empty();
}

template <typename Proto>
constexpr MessageType CallType(std::string_view name,
                               bool (*names_file)(std::string_view) = nullptr) {
  return {.name = name,
          .read = ReadCall<Proto>,
          .names_file = names_file,
          .makes_sense =
              [](const Document& document) {
                if (document.values().entries.empty()) {
                  return HasOtherCall(MessageIn<Proto>(document));
                }
                return !absl::IsInvalidArgument(
                    document.values().entries[0].load().status());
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
