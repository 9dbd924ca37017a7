#ifndef TENSORWIRE_PROTO_EXAMPLE_OWNED_EXAMPLE_H_
#define TENSORWIRE_PROTO_EXAMPLE_OWNED_EXAMPLE_H_

// An Example or a SequenceExample as maps: the careful way to read and write
// one, which is off the fast path.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/dtype.h"
#include "tensorwire/limits.h"

namespace tensorwire::internal {

struct OwnedFeature {
  DType dtype = DType::kInvalid;
  std::string payload = {};
};

struct OwnedExample {
  // Accepts what libprotobuf accepts, and merges as it does. Unless
  // `with_lists`, the feature lists are an unknown field.
  static absl::StatusOr<OwnedExample> Parse(std::string_view record,
                                            bool with_lists,
                                            const Limits& limits);

  // As deterministic protobuf writes it.
  std::string Serialize() const;

  std::map<std::string, OwnedFeature> features;
  std::map<std::string, std::vector<OwnedFeature>> feature_lists;
  bool has_unknown_fields = false;  // Beside those two.
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_EXAMPLE_OWNED_EXAMPLE_H_
