#include "io/jobs/diff/models.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/base/errors.h"
#include "io/jobs/diff/assets.h"
#include "io/jobs/diff/weights.h"
#include "proto/model/diff/graph_diff.h"

namespace tensorwire::internal {
namespace {

std::string MetaGraphLabel(const MetaGraph& graph) {
  return "MetaGraph " + Quote(absl::StrJoin(graph.tags, ","));
}

void ReportGraphChanges(const std::vector<GraphChange>& changes,
                        const std::string& prefix, const Findings& findings) {
  for (const GraphChange& change : changes) {
    findings.report(
        {prefix + change.where, change.description, change.breaking, "graph"});
  }
}

class ModelComparison {
 public:
  ModelComparison(const ModelParts& before, const ModelParts& after,
                  const Findings& findings)
      : before_(before),
        after_(after),
        findings_(findings),
        options_(findings.options) {}

  absl::Status Run() {
    TW_RETURN_IF_ERROR(PairMetaGraphs());
    const bool whole = !options_.signatures && !options_.weights;
    if (whole || options_.weights) TW_RETURN_IF_ERROR(MatchGraphs());
    if (whole || options_.signatures) {
      CompareAllSignatures();
    } else {
      findings_.NoteUnchecked("the signatures, which were not asked for");
    }
    if (!whole && !options_.weights) {
      findings_.NoteUnchecked("the weights, which were not asked for");
    } else if (BothHaveFolders("the weights")) {
      TW_RETURN_IF_ERROR(CompareVariables());
    } else if (options_.weights) {
      return Invalid("only the folder of a SavedModel has weights to compare");
    }
    if (!whole) {
      findings_.NoteUnchecked(
          "the assets, and the graph with its constants, which were not asked "
          "for");
      return absl::OkStatus();
    }
    if (BothHaveFolders("the assets"))
      TW_RETURN_IF_ERROR(CompareAssets(before_, after_, findings_));
    ReportGraphs();
    return absl::OkStatus();
  }

 private:
  struct Pair {
    size_t before;
    size_t after;
    std::string prefix = {};  // Empty if there is only one pair.
    std::vector<GraphChange> changes = {};
  };

  // A loader asks for a MetaGraph by its tags.
  absl::Status PairMetaGraphs() {
    const std::vector<MetaGraph>& old_graphs = before_.model.meta_graphs;
    const std::vector<MetaGraph>& new_graphs = after_.model.meta_graphs;
    if (before_.graphs.empty() || after_.graphs.empty()) {
      TW_ASSIGN_OR_RETURN(const MetaGraph* first, before_.model.Select());
      TW_ASSIGN_OR_RETURN(const MetaGraph* second, after_.model.Select());
      pairs_ = {{static_cast<size_t>(first - old_graphs.data()),
                 static_cast<size_t>(second - new_graphs.data())}};
      return absl::OkStatus();
    }
    std::vector<bool> paired(new_graphs.size());
    const bool lone = old_graphs.size() == 1 && new_graphs.size() == 1;
    for (size_t i = 0; i < old_graphs.size(); ++i) {
      const auto fits = [&](size_t j) {
        return !paired[j] && std::ranges::is_permutation(old_graphs[i].tags,
                                                         new_graphs[j].tags);
      };
      size_t j = 0;
      while (j < new_graphs.size() && !fits(j)) ++j;
      const std::string label = MetaGraphLabel(old_graphs[i]);
      if (j < new_graphs.size()) {
        paired[j] = true;
        pairs_.push_back({i, j, lone ? "" : label + ": "});
      } else {
        tag_changes_.push_back({label, "removed", true, "signatures"});
      }
    }
    for (size_t j = 0; j < new_graphs.size(); ++j) {
      if (paired[j]) continue;
      tag_changes_.push_back(
          {MetaGraphLabel(new_graphs[j]), "added", false, "signatures"});
    }
    if (lone && pairs_.empty()) pairs_.push_back({0, 0});
    return absl::OkStatus();
  }

  void CompareAllSignatures() {
    std::ranges::for_each(tag_changes_, findings_.report);
    std::set<std::string> unread;
    for (const auto& [i, j, prefix, changes] : pairs_) {
      const Signatures& first = before_.model.meta_graphs[i].signatures;
      const Signatures& second = after_.model.meta_graphs[j].signatures;
      for (const SignatureChange& change : CompareSignatures(first, second)) {
        findings_.report(
            {"", prefix + change.description, change.breaking, "signatures"});
      }
      AddUnreadParsers(first, findings_.NameOf(true), unread);
      AddUnreadParsers(second, findings_.NameOf(false), unread);
    }
    for (const std::string& line : unread) findings_.NoteUnchecked(line);
  }

  static void AddUnreadParsers(const Signatures& signatures,
                               const std::string& model,
                               std::set<std::string>& lines) {
    for (const auto& [name, signature] : signatures) {
      for (const Parameter& input : signature.inputs) {
        for (const std::string& parser : input.unread_parsers)
          lines.insert(
              Cat("the features of a parser in ", model, ": ", parser));
        if (!signature.parsers_known && IsStringInput(input)) {
          lines.insert(Cat("the features of Examples: ", model,
                           " does not show which it parses"));
        }
      }
    }
  }

  static bool IsStringInput(const Parameter& input) {
    const auto* const dense = std::get_if<TensorSpec>(&input.spec);
    return dense != nullptr && dense->dtype == DType::kString;
  }

  bool BothHaveFolders(std::string_view part) const {
    if (!before_.folder.empty() && !after_.folder.empty()) return true;
    findings_.NoteUnchecked(Cat(part, ": ",
                                findings_.NameOf(before_.folder.empty()),
                                " is not the folder of a SavedModel"));
    return false;
  }

  absl::Status CompareVariables() {
    TW_ASSIGN_OR_RETURN(const ModelParts::Shortfall old_faults,
                        before_.CheckVariables(options_.limits));
    TW_ASSIGN_OR_RETURN(ModelParts::Shortfall faults,
                        after_.CheckVariables(options_.limits));
    for (const std::string& misfit : faults.misfits) {
      if (!old_faults.misfits.contains(misfit))
        findings_.report(
            {"variables",
             Cat(findings_.NameOf(false), " cannot be loaded: ", misfit), true,
             "weights"});
    }
    std::set<std::string>& missing = faults.missing;
    std::set<std::string> in_neither;
    for (const std::string& key : old_faults.missing)
      in_neither.insert(missing.extract(key));
    if (!missing.empty()) {
      findings_.report(
          {"variables",
           Cat(findings_.NameOf(false), " cannot be loaded, as it lacks ",
               QuoteAll(missing)),
           true, "weights"});
    }
    in_neither.erase("_CHECKPOINTABLE_OBJECT_GRAPH");
    if (!in_neither.empty()) {
      findings_.NoteUnchecked("the weights that both models lack: " +
                              QuoteAll(in_neither));
    }
    return CompareWeights(before_.variables, NewVariablesByOldKeys(),
                          WeightsOf::kModel, findings_);
  }

  std::vector<Entry> NewVariablesByOldKeys() const {
    std::vector<Entry> variables(after_.variables.begin(),
                                 after_.variables.end());
    for (Entry& entry : variables) {
      const auto old = old_keys_.find(entry.full_name);
      if (old == old_keys_.end()) continue;
      const std::string_view ending =
          std::string_view(entry.full_name).substr(entry.name.size());
      entry.name = std::string(absl::StripSuffix(old->second, ToAbsl(ending)));
    }
    return variables;
  }

  // The graphs also tell which variable is which.
  absl::Status MatchGraphs() {
    if (before_.graphs.empty() || after_.graphs.empty())
      return absl::OkStatus();
    for (Pair& pair : pairs_) {
      TW_ASSIGN_OR_RETURN(
          SavedGraphDiff diff,
          CompareSavedGraphs(before_.graphs[pair.before],
                             after_.graphs[pair.after],
                             {options_.tolerance, options_.limits}));
      pair.changes = std::move(diff.changes);
      if (old_keys_.empty()) old_keys_ = std::move(diff.old_keys);
    }
    return absl::OkStatus();
  }

  void ReportGraphs() const {
    if (before_.graphs.empty() || after_.graphs.empty()) {
      findings_.NoteUnchecked(
          Cat("the graph: ", findings_.NameOf(before_.graphs.empty()),
              " has signatures only"));
    }
    for (const Pair& pair : pairs_)
      ReportGraphChanges(pair.changes, pair.prefix, findings_);
  }

  const ModelParts& before_;
  const ModelParts& after_;
  const Findings& findings_;
  const CompareOptions& options_;
  std::vector<Pair> pairs_;
  std::vector<Difference> tag_changes_;
  std::map<std::string, std::string> old_keys_;
};

}  // namespace

absl::Status CompareModels(const ModelParts& before, const ModelParts& after,
                           const Findings& findings) {
  return ModelComparison(before, after, findings).Run();
}

absl::Status CompareGraphs(const StoredGraph& before, const StoredGraph& after,
                           const Findings& findings) {
  const CompareOptions& options = findings.options;
  TW_ASSIGN_OR_RETURN(
      const std::vector<GraphChange> changes,
      CompareGraphDefs(before.graph_def.bytes, after.graph_def.bytes,
                       {options.tolerance, options.limits}));
  ReportGraphChanges(changes, "", findings);
  if (before.in_meta_graph || after.in_meta_graph)
    findings.NoteUnchecked(
        "the signatures and collections of the MetaGraphDef");
  return absl::OkStatus();
}

}  // namespace tensorwire::internal
