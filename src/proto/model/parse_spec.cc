#include "proto/model/parse_spec.h"

#include <map>
#include <set>

#include "proto/example/feature_rules.h"
#include "core/tensor/layout.h"
#include "proto/model/graph.h"
#include "tensorwire/proto.h"

namespace tensorwire::internal {
namespace {

bool KeepsItsElements(std::string_view op) {
  return op == "Identity" || op == "Reshape" || op == "Squeeze" ||
         op == "ExpandDims" || op == "EnsureShape" ||
         op == "PlaceholderWithDefault";
}

// A body, with the ways up and down its edges.
struct LinkedBody {
  struct Use {
    const GraphNode* node;
    size_t position;  // Among its inputs.
  };

  explicit LinkedBody(const GraphBody& body) {
    for (const GraphNode& node : body.nodes) {
      nodes.emplace(node.name, &node);
      size_t position = 0;
      for (const std::string_view input : node.inputs()) {
        if (!input.starts_with('^'))
          uses.emplace(NodeOfInput(input), Use{&node, position++});
      }
    }
  }

  std::map<std::string_view, const GraphNode*> nodes;
  std::multimap<std::string_view, Use> uses;
};

// Reads the features of one parsing op from its attributes and constant inputs.
class ParseNodeReader {
 public:
  ParseNodeReader(const LinkedBody& body, const GraphNode& node,
                  const Limits& limits)
      : body_(body), node_(node), inputs_(node.inputs()), limits_(limits) {}

  // False if the node parses nothing, or its keys are computed.
  bool AddTo(ExampleSpec& spec) {
    using enum FeatureSpec::Kind;
    if (node_.op == "ParseExampleV2") {
      AddOpen(KeysAt(2), kVariable, "sparse_types", spec.features);
      AddFixed(KeysAt(3), "Tdense", "dense_shapes", 5, spec.features);
      AddOpen(KeysAt(4), kRagged, "ragged_value_types", spec.features);
    } else if (node_.op == "ParseExample") {
      const size_t sparse = node_.Attribute("sparse_types").list().type_size();
      const size_t dense = node_.Attribute("Tdense").list().type_size();
      AddOpen(KeysAt(2, sparse), kVariable, "sparse_types", spec.features);
      AddFixed(KeysAt(2 + sparse, dense), "Tdense", "dense_shapes",
               2 + sparse + dense, spec.features);
    } else if (node_.op == "ParseSingleExample") {
      AddOpen(KeysIn("sparse_keys"), kVariable, "sparse_types", spec.features);
      AddFixed(KeysIn("dense_keys"), "Tdense", "dense_shapes", 1,
               spec.features);
    } else if (node_.op == "ParseSequenceExampleV2") {
      AddOpen(KeysAt(2), kVariable, "context_sparse_types", spec.features);
      AddFixed(KeysAt(3), "Tcontext_dense", "context_dense_shapes", 9,
               spec.features);
      AddOpen(KeysAt(4), kRagged, "context_ragged_value_types", spec.features);
      AddOpen(KeysAt(5), kVariable, "feature_list_sparse_types",
              spec.feature_lists);
      AddFixedLists(KeysAt(6), ConstantAt(8), spec.feature_lists);
      AddOpen(KeysAt(7), kRagged, "feature_list_ragged_value_types",
              spec.feature_lists);
    } else {
      return false;
    }
    return complete_;
  }

 private:
  using Keys = std::vector<std::string>;
  using Features = std::map<std::string, FeatureSpec>;

  std::optional<Tensor> ConstantAt(size_t position) const {
    constexpr int kMostHops = 16;
    std::string_view input = position < inputs_.size() ? inputs_[position] : "";
    for (int hops = 0; hops < kMostHops; ++hops) {
      const auto found = body_.nodes.find(NodeOfInput(input));
      if (found == body_.nodes.end()) break;
      const GraphNode& source = *found->second;
      if (source.op == "Const") {
        const absl::StatusOr<Tensor> tensor =
            Decode(source.constant(), {.limits = limits_});
        return tensor.ok() ? std::optional(*tensor) : std::nullopt;
      }
      if (!KeepsItsElements(source.op) || source.inputs().empty()) break;
      input = source.inputs()[0];
    }
    return std::nullopt;
  }

  Keys KeysAt(size_t first, size_t count = 1) {
    Keys keys;
    for (size_t position = first; position < first + count; ++position) {
      const Tensor strings = ConstantAt(position).value_or(Tensor());
      const auto elements = strings.view().As<std::string_view>();
      complete_ &= elements.ok();
      if (elements.ok())
        keys.insert(keys.end(), elements->begin(), elements->end());
    }
    return keys;
  }

  Keys KeysIn(std::string_view attribute) const {
    const v1::AttrValue value = node_.Attribute(attribute);
    return {value.list().s().begin(), value.list().s().end()};
  }

  // As many specs as there are keys.
  std::vector<FeatureSpec> Describe(const Keys& keys, FeatureSpec::Kind kind,
                                    std::string_view types_name,
                                    std::string_view shapes_name = {}) {
    const v1::AttrValue types = node_.Attribute(types_name);
    const v1::AttrValue shapes = node_.Attribute(shapes_name);
    std::vector<FeatureSpec> specs(keys.size(), {kind});
    complete_ &= types.list().type_size() == std::ssize(keys);
    for (int i = 0; complete_ && i < std::ssize(keys); ++i) {
      specs[i].dtype = static_cast<DType>(types.list().type(i));
      if (i >= shapes.list().shape_size()) continue;
      specs[i].shape = FromProto(shapes.list().shape(i))
                           .value_or(PartialShape::UnknownRank());
    }
    return specs;
  }

  void AddOpen(const Keys& keys, FeatureSpec::Kind kind, std::string_view types,
               Features& out) {
    const std::vector<FeatureSpec> specs = Describe(keys, kind, types);
    // Where a key is also parsed as dense, that asks more of it.
    for (size_t i = 0; i < keys.size(); ++i) out.emplace(keys[i], specs[i]);
  }

  void AddFixed(const Keys& keys, std::string_view types,
                std::string_view shapes, size_t first_default, Features& out) {
    std::vector<FeatureSpec> specs =
        Describe(keys, FeatureSpec::Kind::kFixed, types, shapes);
    for (size_t i = 0; i < keys.size(); ++i) {
      const std::optional<Tensor> given = ConstantAt(first_default + i);
      complete_ &= given.has_value();
      if (given && given->view().num_elements() > 0)
        specs[i].default_value = given;
      out.insert_or_assign(keys[i], specs[i]);
    }
  }

  void AddFixedLists(const Keys& keys,
                     const std::optional<Tensor>& may_be_absent,
                     Features& out) {
    std::vector<FeatureSpec> specs =
        Describe(keys, FeatureSpec::Kind::kFixed, "feature_list_dense_types",
                 "feature_list_dense_shapes");
    for (int64_t i = 0; i < std::ssize(keys); ++i) {
      absl::StatusOr<Buffer> zero = Buffer::Zeros(specs[i].dtype, {});
      if (zero.ok() && may_be_absent &&
          may_be_absent->view().At<bool>({i}).value_or(false)) {
        specs[i].default_value = *std::move(*zero).Freeze();
      }
      out.insert_or_assign(keys[i], specs[i]);
    }
  }

  const LinkedBody& body_;
  const GraphNode& node_;
  std::vector<std::string_view> inputs_;
  const Limits& limits_;
  bool complete_ = true;
};

// Follows an input down the graph, and into the functions that it is passed to.
class InputTracer {
 public:
  InputTracer(std::vector<GraphBody> bodies, const Limits& limits)
      : bodies_(std::move(bodies)), limits_(limits) {
    for (const GraphBody& body : bodies_)
      functions_.emplace(body.function_name, &body);
  }

  std::optional<ExampleSpec> Trace(std::string_view tensor_name) {
    using Place = std::pair<const GraphBody*, std::string_view>;
    std::vector<Place> pending = {{bodies_.data(), NodeOfInput(tensor_name)}};
    std::set<Place> seen;
    std::optional<ExampleSpec> spec;
    while (!pending.empty()) {
      const Place place = pending.back();
      pending.pop_back();
      if (!seen.insert(place).second) continue;
      const LinkedBody& body =
          linked_.try_emplace(place.first, *place.first).first->second;
      for (auto [use, end] = body.uses.equal_range(place.second); use != end;
           ++use) {
        const auto [node, position] = use->second;
        if (node->op.ends_with("PartitionedCall")) {
          const auto callee =
              functions_.find(node->Attribute("f").func().name());
          if (callee != functions_.end() &&
              position < callee->second->arguments.size()) {
            pending.emplace_back(callee->second,
                                 callee->second->arguments[position]);
          }
        } else if (position == 0 && KeepsItsElements(node->op)) {
          pending.emplace_back(place.first, node->name);
        } else if (ExampleSpec more = spec.value_or(ExampleSpec());
                   position == 0 &&
                   ParseNodeReader(body, *node, limits_).AddTo(more) &&
                   CheckExampleSpec(more).ok()) {
          spec = std::move(more);
        }
      }
    }
    return spec;
  }

 private:
  std::vector<GraphBody> bodies_;
  const Limits& limits_;
  std::map<std::string_view, const GraphBody*> functions_;
  std::map<const GraphBody*, LinkedBody> linked_;
};

}  // namespace

void RecoverParseSpecs(std::string_view graph_def, const Limits& limits,
                       Signatures& signatures) {
  std::optional<InputTracer> tracer;
  for (auto& [name, signature] : signatures) {
    for (Parameter& input : signature.inputs) {
      const auto* const dense = std::get_if<TensorSpec>(&input.spec);
      if (dense == nullptr || dense->dtype != DType::kString) continue;
      if (!tracer) {
        // The signatures hold without their graph.
        tracer.emplace(
            IndexGraph(graph_def, limits).value_or(std::vector<GraphBody>(1)),
            limits);
      }
      input.examples =
          tracer->Trace(signature.definition.inputs().at(input.keys[0]).name());
    }
  }
}

}  // namespace tensorwire::internal
