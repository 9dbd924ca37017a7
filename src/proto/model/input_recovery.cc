// A signature is a wrapper with flat keyword arguments around the author's
// function, whose saved signature still has the structure. The calls in the
// function library say which key reaches which flat argument.

#include "proto/model/input_recovery.h"

#include <algorithm>
#include <map>

#include "core/base/errors.h"
#include "proto/spec/structured_value.h"
#include "proto/spec/type_state.h"

namespace tensorwire::internal {
namespace {

// A function, and the signature key of each of its leading flat arguments.
struct Callee {
  std::string name;
  std::vector<std::string> keys;
};

const v1::SavedObject* ChildObject(const v1::SavedObjectGraph& objects,
                                   const v1::SavedObject* parent,
                                   std::string_view name) {
  if (parent == nullptr) return nullptr;
  for (const auto& child : parent->children()) {
    if (child.local_name() == name && child.node_id() >= 0 &&
        child.node_id() < objects.nodes_size()) {
      return &objects.nodes(child.node_id());
    }
  }
  return nullptr;
}

// The call to which `caller` passes all its keys.
std::optional<Callee> FollowCall(const v1::FunctionDefLibrary& library,
                                 const Callee& caller) {
  const auto function =
      std::ranges::find_if(library.function(), [&](const v1::FunctionDef& one) {
        return one.signature().name() == caller.name;
      });
  if (function == library.function().end() ||
      function->signature().input_arg_size() < std::ssize(caller.keys)) {
    return std::nullopt;
  }
  std::map<std::string, std::string> key_of_argument;
  for (int i = 0; i < std::ssize(caller.keys); ++i) {
    key_of_argument[function->signature().input_arg(i).name()] = caller.keys[i];
  }
  for (const v1::NodeDef& node : function->node_def()) {
    const auto target = node.attr().find("f");
    if (!node.op().ends_with("PartitionedCall") ||
        target == node.attr().end()) {
      continue;
    }
    Callee callee = {target->second.func().name(), {}};
    for (const std::string& input : node.input()) {
      const auto key = key_of_argument.find(input);
      if (key == key_of_argument.end()) break;  // Captured variables follow.
      callee.keys.push_back(key->second);
    }
    if (std::ranges::is_permutation(callee.keys, caller.keys)) return callee;
  }
  return std::nullopt;
}

// Every re-save puts one more wrapper around the author's function.
std::optional<Callee> Unwrap(const v1::FunctionDefLibrary& library,
                             Callee wrapper) {
  constexpr int kMostWrappers = 64;
  std::optional<Callee> callee = std::move(wrapper);
  for (int hops = 0; callee && hops < kMostWrappers; ++hops) {
    if (!callee->name.starts_with("__inference_signature_wrapper_") &&
        !callee->name.starts_with("__inference_restored_function_body_")) {
      return callee;
    }
    callee = FollowCall(library, *callee);
  }
  return std::nullopt;
}

// Traces of one Python function differ only in the number at the end.
std::string_view WithoutTraceNumber(std::string_view name) {
  return name.substr(0, name.rfind('_'));
}

// The names of the positional parameters, then that of *args.
std::pair<std::vector<std::string>, std::string> ParameterNames(
    const v1::FunctionSpec& spec) {
  std::vector<std::string> names;
  std::string rest = "args";
  for (const v1::PairValue& field :
       spec.fullargspec().named_tuple_value().values()) {
    if (field.key() == "varargs" && field.value().has_string_value()) {
      rest = field.value().string_value();
    }
    if (field.key() != "args") continue;
    for (const v1::StructuredValue& name :
         field.value().list_value().values()) {
      names.push_back(name.string_value());
    }
  }
  if (spec.is_method() && !names.empty()) names.erase(names.begin());
  return {names, rest};
}

std::vector<SpecLeaf> ArgumentSpecs(const v1::SavedConcreteFunction& function,
                                    const v1::FunctionSpec& spec) {
  std::vector<SpecLeaf> leaves;
  const auto& parts =
      function.canonicalized_input_signature().tuple_value().values();
  if (parts.size() != 2) return leaves;
  const auto [names, rest] = ParameterNames(spec);
  size_t position = 0;
  for (const v1::StructuredValue& argument : parts[0].tuple_value().values()) {
    CollectSpecs(argument,
                 position < names.size()
                     ? names[position]
                     : Cat(rest, ".", position - names.size()),
                 leaves);
    ++position;
  }
  CollectSpecs(parts[1], "", leaves);
  return leaves;
}

// Whether the keys of `input` have the dtypes and shapes of its components.
bool KeysFit(const Parameter& input, const Signature& flat) {
  std::vector<TensorSpec> wanted;
  if (const auto* dense = std::get_if<TensorSpec>(&input.spec)) {
    wanted = {*dense};
  } else if (const auto& known = std::get<TypeSpec>(input.spec).components()) {
    wanted = *known;
  } else {
    return true;
  }
  std::vector<TensorSpec> given;
  for (const std::string& key : input.keys) {
    const auto found = std::ranges::find(flat.inputs, key, &Parameter::name);
    const auto* spec = found == flat.inputs.end()
                           ? nullptr
                           : std::get_if<TensorSpec>(&found->spec);
    if (spec == nullptr) return false;
    given.push_back(*spec);
  }
  if (std::ranges::equal(wanted, given, &TensorSpec::IsCompatibleWith)) {
    return true;
  }
  const auto* composite = std::get_if<TypeSpec>(&input.spec);
  return composite != nullptr && composite->AsExtension().ok() &&
         std::ranges::is_permutation(wanted, given, {}, &TensorSpec::dtype,
                                     &TensorSpec::dtype);
}

std::optional<std::vector<Parameter>> AssignKeys(
    const std::vector<SpecLeaf>& leaves, std::span<const std::string> keys,
    const Signature& flat, const Limits& limits) {
  std::vector<Parameter> inputs;
  for (const SpecLeaf& leaf : leaves) {
    absl::StatusOr<ValueSpec> spec = ReadSpec(*leaf.value, limits);
    const std::optional<size_t> count =
        spec.ok() ? CountComponents(*spec) : std::nullopt;
    if (!count || *count > keys.size()) return std::nullopt;
    if (*count == 0) continue;
    Parameter input = {
        leaf.path,
        *std::move(spec),
        {keys.begin(), keys.begin() + std::ssize(keys.first(*count))}};
    keys = keys.subspan(*count);
    if (!KeysFit(input, flat)) return std::nullopt;
    input.has_default =
        std::ranges::all_of(input.keys, [&](const std::string& key) {
          return flat.definition.defaults().contains(key);
        });
    inputs.push_back(std::move(input));
  }
  if (!keys.empty()) return std::nullopt;
  return inputs;
}

bool AreSameInputs(const std::vector<Parameter>& a,
                   const std::vector<Parameter>& b) {
  return std::ranges::equal(a, b, [](const Parameter& x, const Parameter& y) {
    return x.name == y.name && x.keys == y.keys &&
           AreCompatible(x.spec, y.spec);
  });
}

}  // namespace

std::optional<std::vector<Parameter>> RecoverInputs(
    const v1::MetaGraphDef& graph, const std::string& name,
    const Signature& flat, const Limits& limits) {
  const v1::SavedObjectGraph& objects = graph.object_graph_def();
  if (objects.nodes().empty()) return std::nullopt;
  const v1::SavedObject* const wrapper = ChildObject(
      objects, ChildObject(objects, &objects.nodes(0), "signatures"), name);
  if (wrapper == nullptr) return std::nullopt;
  const auto& keywords = wrapper->bare_concrete_function().argument_keywords();
  if (!std::ranges::is_permutation(keywords, flat.inputs, {}, {},
                                   &Parameter::name)) {
    return std::nullopt;
  }
  if (keywords.empty()) return std::vector<Parameter>();
  const std::optional<Callee> inner =
      Unwrap(graph.graph_def().library(),
             {wrapper->bare_concrete_function().concrete_function_name(),
              {keywords.begin(), keywords.end()}});
  if (!inner) return std::nullopt;

  // The very function, or else its retraces that take the same keywords.
  const bool saved = objects.concrete_functions().contains(inner->name);
  std::optional<std::vector<Parameter>> agreed;
  for (const v1::SavedObject& node : objects.nodes()) {
    const v1::SavedBareConcreteFunction& bare = node.bare_concrete_function();
    const std::string& trace =
        saved ? inner->name : bare.concrete_function_name();
    const bool listed =
        std::ranges::count(node.function().concrete_functions(), trace) > 0;
    const bool matches =
        saved ? listed || bare.concrete_function_name() == trace
              : WithoutTraceNumber(trace) == WithoutTraceNumber(inner->name) &&
                    std::ranges::equal(bare.argument_keywords(), inner->keys);
    const auto function = objects.concrete_functions().find(trace);
    if (!matches || function == objects.concrete_functions().end()) continue;
    auto inputs = AssignKeys(
        ArgumentSpecs(function->second, listed ? node.function().function_spec()
                                               : bare.function_spec()),
        inner->keys, flat, limits);
    if (!inputs) continue;
    if (saved) return inputs;
    if (agreed && !AreSameInputs(*agreed, *inputs)) return std::nullopt;
    agreed = std::move(inputs);
  }
  return agreed;
}

}  // namespace tensorwire::internal
