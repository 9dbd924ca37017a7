// A ModelServer's calls of the Open Inference Protocol, on top of Serving's.

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <utility>

#include "core/base/errors.h"
#include "proto/batch/server/models.h"
#include "proto/serving/model_spec.h"
#include "proto/serving/oip/schema.h"
#include "tensorwire/internal/bad_reply.h"
#include "tensorwire/model_server.h"
#include "tensorwire/oip.h"
#include "tensorwire/version.h"

namespace tensorwire {
namespace internal {
namespace {

template <typename Response>
absl::StatusOr<Segments> ReadinessReply(bool ready) {
  Response response;
  response.set_ready(ready);
  return SerializedReply(response);
}

absl::StatusOr<Segments> ServerMetadataReply() {
  v1::ServerMetadataResponse response;
  response.set_name("tensorwire");
  response.set_version(Cat(TENSORWIRE_VERSION_MAJOR, ".",
                           TENSORWIRE_VERSION_MINOR, ".",
                           TENSORWIRE_VERSION_PATCH));
  return SerializedReply(response);
}

// The versions that a call about `model` lists, if the server knows them.
std::set<int64_t> VersionsListed(const ModelServerOptions& options,
                                 const ModelSpec& model) {
  std::set<int64_t> versions;
  if (options.get_model_metadata || model.version ||
      !model.version_label.empty())
    return versions;
  for (const ServedModel& served : options.models) {
    if (served.name == model.name) versions.insert(served.version);
  }
  return versions;
}

absl::StatusOr<Segments> ModelMetadataReply(
    const std::string& name, const std::set<int64_t>& versions,
    const v1::GetModelMetadataResponse& found) {
  TW_ASSIGN_OR_RETURN(const Signatures signatures,
                      BlameReply(FromProto(found)));
  v1::ModelMetadataResponse response;
  const absl::Status status = ToProto(
      signatures, &response,
      {.name = name, .version = NativeModelSpec(found.model_spec()).version});
  if (!status.ok()) return absl::FailedPreconditionError(status.message());
  if (!versions.empty()) response.clear_versions();
  for (const int64_t version : versions)
    response.add_versions(std::to_string(version));
  return SerializedReply(response);
}

// A model that is unknown or out of reach is not ready. Any other failure, such
// as a refused credential, says nothing about the model.
Callback<bool> ReplyWithReadiness(Callback<Segments> done) {
  return [done = std::move(done)](const absl::StatusOr<bool>& ready) {
    if (!ready.ok() && !absl::IsNotFound(ready.status()) &&
        !absl::IsUnavailable(ready.status()))
      return done(ready.status());
    done(ReadinessReply<v1::ModelReadyResponse>(ready.value_or(false)));
  };
}

void AskWhetherReady(ModelServer& server, const ModelSpec& model,
                     const CallContext& context, Callback<bool> done) {
  // GetModelStatus ignores a label, but only a loaded model has metadata.
  if (!model.version_label.empty()) {
    return server.GetModelMetadata(
        model, context,
        Then<v1::GetModelMetadataResponse>([](const auto&) { return true; },
                                           std::move(done)));
  }
  const auto has_available = [](const v1::GetModelStatusResponse& response) {
    return std::ranges::count(response.model_version_status(),
                              v1::ModelVersionStatus::AVAILABLE,
                              &v1::ModelVersionStatus::state) > 0;
  };
  server.GetModelStatus(
      model, context,
      Then<v1::GetModelStatusResponse>(has_available, std::move(done)));
}

}  // namespace
}  // namespace internal

void ModelServer::AnswerOip(std::string_view method,
                            std::span<const SharedBytes> request,
                            const CallContext& context,
                            Callback<Segments> done) {
  if (method == internal::kOipInferMethod) {
    const auto decoded = DecodeOipRequest(request, options_.decode);
    if (!decoded.ok()) return done(decoded.status());
    const auto encode = [](const PredictResponse& response) {
      return EncodeOipSegments(response);
    };
    return Predict(*decoded, context,
                   internal::Then<PredictResponse>(encode, std::move(done)));
  }
  const bool ready = status().ok() && !closing_;
  const std::string_view name =
      method.substr(std::string_view(internal::kOipService).size());
  if (name == "ServerMetadata") return done(internal::ServerMetadataReply());
  if (name == "ServerReady")
    return done(internal::ReadinessReply<v1::ServerReadyResponse>(ready));
  if (name == "ServerLive") {
    v1::ServerLiveResponse response;
    response.set_live(true);
    return done(internal::SerializedReply(response));
  }
  if (method != internal::kOipModelReadyMethod &&
      method != internal::kOipModelMetadataMethod) {
    return done(
        absl::UnimplementedError("no method " + internal::Quote(method)));
  }

  v1::ModelMetadataRequest asked;  // ModelReadyRequest has the same fields.
  const absl::Status parsed = internal::ParseLookup(request, limits(), asked);
  if (!parsed.ok()) return done(parsed);
  const ModelSpec model =
      internal::ModelSpecOfOip(asked.name(), asked.version());
  if (method == internal::kOipModelMetadataMethod) {
    return GetModelMetadata(
        model, context,
        internal::Then<v1::GetModelMetadataResponse>(
            [model, versions = internal::VersionsListed(options_, model)](
                const v1::GetModelMetadataResponse& found) {
              return internal::ModelMetadataReply(model.name, versions, found);
            },
            std::move(done)));
  }
  Callback<bool> reply = internal::ReplyWithReadiness(std::move(done));
  if (!ready) return reply(false);
  internal::AskWhetherReady(*this, model, context, std::move(reply));
}

}  // namespace tensorwire
