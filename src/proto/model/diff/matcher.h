#ifndef TENSORWIRE_PROTO_MODEL_DIFF_MATCHER_H_
#define TENSORWIRE_PROTO_MODEL_DIFF_MATCHER_H_

// Walks two graphs in step, from their results toward their inputs, and pairs
// each node of the old one with one node of the new one. Every pair is compared
// exactly. Hashes only guide the pairing where the graph gives no order, so a
// poor guess can report too much, but never too little.

#include <deque>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "proto/model/diff/graph_diff.h"
#include "proto/model/linked_graph.h"

namespace tensorwire::internal {

// "function 'serve'" for "__inference_serve_123".
std::string FunctionLabel(std::string_view name);

// What the matchers of all the bodies of two graphs share.
class GraphMatcher {
 public:
  GraphMatcher(LinkedGraph& before, LinkedGraph& after,
               const GraphDiffOptions& options)
      : before_(before), after_(after), options_(options) {}

  // False if the two cannot stand for each other.
  bool PairFunctions(std::string_view before, std::string_view after);
  // Compares the pairs so far, and those of the functions that they call.
  void CompareFunctions();
  // Pairs the functions that nothing calls, by their names without the numbers.
  void PairUncalledFunctions();
  void Report(GraphChange change);
  // The changes, with the breaking ones first.
  std::vector<GraphChange> Finish() &&;

 private:
  friend class BodyMatcher;
  using BodyPair = std::pair<const LinkedBody*, const LinkedBody*>;

  void ReportNansInNewConstants();

  LinkedGraph& before_;
  LinkedGraph& after_;
  const GraphDiffOptions& options_;
  absl::flat_hash_set<BodyPair> paired_functions_;
  std::deque<BodyPair> pending_functions_;
  absl::flat_hash_set<const GraphNode*> compared_constants_;  // Of `after_`.
  std::vector<GraphChange> changes_;
  std::set<GraphChange> reported_;
};

// Matches the nodes of two functions, or of the two graphs themselves.
class BodyMatcher {
 public:
  using Nodes = std::vector<const GraphNode*>;

  BodyMatcher(GraphMatcher& graphs, const LinkedBody& before,
              const LinkedBody& after)
      : graphs_(graphs), before_{before}, after_{after} {}

  // Pairs the nodes of equal names, and no others.
  void MatchByName();
  // Pairs all that two functions return or run.
  void MatchFunctions();
  // Two tensors that have the same `role` at `where`.
  void MatchTensors(std::string_view before, std::string_view after,
                    const std::string& where, const std::string& role);
  // Two sets in no order. `role` says what their members are to `where`; if it
  // is empty, a member without a counterpart was added or removed.
  void MatchSets(Nodes before, Nodes after, std::string where = "",
                 std::string role = "");
  // Compares the pairs, and pairs all that they depend on.
  void Finish();
  // Null unless the old node has been paired.
  const GraphNode* NewNodeFor(const GraphNode* old) const {
    return before_.PartnerOf(old);
  }

 private:
  struct Side {
    const GraphNode* PartnerOf(const GraphNode* node) const;
    // Of the node and what lies a few steps before it, without any name.
    size_t Digest(const GraphNode& node);
    std::string Label(const GraphNode& node) const;

    const LinkedBody& body;
    absl::flat_hash_map<const GraphNode*, const GraphNode*> partners = {};
    absl::flat_hash_map<const GraphNode*, size_t> digests = {};
  };
  struct SetPair {
    Nodes before;
    Nodes after;
    std::string where;
    std::string role;
  };

  void Pair(const GraphNode& before, const GraphNode& after);
  bool TryToPair(const GraphNode& before, const GraphNode& after);
  bool LookAlike(const GraphNode& before, const GraphNode& after) const;
  bool SkipInserted(Side& side, const GraphNode*& node, Side& other_side,
                    const GraphNode& other);
  void Compare(const GraphNode& before, const GraphNode& after);
  void CompareAttributes(const GraphNode& before, const GraphNode& after);
  void CompareInputs(const GraphNode& before, const GraphNode& after);
  void Align(SetPair sets);
  size_t AlignmentKey(Side& side, const GraphNode& node, int looseness);

  GraphMatcher& graphs_;
  Side before_;
  Side after_;
  bool by_name_ = false;
  std::deque<std::pair<const GraphNode*, const GraphNode*>> pending_;
  std::deque<SetPair> pending_sets_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MODEL_DIFF_MATCHER_H_
