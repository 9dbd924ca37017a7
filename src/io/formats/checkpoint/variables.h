#ifndef TENSORWIRE_IO_FORMATS_CHECKPOINT_VARIABLES_H_
#define TENSORWIRE_IO_FORMATS_CHECKPOINT_VARIABLES_H_

// What the entries of a checkpoint are to their author: named weights, copies
// of those, and optimizer state.

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "io/formats/checkpoint/table.h"
#include "tensorwire/document.h"

namespace tensorwire::internal {

inline constexpr std::string_view kVariableSuffix =
    "/.ATTRIBUTES/VARIABLE_VALUE";

// Between a name that several variables have and the key that tells them apart.
inline constexpr char kClashMark = '@';

inline const std::string& KeyInBundle(const Entry& entry) {
  return entry.full_name.empty() ? entry.name : entry.full_name;
}

// Sets each entry's `variable` and `role`, and applies ReadOptions::names and
// ReadOptions::skip_optimizer. Only those two need a sound object graph.
absl::Status NameVariables(const IndexTable& index, const ReadOptions& options,
                           Values& values);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_CHECKPOINT_VARIABLES_H_
