#ifndef TENSORWIRE_PROTO_SERVING_EXAMPLES_EXAMPLE_CHECKER_H_
#define TENSORWIRE_PROTO_SERVING_EXAMPLES_EXAMPLE_CHECKER_H_

#include <deque>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/example/gatherer.h"
#include "proto/example/scanner.h"
#include "tensorwire/signature.h"

namespace tensorwire::internal {

// What each parser of an input asks of a record. They point into `input`.
std::vector<const ExampleSpec*> ParsersOf(const Parameter& input);

// The features of all of them, for a reader that needs their dtypes. Empty if
// the input has no parser.
std::optional<ExampleSpec> AllFeaturesOf(const Parameter& input);

// Holds records against every parser of an input, in bounded memory. Without a
// parser, they need only be Examples. Borrows the input.
class ExampleChecker {
 public:
  ExampleChecker(const Parameter& input, const Limits& limits)
      : parsers_(ParsersOf(input)),
        limits_(limits),
        scanner_(nullptr, limits) {}

  // Do not call it again after a failure. Throws std::bad_alloc.
  absl::Status Check(std::string_view record);

 private:
  absl::Status StartGatherers();

  std::vector<const ExampleSpec*> parsers_;
  Limits limits_;
  ExampleScanner scanner_;
  std::deque<ColumnGatherer> gatherers_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_SERVING_EXAMPLES_EXAMPLE_CHECKER_H_
