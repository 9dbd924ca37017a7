#include <algorithm>

#include "absl/hash/hash.h"
#include "core/base/string_building.h"
#include "proto/model/diff/attributes.h"
#include "proto/model/diff/matcher.h"
#include "proto/spec/structured_value.h"
#include "tensorwire/proto.h"

namespace tensorwire::internal {
namespace {

std::string NameAndOp(const GraphNode* node) {
  if (node == nullptr) return "no node";
  return Cat(Quote(node->name), " (", Printable(node->op), ")");
}

size_t OwnDigest(const GraphNode& node) {
  constexpr size_t kHashedBytes = 4096;
  size_t digest = absl::HashOf(node.op);
  for (const auto& [key, value] : TellingAttributes(node)) {
    if (!FunctionsIn(value).empty()) continue;
    digest = absl::HashOf(digest, key, value.substr(0, kHashedBytes));
  }
  return digest;
}

BodyMatcher::Nodes ControlInputs(const LinkedBody& body,
                                 const GraphNode& node) {
  BodyMatcher::Nodes nodes;
  for (const std::string_view input : node.inputs()) {
    if (input.starts_with('^') && body.Find(input) != nullptr)
      nodes.push_back(body.Find(input));
  }
  return nodes;
}

bool IsText(const GraphNode* node) {
  return node != nullptr && IsConstant(*node) &&
         node->Attribute("dtype").type() == v1::DT_STRING;
}

bool IsPlaceholder(const GraphNode& node) {
  return node.op.starts_with("Placeholder");
}

TensorSpec FedSpec(const GraphNode& placeholder) {
  const v1::AttrValue shape = placeholder.Attribute("shape");
  const PartialShape any = PartialShape::UnknownRank();
  return {static_cast<DType>(placeholder.Attribute("dtype").type()),
          shape.has_shape() ? FromProto(shape.shape()).value_or(any) : any};
}

}  // namespace

const GraphNode* BodyMatcher::Side::PartnerOf(const GraphNode* node) const {
  const auto found = partners.find(node);
  return found == partners.end() ? nullptr : found->second;
}

size_t BodyMatcher::Side::Digest(const GraphNode& node) {
  if (!digests.empty()) return digests[&node];
  // Each round looks one step further, which also works in a graph with loops.
  constexpr int kRounds = 3;
  for (const GraphNode& argument : body.arguments())
    digests[&argument] = absl::HashOf(*body.ArgumentPosition(&argument));
  for (const GraphNode& one : body.nodes()) digests[&one] = OwnDigest(one);
  for (int round = 0; round < kRounds; ++round) {
    auto last = digests;
    for (const GraphNode& one : body.nodes()) {
      size_t& digest = digests[&one];
      for (const std::string_view input : DataInputs(one))
        digest = absl::HashOf(digest, last[body.Find(input)]);
    }
  }
  return digests[&node];
}

std::string BodyMatcher::Side::Label(const GraphNode& node) const {
  return Cat("node ", Quote(node.name),
             body.function_name().empty()
                 ? ""
                 : " in " + FunctionLabel(body.function_name()));
}

void BodyMatcher::Pair(const GraphNode& before, const GraphNode& after) {
  before_.partners[&before] = &after;
  after_.partners[&after] = &before;
  pending_.emplace_back(&before, &after);
}

bool BodyMatcher::TryToPair(const GraphNode& before, const GraphNode& after) {
  if (by_name_ || before_.PartnerOf(&before) != nullptr ||
      after_.PartnerOf(&after) != nullptr)
    return before_.PartnerOf(&before) == &after;
  Pair(before, after);
  return true;
}

void BodyMatcher::MatchByName() {
  by_name_ = true;
  for (const GraphNode& node : after_.body.nodes()) {
    if (const GraphNode* old = before_.body.Find(node.name)) {
      Pair(*old, node);
    } else {
      graphs_.Report({after_.Label(node), "added: " + Printable(node.op),
                      node.op == "Placeholder"});
    }
  }
  const Nodes sinks = before_.body.Sinks();
  const absl::flat_hash_set<const GraphNode*> outputs(sinks.begin(),
                                                      sinks.end());
  for (const GraphNode& node : before_.body.nodes()) {
    if (after_.body.Find(node.name) != nullptr) continue;
    graphs_.Report({before_.Label(node), "removed: " + Printable(node.op),
                    IsPlaceholder(node) ||
                        (outputs.contains(&node) && !IsConstant(node))});
  }
  Finish();
}

void BodyMatcher::MatchFunctions() {
  const std::string where = FunctionLabel(after_.body.function_name());
  const auto common = [&](size_t before, size_t after, std::string_view what) {
    if (before != after) {
      graphs_.Report(
          {where, Cat("has ", Counted(static_cast<int64_t>(after), what),
                      ", and had ", before)});
    }
    return std::min(before, after);
  };
  const auto& old_arguments = before_.body.arguments();
  const auto& new_arguments = after_.body.arguments();
  const size_t arguments =
      common(old_arguments.size(), new_arguments.size(), "argument");
  for (size_t i = 0; i < arguments; ++i)
    Pair(old_arguments[i], new_arguments[i]);
  const auto old_results = before_.body.Results();
  const auto new_results = after_.body.Results();
  const size_t results =
      common(old_results.size(), new_results.size(), "result");
  for (size_t i = 0; i < results; ++i)
    MatchTensors(old_results[i], new_results[i], where, Cat("result ", i));
  Finish();
  MatchSets(before_.body.SideEffects(), after_.body.SideEffects(), where,
            "runs");
  Finish();
  // An unused constant does nothing, and is often the text of an assertion.
  const auto unused = [](const Side& side) {
    Nodes sinks = side.body.Sinks();
    std::erase_if(sinks,
                  [](const GraphNode* node) { return IsConstant(*node); });
    return sinks;
  };
  MatchSets(unused(before_), unused(after_));
  Finish();
}

// Whether one took the other's place: they have one op, or the same inputs.
bool BodyMatcher::LookAlike(const GraphNode& before,
                            const GraphNode& after) const {
  return before.op == after.op ||
         std::ranges::equal(DataInputs(before), DataInputs(after),
                            [&](std::string_view a, std::string_view b) {
                              const GraphNode* x = before_.body.Find(a);
                              const GraphNode* y = after_.body.Find(b);
                              return x != nullptr && y != nullptr &&
                                     x->op == y->op;
                            });
}

// If a few nodes that `side` alone has lie between `node` and the counterpart
// of `other`, reports them and moves `node` on to that counterpart.
bool BodyMatcher::SkipInserted(Side& side, const GraphNode*& node,
                               Side& other_side, const GraphNode& other) {
  constexpr size_t kMostVisited = 32;
  const GraphNode* const partner = other_side.PartnerOf(&other);
  // Each node, with the position of the one that it is an input of.
  std::vector<std::pair<const GraphNode*, size_t>> visited = {{node, 0}};
  for (size_t at = 0; at < std::min(visited.size(), kMostVisited); ++at) {
    const GraphNode* const candidate = visited[at].first;
    const bool unpaired = side.PartnerOf(candidate) == nullptr;
    if (at > 0 &&
        (partner != nullptr ? candidate == partner
                            : unpaired && side.Digest(*candidate) ==
                                              other_side.Digest(other))) {
      for (size_t step = at; step > 0;) {
        step = visited[step].second;
        const GraphNode& extra = *visited[step].first;
        graphs_.Report(
            {side.Label(extra), Cat(&side == &after_ ? "added: " : "removed: ",
                                    Printable(extra.op))});
      }
      node = candidate;
      return true;
    }
    if (!unpaired) continue;
    for (const std::string_view input : DataInputs(*candidate)) {
      if (const GraphNode* next = side.body.Find(input))
        visited.emplace_back(next, at);
    }
  }
  return false;
}

void BodyMatcher::MatchTensors(std::string_view before, std::string_view after,
                               const std::string& where,
                               const std::string& role) {
  const GraphNode* x = before_.body.Find(before);
  const GraphNode* y = after_.body.Find(after);
  if (x == nullptr && y == nullptr && before == after) return;
  if (x != nullptr && y != nullptr) {
    if (LookAlike(*x, *y) && TryToPair(*x, *y)) {
      if (x->op == y->op && Port::Of(before) != Port::Of(after)) {
        graphs_.Report({where, Cat(role, " changed from ", Quote(before),
                                   " to ", Quote(after))});
      }
      return;
    }
    if (!by_name_ && before_.PartnerOf(x) != y &&
        !SkipInserted(after_, y, before_, *x))
      SkipInserted(before_, x, after_, *y);
    if (TryToPair(*x, *y)) return;
  }
  graphs_.Report(
      {where, Cat(role, " changed from ", NameAndOp(x), " to ", NameAndOp(y))});
}

void BodyMatcher::CompareAttributes(const GraphNode& before,
                                    const GraphNode& after) {
  auto old_values = TellingAttributes(before);
  auto new_values = TellingAttributes(after);
  for (const auto& [key, value] : new_values) old_values.try_emplace(key);
  for (const auto& [key, value] : old_values) {
    const auto old_functions = FunctionsIn(value);
    const auto new_functions = FunctionsIn(new_values[key]);
    std::optional<GraphChange> change;
    if (old_functions.empty() && new_functions.empty()) {
      change = CompareAttribute(key, value, new_values[key], graphs_.options_);
    } else if (!std::ranges::equal(old_functions, new_functions,
                                   [&](std::string_view a, std::string_view b) {
                                     return graphs_.PairFunctions(a, b);
                                   })) {
      change = {"", Cat("attribute ", Quote(key), " names other functions")};
    }
    if (!change) continue;
    change->where = after_.Label(after);
    change->breaking |= by_name_ && IsPlaceholder(before) &&
                        !Accepts(FedSpec(after), FedSpec(before));
    graphs_.Report(*std::move(change));
  }
  if (IsConstant(after)) graphs_.compared_constants_.insert(&after);
}

void BodyMatcher::CompareInputs(const GraphNode& before,
                                const GraphNode& after) {
  const std::string where = after_.Label(after);
  const auto old_inputs = DataInputs(before);
  const auto new_inputs = DataInputs(after);
  if (old_inputs.size() != new_inputs.size() && before.op == after.op) {
    graphs_.Report({where, Cat("has ", Counted(std::ssize(new_inputs), "input"),
                               ", and had ", old_inputs.size())});
  }
  for (size_t i = 0; i < std::min(old_inputs.size(), new_inputs.size()); ++i) {
    // The message of an assertion quotes the names of nodes.
    if (after.op == "Assert" && IsText(before_.body.Find(old_inputs[i])) &&
        IsText(after_.body.Find(new_inputs[i])))
      continue;
    MatchTensors(old_inputs[i], new_inputs[i], where, Cat("input ", i));
  }
  MatchSets(ControlInputs(before_.body, before),
            ControlInputs(after_.body, after), where, "waits for");
}

void BodyMatcher::Compare(const GraphNode& before, const GraphNode& after) {
  // A function can also be called by having its name as the op.
  if (graphs_.PairFunctions(before.op, after.op)) {
    CompareAttributes(before, after);
  } else {
    graphs_.Report({after_.Label(after),
                    Cat("op changed from ", Printable(before.op), " to ",
                        Printable(after.op)),
                    by_name_ && after.op == "Placeholder"});
  }
  const auto device = [](const GraphNode& node) {
    return LastField(node.bytes, v1::NodeDef::kDeviceFieldNumber);
  };
  if (device(before) != device(after)) {
    graphs_.Report(
        {after_.Label(after), Cat("device changed from ", Quote(device(before)),
                                  " to ", Quote(device(after)))});
  }
  CompareInputs(before, after);
}

void BodyMatcher::Finish() {
  // Sets wait, because the ordered inputs pair most of their members.
  while (!pending_.empty() || !pending_sets_.empty()) {
    if (!pending_.empty()) {
      const auto [before, after] = pending_.front();
      pending_.pop_front();
      Compare(*before, *after);
    } else {
      SetPair sets = std::move(pending_sets_.front());
      pending_sets_.pop_front();
      Align(std::move(sets));
    }
  }
}

}  // namespace tensorwire::internal
