#include <algorithm>

#include "core/base/errors.h"
#include "proto/message/reflection.h"
#include "proto/model/feature_demand.h"
#include "proto/spec/structured_value.h"
#include "tensorwire/signature.h"

namespace tensorwire {
namespace {

using internal::Accepts;
using internal::Cat;
using internal::Quote;

template <typename Matches>
const Parameter* FindParameter(const std::vector<Parameter>& all,
                               Matches matches) {
  const auto found = std::ranges::find_if(all, matches);
  return found == all.end() ? nullptr : &*found;
}

const Parameter* FindNamed(const std::vector<Parameter>& all,
                           const std::string& name) {
  return FindParameter(all,
                       [&](const Parameter& one) { return one.name == name; });
}

class ChangeList {
 public:
  ChangeList(const std::string& signature,
             std::vector<SignatureChange>& changes)
      : prefix_("signature " + Quote(signature) + ": "), changes_(changes) {}

  void Compare(const Signature& before, const Signature& after) {
    if (before.definition.method_name() != after.definition.method_name()) {
      Add(true, "the method changed from ",
          Quote(before.definition.method_name()), " to ",
          Quote(after.definition.method_name()));
    }
    // Callers send keys, so those are compared whatever was recovered.
    const absl::StatusOr<Signature> old_flat = FromProto(before.definition);
    const absl::StatusOr<Signature> new_flat = FromProto(after.definition);
    CompareInputs(old_flat.ok() ? *old_flat : before,
                  new_flat.ok() ? *new_flat : after);
    if (before.inputs_recovered && after.inputs_recovered) {
      CompareMeanings(before.inputs, after.inputs);
    }
    if (before.parsers_known && after.parsers_known)
      CompareParsers(before.inputs, after.inputs);
    CompareOutputs(before.outputs, after.outputs);
  }

  template <typename... Pieces>
  void Add(bool breaking, const Pieces&... pieces) {
    changes_.push_back({Cat(prefix_, pieces...), breaking});
  }

 private:
  // An input may widen, and an output may narrow.
  void CompareSpecs(std::string_view role, const Parameter& before,
                    const Parameter& after) {
    const bool wider = Accepts(after.spec, before.spec);
    const bool narrower = Accepts(before.spec, after.spec);
    if (wider && narrower) return;
    Add(role == "input" ? !wider : !narrower, role, " ", Quote(before.name),
        " changed from ", before.spec, " to ", after.spec);
  }

  void CompareInputs(const Signature& before, const Signature& after) {
    for (const Parameter& input : before.inputs) {
      const std::string name = "input " + Quote(input.name);
      const Parameter* const kept = FindNamed(after.inputs, input.name);
      if (kept == nullptr) {
        Add(true, name, " was removed");
        continue;
      }
      CompareSpecs("input", input, *kept);
      if (input.has_default != kept->has_default) {
        Add(input.has_default, name,
            input.has_default ? " lost its" : " gained a", " default");
      } else if (input.has_default &&
                 internal::Deterministic(
                     before.definition.defaults().at(input.name)) !=
                     internal::Deterministic(
                         after.definition.defaults().at(input.name))) {
        Add(false, name, " has another default");
      }
    }
    for (const Parameter& input : after.inputs) {
      if (FindNamed(before.inputs, input.name) != nullptr) continue;
      Add(!input.has_default, "input ", Quote(input.name), " was added",
          input.has_default ? " with a default" : "", ": ", input.spec);
    }
  }

  // The same keys can come to mean something else.
  void CompareMeanings(const std::vector<Parameter>& before,
                       const std::vector<Parameter>& after) {
    for (const Parameter& input : before) {
      const Parameter* kept = FindNamed(after, input.name);
      if (kept == nullptr) {
        kept = FindParameter(after, [&](const Parameter& one) {
          return std::ranges::count(one.keys, input.keys[0]) > 0;
        });
        if (kept == nullptr) continue;
        if (kept->keys == input.keys &&
            FindNamed(before, kept->name) == nullptr) {
          Add(false, "input ", Quote(input.name), " was renamed to ",
              Quote(kept->name), ", under the same keys");
          if (input.spec.index() + kept->spec.index() > 0) {
            CompareSpecs("input", input, *kept);
          }
          continue;
        }
        Add(true, "key ", Quote(input.keys[0]), " moved from input ",
            Quote(input.name), " to ", Quote(kept->name));
      } else if (kept->keys != input.keys) {
        Add(true, "input ", Quote(input.name), " moved from keys ",
            internal::QuoteAll(input.keys), " to ",
            internal::QuoteAll(kept->keys));
      } else if (input.spec.index() + kept->spec.index() > 0) {
        CompareSpecs("input", input, *kept);
      }
    }
  }

  void CompareParsers(const std::vector<Parameter>& before,
                      const std::vector<Parameter>& after) {
    for (const Parameter& input : before) {
      const Parameter* const kept = FindParameter(
          after, [&](const Parameter& one) { return one.keys == input.keys; });
      if (kept == nullptr) continue;
      const std::string name = "input " + Quote(input.keys[0]);
      if (!input.examples && input.unread_parsers.empty() && kept->examples)
        Add(true, name, " must now hold Examples");
      for (const SignatureChange& change :
           internal::CompareFeatures(input, *kept))
        Add(change.breaking, name, ": ", change.description);
    }
  }

  void CompareOutputs(const std::vector<Parameter>& before,
                      const std::vector<Parameter>& after) {
    for (const Parameter& output : before) {
      if (const Parameter* kept = FindNamed(after, output.name)) {
        CompareSpecs("output", output, *kept);
      } else {
        Add(true, "output ", Quote(output.name), " was removed");
      }
    }
    const bool was_servable = std::ranges::all_of(before, &Parameter::servable);
    for (const Parameter& output : after) {
      if (FindNamed(before, output.name) != nullptr) continue;
      const bool fails_calls = was_servable && !output.servable;
      Add(fails_calls, "output ", Quote(output.name),
          " was added: ", output.spec,
          fails_calls ? "; Serving fails every call that does not filter it out"
                      : "");
    }
  }

  std::string prefix_;
  std::vector<SignatureChange>& changes_;
};

}  // namespace

std::vector<SignatureChange> CompareSignatures(const Signatures& old_version,
                                               const Signatures& new_version) {
  std::vector<SignatureChange> changes;
  for (const auto& [name, signature] : old_version) {
    ChangeList list(name, changes);
    if (const auto kept = new_version.find(name); kept != new_version.end()) {
      list.Compare(signature, kept->second);
    } else {
      list.Add(true, "removed");
    }
  }
  for (const auto& [name, signature] : new_version) {
    if (!old_version.contains(name)) {
      ChangeList(name, changes).Add(false, "added");
    }
  }
  return changes;
}

}  // namespace tensorwire
