#ifndef TENSORWIRE_CALL_H_
#define TENSORWIRE_CALL_H_

// A call's deadline, headers and cancellation, and the types of the functions
// that answer a call. Nothing here depends on gRPC.

#include <chrono>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "tensorwire/serving.h"

namespace tensorwire {

// A plain value that is safe to read from many threads. Copies share the
// cancellation.
struct CallContext {
  using Clock = std::chrono::system_clock;  // gRPC's.

  // OK while the caller still waits, and then kDeadlineExceeded or kCancelled.
  absl::Status status() const;

  // For a server: adds a header that it has received, with its name in lower
  // case. Those that describe only one connection, such as content-length and
  // user-agent, are left out. grpc-timeout, as in "250m", sets the deadline.
  absl::Status AddReceivedHeader(std::string_view name, std::string_view value);

  // By default there is none.
  Clock::time_point deadline = Clock::time_point::max();
  std::multimap<std::string, std::string> headers = {};
  std::stop_token cancellation = {};
};

// Receives the result of an asynchronous call. It is called once, on any
// thread, perhaps before the call has returned. It must not block or throw.
template <typename Result>
using Callback = std::function<void(absl::StatusOr<Result>)>;

// An asynchronous call. It must return at once, and copy the request or the
// context if it needs them later. Such a copy shares the tensors' memory.
template <typename Request, typename Result>
using AsyncFunction =
    std::function<void(const Request&, const CallContext&, Callback<Result>)>;

// The three forms of a backend, which is your function that runs the model.
// Each may be called on many threads at once.
using PredictFunction =
    std::function<absl::StatusOr<PredictResponse>(const PredictRequest&)>;
using PredictFunctionWithContext =
    std::function<absl::StatusOr<PredictResponse>(const PredictRequest&,
                                                  const CallContext&)>;
using AsyncPredictFunction = AsyncFunction<PredictRequest, PredictResponse>;

namespace internal {

// Calls `start` with a callback, and blocks until that has been called.
template <typename Result, typename Start>
absl::StatusOr<Result> Await(Start start) {
  const auto promise = std::make_shared<std::promise<absl::StatusOr<Result>>>();
  auto future = promise->get_future();
  start([promise](absl::StatusOr<Result> result) {
    promise->set_value(std::move(result));
  });
  return future.get();
}

// A callback that passes an error on to `done`, and a result through `convert`.
template <typename From, typename To, typename Convert>
Callback<From> Then(Convert convert, Callback<To> done) {
  return [convert = std::move(convert),
          done = std::move(done)](absl::StatusOr<From> result) {
    if (!result.ok()) return done(std::move(result).status());
    done(convert(*std::move(result)));
  };
}

inline std::string JoinSegments(std::span<const SharedBytes> segments) {
  std::string bytes;
  for (const SharedBytes& segment : segments) bytes += segment.bytes;
  return bytes;
}

// gRPC aborts the process on a header that it cannot carry.
absl::Status CheckSendable(const CallContext& context);

}  // namespace internal
}  // namespace tensorwire

#endif  // TENSORWIRE_CALL_H_
