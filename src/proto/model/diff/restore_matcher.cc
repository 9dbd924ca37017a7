#include "proto/model/diff/restore_matcher.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "core/base/string_building.h"
#include "tensorwire/wire.h"

namespace tensorwire::internal {
namespace {

// The key that a tensor of a restore function is read from.
class KeyFinder {
 public:
  KeyFinder(const LinkedBody& body, const Limits& limits)
      : body_(body), limits_(limits) {}

  std::optional<std::string> KeyOf(std::string_view tensor) {
    const GraphNode* node = body_.Find(tensor);
    if (node != nullptr && node->op == "Identity" &&
        !DataInputs(*node).empty()) {
      tensor = DataInputs(*node)[0];
      node = body_.Find(tensor);
    }
    if (node == nullptr || node->op != "RestoreV2") return std::nullopt;
    const auto [known, is_new] = keys_.try_emplace(node);
    if (is_new) known->second = ReadKeys(*node);
    const int index = Port::Of(tensor).index;
    if (index < 0 || index >= std::ssize(known->second)) return std::nullopt;
    return known->second[index];
  }

 private:
  std::vector<std::string> ReadKeys(const GraphNode& restore) const {
    const std::vector<std::string_view> inputs = DataInputs(restore);
    const GraphNode* const names =
        inputs.size() > 1 ? body_.Find(inputs[1]) : nullptr;
    if (names == nullptr || !IsConstant(*names)) return {};
    const absl::StatusOr<Tensor> tensor =
        Decode(names->constant(), {.limits = limits_});
    if (!tensor.ok()) return {};
    const auto keys = tensor->view().As<std::string_view>();
    if (!keys.ok()) return {};
    return {keys->begin(), keys->end()};
  }

  const LinkedBody& body_;
  const Limits& limits_;
  std::map<const GraphNode*, std::vector<std::string>> keys_;
};

// For each key, the resource of the graph that the restore function fills.
std::map<std::string, std::string_view> RestoredResources(
    LinkedGraph& graph, std::string_view restore_op, const Limits& limits) {
  const GraphNode* const call = graph.top().Find(restore_op);
  const LinkedBody* const body =
      call == nullptr ? nullptr
                      : graph.FindFunction(call->Attribute("f").func().name());
  if (body == nullptr) return {};
  const std::vector<std::string_view> resources = DataInputs(*call);
  KeyFinder finder(*body, limits);
  std::map<std::string, std::string_view> found;
  for (const GraphNode& node : body->nodes()) {
    const std::vector<std::string_view> inputs = DataInputs(node);
    if (inputs.empty()) continue;
    const auto position = body->ArgumentPosition(body->Find(inputs[0]));
    if (!position || *position >= resources.size()) continue;
    for (const std::string_view input : inputs) {
      if (const auto key = finder.KeyOf(input))
        found[*key] = resources[*position];
    }
  }
  return found;
}

bool IsInNoOrder(std::string_view key) {
  return key.starts_with("_all_variables/");
}

// A key whose name another has taken gets one that has become free.
void CompletePermutation(
    const std::map<std::string, std::string_view>& new_keys,
    std::map<std::string, std::string>& old_key_of) {
  std::map<std::string, std::string> taker_of;
  for (const auto& [key, old_key] : old_key_of) taker_of[old_key] = key;
  for (const auto& [key, resource] : new_keys) {
    if (old_key_of.contains(key)) continue;
    std::string free = key;
    while (taker_of.contains(free)) free = taker_of[free];
    old_key_of[key] = free;
  }
}

}  // namespace

std::map<std::string, std::string> MatchRestoreOps(
    LinkedGraph& before, std::string_view old_op, LinkedGraph& after,
    std::string_view new_op, const Limits& limits, BodyMatcher& top) {
  const auto old_resources = RestoredResources(before, old_op, limits);
  const auto new_resources = RestoredResources(after, new_op, limits);
  std::map<const GraphNode*, std::string> key_of_partner;
  for (const auto& [key, resource] : old_resources) {
    const GraphNode* const partner =
        top.NewNodeFor(before.top().Find(resource));
    if (partner != nullptr && IsInNoOrder(key)) key_of_partner[partner] = key;
  }
  std::map<std::string, std::string> old_key_of;
  for (const auto& [key, resource] : new_resources) {
    if (!IsInNoOrder(key)) continue;
    if (auto old = key_of_partner.extract(after.top().Find(resource)))
      old_key_of[key] = std::move(old.mapped());
  }
  const auto is_kept = [](const auto& keys) {
    return keys.first == keys.second;
  };
  if (std::ranges::all_of(old_key_of, is_kept)) {
    top.MatchTensors(old_op, new_op, "loading", "the restore op");
    return {};
  }
  // The two functions differ by that order, so what they do is compared.
  CompletePermutation(new_resources, old_key_of);
  for (const auto& [key, resource] : new_resources) {
    if (const auto old = old_resources.find(old_key_of[key]);
        old != old_resources.end())
      top.MatchTensors(old->second, resource, "loading",
                       "the variable of " + Quote(key));
  }
  std::erase_if(old_key_of, is_kept);
  return old_key_of;
}

}  // namespace tensorwire::internal
