#include <map>

#include "absl/strings/str_split.h"
#include "google/protobuf/util/message_differencer.h"
#include "io/document/message_type.h"
#include "io/jobs/diff/models.h"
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

  absl::Status Compare(const Document& a, const Document& b,
                       const std::string& where) {
    using enum Document::Kind;
    const auto both = [&](auto kind) {
      return a.kind() == kind && b.kind() == kind;
    };
    const Findings findings = {report_, options_};
    if (both(kModel)) {
      TW_ASSIGN_OR_RETURN(const ModelParts x,
                          ModelParts::Of(a, options_.limits));
      TW_ASSIGN_OR_RETURN(const ModelParts y,
                          ModelParts::Of(b, options_.limits));
      return CompareModels(x, y, findings);
    }
    if (options_.signatures)
      return Invalid("only two models have signatures to compare");
    TW_ASSIGN_OR_RETURN(const auto old_graph, GraphIn(a, options_.limits));
    TW_ASSIGN_OR_RETURN(const auto new_graph, GraphIn(b, options_.limits));
    if (old_graph && new_graph && !options_.weights)
      return CompareGraphs(*old_graph, *new_graph, findings);
    if (old_graph || new_graph)
      findings.NoteUnchecked("the graph, but for its constants");
    if (a.kind() == kModel || b.kind() == kModel) {
      findings.NoteUnchecked(Cat("the signatures, assets and graph: only ",
                                 findings.NameOf(a.kind() == kModel),
                                 " is a model"));
    }
    if (a.metadata != b.metadata)
      findings.NoteUnchecked("the metadata, which is not the same");
    if (HoldsWeights(a) && HoldsWeights(b)) {
      TW_RETURN_IF_ERROR(NoteOtherExtras(a.extras, b.extras, findings));
      return CompareWeights(a.entries, b.entries, WeightsOf::kCheckpoint,
                            findings);
    }
    if (both(kRecords) && !(a.read_columns && b.read_columns))
      return CompareStreams(a, b);
    if (a.read_columns || b.read_columns) {
      TW_ASSIGN_OR_RETURN(const Document first, ColumnsIfAny(a));
      TW_ASSIGN_OR_RETURN(const Document second, ColumnsIfAny(b));
      return Compare(first, second, where);
    }
    if (a.message != nullptr && b.message != nullptr) {
      CompareMessages(a, b, where);
      if (HoldsNoValues(a) || HoldsNoValues(b)) return absl::OkStatus();
    } else if (HoldsNoValues(a) || HoldsNoValues(b)) {
      const absl::Status error = Invalid(
          "the inputs are of different kinds; compare values with values, or a "
          "model with a model");
      return a.kind() == kRecords || b.kind() == kRecords
                 ? Advise(error, Remedy::Kind::kChooseRecord)
                 : error;
    }
    if (a.named && b.named) return CompareByName(a, b, where);
    TW_ASSIGN_OR_RETURN(const Value first, a.OnlyValue());
    TW_ASSIGN_OR_RETURN(const Value second, b.OnlyValue());
    CompareValues(first, second, where);
    return absl::OkStatus();
  }

 private:
  static bool HoldsNoValues(const Document& document) {
    return !document.named && document.entries.empty();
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
  void CompareMessages(const Document& a, const Document& b,
                       const std::string& where) {
    if (a.message->GetDescriptor() != b.message->GetDescriptor()) {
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

  void CompareValues(const Value& a, const Value& b, const std::string& where) {
    if (const auto difference = FindDifference(a, b, options_.tolerance)) {
      report_({where, *difference});
    }
  }

  absl::Status CompareByName(const Document& a, const Document& b,
                             const std::string& where) {
    for (const auto& [name, pair] : PairByName(a.entries, b.entries)) {
      const std::string label =
          Cat(where, where.empty() ? "" : ": ", Quote(name));
      if (pair.first == nullptr || pair.second == nullptr) {
        report_({label, OnlyIn(pair.first != nullptr)});
        continue;
      }
      TW_ASSIGN_OR_RETURN(const Value first, pair.first->load());
      TW_ASSIGN_OR_RETURN(const Value second, pair.second->load());
      CompareValues(first, second, label);
    }
    return absl::OkStatus();
  }

  absl::Status CompareStreams(const Document& a, const Document& b) {
    for (int64_t number = 0;; ++number) {
      TW_ASSIGN_OR_RETURN(const auto first,
                          Annotate(a.records->Next(), options_.actual_name));
      TW_ASSIGN_OR_RETURN(const auto second,
                          Annotate(b.records->Next(), options_.expected_name));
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
                          Annotate(a.read_record({*first, nullptr}), where));
      TW_ASSIGN_OR_RETURN(const Document other,
                          Annotate(b.read_record({*second, nullptr}), where));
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
    return internal::Differ(report, options).Compare(actual, expected, "");
  });
}

}  // namespace tensorwire
