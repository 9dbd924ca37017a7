// The URLs of Serving's REST API, on a ModelServer.

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "google/protobuf/util/json_util.h"
#include "tensorwire/internal/bad_reply.h"
#include "tensorwire/message.h"
#include "tensorwire/rest.h"

namespace tensorwire {
namespace internal {
namespace {

enum class RestCall { kPredict, kClassify, kRegress, kStatus, kMetadata };

struct RestTarget {
  RestCall call = RestCall::kStatus;
  ModelSpec model = {};
};

// As in Serving, the fixed words of a URL may have any case.
bool ConsumeUrlWord(std::string_view& path, std::string_view word) {
  if (!absl::StartsWithIgnoreCase(ToAbsl(path), ToAbsl(word))) return false;
  path.remove_prefix(word.size());
  return true;
}

// Up to the next '/' or ':', with its percent escapes decoded.
std::string ConsumeUrlName(std::string_view& path) {
  std::string name;
  while (!path.empty() && path[0] != '/' && path[0] != ':') {
    const bool is_escape = path.size() >= 3 && path[0] == '%' &&
                           absl::ascii_isxdigit(path[1]) &&
                           absl::ascii_isxdigit(path[2]);
    auto byte = static_cast<unsigned char>(path[0]);
    if (is_escape) std::from_chars(path.data() + 1, path.data() + 3, byte, 16);
    name += static_cast<char>(byte);
    path.remove_prefix(is_escape ? 3 : 1);
  }
  return name;
}

absl::StatusOr<RestTarget> ParseRestUrl(const HttpRequest& request) {
  const auto not_found = [&] {
    return absl::NotFoundError(Cat(
        "there is nothing at ", Quote(Cat(request.method, " ", request.path)),
        "; expected POST /v1/models/NAME:predict, :classify or :regress, or "
        "GET /v1/models/NAME or /v1/models/NAME/metadata"));
  };
  std::string_view path = request.path;
  RestTarget target;
  ModelSpec& model = target.model;
  if (path == "/v2" || path.starts_with("/v2/")) {
    return absl::NotFoundError(
        Quote(path) +
        " is a REST call of the Open Inference Protocol, which this server "
        "takes over gRPC only");
  }
  if (!ConsumeUrlWord(path, "/v1/models/")) return not_found();
  model.name = ConsumeUrlName(path);
  if (model.name.empty()) return not_found();
  if (ConsumeUrlWord(path, "/versions/")) {
    const std::string digits = ConsumeUrlName(path);
    if (!std::ranges::all_of(digits, absl::ascii_isdigit) ||
        std::from_chars(digits.data(), digits.data() + digits.size(),
                        model.version.emplace())
                .ec != std::errc())
      return Invalid("the version is ", Quote(digits), "; expected a number");
  } else if (ConsumeUrlWord(path, "/labels/")) {
    model.version_label = ConsumeUrlName(path);
    if (model.version_label.empty()) return not_found();
  }
  if (!IsUtf8(model.name) || !IsUtf8(model.version_label))
    return Invalid("the model's name and label must be UTF-8");

  struct Route {
    std::string_view method;
    std::string_view ending;
    RestCall call;
  };
  for (const Route& route : {Route{"POST", ":predict", RestCall::kPredict},
                             Route{"POST", ":classify", RestCall::kClassify},
                             Route{"POST", ":regress", RestCall::kRegress},
                             Route{"GET", "", RestCall::kStatus},
                             Route{"GET", "/metadata", RestCall::kMetadata}}) {
    target.call = route.call;
    if (request.method == route.method &&
        absl::EqualsIgnoreCase(ToAbsl(path), ToAbsl(route.ending)))
      return target;
  }
  return not_found();
}

// The URL exists, so an unknown signature is a bad request and not a 404.
absl::Status AsBodyError(const absl::Status& status) {
  return absl::IsNotFound(status) ? Invalid(status.message()) : status;
}

// As Serving prints them: with the fields' own names, and their defaults too.
// Protobuf has renamed that option.
template <typename Options = google::protobuf::util::JsonPrintOptions>
absl::StatusOr<std::string> WithEveryField(
    const google::protobuf::Message& message) {
  Options options;
  options.preserve_proto_field_names = true;
  if constexpr (requires { options.always_print_fields_with_no_presence; }) {
    options.always_print_fields_with_no_presence = true;
  } else {
    options.always_print_primitive_fields = true;
  }
  std::string json;
  const auto status =
      google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!status.ok()) return absl::InternalError(status.ToString());
  return json;
}

// Serving always prints "status", though a backend may leave it unset.
absl::StatusOr<std::string> ModelStatusToRestJson(
    v1::GetModelStatusResponse response) {
  for (auto& version : *response.mutable_model_version_status())
    version.mutable_status();
  return BlameReply(WithEveryField(response));
}

absl::StatusOr<std::string> MetadataToRestJson(
    const v1::GetModelMetadataResponse& response) {
  const auto packed = response.metadata().find("signature_def");
  if (packed == response.metadata().end())
    return absl::InternalError("the model's metadata has no signature_def");
  v1::SignatureDefMap definitions;
  TW_RETURN_IF_ERROR(ParseMessage(packed->second.value(),
                                  MessageFormat::kBinary, &definitions));
  TW_ASSIGN_OR_RETURN(const std::string model,
                      WithEveryField(response.model_spec()));
  TW_ASSIGN_OR_RETURN(const std::string signatures,
                      WithEveryField(definitions));
  return Cat(R"({"model_spec":)", model, R"(,"metadata":{"signature_def":)",
             signatures, "}}");
}

void AnswerRestPredict(ModelServer& server, ModelSpec model,
                       std::string_view body, const CallContext& context,
                       Callback<std::string> done) {
  auto read = ReadRestRequest(body, server.signatures(), server.limits());
  if (!read.ok()) return done(AsBodyError(read.status()));
  model.signature_name = read->request.model_spec.signature_name;
  read->request.model_spec = std::move(model);
  const auto print = [form = read->form](const PredictResponse& response) {
    return ToRestJson(response, form);
  };
  server.Predict(read->request, context,
                 Then<PredictResponse>(print, std::move(done)));
}

void AnswerRestExamples(ModelServer& server, RestTarget target,
                        std::string_view body, const CallContext& context,
                        Callback<std::string> done) {
  auto read = ReadRestExamples(body, server.signatures(), server.limits());
  if (!read.ok()) return done(AsBodyError(read.status()));
  target.model.signature_name = read->model_spec.signature_name;
  read->model_spec = std::move(target.model);
  const auto print = [](const auto& response) {
    return BlameReply<std::string>(ToRestJson(response.result()));
  };
  if (target.call == RestCall::kClassify) {
    server.Classify(*read, context,
                    Then<v1::ClassificationResponse>(print, std::move(done)));
  } else {
    server.Regress(*read, context,
                   Then<v1::RegressionResponse>(print, std::move(done)));
  }
}

}  // namespace
}  // namespace internal

void AnswerRest(ModelServer& server, const HttpRequest& request,
                const CallContext& context, Callback<std::string> done) {
  using enum internal::RestCall;
  const auto target = internal::ParseRestUrl(request);
  if (!target.ok()) return done(target.status());
  switch (target->call) {
    case kPredict:
      return internal::AnswerRestPredict(server, target->model, request.body,
                                         context, std::move(done));
    case kClassify:
    case kRegress:
      return internal::AnswerRestExamples(server, *target, request.body,
                                          context, std::move(done));
    case kStatus:
      return server.GetModelStatus(
          target->model, context,
          internal::Then<v1::GetModelStatusResponse>(
              internal::ModelStatusToRestJson, std::move(done)));
    case kMetadata:
      return server.GetModelMetadata(
          target->model, context,
          internal::Then<v1::GetModelMetadataResponse>(
              [](const v1::GetModelMetadataResponse& response) {
                return internal::BlameReply(
                    internal::MetadataToRestJson(response));
              },
              std::move(done)));
  }
}

}  // namespace tensorwire
