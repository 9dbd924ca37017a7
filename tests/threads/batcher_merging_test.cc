// Which requests a Batcher merges, and what their callers get.

#include <latch>
#include <stdexcept>
#include <thread>
#include <vector>

#include "tensorwire/batch.h"
#include "threads/fake_backend.h"

namespace tensorwire::testing {
namespace {

class BatcherMergingTest : public ::testing::Test {
 protected:
  // Sends two requests, and returns the batch that they make.
  FakeBackend::Call SendPair(Batcher& batcher) {
    first_ = Start(batcher, RequestOf(1));
    second_ = Start(batcher, RequestOf(2));
    return backend_.Take();
  }

  FakeBackend backend_;
  FutureResponse first_;
  FutureResponse second_;
};

TEST_F(BatcherMergingTest, MergesNothingByDefault) {
  Batcher batcher(RowSignatures(), backend_.function(),
                  {.max_wait = std::chrono::hours(1)});
  EXPECT_EQ(SendPair(batcher).rows(), 1);
  EXPECT_EQ(backend_.Take().rows(), 1);
}

TEST_F(BatcherMergingTest, MergesOnlyTheNamedSignature) {
  Signatures signatures = RowSignatures();
  signatures["other"] = signatures.at("serving_default");
  BatcherOptions options = InPairs();
  options.row_wise = {"other"};
  Batcher batcher(signatures, backend_.function(), options);
  EXPECT_EQ(SendPair(batcher).rows(), 1);
}

TEST_F(BatcherMergingTest, AnUnknownRowWiseNameIsAnError) {
  Batcher batcher(RowSignatures(), Echo, {.row_wise = {"serving_defualt"}});
  EXPECT_ERROR(batcher.status(), kInvalidArgument, "serving_defualt");
  EXPECT_ERROR(batcher.Predict(RequestOf(1)), kInvalidArgument,
               "serving_defualt");
}

TEST_F(BatcherMergingTest, EachCallerGetsItsOwnRows) {
  Batcher batcher(RowSignatures(), backend_.function(), InPairs());
  const FakeBackend::Call batch = SendPair(batcher);
  EXPECT_EQ(batch.rows(), 2);
  batch.Finish();
  EXPECT_THAT(OutputOf(first_), TensorEq(RowOf(1)));
  EXPECT_THAT(OutputOf(second_), TensorEq(RowOf(2)));
}

TEST_F(BatcherMergingTest, ARequestThatDoesNotFitIsRefusedAlone) {
  Batcher batcher(RowSignatures(), backend_.function(), InPairs());
  EXPECT_ERROR(batcher.Predict({{}, {{"x", Int64s({1})}}}), kInvalidArgument,
               "input 'x'");
  EXPECT_EQ(backend_.CountWaiting(), 0);
}

TEST_F(BatcherMergingTest, ALoneRequestIsSentWhenItsWaitIsOver) {
  Batcher batcher(RowSignatures(), Echo,
                  {.row_wise = {""}, .max_wait = std::chrono::milliseconds(2)});
  EXPECT_OK(batcher.Predict(RequestOf(1)));
}

TEST_F(BatcherMergingTest, ABatchStaysWithinMaxRows) {
  Batcher batcher(RowSignatures(), backend_.function(),
                  {.row_wise = {""}, .merge = {.max_rows = 2}});
  for (int id = 0; id < 4; ++id) Start(batcher, RequestOf(id));
  for (const int64_t rows : {1, 2, 1}) {
    const FakeBackend::Call batch = backend_.Take();
    EXPECT_EQ(batch.rows(), rows);
    batch.Finish();
  }
}

TEST_F(BatcherMergingTest, DifferentCredentialsNeverShareABatch) {
  Batcher batcher(RowSignatures(), backend_.function(), InPairs());
  for (int id = 0; id < 4; ++id) {
    Start(batcher, RequestOf(id),
          {.headers = {{"x-api-key", id % 2 == 0 ? "even" : "odd"},
                       {"traceparent", std::to_string(id)}}});
  }
  for (const int id : {0, 1}) {
    const FakeBackend::Call batch = backend_.Take();
    EXPECT_THAT(
        batch.context.headers,
        ElementsAre(::testing::Pair("x-api-key", id == 0 ? "even" : "odd")));
    EXPECT_THAT(batch.request.inputs.at("x"),
                TensorEq(Must(Concat({RowOf(id), RowOf(id + 2)}))));
    batch.Finish();
  }
}

TEST_F(BatcherMergingTest, AFailedBatchIsNotRunAgain) {
  Batcher batcher(RowSignatures(), backend_.function(), InPairs());
  SendPair(batcher).done(absl::InvalidArgumentError("no"));
  EXPECT_ERROR(first_.get(), kInvalidArgument, "batch of 2");
  EXPECT_ERROR(second_.get(), kInvalidArgument, "batch of 2");
  EXPECT_EQ(backend_.CountWaiting(), 0);
}

TEST_F(BatcherMergingTest, AnErrorDoesNotQuoteAnotherCallersData) {
  Batcher batcher(RowSignatures(), backend_.function(), InPairs());
  SendPair(batcher).done(absl::InvalidArgumentError("cannot parse 'secret'"));
  EXPECT_THAT(ErrorOf(first_.get()),
              AllOf(HasSubstr("failed"), Not(HasSubstr("secret"))));
}

TEST_F(BatcherMergingTest, RetriesEachRequestAloneWhenAsked) {
  BatcherOptions options = InPairs();
  options.retry_alone = true;
  Batcher batcher(RowSignatures(), backend_.function(), options);
  SendPair(batcher).done(absl::InvalidArgumentError("one of them"));
  backend_.Take().Finish();
  backend_.Take().done(absl::InvalidArgumentError("this one"));
  EXPECT_THAT(OutputOf(first_), TensorEq(RowOf(1)));
  EXPECT_ERROR(second_.get(), kInvalidArgument, "this one");
}

TEST_F(BatcherMergingTest, NeverRetriesAnOverloadedBackend) {
  BatcherOptions options = InPairs();
  options.retry_alone = true;
  Batcher batcher(RowSignatures(), backend_.function(), options);
  SendPair(batcher).done(absl::ResourceExhaustedError("full"));
  EXPECT_ERROR(first_.get(), kResourceExhausted, "full");
  EXPECT_EQ(backend_.CountWaiting(), 0);
}

TEST_F(BatcherMergingTest, OutputsOfAnotherShapeAreNotHandedOut) {
  const Tensor square = Literal<float>({2, 2}, {1, 2, 3, 4});
  for (const NamedTensors& outputs :
       {NamedTensors{{"y", square}}, NamedTensors{{"y", RowOf(0)}},
        NamedTensors{{"undeclared", square}}}) {
    Batcher batcher(RowSignatures(), backend_.function(), InPairs());
    SendPair(batcher).done(PredictResponse{.outputs = outputs});
    EXPECT_ERROR(first_.get(), kInternal, "not row-wise");
    EXPECT_ERROR(second_.get(), kInternal, "not row-wise");
  }
}

TEST_F(BatcherMergingTest, StopsMergingOnceTheRowsDoNotAddUp) {
  Batcher batcher(RowSignatures(), backend_.function(), InPairs());
  const FakeBackend::Call batch = SendPair(batcher);
  Start(batcher, RequestOf(3));
  Start(batcher, RequestOf(4));
  batch.done(Echo(RequestOf(0)));
  Start(batcher, RequestOf(5));
  for (int i = 0; i < 3; ++i) EXPECT_EQ(backend_.Take().rows(), 1);
}

TEST_F(BatcherMergingTest, AnExceptionReachesOnlyTheCallersOfItsBatch) {
  const auto throws_at_one = [](const PredictRequest& request) {
    if (Must(request.inputs.at("x").As<float>())[0] == 1)
      throw std::runtime_error("one");
    return Echo(request);
  };
  Batcher batcher(RowSignatures(), throws_at_one, InPairs());
  std::vector<FutureResponse> answers;
  for (const int id : {1, 2, 3, 4})
    answers.push_back(Start(batcher, RequestOf(id)));
  EXPECT_ERROR(answers[0].get(), kInternal, "batch of 2");
  EXPECT_ERROR(answers[1].get(), kInternal, "batch of 2");
  EXPECT_THAT(OutputOf(answers[2]), TensorEq(RowOf(3)));
  EXPECT_THAT(OutputOf(answers[3]), TensorEq(RowOf(4)));
}

TEST_F(BatcherMergingTest, ABackendThatDropsItsCallbackFailsTheCall) {
  Batcher batcher(RowSignatures(),
                  [](const auto&, const auto&, const auto&) {});
  EXPECT_ERROR(batcher.Predict(RequestOf(1)), kInternal, "without an answer");
}

TEST_F(BatcherMergingTest, ABackendThatAnswersAtOnceIsNotCalledRecursively) {
  constexpr int kCalls = 10;
  int received = 0;
  int depth = 0;
  Batcher batcher(RowSignatures(),
                  [&](const PredictRequest& request, const CallContext&,
                      const Callback<PredictResponse>& done) {
                    EXPECT_EQ(++depth, 1);
                    if (++received < kCalls)
                      Start(batcher, RequestOf(received));
                    done(Echo(request));
                    --depth;
                  },
                  {.row_wise = {""}});
  EXPECT_OK(batcher.Predict(RequestOf(0)));
  EXPECT_EQ(received, kCalls);
}

TEST_F(BatcherMergingTest, UnmergedCallsOfABlockingBackendRunConcurrently) {
  constexpr int kCalls = 4;
  std::latch all_inside(kCalls);
  Batcher batcher(RowSignatures(), [&](const PredictRequest& request) {
    all_inside.arrive_and_wait();
    return Echo(request);
  });
  std::vector<FutureResponse> answers(kCalls);
  for (int id = 0; id < kCalls; ++id)
    answers[id] = Start(batcher, RequestOf(id));
  for (int id = 0; id < kCalls; ++id)
    EXPECT_THAT(OutputOf(answers[id]), TensorEq(RowOf(id)));
}

TEST_F(BatcherMergingTest,
       ManyThreadsGetTheirOwnAnswersAmidDeadlinesAndCancellations) {
  Batcher batcher(RowSignatures(), Echo,
                  {.row_wise = {""}, .max_requests = 3, .max_calls = 2});
  const auto call = [&](int id) {
    for (int round = 0; round < 60; ++round) {
      std::stop_source stop;
      CallContext context = {.cancellation = stop.get_token()};
      if (round % 3 == 1)
        context.deadline =
            CallContext::Clock::now() + std::chrono::microseconds(20 * round);
      FutureResponse future = Start(batcher, RequestOf(id), context);
      if (round % 3 == 2) stop.request_stop();
      const absl::StatusOr<PredictResponse> answer = future.get();
      if (answer.ok()) {
        ASSERT_THAT(answer->outputs.at("y"), TensorEq(RowOf(id)));
      } else {
        ASSERT_EQ(answer.status(), context.status());
      }
    }
  };
  std::vector<std::jthread> threads(8);
  for (int id = 0; id < std::ssize(threads); ++id)
    threads[id] = std::jthread(call, id);
}

TEST_F(BatcherMergingTest, WrongRowsStopMergingOnlyForThatModelAndVersion) {
  Batcher batcher(RowSignatures(), backend_.function(), InPairs());
  SendPair(batcher).done(Echo(RequestOf(0)));
  for (const ModelSpec& model :
       {ModelSpec{.name = "other"}, ModelSpec{.name = "m", .version = 2}}) {
    for (const int id : {1, 2}) Start(batcher, {model, RequestOf(id).inputs});
    EXPECT_EQ(backend_.Take().rows(), 2);
  }
}

TEST_F(BatcherMergingTest, OutputsBeyondTheFilterAreDropped) {
  for (const BatcherOptions& options : {BatcherOptions(), InPairs()}) {
    Batcher batcher(
        RowSignatures(),
        [](const PredictRequest& request) {
          PredictResponse response = Echo(request);
          response.outputs["more"] = RowOf(0);
          return response;
        },
        options);
    PredictRequest request = RequestOf(1);
    request.output_filter = {"y"};
    Start(batcher, request);
    EXPECT_THAT(Must(batcher.Predict(request)).outputs,
                ElementsAre(::testing::Key("y")));
  }
}

TEST_F(BatcherMergingTest, ATracingHeaderMayHaveAnyCase) {
  Batcher batcher(RowSignatures(), backend_.function(), InPairs());
  Start(batcher, RequestOf(1), {.headers = {{"X-Request-Id", "1"}}});
  Start(batcher, RequestOf(2), {.headers = {{"X-Request-Id", "2"}}});
  EXPECT_EQ(backend_.Take().rows(), 2);
}

}  // namespace
}  // namespace tensorwire::testing
