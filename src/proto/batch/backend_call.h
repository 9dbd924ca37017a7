#ifndef TENSORWIRE_PROTO_BATCH_BACKEND_CALL_H_
#define TENSORWIRE_PROTO_BATCH_BACKEND_CALL_H_

// Calling the user's code, which may throw or lose its callback.

#include <atomic>
#include <exception>
#include <memory>
#include <new>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/base/errors.h"
#include "tensorwire/call.h"

namespace tensorwire::internal {

// `request`, with a copy of each tensor that only borrows its memory: a backend
// may read it after its caller has gone.
inline absl::StatusOr<PredictRequest> WithOwnedInputs(PredictRequest request) {
  for (auto& [name, tensor] : request.inputs) {
    if (tensor.owner() != nullptr) continue;
    TW_ASSIGN_OR_RETURN(tensor, Tensor::CopyOf(tensor.view()));
  }
  return request;
}

template <typename Result>
class SingleAnswer {
 public:
  explicit SingleAnswer(Callback<Result> done) : done_(std::move(done)) {}
  SingleAnswer(const SingleAnswer&) = delete;
  SingleAnswer& operator=(const SingleAnswer&) = delete;
  ~SingleAnswer() {
    if (!given_)
      Give(absl::InternalError(
          "the backend dropped the call without an answer"));
  }

  void Give(absl::StatusOr<Result> result) noexcept {
    if (!given_.exchange(true))
      std::exchange(done_, nullptr)(std::move(result));
  }

 private:
  Callback<Result> done_;
  std::atomic<bool> given_ = false;
};

// Runs `start` with a callback. `done` is called exactly once: with what that
// callback is first given, or with an error if `start` throws before that, or
// if all copies of the callback are destroyed unused.
template <typename Result>
void CallBackend(absl::FunctionRef<void(Callback<Result>)> start,
                 Callback<Result> done) {
  const auto answer = std::make_shared<SingleAnswer<Result>>(std::move(done));
  try {
    start([answer](absl::StatusOr<Result> result) {
      answer->Give(std::move(result));
    });
  } catch (const std::bad_alloc&) {
    answer->Give(OutOfMemory());
  } catch (const std::exception& error) {
    answer->Give(absl::InternalError("the backend threw an exception: " +
                                     Printable(error.what())));
  } catch (...) {
    answer->Give(absl::InternalError("the backend threw an exception"));
  }
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_BATCH_BACKEND_CALL_H_
