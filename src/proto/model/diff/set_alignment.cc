// Pairing the members of two sets of nodes, such as control inputs.

#include <algorithm>
#include <map>

#include "absl/hash/hash.h"
#include "core/base/string_building.h"
#include "proto/model/diff/matcher.h"

namespace tensorwire::internal {

void BodyMatcher::MatchSets(Nodes before, Nodes after, std::string where,
                            std::string role) {
  if (before.empty() && after.empty()) return;
  // Of members that look the same, the first in one file goes with the first in
  // the other.
  for (Nodes* nodes : {&before, &after}) {
    std::ranges::sort(*nodes);
    nodes->erase(std::ranges::unique(*nodes).begin(), nodes->end());
  }
  pending_sets_.push_back(
      {std::move(before), std::move(after), std::move(where), std::move(role)});
}

// At looseness 0 two nodes need one digest and paired inputs, at 1 one op and
// paired inputs, and at 2 just one op.
size_t BodyMatcher::AlignmentKey(Side& side, const GraphNode& node,
                                 int looseness) {
  size_t key = looseness == 0 ? side.Digest(node) : absl::HashOf(node.op);
  if (looseness == 2) return key;
  for (const std::string_view input : DataInputs(node)) {
    const GraphNode* const source = side.body.Find(input);
    const GraphNode* const partner = side.PartnerOf(source);
    // A pair goes by its old node.
    key = absl::HashOf(
        key, &side == &before_ && partner != nullptr ? source : partner);
  }
  return key;
}

void BodyMatcher::Align(SetPair sets) {
  for (int looseness = 0; looseness <= 2; ++looseness) {
    std::map<size_t, std::deque<const GraphNode*>> candidates;
    for (const GraphNode* node : sets.after) {
      if (after_.PartnerOf(node) == nullptr)
        candidates[AlignmentKey(after_, *node, looseness)].push_back(node);
    }
    for (const GraphNode* node : sets.before) {
      if (candidates.empty() || before_.PartnerOf(node) != nullptr) continue;
      const auto alike =
          candidates.find(AlignmentKey(before_, *node, looseness));
      if (alike == candidates.end() || alike->second.empty()) continue;
      TryToPair(*node, *alike->second.front());
      alike->second.pop_front();
    }
  }
  const auto report_rest = [&](const Side& side, const Nodes& own,
                               const Nodes& others) {
    const bool is_new = &side == &after_;
    for (const GraphNode* node : own) {
      const GraphNode* const partner = side.PartnerOf(node);
      if (std::ranges::binary_search(others, partner)) continue;
      if (!sets.role.empty()) {
        graphs_.Report({sets.where, Cat(is_new ? "now " : "no longer ",
                                        sets.role, " ", Quote(node->name), " (",
                                        Printable(node->op), ")")});
      } else if (partner == nullptr) {
        graphs_.Report({side.Label(*node), Cat(is_new ? "added: " : "removed: ",
                                               Printable(node->op))});
      }
    }
  };
  report_rest(before_, sets.before, sets.after);
  report_rest(after_, sets.after, sets.before);
}

}  // namespace tensorwire::internal
