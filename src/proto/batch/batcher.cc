// A Batcher's public side, and the checks on a call before it is queued.

#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "core/tensor/string_elements.h"
#include "proto/batch/backend_call.h"
#include "proto/batch/scheduler.h"
#include "proto/serving/fields.h"
#include "tensorwire/batch.h"

namespace tensorwire {
namespace internal {
namespace {

BatcherOptions WithCanonicalNames(BatcherOptions options) {
  if (options.row_wise.erase("") > 0)
    options.row_wise.insert("serving_default");
  for (const std::string& name : std::exchange(options.tracing_headers, {}))
    options.tracing_headers.insert(absl::AsciiStrToLower(name));
  return options;
}

absl::Status CheckBatcherOptions(const Signatures& signatures,
                                 const BatcherOptions& options) {
  for (const auto& [name, bound] :
       {std::pair<const char*, int>{"max_requests", options.max_requests},
        {"max_calls", options.max_calls},
        {"max_pending", options.max_pending},
        {"max_models", options.max_models},
        {"max_threads", options.max_threads}}) {
    if (bound < 1) return Invalid(name, " is ", bound, "; expected 1 or more");
  }
  for (const std::string& name : options.row_wise) {
    if (const auto found = FindSignature(signatures, name); !found.ok())
      return Invalid("cannot merge requests: ", found.status().message());
  }
  return absl::OkStatus();
}

}  // namespace

BatchScheduler::BatchScheduler(Signatures signatures,
                               AsyncPredictFunction backend,
                               bool backend_blocks, BatcherOptions options)
    : signatures_(std::move(signatures)),
      backend_(std::move(backend)),
      backend_blocks_(backend_blocks),
      options_(WithCanonicalNames(std::move(options))),
      merger_(signatures_, options_.merge),
      status_(CheckBatcherOptions(signatures_, options_)),
      workers_(options_.max_threads),
      timer_([this] { RunTimer(); }) {}

absl::Status BatchScheduler::Prepare(const PredictRequest& request,
                                     PendingCall& call) const {
  TW_RETURN_IF_ERROR(status_);
  TW_RETURN_IF_ERROR(call.context.status());
  TW_ASSIGN_OR_RETURN(call.request, WithOwnedInputs(request));
  call.bytes = std::ssize(request.other_fields);
  for (const auto& [name, tensor] : call.request.inputs) {
    call.bytes += tensor.view().size_bytes();
    if (tensor.dtype() == DType::kString)
      call.bytes += CountCharacters(tensor.view());
  }
  const ModelSpec& model = request.model_spec;
  call.model = model.name;
  call.version = Cat(model.version.value_or(-1), ":", model.version_label);
  for (const auto& [name, value] : std::exchange(call.context.headers, {}))
    call.context.headers.emplace(absl::AsciiStrToLower(name), value);
  if (options_.max_requests <= 1 ||
      !options_.row_wise.contains(SignatureNameOf(request)))
    return CheckRequest(signatures_, request);

  TW_ASSIGN_OR_RETURN(call.rows, merger_.FindRows(call.request));
  if (!call.rows) return absl::OkStatus();
  // With the lengths, no two different sets of headers give the same key.
  std::string headers;
  for (const auto& [name, value] : call.context.headers) {
    if (!options_.tracing_headers.contains(name))
      headers += Cat(name.size(), ":", name, value.size(), ":", value);
  }
  call.rows->key.insert(0, headers + ";");
  constexpr std::chrono::microseconds kLongestWait = std::chrono::years(1);
  call.send_by =
      CallContext::Clock::now() + std::min(options_.max_wait, kLongestWait);
  return absl::OkStatus();
}

}  // namespace internal

Batcher::Batcher(Signatures signatures, PredictFunction backend,
                 BatcherOptions options)
    : Batcher(std::move(signatures),
              PredictFunctionWithContext(
                  [predict = std::move(backend)](const PredictRequest& request,
                                                 const CallContext&) {
                    return predict(request);
                  }),
              std::move(options)) {}

Batcher::Batcher(Signatures signatures, PredictFunctionWithContext backend,
                 BatcherOptions options)
    : scheduler_(std::make_shared<internal::BatchScheduler>(
          std::move(signatures),
          [predict = std::move(backend)](
              const PredictRequest& request, const CallContext& context,
              const Callback<PredictResponse>& done) {
            done(predict(request, context));
          },
          /*backend_blocks=*/true, std::move(options))) {}

Batcher::Batcher(Signatures signatures, AsyncPredictFunction backend,
                 BatcherOptions options)
    : scheduler_(std::make_shared<internal::BatchScheduler>(
          std::move(signatures), std::move(backend), /*backend_blocks=*/false,
          std::move(options))) {}

Batcher::~Batcher() {
  scheduler_->Shutdown({});
  scheduler_->JoinThreads();
}

absl::Status Batcher::status() const { return scheduler_->status(); }

absl::StatusOr<PredictResponse> Batcher::Predict(const PredictRequest& request,
                                                 const CallContext& context) {
  return internal::Await<PredictResponse>([&](Callback<PredictResponse> done) {
    Predict(request, context, std::move(done));
  });
}

void Batcher::Predict(const PredictRequest& request, const CallContext& context,
                      Callback<PredictResponse> done) {
  scheduler_->Submit(request, context, std::move(done));
}

void Batcher::Shutdown(std::chrono::milliseconds drain) {
  scheduler_->Shutdown(drain);
}

}  // namespace tensorwire
