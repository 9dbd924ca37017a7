#include <algorithm>
#include <map>
#include <ranges>

#include "core/base/string_building.h"
#include "proto/model/diff/attributes.h"
#include "proto/model/diff/matcher.h"

namespace tensorwire::internal {

std::string FunctionLabel(std::string_view name) {
  constexpr std::string_view kTraced = "__inference_";
  if (name.starts_with(kTraced)) name.remove_prefix(kTraced.size());
  const size_t last = name.find_last_not_of("0123456789");
  if (last != std::string_view::npos && name[last] == '_')
    name = name.substr(0, last);
  return "function " + Quote(name);
}

bool GraphMatcher::PairFunctions(std::string_view before,
                                 std::string_view after) {
  const BodyPair pair = {before_.FindFunction(before),
                         after_.FindFunction(after)};
  // A name that is in neither library is that of an op.
  if (pair.first == nullptr || pair.second == nullptr)
    return pair.first == pair.second && before == after;
  if (paired_functions_.insert(pair).second) pending_functions_.push_back(pair);
  return true;
}

void GraphMatcher::Report(GraphChange change) {
  if (reported_.insert(change).second) changes_.push_back(std::move(change));
}

// Where the graphs differ in structure, not every constant has been paired.
void GraphMatcher::ReportNansInNewConstants() {
  absl::flat_hash_set<std::string_view> old_values;
  for (const GraphBody& body : after_.bodies()) {
    for (const GraphNode& node : body.nodes) {
      if (!IsConstant(node) || compared_constants_.contains(&node)) continue;
      auto change = FindNanInNewConstant(node, options_.limits);
      if (!change) continue;
      if (old_values.empty()) {
        for (const GraphBody& old_body : before_.bodies()) {
          for (const GraphNode& old_node : old_body.nodes)
            old_values.insert(old_node.constant());
        }
      }
      change->where = "node " + Quote(node.name);
      if (!old_values.contains(node.constant())) Report(*std::move(change));
    }
  }
}

void GraphMatcher::CompareFunctions() {
  for (; !pending_functions_.empty(); pending_functions_.pop_front()) {
    const auto [before, after] = pending_functions_.front();
    BodyMatcher(*this, *before, *after).MatchFunctions();
  }
}

void GraphMatcher::PairUncalledFunctions() {
  CompareFunctions();
  absl::flat_hash_set<const LinkedBody*> called;
  for (const auto& [before, after] : paired_functions_)
    called.insert({before, after});
  // By label, and then in the order of their numbers.
  using Names = std::set<std::pair<size_t, std::string_view>>;
  std::map<std::string, std::pair<Names, Names>> uncalled;
  for (LinkedGraph* graph : {&before_, &after_}) {
    for (const GraphBody& body : graph->bodies() | std::views::drop(1)) {
      const std::string_view name = body.function_name;
      if (called.contains(graph->FindFunction(name))) continue;
      auto& [before, after] = uncalled[FunctionLabel(name)];
      (graph == &before_ ? before : after).emplace(name.size(), name);
    }
  }
  for (const auto& [label, names] : uncalled) {
    auto before = names.first.begin();
    auto after = names.second.begin();
    for (; before != names.first.end() && after != names.second.end();
         ++before, ++after)
      PairFunctions(before->second, after->second);
    if (before != names.first.end()) Report({label, "removed"});
    if (after != names.second.end()) Report({label, "added"});
  }
}

std::vector<GraphChange> GraphMatcher::Finish() && {
  CompareFunctions();
  if (!changes_.empty()) ReportNansInNewConstants();
  std::vector<GraphChange> ordered;
  for (const bool breaking : {true, false}) {
    for (GraphChange& change : changes_) {
      if (change.breaking == breaking) ordered.push_back(std::move(change));
    }
  }
  return ordered;
}

}  // namespace tensorwire::internal
