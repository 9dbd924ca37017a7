#ifndef TENSORWIRE_VARIABLES_H_
#define TENSORWIRE_VARIABLES_H_

// Changes the variables of a checkpoint or a SavedModel in place.

#include <map>
#include <string>

#include "absl/status/status.h"
#include "tensorwire/document.h"

namespace tensorwire {

struct UpdateOptions {
  Names names = Names::kKeys;  // How the new values are named.
  Limits limits = {};
  OutputOptions output = {};
};

// Gives some variables new values, including every copy that Keras keeps of
// them. Another dtype or shape is refused. Readers see the old checkpoint or
// the new one, which has one shard. A model loses its fingerprint.pb, which
// would identify the old weights. No other thread or process may write to
// `path` meanwhile. Keeps no reference to `values`.
absl::Status UpdateVariables(const std::string& path,
                             const std::map<std::string, Tensor>& values,
                             const UpdateOptions& options = {});

}  // namespace tensorwire

#endif  // TENSORWIRE_VARIABLES_H_
