// PredictionClient against PredictionService, on the loopback address.

#include "tensorwire/grpc.h"

#include <chrono>
#include <future>
#include <latch>
#include <memory>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "threads/fake_backend.h"

namespace tensorwire::testing {
namespace {

using std::chrono::hours;
using std::chrono::milliseconds;
using ::testing::Contains;
using ::testing::Pair;

class LoopbackServer {
 public:
  template <typename Function>
  LoopbackServer(const Signatures& signatures, Function predict)
      : service_(signatures, std::move(predict), {.models = {{"m", 7}}}),
        server_(grpc::ServerBuilder()
                    .AddListeningPort("127.0.0.1:0",
                                      grpc::InsecureServerCredentials(), &port_)
                    .RegisterCallbackGenericService(&service_)
                    .BuildAndStart()) {}
  ~LoopbackServer() { server_->Shutdown(After(milliseconds(0))); }

  PredictionClient Connect(const PredictionClientOptions& options = {},
                           const RetryOptions& retry = {}) const {
    grpc::ChannelArguments arguments = ChannelArgumentsFor({}, retry);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return PredictionClient(grpc::CreateCustomChannel(
                                "ipv4:127.0.0.1:" + std::to_string(port_),
                                grpc::InsecureChannelCredentials(), arguments),
                            options);
  }

 private:
  PredictionService service_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

class GrpcTest : public ::testing::Test {
 protected:
  FakeBackend backend_;
  LoopbackServer server_{RowSignatures(), backend_.function()};
  PredictionClient client_ = server_.Connect();
};

TEST_F(GrpcTest, TheDeadlineAndHeadersReachTheHandler) {
  const auto deadline = After(hours(5));
  Start(client_, RequestOf(1), {deadline, {{"authorization", "secret"}}});
  const CallContext received = backend_.Take().context;
  EXPECT_THAT(received.headers, ElementsAre(Pair("authorization", "secret")));
  // gRPC rounds a timeout to three digits.
  EXPECT_LT(std::chrono::abs(received.deadline - deadline),
            std::chrono::minutes(5));
}

TEST_F(GrpcTest, CancellationReachesTheHandler) {
  std::stop_source stop;
  FutureResponse answer =
      Start(client_, RequestOf(1), {.cancellation = stop.get_token()});
  const FakeBackend::Call call = backend_.Take();
  std::latch cancelled(1);
  const std::stop_callback on_cancel(call.context.cancellation,
                                     [&] { cancelled.count_down(); });
  stop.request_stop();
  EXPECT_ERROR(answer.get(), kCancelled, "");
  cancelled.wait();
}

TEST_F(GrpcTest, AClientContextWithOnlyAHeaderKeepsTheTimeout) {
  grpc::ClientContext context;
  context.AddMetadata("x-team", "a");
  EXPECT_ERROR(server_.Connect({.timeout = milliseconds(30)})
                   .Predict(RequestOf(1), &context),
               kDeadlineExceeded, "");
}

TEST_F(GrpcTest, AClientContextKeepsItsOwnDeadlineAndHeaders) {
  grpc::ClientContext context;
  context.AddMetadata("x-team", "a");
  context.set_deadline(After(hours(5)));
  auto answer = std::async(std::launch::async, [&] {
    return client_.Predict(RequestOf(1), &context);
  });
  const FakeBackend::Call call = backend_.Take();
  EXPECT_GT(call.context.deadline, After(hours(4)));
  EXPECT_THAT(call.context.headers, Contains(Pair("x-team", "a")));
  call.Finish();
  EXPECT_OK(answer.get());
}

TEST_F(GrpcTest, AHeaderThatGrpcCannotCarryIsAnError) {
  EXPECT_ERROR(client_.Predict(RequestOf(1), {.headers = {{"x", "a\nb"}}}),
               kInvalidArgument, "printable");
}

TEST_F(GrpcTest, AHeadersNameIsSentInLowerCase) {
  Start(client_, RequestOf(1), {.headers = {{"Authorization", "a"}}});
  EXPECT_THAT(backend_.Take().context.headers,
              ElementsAre(Pair("authorization", "a")));
}

TEST_F(GrpcTest, OneThreadHasManyCallsOpen) {
  std::vector<FutureResponse> answers(200);
  for (int id = 0; id < std::ssize(answers); ++id)
    answers[id] = Start(client_, RequestOf(id));
  std::vector<FakeBackend::Call> calls(answers.size());
  for (FakeBackend::Call& call : calls) call = backend_.Take();
  for (const FakeBackend::Call& call : calls) call.Finish();
  for (int id = 0; id < std::ssize(answers); ++id)
    EXPECT_THAT(OutputOf(answers[id]), TensorEq(RowOf(id)));
}

TEST_F(GrpcTest, DestroyingAClientCancelsItsCalls) {
  FutureResponse answer;
  {
    PredictionClient other = server_.Connect();
    answer = Start(other, RequestOf(1));
  }
  EXPECT_ERROR(answer.get(), kCancelled, "");
}

TEST_F(GrpcTest, NoCallIsRetriedByDefault) {
  FutureResponse answer = Start(client_, RequestOf(1));
  backend_.Take().done(absl::UnavailableError("down"));
  EXPECT_ERROR(answer.get(), kUnavailable, "down");
}

TEST_F(GrpcTest, ALargeCallIsRetriedWhenAsked) {
  PredictionClient client =
      server_.Connect({}, {.max_attempts = 3, .backoff = milliseconds(1)});
  PredictRequest request = RequestOf(1);
  request.inputs["x"] =
      Must(Must(Buffer::Zeros(DType::kFloat32, {100'000, 3})).Freeze());
  FutureResponse answer = Start(client, request);
  backend_.Take().done(absl::UnavailableError("down"));
  backend_.Take().done(absl::UnavailableError("down"));
  backend_.Take().Finish();
  EXPECT_OK(answer.get());
}

TEST_F(GrpcTest, AnOverloadedServerIsNeverRetried) {
  PredictionClient client = server_.Connect({}, {.max_attempts = 3});
  FutureResponse answer = Start(client, RequestOf(1));
  backend_.Take().done(absl::ResourceExhaustedError("full"));
  EXPECT_ERROR(answer.get(), kResourceExhausted, "full");
}

TEST_F(GrpcTest, OnlyAServedModelHasStatusAndMetadata) {
  EXPECT_EQ(
      Must(client_.GetModelStatus({"m"})).model_version_status(0).version(), 7);
  EXPECT_TRUE(
      Must(client_.GetModelMetadata({"m"})).contains("serving_default"));
  EXPECT_ERROR(client_.GetModelStatus({"other"}), kNotFound, "'other'");
  EXPECT_ERROR(client_.GetModelMetadata({"other"}), kNotFound, "'other'");
}

TEST(GrpcExamplesTest, ABlockingHandlerAnswersTheCallsOfExamples) {
  const LoopbackServer server(ExampleSignatures(), ScoreByLength);
  PredictionClient client = server.Connect();
  const ExampleInput input = ExamplesOfLengths({2, 5});
  EXPECT_THAT(
      Must(FromProto(Must(client.Classify({{"m", "classes"}, input})).result()))
          .at("scores"),
      TensorEq(Literal<float>({2, 1}, {2, 5})));
  EXPECT_THAT(
      Must(FromProto(Must(client.Regress({{"m", "values"}, input})).result()))
          .at("outputs"),
      TensorEq(Literal<float>({2}, {2, 5})));
  EXPECT_EQ(Must(client.MultiInference({BothTasks(), input})).results_size(),
            2);
}

TEST_F(GrpcTest, AnOipClientsIdAndParametersGoBothWays) {
  PredictionClient client = server_.Connect({.protocol = Protocol::kOip});
  PredictRequest request = RequestOf(1);
  request.oip = {"r1", {{"priority", 2}}};
  FutureResponse future = Start(client, request);
  const FakeBackend::Call call = backend_.Take();
  EXPECT_EQ(call.request.oip, request.oip);
  PredictResponse response = Echo(call.request);
  response.oip.parameters["cached"] = true;
  call.done(response);
  const PredictResponse answer = Must(future.get());
  EXPECT_EQ(answer.oip, (OipFields{"r1", {{"cached", true}}}));
  EXPECT_THAT(answer.outputs.at("y"), TensorEq(RowOf(1)));
}

TEST_F(GrpcTest, AnOipClientGetsMetadataAndReadiness) {
  PredictionClient client = server_.Connect({.protocol = Protocol::kOip});
  const Signatures signatures = Must(client.GetModelMetadata({"m"}));
  const Parameter* const x =
      Must(FindInput(signatures.at("serving_default"), "x"));
  EXPECT_EQ(ToString(x->spec), "float32[?, 3]");
  const auto state = [&](int version) {
    return Must(client.GetModelStatus({.name = "m", .version = version}))
        .model_version_status(0)
        .state();
  };
  EXPECT_EQ(state(7), v1::ModelVersionStatus::AVAILABLE);
  EXPECT_EQ(state(8), v1::ModelVersionStatus::UNKNOWN);
}

}  // namespace
}  // namespace tensorwire::testing
