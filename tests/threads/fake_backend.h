#ifndef TENSORWIRE_TESTS_THREADS_FAKE_BACKEND_H_
#define TENSORWIRE_TESTS_THREADS_FAKE_BACKEND_H_

// Calls for two small models, and a backend that answers when told to.

#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tensorwire/batch.h"
#include "tensorwire/example_calls.h"
#include "test_helpers.h"

namespace tensorwire::testing {

inline const Signatures& RowSignatures() {
  static const auto* const signatures =
      new Signatures(LoadSignatures("with_default"));
  return *signatures;
}

inline Tensor RowOf(int id) {
  return Literal<int32_t>({1, 3}, {id, id, id}, DType::kFloat32);
}
inline PredictRequest RequestOf(int id, const std::string& model = "m") {
  return {{.name = model}, {{"x", RowOf(id)}}};
}
inline PredictResponse Echo(const PredictRequest& request) {
  return {.outputs = {{"y", request.inputs.at("x")}}};
}

// "classes" suits Classify, and "values" Regress.
inline Signatures ExampleSignatures() {
  const auto with_output = [](const std::string& name) {
    return Must(FromProto(FromText<v1::SignatureDef>(
        "inputs { key: 'inputs' value { name: 'i:0' dtype: DT_STRING "
        "tensor_shape { dim { size: -1 } } } } outputs { key: '" +
        name +
        "' value { name: 'o:0' dtype: DT_FLOAT "
        "tensor_shape { dim { size: -1 } dim { size: 1 } } } }")));
  };
  return {{"classes", with_output("scores")},
          {"values", with_output("outputs")}};
}

inline std::vector<InferenceTask> BothTasks() {
  return {{{"m", "classes"}, "tensorflow/serving/classify"},
          {{"m", "values"}, "tensorflow/serving/regress"}};
}

// A server passes Examples on without looking into them.
inline ExampleInput ExamplesOfLengths(const std::vector<size_t>& lengths) {
  std::vector<std::string_view> records(lengths.size());
  for (size_t i = 0; i < lengths.size(); ++i)
    records[i] = std::string_view("0123456789").substr(0, lengths[i]);
  return {Must(
      Tensor::CopyOf(Must(TensorView::Of(records, {std::ssize(records)}))))};
}

// The model of ExampleSignatures.
inline PredictResponse ScoreByLength(const PredictRequest& request) {
  const TensorView& records = request.inputs.at("inputs").view();
  std::vector<float> lengths(records.num_elements());
  for (int64_t i = 0; i < std::ssize(lengths); ++i)
    lengths[i] = Must(records.At<std::string_view>({i})).size();
  const bool classifies = request.model_spec.signature_name == "classes";
  return {.outputs = {{classifies ? "scores" : "outputs",
                       Must(Tensor::CopyOf(Must(TensorView::Of(
                           lengths, {std::ssize(lengths), 1}))))}}};
}

inline CallContext::Clock::time_point After(std::chrono::milliseconds time) {
  return CallContext::Clock::now() + time;
}

using FutureResponse = std::future<absl::StatusOr<PredictResponse>>;

// On a batcher, a server or a client.
template <typename Callee>
FutureResponse Start(Callee& callee, const PredictRequest& request,
                     const CallContext& context = {}) {
  const auto promise =
      std::make_shared<std::promise<absl::StatusOr<PredictResponse>>>();
  FutureResponse future = promise->get_future();
  callee.Predict(request, context,
                 [promise](absl::StatusOr<PredictResponse> result) {
                   promise->set_value(std::move(result));
                 });
  return future;
}

inline Tensor OutputOf(FutureResponse& future) {
  return Must(future.get()).outputs.at("y");
}

class FakeBackend {
 public:
  struct Call {
    int64_t rows() const { return request.inputs.at("x").shape().dim(0); }
    void Finish() const { done(Echo(request)); }

    PredictRequest request;
    CallContext context;
    Callback<PredictResponse> done;
  };

  AsyncPredictFunction function() {
    return [this](const PredictRequest& request, const CallContext& context,
                  Callback<PredictResponse> done) {
      const std::lock_guard lock(mutex_);
      calls_.push_back({request, context, std::move(done)});
      arrived_.notify_all();
    };
  }

  // Waits for the oldest call that has not been taken.
  Call Take() {
    std::unique_lock lock(mutex_);
    if (!arrived_.wait_for(lock, std::chrono::seconds(30),
                           [&] { return !calls_.empty(); }))
      throw std::runtime_error("no call reached the backend");
    Call call = std::move(calls_.front());
    calls_.pop_front();
    return call;
  }

  size_t CountWaiting() {
    const std::lock_guard lock(mutex_);
    return calls_.size();
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Call> calls_;
};

// A batcher that merges, and whose batches are two requests exactly.
inline BatcherOptions InPairs() {
  return {
      .row_wise = {""}, .max_requests = 2, .max_wait = std::chrono::hours(1)};
}

}  // namespace tensorwire::testing

#endif  // TENSORWIRE_TESTS_THREADS_FAKE_BACKEND_H_
