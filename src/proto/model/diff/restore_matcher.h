// Which variable gets which key of the checkpoint, in two exports.

#ifndef TENSORWIRE_PROTO_MODEL_DIFF_RESTORE_MATCHER_H_
#define TENSORWIRE_PROTO_MODEL_DIFF_RESTORE_MATCHER_H_

#include <map>
#include <string>
#include <string_view>

#include "proto/model/diff/matcher.h"

namespace tensorwire::internal {

// Matches the two restore ops, after all that uses the variables is paired.
//
// Keras 3 lists its variables under "_all_variables/N" in the order of their
// addresses, which differs in each export. The result has the old key for each
// such new key whose variable had another one.
std::map<std::string, std::string> MatchRestoreOps(
    LinkedGraph& before, std::string_view old_op, LinkedGraph& after,
    std::string_view new_op, const Limits& limits, BodyMatcher& top);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MODEL_DIFF_RESTORE_MATCHER_H_
