// Composite::Field. TensorFlow flattens the fields of an ExtensionType in the
// order in which its __init__ set them, which the spec does not record. Each
// field's components stay together, so the question is where each run starts.

#include <algorithm>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "core/base/errors.h"
#include "proto/spec/structured_value.h"
#include "proto/spec/type_state.h"
#include "tensorwire/composite.h"

namespace tensorwire {
namespace internal {
namespace {

struct FieldLeaf {
  std::string path;
  ValueSpec spec;
  size_t offset;  // Within its run.
  size_t size;
};

// The components of one field, which may be a tuple or a mapping of values.
struct FieldRun {
  std::vector<FieldLeaf> leaves;
  size_t size = 0;
  std::vector<size_t> starts;  // Those that are still possible.
};

std::string_view FirstName(std::string_view path) {
  return path.substr(0, path.find('.'));
}

absl::StatusOr<Value> LeafAt(const FieldLeaf& leaf,
                             std::span<const Tensor> components, size_t start) {
  const auto own = components.subspan(start + leaf.offset, leaf.size);
  return Unflatten(leaf.spec, {own.begin(), own.end()});
}

absl::StatusOr<std::vector<FieldRun>> RunsOf(const Composite& composite) {
  // Other classes, such as PerReplica, have one order.
  const bool may_permute = composite.spec().AsExtension().ok();
  std::vector<FieldRun> runs;
  for (const SpecLeaf& leaf : NestedSpecs(composite.spec().proto())) {
    // The outer spec has passed its limit, and this one is inside it.
    TW_ASSIGN_OR_RETURN(
        ValueSpec spec,
        ReadSpec(*leaf.value, {.max_depth = std::numeric_limits<int>::max()}));
    if (runs.empty() || (may_permute && FirstName(runs.back().leaves[0].path) !=
                                            FirstName(leaf.path))) {
      runs.emplace_back();
    }
    FieldRun& run = runs.back();
    const size_t size = CountComponents(spec).value_or(0);
    run.leaves.push_back({leaf.path, std::move(spec), run.size, size});
    run.size += size;
  }
  const std::vector<Tensor>& components = composite.components();
  for (FieldRun& run : runs) {
    const size_t last = run.size == 0 ? 0 : components.size();
    for (size_t start = 0; start + run.size <= last; ++start) {
      if (std::ranges::all_of(run.leaves, [&](const FieldLeaf& leaf) {
            return LeafAt(leaf, components, start).ok();
          })) {
        run.starts.push_back(start);
      }
    }
  }
  return runs;
}

// A run with one possible start takes those components from all the others.
void EliminateStarts(std::vector<FieldRun>& runs) {
  for (bool changed = true; changed;) {
    changed = false;
    for (const FieldRun& fixed : runs) {
      if (fixed.starts.size() != 1 || fixed.size == 0) continue;
      for (FieldRun& other : runs) {
        if (&other == &fixed) continue;
        changed |= std::erase_if(other.starts, [&](size_t start) {
                     return start < fixed.starts[0] + fixed.size &&
                            fixed.starts[0] < start + other.size;
                   }) > 0;
      }
    }
  }
}

// Whether `path` names the value at `field`, or something inside it.
bool LeadsTo(std::string_view field, const ValueSpec& spec,
             std::string_view path) {
  return path == field || (std::holds_alternative<TypeSpec>(spec) &&
                           path.starts_with(Cat(field, ".")));
}

absl::StatusOr<Value> Descend(const Value& value, std::string_view field,
                              std::string_view path) {
  if (path == field) return value;
  return std::get<Composite>(value).Field(path.substr(field.size() + 1));
}

}  // namespace
}  // namespace internal

absl::StatusOr<Value> Composite::Field(std::string_view path) const {
  if (given_fields_ != nullptr) {
    for (const auto& [name, value] : *given_fields_) {
      if (internal::LeadsTo(name, SpecOf(value), path)) {
        return internal::Descend(value, name, path);
      }
    }
  }
  const auto uncertain = [&] {
    return internal::Invalid("cannot tell which components of ", spec_,
                             " are field ", internal::Quote(path),
                             ": their dtypes and shapes do not settle the "
                             "order in which they were flattened");
  };
  if (!spec_.components()) return uncertain();
  TW_ASSIGN_OR_RETURN(auto runs, internal::RunsOf(*this));
  internal::EliminateStarts(runs);
  std::vector<std::string> paths;
  for (const internal::FieldRun& run : runs) {
    for (const internal::FieldLeaf& leaf : run.leaves) {
      paths.push_back(leaf.path);
      if (!internal::LeadsTo(leaf.path, leaf.spec, path)) continue;
      if (run.starts.size() != 1) return uncertain();
      TW_ASSIGN_OR_RETURN(const Value value,
                          internal::LeafAt(leaf, components_, run.starts[0]));
      return internal::Descend(value, leaf.path, path);
    }
  }
  return absl::NotFoundError(internal::Cat("no field ", internal::Quote(path),
                                           "; the fields that hold values are ",
                                           internal::QuoteAll(paths)));
}

}  // namespace tensorwire
