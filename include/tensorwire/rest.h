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
  RestForm form = RestForm::kRows;  // Reply in the same form.
};

// Reads the body of a Predict call. The signature that it names gives the
// dtypes, and the inputs are checked against it. Unlike Serving, it also takes
// a ragged input as nested lists, and every dtype.
absl::StatusOr<RestRequest> ReadRestRequest(std::string_view json,
                                            const Signatures& signatures,
                                            const ServerLimits& limits = {});

// Reads the body of Classify or Regress. The model's parse ops give the
// features' dtypes.
absl::StatusOr<ExampleRequest> ReadRestExamples(
    std::string_view json, const Signatures& signatures,
    const ServerLimits& limits = {});

// For a body that one of the two functions above reads: fails if TensorFlow
// Serving would refuse it, with a line for each reason.
absl::Status CheckServingAccepts(std::string_view json,
                                 const Signatures& signatures,
                                 const Limits& limits = {});

// Reads the reply to Predict, Classify or Regress. Classify gives "classes" and
// "scores", and Regress gives "outputs". An error reply gives kUnknown with the
// server's message.
absl::StatusOr<NamedTensors> ReadRestReply(std::string_view json,
                                           const Signature& signature,
                                           const Limits& limits = {});

// These write a body. kRows needs the same batch size in all tensors. A body
// has no output filter.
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

// 200 for OK, 400 for kInvalidArgument, 413 for input over a limit, and so on.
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
