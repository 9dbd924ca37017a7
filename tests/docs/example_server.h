#ifndef TENSORWIRE_TESTS_DOCS_EXAMPLE_SERVER_H_
#define TENSORWIRE_TESTS_DOCS_EXAMPLE_SERVER_H_

#include <memory>
#include <string>

#include "tensorwire/grpc.h"
#include "tensorwire/request.h"
#include "test_helpers.h"

namespace tensorwire::testing {

// The server that the client examples call. Its "my_model" returns x as y.
class ExampleServer {
 public:
  ExampleServer()
      : service_(Must(ReadSignatures(TENSORWIRE_TESTS_DIR
                                     "/data/models/with_default")),
                 [](const PredictRequest& request) {
                   return PredictResponse{
                       .outputs = {{"y", request.inputs.at("x")}}};
                 },
                 {.models = {{.name = "my_model"}}}),
        server_(grpc::ServerBuilder()
                    .AddListeningPort("127.0.0.1:0",
                                      grpc::InsecureServerCredentials(), &port_)
                    .RegisterCallbackGenericService(&service_)
                    .BuildAndStart()) {}

  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }

 private:
  int port_ = 0;
  PredictionService service_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace tensorwire::testing

#endif  // TENSORWIRE_TESTS_DOCS_EXAMPLE_SERVER_H_
