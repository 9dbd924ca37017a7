#include "http_server.h"

#include <netdb.h>
#include <poll.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "tensorwire/http_headers.h"
#include "tensorwire/rest.h"

namespace gateway {

namespace tw = tensorwire;

// One request and its reply.
struct HttpServer::Exchange {
  void Refuse(int status, std::string_view reason) {
    http_status = status;
    reply = tw::ToRestJson(absl::InvalidArgumentError(std::string(reason)));
    body = std::string();
  }

  MHD_Result Send() const {
    MHD_Response* const response = MHD_create_response_from_buffer(
        reply->size(), const_cast<char*>(reply->data()), MHD_RESPMEM_MUST_COPY);
    MHD_add_response_header(response, "Content-Type", "application/json");
    const MHD_Result result =
        MHD_queue_response(connection, http_status, response);
    MHD_destroy_response(response);
    return result;
  }

  MHD_Connection* connection;
  int socket;
  std::string body = {};
  std::stop_source cancellation = {};
  bool has_called = false;
  int http_status = 0;
  std::optional<std::string> reply = {};
};

namespace {

constexpr unsigned kMostConnections = 1000;  // Below the usual limit on files.
constexpr unsigned kIdleSeconds = 60;

// AnswerRest decodes a path after it has split it, so a label may hold a '/'.
size_t KeepEscapes(void* /*self*/, MHD_Connection* /*connection*/, char* text) {
  return std::strlen(text);
}

absl::Status ReadHeaders(MHD_Connection* connection, tw::CallContext& context) {
  std::vector<tw::HttpHeader> headers;
  MHD_get_connection_values(
      connection, MHD_HEADER_KIND,
      [](void* all, MHD_ValueKind, const char* name, const char* value) {
        static_cast<decltype(headers)*>(all)->push_back(
            {name, value ? value : ""});
        return MHD_YES;
      },
      &headers);
  return tw::AddHttpHeaders(headers, &context);
}

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(
    tw::ModelServer& models, const std::string& host, int port) {
  addrinfo* address = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(),
                                    nullptr, &address))
    return absl::InvalidArgumentError(host + ": " + gai_strerror(error));
  std::unique_ptr<HttpServer> server(new HttpServer(models));
  server->daemon_ = MHD_start_daemon(
      MHD_USE_AUTO_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME |
          (address->ai_family == AF_INET6 ? MHD_USE_IPv6 : MHD_NO_FLAG),
      port, nullptr, nullptr, OnRequest, server.get(),           //
      MHD_OPTION_SOCK_ADDR, address->ai_addr,                    //
      MHD_OPTION_NOTIFY_COMPLETED, OnCompleted, server.get(),    //
      MHD_OPTION_UNESCAPE_CALLBACK, KeepEscapes, nullptr,        //
      MHD_OPTION_CONNECTION_LIMIT, kMostConnections,             //
      MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds,               //
      MHD_OPTION_THREAD_POOL_SIZE,                               //
      std::clamp(std::thread::hardware_concurrency(), 2U, 16U),  //
      MHD_OPTION_END);
  freeaddrinfo(address);
  if (server->daemon_ == nullptr)
    return absl::UnavailableError("cannot listen for REST on port " +
                                  std::to_string(port) + " of " + host);
  server->watcher_ =
      std::jthread([self = server.get()](const std::stop_token& stop) {
        self->WatchForHangUps(stop);
      });
  return server;
}

HttpServer::~HttpServer() {
  if (daemon_ == nullptr) return;
  std::unique_lock lock(mutex_);
  stopping_ = true;  // The watcher now cancels every call.
  // libmicrohttpd cannot stop while a connection is suspended.
  changed_.wait(lock, [&] { return waiting_.empty(); });
  changed_.wait_for(lock, std::chrono::milliseconds(500),
                    [&] { return unsent_replies_ == 0; });
  lock.unlock();
  MHD_stop_daemon(daemon_);
}

int HttpServer::port() const {
  return MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_BIND_PORT)->port;
}

MHD_Result HttpServer::OnRequest(void* self, MHD_Connection* connection,
                                 const char* path, const char* method,
                                 const char* /*version*/, const char* piece,
                                 size_t* piece_size, void** state) {
  HttpServer& server = *static_cast<HttpServer*>(self);
  if (*state == nullptr) {
    auto* const exchange = new Exchange{
        connection,
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
            ->connect_fd};
    *state = exchange;
    // A small compressed body can expand without end.
    if (MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
                                    "Content-Encoding") != nullptr)
      exchange->Refuse(415, "the body must not be compressed");
    return MHD_YES;
  }
  Exchange& exchange = *static_cast<Exchange*>(*state);
  if (*piece_size > 0) {
    server.ReadPiece(exchange, {piece, std::exchange(*piece_size, 0)});
    return MHD_YES;
  }
  if (!exchange.reply) {
    if (server.StartCall(exchange, method, path)) return MHD_YES;
    exchange.Refuse(503, "the server is shutting down");
  }
  return exchange.Send();
}

void HttpServer::OnCompleted(void* self, MHD_Connection* /*connection*/,
                             void** state,
                             MHD_RequestTerminationCode /*code*/) {
  HttpServer& server = *static_cast<HttpServer*>(self);
  const std::lock_guard lock(server.mutex_);
  const std::unique_ptr<Exchange> exchange(
      static_cast<Exchange*>(std::exchange(*state, nullptr)));
  if (exchange && exchange->has_called && --server.unsent_replies_ == 0 &&
      server.stopping_)
    server.changed_.notify_all();
}

// A refused body is still read to its end, so that the connection can go on.
void HttpServer::ReadPiece(Exchange& exchange, std::string_view piece) const {
  if (exchange.reply) return;
  const int64_t limit = models_.limits().max_message_bytes;
  if (std::ssize(exchange.body) + std::ssize(piece) <= limit) {
    exchange.body += piece;
  } else {
    exchange.Refuse(413, "the body is over the limit of " +
                             std::to_string(limit) + " bytes");
  }
}

bool HttpServer::StartCall(Exchange& exchange, const char* method,
                           const char* path) {
  tw::CallContext context = {.cancellation = exchange.cancellation.get_token()};
  const absl::Status status = ReadHeaders(exchange.connection, context);
  const std::string body = std::move(exchange.body);
  {
    const std::lock_guard lock(mutex_);
    if (stopping_) return false;
    MHD_suspend_connection(exchange.connection);
    waiting_.insert(&exchange);
    exchange.has_called = true;
    ++unsent_replies_;
  }
  const auto done = [this, &exchange](absl::StatusOr<std::string> reply) {
    const std::lock_guard lock(mutex_);
    // It is the server that gave the call up, not its caller.
    if (stopping_ && absl::IsCancelled(reply.status()))
      reply = absl::UnavailableError("the server is shutting down");
    exchange.http_status = tw::HttpStatusOf(reply.status());
    exchange.reply =
        reply.ok() ? *std::move(reply) : tw::ToRestJson(reply.status());
    waiting_.erase(&exchange);
    MHD_resume_connection(exchange.connection);
    if (stopping_) changed_.notify_all();
  };
  if (status.ok()) {
    AnswerRest(models_, {method, path, body}, context, done);
  } else {
    done(status);
  }
  return true;
}

// libmicrohttpd does not watch the socket of a suspended connection.
void HttpServer::WatchForHangUps(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    std::vector<std::stop_source> abandoned;
    {
      const std::lock_guard lock(mutex_);
      for (const Exchange* exchange : waiting_) {
        pollfd socket = {exchange->socket, POLLRDHUP, 0};
        if (stopping_ || poll(&socket, 1, 0) > 0)
          abandoned.push_back(exchange->cancellation);
      }
    }
    for (const std::stop_source& call : abandoned) call.request_stop();
  }
}

}  // namespace gateway
