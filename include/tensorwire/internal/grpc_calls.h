#ifndef TENSORWIRE_INTERNAL_GRPC_CALLS_H_
#define TENSORWIRE_INTERNAL_GRPC_CALLS_H_

// Part of grpc.h: serialized calls and their contexts, to and from gRPC's
// callback API.

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "grpcpp/generic/async_generic_service.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/grpcpp.h"
#include "tensorwire/call.h"
#include "tensorwire/model_server.h"

namespace tensorwire {

// Shares each segment's owner. One that only borrows is copied, as gRPC may
// still hold it after a call has failed.
inline grpc::ByteBuffer ToByteBuffer(const Segments& segments) {
  std::vector<grpc::Slice> slices;
  for (const auto& [bytes, owner] : segments) {
    using Owner = std::shared_ptr<const void>;
    if (owner == nullptr) {
      slices.emplace_back(bytes.data(), bytes.size());
    } else {
      slices.emplace_back(
          const_cast<char*>(bytes.data()), bytes.size(),
          [](void* kept) { delete static_cast<Owner*>(kept); },
          new Owner(owner));
    }
  }
  return {slices.data(), slices.size()};
}

// The segments share the buffer's memory.
inline Segments ToSegments(const grpc::ByteBuffer& buffer) {
  const auto slices = std::make_shared<std::vector<grpc::Slice>>();
  Segments segments;
  if (!buffer.Dump(slices.get()).ok()) return segments;  // It has no bytes.
  for (const grpc::Slice& slice : *slices)
    segments.push_back(
        {{reinterpret_cast<const char*>(slice.begin()), slice.size()}, slices});
  return segments;
}

// The message is cut short, as it travels in a header.
inline grpc::Status ToGrpcStatus(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, 2048))};
}

namespace internal {

inline std::string RetryServiceConfig(int attempts,
                                      std::chrono::milliseconds backoff) {
  // gRPC refuses a pause of zero.
  const int64_t first = std::clamp<int64_t>(backoff.count(), 1, 3'600'000);
  const auto seconds = [](int64_t milliseconds) {
    return '"' + std::to_string(milliseconds / 1000) + '.' +
           std::to_string(1000 + milliseconds % 1000).substr(1) + "s\"";
  };
  return R"({"methodConfig": [{"name": [{}], "retryPolicy": {)"
         R"("retryableStatusCodes": ["UNAVAILABLE"], "backoffMultiplier": 2,)"
         R"("maxAttempts": )" +
         std::to_string(std::min(attempts, 5)) + R"(, "initialBackoff": )" +
         seconds(first) + R"(, "maxBackoff": )" + seconds(first * 8) + "}}]}";
}

// The calls that a client has open.
class GrpcCalls {
 public:
  GrpcCalls(const std::shared_ptr<grpc::Channel>& channel,
            std::chrono::milliseconds timeout)
      : stub_(channel),
        timeout_(std::min<std::chrono::milliseconds>(
            timeout, std::chrono::years(100))) {}

  ~GrpcCalls() {
    closing_.request_stop();
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [&] { return open_ == 0; });
  }

  // If `given` is not null, it must live until `done` is called.
  void Start(const char* method, const absl::StatusOr<Segments>& request,
             const CallContext& context, grpc::ClientContext* given,
             Callback<Segments> done) {
    absl::Status status = request.status();
    status.Update(CheckSendable(context));
    if (!status.ok()) return done(std::move(status));
    auto* const call = new Call;  // End deletes it.
    call->request = ToByteBuffer(*request);
    call->done = std::move(done);
    grpc::ClientContext& sent = given ? *given : call->context.emplace();
    for (const auto& [name, value] : context.headers)
      sent.AddMetadata(absl::AsciiStrToLower(name), value);
    const auto deadline = std::min(context.deadline, sent.deadline());
    sent.set_deadline(deadline == CallContext::Clock::time_point::max()
                          ? CallContext::Clock::now() + timeout_
                          : deadline);
    const auto cancel = [&sent] { sent.TryCancel(); };
    call->on_cancel.emplace(context.cancellation, cancel);
    call->on_close.emplace(closing_.get_token(), cancel);
    {
      const std::lock_guard lock(mutex_);
      ++open_;
    }
    stub_.UnaryCall(
        &sent, method, {}, &call->request, &call->reply,
        [this, call](const grpc::Status& result) { End(call, result); });
  }

 private:
  struct Call {
    std::optional<grpc::ClientContext> context;
    grpc::ByteBuffer request;
    grpc::ByteBuffer reply;
    Callback<Segments> done;
    // After the context, so that they are destroyed before it.
    std::optional<std::stop_callback<std::function<void()>>> on_cancel;
    std::optional<std::stop_callback<std::function<void()>>> on_close;
  };

  void End(Call* call, const grpc::Status& status) {
    absl::StatusOr<Segments> reply = ToSegments(call->reply);
    if (!status.ok())
      reply = absl::Status(static_cast<absl::StatusCode>(status.error_code()),
                           status.error_message());
    Callback<Segments> done = std::move(call->done);
    delete call;
    std::exchange(done, nullptr)(std::move(reply));
    const std::lock_guard lock(mutex_);
    if (--open_ == 0) ended_.notify_all();
  }

  grpc::GenericStub stub_;
  const std::chrono::milliseconds timeout_;
  std::stop_source closing_;
  std::mutex mutex_;
  std::condition_variable ended_;
  int64_t open_ = 0;
};

// One call that a server has received. It deletes itself.
class GrpcAnswer : public grpc::ServerGenericBidiReactor {
 public:
  GrpcAnswer(ModelServer& server, grpc::GenericCallbackServerContext& received)
      : server_(server), received_(received) {
    StartRead(&request_);
  }

 private:
  void OnReadDone(bool ok) override {
    if (!ok)
      return Reply(absl::InvalidArgumentError("the call has no request"));
    CallContext context = {.deadline = received_.deadline(),
                           .cancellation = cancellation_.get_token()};
    for (const auto& [name, value] : received_.client_metadata()) {
      const absl::Status status = context.AddReceivedHeader(
          {name.data(), name.size()}, {value.data(), value.size()});
      if (!status.ok()) return Reply(status);
    }
    const Segments request = ToSegments(request_);
    request_.Clear();
    server_.Answer(
        received_.method(), request, context,
        [this](const absl::StatusOr<Segments>& reply) { Reply(reply); });
  }

  void Reply(const absl::StatusOr<Segments>& reply) {
    if (!reply.ok()) return Finish(ToGrpcStatus(reply.status()));
    reply_ = ToByteBuffer(*reply);
    StartWriteAndFinish(&reply_, {}, grpc::Status::OK);
  }

  void OnCancel() override { cancellation_.request_stop(); }
  void OnDone() override { delete this; }

  ModelServer& server_;
  grpc::GenericCallbackServerContext& received_;
  std::stop_source cancellation_;
  grpc::ByteBuffer request_;
  grpc::ByteBuffer reply_;
};

}  // namespace internal
}  // namespace tensorwire

#endif  // TENSORWIRE_INTERNAL_GRPC_CALLS_H_
