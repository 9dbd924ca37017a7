#include <map>
#include <optional>

#include "absl/strings/str_split.h"
#include "google/protobuf/util/message_differencer.h"
#include "io/document/log_source.h"
#include "io/document/message_type.h"
#include "io/document/record_source.h"
#include "io/jobs/diff/models.h"
#include "io/jobs/diff/tables.h"
#include "io/jobs/diff/weights.h"
#include "tensorwire/chunk.h"
#include "tensorwire/report.h"

namespace tensorwire {
namespace internal {
namespace {

class Differ {
 public:
  Differ(absl::FunctionRef<void(const Difference&)> report,
         const CompareOptions& options)
      : report_(report), options_(options) {}

  // With the logs that lie beside weights.
  absl::Status CompareWhole(const Document& a, const Document& b) {
    if (!a.logs && !b.logs) return Compare(a, b, "");
    const Findings findings = {report_, options_};
    const bool has_two_logs = LogIn(a) != nullptr && LogIn(b) != nullptr;
    if (has_two_logs && (!a.logs || !b.logs)) {
      TW_ASSIGN_OR_RETURN(const Values first, AsEntries(a));
      TW_ASSIGN_OR_RETURN(const Values second, AsEntries(b));
      return CompareByName(first, second, "");
    }
    TW_RETURN_IF_ERROR(Compare(a, b, ""));
    if (!has_two_logs || options_.weights || options_.signatures) {
      findings.NoteUnchecked("the event files beside the weights");
      return absl::OkStatus();
    }
    TW_ASSIGN_OR_RETURN(const Values first, EntriesOfLogs(a));
    TW_ASSIGN_OR_RETURN(const Values second, EntriesOfLogs(b));
    // What was logged breaks no caller of a model.
    const auto report = [&](Difference difference) {
      difference.breaking = false;
      report_(difference);
    };
    return Differ(report, options_).CompareByName(first, second, "logs");
  }

  absl::Status Compare(const Document& a, const Document& b,
                       const std::string& where) {
    using enum Document::Kind;
    const auto both = [&](auto kind) {
      return a.kind() == kind && b.kind() == kind;
    };
    const Findings findings = {report_, options_};
    if (both(kModel)) {
      TW_ASSIGN_OR_RETURN(const ModelParts x,
                          ModelParts::Of(*a.model(), options_.limits));
      TW_ASSIGN_OR_RETURN(const ModelParts y,
                          ModelParts::Of(*b.model(), options_.limits));
      return CompareModels(x, y, findings);
    }
    if (options_.signatures)
      return Invalid("only two models have signatures to compare");
    const std::optional<StoredGraph> old_graph = GraphIn(a);
    const std::optional<StoredGraph> new_graph = GraphIn(b);
    if (old_graph && new_graph && !options_.weights)
      return CompareGraphs(*old_graph, *new_graph, findings);
    if (old_graph || new_graph)
      findings.NoteUnchecked("the graph, except for its constants");
    if (a.kind() == kModel || b.kind() == kModel) {
      findings.NoteUnchecked(Cat("the signatures, assets and graph: only ",
                                 findings.NameOf(a.kind() == kModel),
                                 " is a model"));
    }
    if (a.values().metadata != b.values().metadata)
      findings.NoteUnchecked("the metadata, which is not the same");
    if (HoldsWeights(a) && HoldsWeights(b)) {
      TW_RETURN_IF_ERROR(
          NoteOtherExtras(a.values().extras, b.values().extras, findings));
      return CompareWeights(a.values().entries, b.values().entries,
                            WeightsOf::kCheckpoint, findings);
    }
    if (both(kRecords)) {
      RecordSource& first = a.records()->source();
      RecordSource& second = b.records()->source();
      if (first.batches() != nullptr && second.batches() != nullptr)
        return CompareTables(*first.batches(), *second.batches(), report_,
                             options_);
      if (!HasColumns(a) || !HasColumns(b))
        return CompareStreams(first, second);
    }
    if (HasColumns(a) || HasColumns(b)) {
      TW_ASSIGN_OR_RETURN(const Document columns,
                          AsEntries(HasColumns(a) ? a : b, options_.limits));
      return HasColumns(a) ? Compare(columns, b, where)
                           : Compare(a, columns, where);
    }
    if (ParsedIn(a) != nullptr && ParsedIn(b) != nullptr) {
      CompareMessages(*a.message(), *b.message(), where);
      if (HoldsNoValues(a) || HoldsNoValues(b)) return absl::OkStatus();
    } else if (HoldsNoValues(a) || HoldsNoValues(b)) {
      for (const Document* side : {&a, &b}) {
        if (side->kind() == kModel)
          TW_RETURN_IF_ERROR(AsEntries(*side).status());
      }
      const absl::Status error = Invalid(
          "the inputs are of different kinds; compare values with values, or a "
          "model with a model");
      return a.kind() == kRecords || b.kind() == kRecords
                 ? Advise(error, Remedy::Kind::kChooseRecord)
                 : error;
    }
    if (HasOwnNames(a.values()) && HasOwnNames(b.values()) &&
        !AreLoneAndNamedApart(a.values(), b.values()))
      return CompareByName(a.values(), b.values(), where);
    TW_ASSIGN_OR_RETURN(const Value first, a.OnlyValue());
    TW_ASSIGN_OR_RETURN(const Value second, b.OnlyValue());
    if (const auto difference =
            FindDifference(first, second, options_.tolerance))
      report_({where, *difference});
    return absl::OkStatus();
  }

 private:
  static bool HoldsNoValues(const Document& document) {
    return !document.values().named && document.values().entries.empty();
  }

  // Two lone values are a pair, whatever they are called.
  static bool AreLoneAndNamedApart(const Values& a, const Values& b) {
    return a.is_lone() && b.is_lone() && a.entries[0].name != b.entries[0].name;
  }

  static bool HasColumns(const Document& document) {
    return document.records() != nullptr &&
           document.records()->source().has_columns();
  }

  // Such as an object graph, which has the names that one run gave its layers.
  static absl::Status NoteOtherExtras(std::span<const Entry> a,
                                      std::span<const Entry> b,
                                      const Findings& findings) {
    for (const auto& [name, pair] : PairByName(a, b)) {
      if (pair.first != nullptr && pair.second != nullptr) {
        TW_ASSIGN_OR_RETURN(const Value first, pair.first->load());
        TW_ASSIGN_OR_RETURN(const Value second, pair.second->load());
        if (!FindDifference(first, second)) continue;
      }
      findings.NoteUnchecked(
          Cat(Quote(name), ", which is not a weight, and is not the same"));
    }
    return absl::OkStatus();
  }

  // The tensors in a message are entries, and are compared by value instead.
  void CompareMessages(const Message& a, const Message& b,
                       const std::string& where) {
    if (a.parsed->GetDescriptor() != b.parsed->GetDescriptor()) {
      return report_({where, "the messages are of different types"});
    }
    std::string lines;
    {
      google::protobuf::util::MessageDifferencer differencer;
      differencer.ReportDifferencesToString(&lines);
      differencer.Compare(*WithoutEntries(a), *WithoutEntries(b));
    }
    for (const auto line : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
      report_({where, Printable(ToStd(line))});
    }
  }

  absl::Status CompareByName(const Values& a, const Values& b,
                             const std::string& where) {
    if (a.entries.empty() && b.entries.empty() &&
        a.rows.value_or(0) != b.rows.value_or(0))
      report_({where, Cat(Counted(a.rows.value_or(0), "row"), ", expected ",
                          b.rows.value_or(0))});
    const auto is_time = [](const Entry* entry) {
      return entry == nullptr || entry->role == Entry::Role::kWallTime;
    };
    bool has_times = false;
    for (const auto& [name, pair] : PairByName(a.entries, b.entries)) {
      if (is_time(pair.first) && is_time(pair.second)) {
        has_times = true;
        continue;
      }
      const std::string label =
          Cat(where, where.empty() ? "" : ": ", Quote(name));
      if (pair.first == nullptr || pair.second == nullptr) {
        report_({label, OnlyIn(pair.first != nullptr)});
        continue;
      }
      TW_ASSIGN_OR_RETURN(const Column first, pair.first->load());
      TW_ASSIGN_OR_RETURN(const Column second, pair.second->load());
      std::optional<std::string> difference =
          FindDifference(first.value(), second.value(), options_.tolerance);
      if (!difference) {
        TW_ASSIGN_OR_RETURN(difference,
                            FindMissingRow(first, second, options_));
      }
      if (difference) report_({label, *difference});
    }
    if (has_times) Findings{report_, options_}.NoteUnchecked("the wall times");
    return absl::OkStatus();
  }

  absl::Status CompareStreams(RecordSource& a, RecordSource& b) {
    for (int64_t number = 0;; ++number) {
      TW_ASSIGN_OR_RETURN(const auto first, a.Next());
      TW_ASSIGN_OR_RETURN(const auto second, b.Next());
      if (!first && !second) return absl::OkStatus();
      if (first == second) continue;
      const std::string where = Cat("record ", number);
      if (!first || !second) {
        report_({where + " and after", OnlyIn(first.has_value())});
        return absl::OkStatus();
      }
      if (PeekPlacement(*first).value_or(std::nullopt) !=
          PeekPlacement(*second).value_or(std::nullopt)) {
        report_({where,
                 "the chunks have different places; join the streams to "
                 "compare their values"});
      }
      TW_ASSIGN_OR_RETURN(const Document one,
                          Annotate(a.parser().Parse({*first, nullptr}), where));
      TW_ASSIGN_OR_RETURN(
          const Document other,
          Annotate(b.parser().Parse({*second, nullptr}), where));
      TW_RETURN_IF_ERROR(Compare(one, other, where));
    }
  }

  std::string OnlyIn(bool first) const {
    return "only in " + (first ? options_.actual_name : options_.expected_name);
  }

  absl::FunctionRef<void(const Difference&)> report_;
  const CompareOptions& options_;
};

}  // namespace
}  // namespace internal

std::string ToString(const Difference& difference) {
  const auto& [where, description, breaking, part] = difference;
  const char* const verdict = breaking ? "breaking: " : "compatible: ";
  return internal::Cat(part.empty() ? "" : verdict, where,
                       where.empty() ? "" : ": ", description);
}

absl::Status CompareDocuments(const Document& actual, const Document& expected,
                              absl::FunctionRef<void(const Difference&)> report,
                              const CompareOptions& options) {
  return internal::CatchOutOfMemory([&] {
    return internal::Differ(report, options).CompareWhole(actual, expected);
  });
}

}  // namespace tensorwire
