#include "proto/model/parser_node.h"

#include <string>
#include <vector>

#include "core/base/errors.h"
#include "core/codec/decode.h"
#include "core/tensor/layout.h"
#include "proto/example/feature_rules.h"
#include "proto/model/feature_demand.h"
#include "tensorwire/proto.h"

namespace tensorwire::internal {
namespace {

// The node that makes a tensor's elements, or null.
struct Origin {
  const CallFrame* frame;
  const GraphNode* node;
};

Origin OriginOfInput(Origin user, size_t position) {
  constexpr int kMostHops = 256;
  for (int hops = 0; hops < kMostHops; ++hops) {
    const std::vector<std::string_view> inputs = user.node->inputs();
    if (position >= inputs.size()) break;
    const CallFrame& frame = *user.frame;
    const GraphNode* const source = frame.body.Find(inputs[position]);
    const auto argument = frame.body.ArgumentPosition(source);
    if (argument && frame.caller != nullptr) {
      user = {frame.caller, frame.call};
      position = *argument;
    } else if (source != nullptr && KeepsItsElements(source->op) &&
               source->op != "PlaceholderWithDefault") {
      user.node = source;
      position = 0;
    } else {
      return {&frame, source};
    }
  }
  return {user.frame, nullptr};
}

class ParserNodeReader {
 public:
  ParserNodeReader(const CallFrame& frame, const GraphNode& node,
                   FillBudget& budget, Parameter& input)
      : frame_(frame),
        node_(node),
        inputs_(node.inputs()),
        budget_(budget),
        input_(input) {}

  absl::Status Read() {
    using enum FeatureSpec::Kind;
    if (node_.op == "ParseExampleV2") {
      AddOpen(KeysAt(2), kVariable, "sparse_types");
      AddFixed(KeysAt(3), "Tdense", "dense_shapes", 5);
      AddOpen(KeysAt(4), kRagged, "ragged_value_types");
    } else if (node_.op == "ParseExample") {
      const size_t sparse = node_.Attribute("sparse_types").list().type_size();
      const size_t dense = node_.Attribute("Tdense").list().type_size();
      AddOpen(KeysAt(2, sparse), kVariable, "sparse_types");
      AddFixed(KeysAt(2 + sparse, dense), "Tdense", "dense_shapes",
               2 + sparse + dense);
    } else if (node_.op == "ParseSingleExample") {
      AddOpen(KeysIn("sparse_keys"), kVariable, "sparse_types");
      AddFixed(KeysIn("dense_keys"), "Tdense", "dense_shapes", 1);
    } else if (node_.op == "ParseSequenceExampleV2") {
      AddOpen(KeysAt(2), kVariable, "context_sparse_types");
      AddFixed(KeysAt(3), "Tcontext_dense", "context_dense_shapes", 9);
      AddOpen(KeysAt(4), kRagged, "context_ragged_value_types");
      AddOpen(KeysAt(5), kVariable, "feature_list_sparse_types",
              /*is_list=*/true);
      AddFixedLists(KeysAt(6), ConstantAt(8));
      AddOpen(KeysAt(7), kRagged, "feature_list_ragged_value_types",
              /*is_list=*/true);
    } else {
      return Invalid("tensorwire does not read the op ", Quote(node_.op));
    }
    // A parser of no features still asks for Examples.
    if (gap_.ok()) AddParser({}, input_);
    return gap_;
  }

 private:
  using Keys = std::vector<std::string>;

  std::optional<Tensor> DecodeTensor(std::string_view proto) {
    const auto tensor = DecodeWithin(budget_, {proto, nullptr}, {});
    return tensor.ok() ? std::optional(*tensor) : std::nullopt;
  }

  std::optional<Tensor> ValueOf(const GraphNode* node) {
    if (node == nullptr || !IsConstant(*node)) return std::nullopt;
    return DecodeTensor(node->constant());
  }

  // tf.zeros and tf.ones of a large shape are a Fill node.
  std::optional<Tensor> ValueOfFill(const Origin& fill) {
    const std::optional<Tensor> dims = ValueOf(OriginOfInput(fill, 0).node);
    const std::optional<Tensor> value = ValueOf(OriginOfInput(fill, 1).node);
    if (!dims || !value) return std::nullopt;
    const auto sizes = dims->view().As<int32_t>();
    const auto scalar = Encode(*value, {.encoding = Encoding::kFields});
    if (!sizes.ok() || !scalar.ok()) return std::nullopt;
    // Under a larger shape, a TensorProto repeats its last value.
    v1::TensorProto shape;
    for (const int32_t size : *sizes)
      shape.mutable_tensor_shape()->add_dim()->set_size(size);
    return DecodeTensor(*scalar + shape.SerializeAsString());
  }

  std::optional<Tensor> ConstantAt(size_t position) {
    // A node can have thousands of inputs, so they are listed only once.
    if (position >= inputs_.size()) return std::nullopt;
    const GraphNode* const source = frame_.body.Find(inputs_[position]);
    if (source == nullptr || IsConstant(*source)) return ValueOf(source);
    const Origin origin = KeepsItsElements(source->op)
                              ? OriginOfInput({&frame_, source}, 0)
                              : OriginOfInput({&frame_, &node_}, position);
    return origin.node != nullptr && origin.node->op == "Fill"
               ? ValueOfFill(origin)
               : ValueOf(origin.node);
  }

  Keys KeysAt(size_t first, size_t count = 1) {
    Keys keys;
    for (size_t position = first; position < first + count; ++position) {
      const Tensor strings = ConstantAt(position).value_or(Tensor());
      const auto elements = strings.view().As<std::string_view>();
      if (!elements.ok()) {
        gap_.Update(Invalid("the names of its features are computed"));
        return {};
      }
      keys.insert(keys.end(), elements->begin(), elements->end());
    }
    return keys;
  }

  Keys KeysIn(std::string_view attribute) const {
    const v1::AttrValue value = node_.Attribute(attribute);
    return {value.list().s().begin(), value.list().s().end()};
  }

  // One spec for each key, or else none.
  std::vector<FeatureSpec> Describe(const Keys& keys, FeatureSpec::Kind kind,
                                    std::string_view types_name,
                                    std::string_view shapes_name = {}) {
    const v1::AttrValue types = node_.Attribute(types_name);
    const v1::AttrValue shapes = node_.Attribute(shapes_name);
    if (types.list().type_size() != std::ssize(keys)) {
      gap_.Update(Invalid("it has no dtype for each of its features"));
      return {};
    }
    std::vector<FeatureSpec> specs(keys.size(), {kind});
    for (int i = 0; i < std::ssize(keys); ++i) {
      specs[i].dtype = static_cast<DType>(types.list().type(i));
      if (i >= shapes.list().shape_size()) continue;
      specs[i].shape = FromProto(shapes.list().shape(i))
                           .value_or(PartialShape::UnknownRank());
    }
    return specs;
  }

  // Empty if the spec is no valid one.
  std::optional<ExampleSpec> Alone(const std::string& key,
                                   const FeatureSpec& feature, bool is_list) {
    ExampleSpec spec;
    (is_list ? spec.feature_lists : spec.features).emplace(key, feature);
    const absl::Status fault = CheckExampleSpec(spec);
    gap_.Update(fault);
    return fault.ok() ? std::optional(std::move(spec)) : std::nullopt;
  }

  void Add(const std::string& key, const FeatureSpec& feature, bool is_list) {
    if (const auto spec = Alone(key, feature, is_list))
      AddParser(*spec, input_);
  }

  void AddOpen(const Keys& keys, FeatureSpec::Kind kind, std::string_view types,
               bool is_list = false) {
    const std::vector<FeatureSpec> specs = Describe(keys, kind, types);
    for (size_t i = 0; i < specs.size(); ++i) Add(keys[i], specs[i], is_list);
  }

  std::optional<Tensor> ZerosFor(const FeatureSpec& spec, bool is_list) {
    v1::TensorProto zeros;
    zeros.set_dtype(static_cast<v1::DataType>(spec.dtype));
    if (!IsPadded(spec, is_list))
      *zeros.mutable_tensor_shape() = ToProto(spec.shape);
    return DecodeTensor(zeros.SerializeAsString());
  }

  void AddFixed(const Keys& keys, std::string_view types,
                std::string_view shapes, size_t first_default) {
    std::vector<FeatureSpec> specs =
        Describe(keys, FeatureSpec::Kind::kFixed, types, shapes);
    ExampleSpec computed;
    for (size_t i = 0; i < specs.size(); ++i) {
      FeatureSpec& spec = specs[i];
      if (const std::optional<Tensor> given = ConstantAt(first_default + i)) {
        if (given->view().num_elements() > 0) spec.default_value = given;
        Add(keys[i], spec, /*is_list=*/false);
        continue;
      }
      // Any default lets the same records pass, but users must not be shown a
      // made-up one. They see the dtype alone.
      Add(keys[i], FeatureSpec::Ragged(spec.dtype), /*is_list=*/false);
      spec.default_value = ZerosFor(spec, /*is_list=*/false);
      if (!spec.default_value) {
        gap_.Update(Invalid("the default of ", Quote(keys[i]), " is unknown"));
      } else if (Alone(keys[i], spec, /*is_list=*/false)) {
        computed.features.emplace(keys[i], spec);
      }
    }
    if (!computed.features.empty())
      input_.further_examples.push_back(std::move(computed));
  }

  void AddFixedLists(const Keys& keys,
                     const std::optional<Tensor>& may_be_absent) {
    std::vector<FeatureSpec> specs =
        Describe(keys, FeatureSpec::Kind::kFixed, "feature_list_dense_types",
                 "feature_list_dense_shapes");
    if (!may_be_absent && !specs.empty())
      gap_.Update(Invalid("which feature lists it requires is computed"));
    for (int64_t i = 0; i < std::ssize(specs); ++i) {
      if (!may_be_absent || may_be_absent->view().At<bool>({i}).value_or(false))
        specs[i].default_value = ZerosFor(specs[i], /*is_list=*/true);
      Add(keys[i], specs[i], /*is_list=*/true);
    }
  }

  const CallFrame& frame_;
  const GraphNode& node_;
  std::vector<std::string_view> inputs_;
  FillBudget& budget_;
  Parameter& input_;
  absl::Status gap_;
};

}  // namespace

absl::Status ReadParserNode(const CallFrame& frame, const GraphNode& node,
                            FillBudget& budget, Parameter& input) {
  return ParserNodeReader(frame, node, budget, input).Read();
}

}  // namespace tensorwire::internal
