// Deadlines, cancellation, bounds and shutdown in a Batcher.

#include <atomic>
#include <chrono>
#include <latch>
#include <stop_token>
#include <thread>
#include <vector>

#include "tensorwire/batch.h"
#include "threads/fake_backend.h"

namespace tensorwire::testing {
namespace {

using std::chrono::hours;
using std::chrono::milliseconds;

class BatcherContextTest : public ::testing::Test {
 protected:
  FakeBackend backend_;
  std::stop_source stop_;
};

TEST_F(BatcherContextTest, TheDeadlineAndHeadersReachTheBackend) {
  Batcher batcher(RowSignatures(), backend_.function());
  const CallContext context = {After(hours(1)),
                               {{"authorization", "a"}, {"traceparent", "b"}}};
  Start(batcher, RequestOf(1), context);
  const FakeBackend::Call call = backend_.Take();
  EXPECT_EQ(call.context.deadline, context.deadline);
  EXPECT_EQ(call.context.headers, context.headers);
}

TEST_F(BatcherContextTest, ABatchHasTheLatestDeadlineOfItsCallers) {
  Batcher batcher(RowSignatures(), backend_.function(), InPairs());
  const auto latest = After(hours(2));
  Start(batcher, RequestOf(1), {After(hours(1))});
  Start(batcher, RequestOf(2), {latest});
  EXPECT_EQ(backend_.Take().context.deadline, latest);
}

TEST_F(BatcherContextTest, ACallEndsAtItsDeadlineThoughTheBackendHangs) {
  Batcher batcher(RowSignatures(), backend_.function());
  EXPECT_ERROR(batcher.Predict(RequestOf(1), {After(milliseconds(20))}),
               kDeadlineExceeded, "deadline");
}

TEST_F(BatcherContextTest, ExpiredAndCancelledCallsNeverReachTheBackend) {
  Batcher batcher(RowSignatures(), backend_.function(), {.row_wise = {""}});
  Start(batcher, RequestOf(0));
  FutureResponse expired =
      Start(batcher, RequestOf(1), {After(milliseconds(5))});
  FutureResponse cancelled =
      Start(batcher, RequestOf(2), {.cancellation = stop_.get_token()});
  Start(batcher, RequestOf(3));
  stop_.request_stop();
  EXPECT_ERROR(expired.get(), kDeadlineExceeded, "deadline");
  EXPECT_ERROR(cancelled.get(), kCancelled, "cancelled");
  backend_.Take().Finish();
  EXPECT_THAT(backend_.Take().request.inputs.at("x"), TensorEq(RowOf(3)));
}

TEST_F(BatcherContextTest, ABatchIsCancelledOnlyWhenAllItsCallersHaveGone) {
  Batcher batcher(RowSignatures(), backend_.function(), InPairs());
  std::stop_source other;
  Start(batcher, RequestOf(1), {.cancellation = stop_.get_token()});
  Start(batcher, RequestOf(2), {.cancellation = other.get_token()});
  const FakeBackend::Call batch = backend_.Take();
  stop_.request_stop();
  EXPECT_OK(batch.context.status());
  other.request_stop();
  EXPECT_ERROR(batch.context.status(), kCancelled, "cancelled");
}

TEST_F(BatcherContextTest,
       TheBackendMayReadBorrowedInputsAfterTheCallHasEnded) {
  Batcher batcher(RowSignatures(), backend_.function());
  std::vector<float> row = {1, 1, 1};
  Start(batcher,
        {{}, {{"x", Tensor::Borrow(Must(TensorView::Of(row, {1, 3})))}}},
        {.cancellation = stop_.get_token()});
  stop_.request_stop();
  row[0] = 9;
  EXPECT_THAT(backend_.Take().request.inputs.at("x"), TensorEq(RowOf(1)));
}

TEST_F(BatcherContextTest, AFullQueueRefusesAtOnceUntilThereIsRoom) {
  for (const BatcherOptions& options :
       {BatcherOptions{.max_pending = 1},
        BatcherOptions{.row_wise = {""}, .max_pending_bytes = 20}}) {
    Batcher batcher(RowSignatures(), backend_.function(), options);
    Start(batcher, RequestOf(1));
    EXPECT_ERROR(batcher.Predict(RequestOf(2)), kResourceExhausted,
                 "model 'm'");
    backend_.Take().Finish();
    FutureResponse later = Start(batcher, RequestOf(3));
    backend_.Take().Finish();
    EXPECT_OK(later.get());
  }
}

TEST_F(BatcherContextTest, AHungModelDoesNotBlockAnother) {
  Batcher batcher(RowSignatures(), backend_.function(),
                  {.row_wise = {""}, .max_pending = 2});
  for (int id = 0; id < 3; ++id) Start(batcher, RequestOf(id, "hung"));
  const FakeBackend::Call hung = backend_.Take();
  FutureResponse healthy = Start(batcher, RequestOf(7, "healthy"));
  backend_.Take().Finish();
  EXPECT_THAT(OutputOf(healthy), TensorEq(RowOf(7)));
}

TEST_F(BatcherContextTest, ABlockingBackendHasItsOwnThreadsForEachModel) {
  std::latch entered(1);
  std::latch released(1);
  std::atomic<int> hung_calls = 0;
  const auto backend = [&](const PredictRequest& request) {
    if (request.model_spec.name == "hung" && ++hung_calls == 1) {
      entered.count_down();
      released.wait();
    }
    return Echo(request);
  };
  Batcher batcher(RowSignatures(), backend, {.max_threads = 1});
  Start(batcher, RequestOf(1, "hung"));
  entered.wait();
  Start(batcher, RequestOf(2, "hung"), {.cancellation = stop_.get_token()});
  FutureResponse last = Start(batcher, RequestOf(3, "hung"));
  EXPECT_OK(batcher.Predict(RequestOf(4, "healthy")));
  stop_.request_stop();
  released.count_down();
  EXPECT_OK(last.get());
  EXPECT_EQ(hung_calls, 2);
}

TEST_F(BatcherContextTest, NewModelNamesCannotGetAroundTheBound) {
  Batcher batcher(RowSignatures(), backend_.function(), {.max_models = 1});
  Start(batcher, RequestOf(1, "a"));
  EXPECT_ERROR(batcher.Predict(RequestOf(1, "b")), kResourceExhausted,
               "other model");
}

TEST_F(BatcherContextTest, ShutdownDrainsTheQueue) {
  Batcher batcher(RowSignatures(), backend_.function(), InPairs());
  FutureResponse queued = Start(batcher, RequestOf(1));
  const std::jthread shutdown([&] { batcher.Shutdown(hours(1)); });
  const FakeBackend::Call call = backend_.Take();
  EXPECT_ERROR(batcher.Predict(RequestOf(2)), kUnavailable, "shutting down");
  call.Finish();
  EXPECT_OK(queued.get());
}

TEST_F(BatcherContextTest, ShutdownGivesUpOnAHungBackend) {
  Batcher batcher(RowSignatures(), backend_.function(), {.row_wise = {""}});
  FutureResponse sent = Start(batcher, RequestOf(1));
  FutureResponse queued = Start(batcher, RequestOf(2));
  batcher.Shutdown(milliseconds(5));
  EXPECT_ERROR(sent.get(), kUnavailable, "shutting down");
  EXPECT_ERROR(queued.get(), kUnavailable, "shutting down");
  EXPECT_TRUE(backend_.Take().context.cancellation.stop_requested());
  EXPECT_EQ(backend_.CountWaiting(), 0);
}

TEST_F(BatcherContextTest, TheBackendMayAnswerAfterTheBatcherIsGone) {
  FutureResponse answer;
  {
    Batcher batcher(RowSignatures(), backend_.function());
    answer = Start(batcher, RequestOf(1));
  }
  backend_.Take().Finish();
  EXPECT_ERROR(answer.get(), kUnavailable, "shutting down");
}

PredictRequest RequestForVersion(int64_t version) {
  return {{.name = "m", .version = version}, RequestOf(1).inputs};
}

TEST_F(BatcherContextTest, TheVersionsOfANameShareItsBounds) {
  Batcher batcher(RowSignatures(), backend_.function(),
                  {.max_pending = 2, .max_models = 2});
  for (const int version : {1, 2, 3})
    Start(batcher, RequestForVersion(version));
  EXPECT_EQ(backend_.CountWaiting(), 2);
  Start(batcher, RequestOf(1, "healthy"));
  EXPECT_EQ(backend_.CountWaiting(), 3);
}

TEST_F(BatcherContextTest, AHungVersionDoesNotHoldUpTheBatchesOfAnother) {
  Batcher batcher(RowSignatures(), backend_.function(), {.row_wise = {""}});
  for (const int version : {1, 1, 2})
    Start(batcher, RequestForVersion(version));
  const FakeBackend::Call hung = backend_.Take();
  EXPECT_EQ(backend_.Take().request.model_spec.version, 2);
}

TEST_F(BatcherContextTest, ABoundOfZeroIsAnError) {
  for (const BatcherOptions& options :
       {BatcherOptions{.max_requests = 0}, BatcherOptions{.max_calls = 0},
        BatcherOptions{.max_pending = 0}, BatcherOptions{.max_models = 0},
        BatcherOptions{.max_threads = 0}}) {
    EXPECT_ERROR(Batcher(RowSignatures(), Echo, options).status(),
                 kInvalidArgument, "is 0; expected 1 or more");
  }
}

}  // namespace
}  // namespace tensorwire::testing
