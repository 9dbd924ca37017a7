// Takes the calls of TensorFlow Serving over gRPC and REST, and those of the
// Open Inference Protocol over gRPC. It checks and queues them, sends them to a
// backend of either protocol, and logs the answers.

#include <chrono>
#include <csignal>
#include <ctime>
#include <iostream>
#include <memory>
#include <string>
#include <utility>

#include "CLI/CLI.hpp"
#include "http_server.h"
#include "tensorwire/grpc.h"
#include "tensorwire/prediction_log.h"
#include "tensorwire/record_appender.h"
#include "tensorwire/request.h"

namespace tw = tensorwire;

namespace {

struct Settings {
  std::string model;
  std::string backend;
  std::string backend_protocol = "serving";
  tw::ServedModel served = {};
  std::string host = "127.0.0.1";
  int grpc_port = 9500;
  int rest_port = 9501;
  std::string log;
  double timeout_seconds = 60;
  double drain_seconds = 3;
  tw::BatcherOptions batching = {.max_calls = 2};
};

std::chrono::milliseconds FromSeconds(double seconds) {
  return std::chrono::ceil<std::chrono::milliseconds>(
      std::chrono::duration<double>(seconds));
}

absl::Status Log(tw::RecordAppender& log, tw::PredictionLog call) {
  call.metadata.set_timestamp_secs(std::time(nullptr));
  TW_ASSIGN_OR_RETURN(const tw::Segments record, EncodeLog(call));
  TW_RETURN_IF_ERROR(log.Write(record));
  return log.Flush();
}

// `log` may be null.
tw::ModelServerOptions ProxyOptions(const Settings& settings,
                                    tw::PredictionClient& backend,
                                    tw::RecordAppender* log) {
  tw::ModelServerOptions options = {.batching = settings.batching};
  if (!settings.served.name.empty()) {
    options.models = {settings.served};
  } else {  // Only the backend knows which models and versions it has.
    options.get_model_status = [&](const auto& model, const auto& context,
                                   auto done) {
      backend.GetModelStatus(model, context, std::move(done));
    };
    options.get_model_metadata = [&](const auto& model, const auto& context,
                                     auto done) {
      backend.GetModelMetadata(model, context, std::move(done));
    };
  }
  if (log != nullptr) {
    options.on_response = [log](const auto& request, const auto& response) {
      const absl::Status status = Log(*log, {request, response});
      if (!status.ok()) std::cerr << status.message() << "\n";
    };
  }
  return options;
}

std::string AddressOf(const std::string& host, int port) {
  const bool is_ipv6 = host.find(':') != std::string::npos;
  return (is_ipv6 ? "[" + host + "]:" : host + ":") + std::to_string(port);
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
  tw::PredictionClient backend(
      grpc::CreateCustomChannel(settings.backend,
                                grpc::InsecureChannelCredentials(),
                                tw::ChannelArgumentsFor()),
      {.timeout = FromSeconds(settings.timeout_seconds),
       .protocol = settings.backend_protocol == "oip"
                       ? tw::Protocol::kOip
                       : tw::Protocol::kServing});
  tw::PredictionService service(
      signatures,
      [&](const auto& request, const auto& context, auto done) {
        backend.Predict(request, context, std::move(done));
      },
      ProxyOptions(settings, backend, log.get()));
  TW_RETURN_IF_ERROR(service.status());

  TW_ASSIGN_OR_RETURN(
      const auto rest_server,
      gateway::HttpServer::Start(service, settings.host, settings.rest_port));
  const std::string address = AddressOf(settings.host, settings.grpc_port);
  const std::unique_ptr<grpc::Server> grpc_server =
      grpc::ServerBuilder()
          .AddListeningPort(address, grpc::InsecureServerCredentials(),
                            &settings.grpc_port)
          .AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0)
          .SetMaxReceiveMessageSize(tw::kServerLimits.max_message_bytes)
          .SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false)
          .SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false)
          .RegisterCallbackGenericService(&service)
          .BuildAndStart();
  if (grpc_server == nullptr)
    return absl::UnavailableError("cannot listen for gRPC on " + address);
  std::cout << "gRPC on " << AddressOf(settings.host, settings.grpc_port)
            << ", REST on " << AddressOf(settings.host, rest_server->port())
            << "\n"
            << std::flush;

  int signal = 0;
  sigwait(&stop_signals, &signal);
  service.Shutdown(FromSeconds(settings.drain_seconds));
  grpc_server->Shutdown(std::chrono::system_clock::now() + FromSeconds(0.5));
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  tw::BatcherOptions& batching = settings.batching;
  CLI::App flags("A gateway before a TensorFlow model's server");
  flags.option_defaults()->always_capture_default();
  flags.add_option("MODEL", settings.model, "The SavedModel")->required();
  flags.add_option("BACKEND", settings.backend, "HOST:PORT of its server")
      ->required();
  flags
      .add_option("--backend-protocol", settings.backend_protocol,
                  "TensorFlow Serving's, or the Open Inference Protocol")
      ->check(CLI::IsMember({"serving", "oip"}));
  CLI::Option* const name = flags.add_option(
      "--model-name", settings.served.name,
      "Serves only this name, and gives its status and metadata without "
      "asking the backend");
  flags.add_option("--model-version", settings.served.version, "Its version")
      ->needs(name);
  flags.add_option("--host", settings.host, "The address to listen on");
  flags.add_option("--grpc-port", settings.grpc_port, "0 takes any")
      ->check(CLI::Range(0, 65535));
  flags.add_option("--rest-port", settings.rest_port, "0 takes any")
      ->check(CLI::Range(0, 65535));
  flags
      .add_option("--row-wise", batching.row_wise,
                  "A signature whose requests are merged. Row i of each of its "
                  "outputs must come from row i of the inputs alone.")
      ->allow_extra_args(false);
  flags.add_option("--max-batch", batching.max_requests, "Requests in a batch")
      ->check(CLI::PositiveNumber);
  flags.add_flag("--retry-alone", batching.retry_alone,
                 "Sends each request of a failed batch again by itself");
  flags
      .add_option("--max-pending", batching.max_pending,
                  "Open calls of one model name; any more are refused")
      ->check(CLI::PositiveNumber);
  flags
      .add_option("--timeout", settings.timeout_seconds,
                  "Seconds that the backend has for a call without a deadline")
      ->check(CLI::Range(0.001, 1e6));
  flags
      .add_option("--drain", settings.drain_seconds,
                  "Seconds that open calls have after SIGTERM")
      ->check(CLI::Range(0.0, 1e6));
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
