#ifndef TENSORWIRE_EXAMPLES_GATEWAY_HTTP_SERVER_H_
#define TENSORWIRE_EXAMPLES_GATEWAY_HTTP_SERVER_H_

#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>

#include "absl/status/statusor.h"
#include "microhttpd.h"
#include "tensorwire/model_server.h"

namespace gateway {

// Serving's REST API on libmicrohttpd. Neither an idle connection nor a call
// that waits holds a thread. A call is cancelled if its caller hangs up.
class HttpServer {
 public:
  // Port 0 takes any. `models` must outlive the result.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(
      tensorwire::ModelServer& models, const std::string& host, int port);
  // Cancels the calls that wait, and gives replies half a second to be sent.
  ~HttpServer();

  int port() const;

 private:
  struct Exchange;

  explicit HttpServer(tensorwire::ModelServer& models) : models_(models) {}

  // libmicrohttpd calls this with the headers, with each piece of the body,
  // after the body, and once more when the connection has been resumed.
  static MHD_Result OnRequest(void* self, MHD_Connection* connection,
                              const char* path, const char* method,
                              const char* version, const char* piece,
                              size_t* piece_size, void** state);
  static void OnCompleted(void* self, MHD_Connection* connection, void** state,
                          MHD_RequestTerminationCode code);

  void ReadPiece(Exchange& exchange, std::string_view piece) const;
  // Returns false, and does nothing, once the server is stopping.
  bool StartCall(Exchange& exchange, const char* method, const char* path);
  void WatchForHangUps(const std::stop_token& stop);

  tensorwire::ModelServer& models_;
  MHD_Daemon* daemon_ = nullptr;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::set<Exchange*> waiting_;  // Their connections are suspended.
  int unsent_replies_ = 0;
  bool stopping_ = false;
  std::jthread watcher_;
};

}  // namespace gateway

#endif  // TENSORWIRE_EXAMPLES_GATEWAY_HTTP_SERVER_H_
