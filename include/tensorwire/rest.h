#ifndef TENSORWIRE_REST_H_
#define TENSORWIRE_REST_H_

// The JSON of TensorFlow Serving's REST API, for clients and for servers. The
// model's name is in the URL, and not here. The functions are thread-safe, and
// their results own their memory.

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "tensorwire/call.h"
#include "tensorwire/example_calls.h"
#include "tensorwire/model_server.h"
#include "tensorwire/serving.h"

namespace tensorwire {

enum class RestForm {
  kRows,     // "instances", and "predictions" in the reply.
  kColumns,  // "inputs", and "outputs".
};

struct RestRequest {
  PredictRequest request = {};
  RestForm form = RestForm::kRows;  // The reply takes the same.
};

// Typed by the signature that the body names, and checked against it. Beyond
// Serving, it takes a ragged input as nested lists, and every dtype.
absl::StatusOr<RestRequest> ReadRestRequest(std::string_view json,
                                            const Signatures& signatures,
                                            const ServerLimits& limits = {});

// The body of Classify or Regress. A parse spec gives the features' dtypes.
absl::StatusOr<ExampleRequest> ReadRestExamples(
    std::string_view json, const Signatures& signatures,
    const ServerLimits& limits = {});

// For a body that one of the two functions above reads: fails if TensorFlow
// Serving would refuse it, with a line for each reason.
absl::Status CheckServingAccepts(std::string_view json,
                                 const Signatures& signatures,
                                 const Limits& limits = {});

// The reply to any of the three calls. That of Classify gives "classes" and
// "scores", and that of Regress "outputs". An error's body gives kUnknown with
// the server's words.
absl::StatusOr<NamedTensors> ReadRestReply(std::string_view json,
                                           const Signature& signature,
                                           const Limits& limits = {});

// Rows need one batch size in all tensors. A body has no output filter.
absl::StatusOr<std::string> ToRestJson(const PredictRequest& request,
                                       RestForm form,
                                       const Limits& limits = {});
absl::StatusOr<std::string> ToRestJson(const PredictResponse& response,
                                       RestForm form,
                                       const Limits& limits = {});
absl::StatusOr<std::string> ToRestJson(const ExampleRequest& request);
std::string ToRestJson(const v1::ClassificationResult& result);
std::string ToRestJson(const v1::RegressionResult& result);
std::string ToRestJson(const absl::Status& error);

// 200 for OK, 400 for kInvalidArgument, 413 for input past a limit, and so on.
int HttpStatusOf(const absl::Status& status);

// What an HTTP server has received. The views need last only until AnswerRest
// returns.
struct HttpRequest {
  std::string_view method;  // "GET" or "POST".
  std::string_view path;    // Still percent-encoded, and without the query.
  std::string_view body = {};
};

// Answers Serving's URLs for predict, classify, regress, a model's status and
// its metadata. `done` gets the reply's JSON, or a status to give to
// HttpStatusOf and ToRestJson. Any other URL is kNotFound.
void AnswerRest(ModelServer& server, const HttpRequest& request,
                const CallContext& context, Callback<std::string> done);

}  // namespace tensorwire

#endif  // TENSORWIRE_REST_H_
