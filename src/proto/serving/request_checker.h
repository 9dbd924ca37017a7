// The one place where a call is held against a model and against the rules of
// TensorFlow Serving. Every public check of a request ends here.

#ifndef TENSORWIRE_PROTO_SERVING_REQUEST_CHECKER_H_
#define TENSORWIRE_PROTO_SERVING_REQUEST_CHECKER_H_

#include <string>
#include <string_view>
#include <vector>

#include "proto/serving/serving_rules.h"
#include "tensorwire/example_calls.h"
#include "tensorwire/serving.h"

namespace tensorwire::internal {

// How a call reaches the model.
enum class Route {
  kGrpc,    // The server finds the model by the name in the request.
  kDirect,  // The model is known already, as it is from the URL of a REST call.
  kWarmup,  // As kDirect, and surely in TensorFlow Serving itself.
};

// What checks find that is no fault. Each line is kept once.
struct Remarks {
  void Warn(std::string line);
  void NoteUnchecked(std::string line);
  // The parsers of `input` that its Examples cannot be held against.
  void NoteUnreadParsers(const Parameter& input);

  std::vector<std::string> warnings;
  std::vector<std::string> unchecked;
};

// A fault has one line for each mismatch. Borrows the signatures.
class RequestChecker {
 public:
  RequestChecker(const Signatures& signatures, Route route,
                 const Limits& limits)
      : signatures_(signatures), route_(route), limits_(limits) {}

  absl::Status Check(const PredictRequest& request);
  absl::Status Check(const ExampleRequest& request,
                     ExampleCall call = ExampleCall::kEither);
  absl::Status Check(const MultiInferenceRequest& request);
  // The part of Check that looks inside strings.
  absl::Status CheckExampleInputs(const PredictRequest& request);

  Remarks& remarks() { return remarks_; }

 private:
  absl::Status CheckRoutable(const ModelSpec& model) const;
  absl::Status CheckTask(const ModelSpec& model, const ExampleInput& input,
                         ExampleCall call);
  absl::Status CheckRecords(const Parameter& input, const TensorView& records);

  const Signatures& signatures_;
  Route route_;
  Limits limits_;
  Remarks remarks_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_SERVING_REQUEST_CHECKER_H_
