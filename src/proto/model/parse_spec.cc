#include "proto/model/parse_spec.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/base/errors.h"
#include "proto/model/parser_node.h"

namespace tensorwire::internal {
namespace {

// What a tensor holds of the input that is being followed.
enum class Carries {
  kAll,      // Every record, unchanged.
  kList,     // The same, as the TensorList that tf.map_fn loops over.
  kDerived,  // Anything else that depends on the records.
};

constexpr int kAnyOutput = -1;

// An output of a node, or a result of a function.
using Output = std::pair<int, Carries>;

struct Use {
  const GraphNode* node;  // Null for a result of the function.
  size_t position;        // Among the node's inputs, or among the results.
  int output;             // Of the node that is used.
};
using Uses = std::multimap<std::string_view, Use>;

Uses FindUses(const LinkedBody& body) {
  Uses uses;
  const auto add = [&](const GraphNode* user,
                       const std::vector<std::string_view>& tensors) {
    for (size_t i = 0; i < tensors.size(); ++i) {
      uses.emplace(NodeOfInput(tensors[i]),
                   Use{user, i, Port::Of(tensors[i]).index});
    }
  };
  for (const GraphNode& node : body.nodes()) add(&node, DataInputs(node));
  add(nullptr, body.Results());
  return uses;
}

// tf.map_fn unstacks its input in the scope "map", and visits every element. A
// loop of the author's own need not.
bool StartsMapFn(const GraphNode& node) {
  const size_t scope = node.name.rfind("/TensorArrayUnstack");
  if (node.op != "TensorListFromTensor" || scope == std::string_view::npos)
    return false;
  const std::string_view path = node.name.substr(0, scope);
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name == "map" || name.starts_with("map_");
}

class InputTracer {
 public:
  InputTracer(LinkedGraph& graph, const Limits& limits)
      : graph_(graph), budget_(limits) {}

  void Trace(std::string_view tensor, Parameter& input) {
    input_ = &input;
    calls_.clear();
    Follow({graph_.top()}, NodeOfInput(tensor),
           {Port::Of(tensor).index, Carries::kAll}, /*depth=*/0);
  }

 private:
  // Returns the results of the function that the tensor reaches.
  std::set<Output> Follow(const CallFrame& frame, std::string_view start,
                          Output first, int depth) {
    if (!uses_.contains(&frame.body)) uses_[&frame.body] = FindUses(frame.body);
    const Uses& uses = uses_[&frame.body];
    std::vector<std::pair<std::string_view, Output>> pending = {{start, first}};
    std::set<std::pair<std::string_view, Output>> seen;
    std::set<Output> results;
    while (!pending.empty()) {
      const auto [name, output] = pending.back();
      pending.pop_back();
      if (!seen.emplace(name, output).second) continue;
      for (auto [at, end] = uses.equal_range(name); at != end; ++at) {
        const Use& use = at->second;
        if (output.first != kAnyOutput && output.first != use.output) continue;
        if (use.node == nullptr) {
          results.emplace(static_cast<int>(use.position), output.second);
          continue;
        }
        for (const Output& next : Pass(frame, use, output.second, depth))
          pending.emplace_back(use.node->name, next);
      }
    }
    return results;
  }

  // What the outputs of a node hold, given what one of its inputs does.
  std::set<Output> Pass(const CallFrame& frame, const Use& use, Carries given,
                        int depth) {
    using enum Carries;
    const GraphNode& node = *use.node;
    const std::string_view op = node.op;
    const size_t position = use.position;
    if (op == "Shape" || op == "ShapeN" || op == "Size" || op == "Rank")
      return {};
    if (op == "IdentityN") return {{static_cast<int>(position), given}};
    if (position == 0) {
      if (KeepsItsElements(op)) return {{0, given}};
      if (given == kAll && StartsMapFn(node)) return {{0, kList}};
      if (given == kList && op == "TensorListGetItem") return {{0, kAll}};
      if (ParsesExamples(op)) NoteParser(frame, node, given);
    }
    const bool calls = op.ends_with("PartitionedCall");
    if (const LinkedBody* callee = graph_.FindFunction(op))
      return Enter({*callee, &frame, &node}, position, given, depth);
    for (const auto& [key, value] :
         MapField(node.bytes, v1::NodeDef::kAttrFieldNumber)) {
      for (const std::string_view name : FunctionsIn(value)) {
        const LinkedBody* const callee = graph_.FindFunction(name);
        if (callee == nullptr) continue;
        if (calls)
          return Enter({*callee, &frame, &node}, position, given, depth);
        EnterIndirectly({*callee, &frame, &node}, position, given, depth);
      }
    }
    return {{kAnyOutput, kDerived}};
  }

  // A loop's body, a branch, or a function of a dataset.
  void EnterIndirectly(const CallFrame& frame, size_t position, Carries given,
                       int depth) {
    const std::string_view op = frame.call->op;
    if (op.ends_with("While")) {
      Enter(frame, position,
            given == Carries::kList ? given : Carries::kDerived, depth);
    } else if (op.ends_with("If") || op.ends_with("Case")) {
      if (position > 0) Enter(frame, position - 1, Carries::kDerived, depth);
    } else {
      for (size_t i = 0; i < frame.body.arguments().size(); ++i)
        Enter(frame, i, Carries::kDerived, depth);
    }
  }

  std::set<Output> Enter(const CallFrame& frame, size_t argument, Carries given,
                         int depth) {
    constexpr int kDeepestCall = 100;
    if (argument >= frame.body.arguments().size()) return {};
    if (depth == kDeepestCall) {
      NoteUnread(*frame.call, "its calls are nested too deeply to follow");
      return {};
    }
    const auto [call, is_new] =
        calls_.try_emplace({frame.call, &frame.body, argument, given});
    if (is_new) {
      call->second = Follow(frame, frame.body.arguments()[argument].name,
                            {kAnyOutput, given}, depth + 1);
    }
    return call->second;
  }

  void NoteParser(const CallFrame& frame, const GraphNode& node,
                  Carries given) {
    const absl::Status gap =
        given == Carries::kAll
            ? ReadParserNode(frame, node, budget_, *input_)
            : Invalid(
                  "the model selects or changes the records before it parses "
                  "them");
    if (!gap.ok()) NoteUnread(node, ToStd(gap.message()));
  }

  void NoteUnread(const GraphNode& node, std::string_view reason) {
    const std::string line = Cat("node ", Quote(node.name), ": ", reason);
    if (std::ranges::count(input_->unread_parsers, line) == 0)
      input_->unread_parsers.push_back(line);
  }

  LinkedGraph& graph_;
  FillBudget budget_;
  std::map<const LinkedBody*, Uses> uses_;
  // These two are of the input that is being followed.
  Parameter* input_ = nullptr;
  std::map<std::tuple<const GraphNode*, const LinkedBody*, size_t, Carries>,
           std::set<Output>>
      calls_;
};

bool TakesStrings(const Parameter& input) {
  const auto* const dense = std::get_if<TensorSpec>(&input.spec);
  return dense != nullptr && dense->dtype == DType::kString;
}

bool HasParser(const GraphBody& body) {
  return std::ranges::any_of(body.nodes, ParsesExamples, &GraphNode::op);
}

}  // namespace

void RecoverParseSpecs(std::string_view graph_def, const Limits& limits,
                       Signatures& signatures) {
  std::vector<std::pair<Parameter*, std::string_view>> strings;
  for (auto& [name, signature] : signatures) {
    signature.parsers_known = true;
    for (Parameter& input : signature.inputs) {
      if (!TakesStrings(input)) continue;
      strings.emplace_back(
          &input, signature.definition.inputs().at(input.keys[0]).name());
    }
  }
  if (strings.empty()) return;
  absl::StatusOr<LinkedGraph> graph = LinkedGraph::Open(graph_def, limits);
  if (!graph.ok()) {  // The signatures hold without their graph.
    for (const auto& [input, tensor] : strings)
      input->unread_parsers = {Cat("the graph: ", graph.status().message())};
    return;
  }
  if (std::ranges::none_of(graph->bodies(), HasParser)) return;
  InputTracer tracer(*graph, limits);
  for (const auto& [input, tensor] : strings) tracer.Trace(tensor, *input);
}

}  // namespace tensorwire::internal
