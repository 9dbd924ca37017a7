// Which models a ModelServer has, and the calls that ask about them.

#include "proto/batch/server/models.h"

#include <utility>

#include "core/base/errors.h"
#include "proto/batch/backend_call.h"

namespace tensorwire {
namespace internal {
namespace {

absl::Status CheckNamesAModel(const ModelSpec& spec) {
  return spec.name.empty() ? Invalid("the call names no model")
                           : absl::OkStatus();
}

// Calls the user's function, unless `most` calls are open already.
template <typename Response>
void LookUpModel(const AsyncFunction<ModelSpec, Response>& function,
                 const ModelSpec& model, const CallContext& context,
                 const std::shared_ptr<std::atomic<int>>& open, int most,
                 Callback<Response> done) {
  absl::Status status = context.status();
  status.Update(CheckNamesAModel(model));
  if (!status.ok()) return done(status);
  if (++*open > most) {
    --*open;
    return done(absl::ResourceExhaustedError(
        "the server is busy with calls for status and metadata; try again "
        "later"));
  }
  CallBackend<Response>(
      [&](Callback<Response> give) {
        function(model, context, std::move(give));
      },
      [open, done = std::move(done)](absl::StatusOr<Response> response) {
        --*open;
        done(std::move(response));
      });
}

}  // namespace

absl::StatusOr<const ServedModel*> FindServedModel(
    std::span<const ServedModel> models, const ModelSpec& spec) {
  TW_RETURN_IF_ERROR(CheckNamesAModel(spec));
  bool has_name = false;
  const ServedModel* latest = nullptr;
  for (const ServedModel& model : models) {
    if (model.name != spec.name) continue;
    has_name = true;
    if (spec.version.value_or(model.version) == model.version &&
        (spec.version_label.empty() ||
         model.labels.contains(spec.version_label)) &&
        (latest == nullptr || model.version > latest->version))
      latest = &model;
  }
  if (latest != nullptr) return latest;
  const std::string subject = "model " + Quote(spec.name);
  if (!has_name) return absl::NotFoundError(subject + " is not served");
  if (spec.version)
    return absl::NotFoundError(Cat(subject, " has no version ", *spec.version));
  return Invalid(subject, " has no label ", Quote(spec.version_label));
}

}  // namespace internal

void ModelServer::GetModelMetadata(
    const ModelSpec& model, const CallContext& context,
    Callback<v1::GetModelMetadataResponse> done) {
  if (options_.get_model_metadata) {
    return internal::LookUpModel(options_.get_model_metadata, model, context,
                                 open_lookups_, options_.batching.max_pending,
                                 std::move(done));
  }
  const auto served = internal::FindServedModel(options_.models, model);
  if (!served.ok()) return done(served.status());
  done(MakeModelMetadata({.name = model.name, .version = (*served)->version},
                         signatures_));
}

void ModelServer::GetModelStatus(const ModelSpec& model,
                                 const CallContext& context,
                                 Callback<v1::GetModelStatusResponse> done) {
  if (options_.get_model_status) {
    return internal::LookUpModel(options_.get_model_status, model, context,
                                 open_lookups_, options_.batching.max_pending,
                                 std::move(done));
  }
  // Serving ignores a label here.
  const auto served = internal::FindServedModel(
      options_.models, {.name = model.name, .version = model.version});
  if (!served.ok()) return done(served.status());
  v1::GetModelStatusResponse response;
  for (const ServedModel& one : options_.models) {
    if (one.name != model.name ||
        model.version.value_or(one.version) != one.version)
      continue;
    v1::ModelVersionStatus& version = *response.add_model_version_status();
    version.set_version(one.version);
    version.set_state(v1::ModelVersionStatus::AVAILABLE);
    version.mutable_status()->set_error_code(v1::StatusProto::OK);
  }
  done(std::move(response));
}

}  // namespace tensorwire
