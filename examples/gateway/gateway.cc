// Takes Predict calls over gRPC and REST, batches them, sends them to a backend
// such as TensorFlow Serving, and logs each call with its answer.

#include <csignal>
#include <ctime>
#include <iostream>
#include <thread>

#include "CLI/CLI.hpp"
#include "httplib.h"
#include "tensorwire/batch.h"
#include "tensorwire/grpc.h"
#include "tensorwire/prediction_log.h"
#include "tensorwire/record_appender.h"
#include "tensorwire/request.h"
#include "tensorwire/rest.h"

namespace tw = tensorwire;

namespace {

struct Settings {
  std::string model;
  std::string backend;
  std::string host = "127.0.0.1";
  int grpc_port = 9500;
  int rest_port = 9501;
  std::string log;
  tw::BatcherOptions batching = {.max_calls = 2,
                                 .merge = {.limits = tw::kServerLimits}};
};

absl::Status Log(tw::RecordAppender& log, tw::PredictionLog call) {
  call.metadata.set_timestamp_secs(std::time(nullptr));
  TW_ASSIGN_OR_RETURN(const tw::Segments record, EncodeLog(call));
  TW_RETURN_IF_ERROR(log.Write(record));
  return log.Flush();
}

// The URL gives the model's name, and perhaps its version or label.
absl::StatusOr<std::string> AnswerRest(const tw::Signatures& signatures,
                                       const tw::PredictFunction& predict,
                                       const httplib::Match& url,
                                       const std::string& json) {
  TW_ASSIGN_OR_RETURN(tw::RestRequest call,
                      ReadRestRequest(json, signatures, tw::kServerLimits));
  tw::ModelSpec& model = call.request.model_spec;
  model.name = url[1];
  if (url[2].matched) model.version = std::stoll(url[2]);
  model.version_label = url[3];
  TW_ASSIGN_OR_RETURN(const tw::PredictResponse response,
                      predict(call.request));
  return ToRestJson(response, call.form);
}

void RouteRest(const tw::Signatures& signatures,
               const tw::PredictFunction& predict, httplib::Server& server) {
  // An open connection holds a thread, also while it is idle.
  server.new_task_queue = [] { return new httplib::ThreadPool(512); };
  server.set_payload_max_length(tw::kServerLimits.max_message_bytes);
  server.set_pre_routing_handler([](const auto& request, auto& response) {
    using enum httplib::Server::HandlerResponse;
    if (!request.has_header("Content-Encoding")) return Unhandled;
    response.status = 415;  // A small compressed body can expand without end.
    return Handled;
  });
  server.set_tcp_nodelay(true);
  server.set_keep_alive_max_count(10000);
  server.set_socket_options([](int socket) {  // Without SO_REUSEPORT.
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  });
  server.Post(
      R"(/v1/models/([^/:]+)(?:/versions/(\d{1,18})|/labels/(\w+))?:predict)",
      [&](const httplib::Request& request, httplib::Response& response,
          const httplib::ContentReader& read) {
        std::string json;
        const bool whole = !request.is_multipart_form_data() &&
                           read([&](const char* more, size_t size) {
                             return std::ssize(json.append(more, size)) <=
                                    tw::kServerLimits.max_message_bytes;
                           });
        const absl::StatusOr<std::string> reply =
            whole ? AnswerRest(signatures, predict, request.matches, json)
                  : absl::InvalidArgumentError(
                        "the body must be JSON of at most 64 MiB");
        response.status = tw::HttpStatusOf(reply.status());
        response.set_content(
            reply.ok() ? *reply : tw::ToRestJson(reply.status()),
            "application/json");
      });
}

absl::Status Serve(Settings settings, const sigset_t& stop_signals) {
  // The model's own files tell which inputs are ragged; a server's metadata
  // does not.
  TW_ASSIGN_OR_RETURN(const tw::Signatures signatures,
                      tw::ReadSignatures(settings.model));
  std::unique_ptr<tw::RecordAppender> log;
  if (!settings.log.empty()) {
    TW_ASSIGN_OR_RETURN(
        log, tw::RecordAppender::Open(settings.log, {.sync = false}));
  }
  tw::PredictionClient backend(grpc::CreateCustomChannel(
      settings.backend, grpc::InsecureChannelCredentials(),
      tw::ChannelArgumentsFor()));
  tw::Batcher batcher(
      signatures, [&](const auto& batch) { return backend.Predict(batch); },
      settings.batching);
  const tw::PredictFunction predict = [&](const tw::PredictRequest& request) {
    absl::StatusOr<tw::PredictResponse> response = batcher.Predict(request);
    if (log != nullptr && response.ok()) {
      if (const absl::Status status = Log(*log, {request, *response});
          !status.ok())
        std::cerr << status.message() << "\n";
    }
    return response;
  };

  tw::PredictionService service(
      signatures, [&](const auto& request, auto&) { return predict(request); });
  const std::unique_ptr<grpc::Server> grpc_server =
      grpc::ServerBuilder()
          .AddListeningPort(
              settings.host + ":" + std::to_string(settings.grpc_port),
              grpc::InsecureServerCredentials(), &settings.grpc_port)
          .AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0)
          .SetMaxReceiveMessageSize(tw::kServerLimits.max_message_bytes)
          .SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false)
          .SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false)
          .RegisterService(&service)
          .BuildAndStart();
  httplib::Server rest_server;
  RouteRest(signatures, predict, rest_server);
  const int rest_port =
      settings.rest_port == 0 ? rest_server.bind_to_any_port(settings.host)
      : rest_server.bind_to_port(settings.host, settings.rest_port)
          ? settings.rest_port
          : -1;
  if (grpc_server == nullptr || rest_port < 0)
    return absl::UnavailableError("cannot listen on those ports of " +
                                  settings.host);
  const std::jthread rest_thread([&] { rest_server.listen_after_bind(); });
  while (!rest_server.is_running()) std::this_thread::yield();
  std::cout << "gRPC on " << settings.host << ":" << settings.grpc_port
            << ", REST on " << settings.host << ":" << rest_port << "\n"
            << std::flush;

  int signal = 0;
  sigwait(&stop_signals, &signal);
  rest_server.stop();
  grpc_server->Shutdown();
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  CLI::App flags("A batching gateway for a TensorFlow model");
  flags.option_defaults()->always_capture_default();
  flags.add_option("MODEL", settings.model, "The SavedModel")->required();
  flags.add_option("BACKEND", settings.backend, "HOST:PORT of its server")
      ->required();
  flags.add_option("--host", settings.host, "The address to listen on");
  flags.add_option("--grpc-port", settings.grpc_port, "0 takes any");
  flags.add_option("--rest-port", settings.rest_port, "0 takes any");
  flags.add_option("--max-batch", settings.batching.max_requests,
                   "Requests in a batch");
  flags.add_option("--log", settings.log,
                   "A TFRecord to append PredictionLogs to");
  CLI11_PARSE(flags, argc, argv);

  // Blocked before any thread starts, so that only sigwait takes them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  const absl::Status status = Serve(settings, stop_signals);
  if (!status.ok()) std::cerr << "gateway: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
