// Which models a ModelServer has, and the calls that ask about them.

#include "proto/batch/server/models.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "core/base/errors.h"
#include "proto/batch/backend_call.h"

namespace tensorwire {
namespace internal {

// Counts one server's open calls for status and metadata, by model name.
// Thread-safe.
class OpenLookups {
 public:
  absl::Status Add(const std::string& name, const BatcherOptions& options) {
    // Few, so that with its Predict calls one name leaves connections free.
    constexpr int kMostOfOneName = 128;
    const std::lock_guard lock(mutex_);
    if (std::ssize(counts_) >= options.max_models && !counts_.contains(name)) {
      return absl::ResourceExhaustedError(Cat(
          "the server is busy with the status and metadata of ",
          Counted(std::ssize(counts_), "other model"), "; try again later"));
    }
    int& count = counts_[name];
    if (count >= std::min(options.max_pending, kMostOfOneName)) {
      return absl::ResourceExhaustedError(
          Cat("model ", Quote(name), " is busy with ", Counted(count, "call"),
              " for status and metadata; try again later"));
    }
    ++count;
    return absl::OkStatus();
  }

  void Remove(const std::string& name) {
    const std::lock_guard lock(mutex_);
    if (--counts_.at(name) == 0) counts_.erase(name);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, int> counts_;
};

std::shared_ptr<OpenLookups> MakeOpenLookups() {
  return std::make_shared<OpenLookups>();
}

namespace {

absl::Status CheckNamesAModel(const ModelSpec& spec) {
  return spec.name.empty() ? Invalid("the call names no model")
                           : absl::OkStatus();
}

// Calls the user's function, unless too many such calls are open already.
template <typename Response>
void LookUpModel(const AsyncFunction<ModelSpec, Response>& function,
                 const ModelSpec& model, const CallContext& context,
                 const std::shared_ptr<OpenLookups>& open,
                 const BatcherOptions& options, Callback<Response> done) {
  absl::Status status = context.status();
  status.Update(CheckNamesAModel(model));
  if (status.ok()) status = open->Add(model.name, options);
  if (!status.ok()) return done(status);
  CallBackend<Response>(
      [&](Callback<Response> give) {
        function(model, context, std::move(give));
      },
      [open, name = model.name,
       done = std::move(done)](absl::StatusOr<Response> response) {
        open->Remove(name);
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
  if (!status().ok()) return done(status());
  if (options_.get_model_metadata) {
    return internal::LookUpModel(options_.get_model_metadata, model, context,
                                 open_lookups_, options_.batching,
                                 std::move(done));
  }
  const auto served = internal::FindServedModel(options_.models, model);
  if (!served.ok()) return done(served.status());
  for (const auto& [name, signature] : signatures_) {
    // The reply holds only the definitions.
    if (signature.inputs.empty() || !signature.definition.inputs().empty())
      continue;
    return done(absl::FailedPreconditionError(
        internal::Cat("signature ", internal::Quote(name),
                      " has no definition; the server must make it with "
                      "FromProto of a SignatureDef")));
  }
  done(MakeModelMetadata({.name = model.name, .version = (*served)->version},
                         signatures_));
}

void ModelServer::GetModelStatus(const ModelSpec& model,
                                 const CallContext& context,
                                 Callback<v1::GetModelStatusResponse> done) {
  if (!status().ok()) return done(status());
  if (options_.get_model_status) {
    return internal::LookUpModel(options_.get_model_status, model, context,
                                 open_lookups_, options_.batching,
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
