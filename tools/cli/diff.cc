#include <algorithm>
#include <iostream>
#include <map>

#include "cli/support.h"
#include "google/protobuf/util/message_differencer.h"
#include "tensorwire/chunk.h"

namespace tensorwire::cli {
namespace {

// Prints each difference as it is found.
class Differ {
 public:
  explicit Differ(const Arguments& arguments) : arguments_(arguments) {}

  absl::Status Compare(const Document& a, const Document& b,
                       const std::string& where) {
    if (a.model && b.model) return CompareModels(*a.model, *b.model);
    if (a.records != nullptr && b.records != nullptr) {
      return CompareStreams(a, b);
    }
    if (a.message != nullptr && b.message != nullptr) {
      CompareMessages(a, b, where);
    } else if (HoldsNoValues(a) || HoldsNoValues(b)) {
      return absl::InvalidArgumentError(
          "the inputs are of different kinds; compare values with values, a "
          "model with a "
          "model, or choose a record with --index");
    }
    if (!a.named && !b.named && a.entries.empty()) return absl::OkStatus();
    if ((!a.named || !b.named) && a.entries.size() == 1 &&
        b.entries.size() == 1) {
      return CompareEntries(a.entries[0], b.entries[0], where);
    }
    if (!a.named || !b.named) return (a.named ? a : b).OnlyValue().status();
    return CompareByName(a, b, where);
  }

  Verdict verdict() const { return verdict_; }

 private:
  static bool HoldsNoValues(const Document& document) {
    return !document.named && document.entries.empty();
  }

  void Report(const std::string& where, const std::string& difference) {
    std::cout << where << difference << "\n";
    verdict_ = Verdict::kNo;
  }

  absl::Status CompareModels(const Model& old_version,
                             const Model& new_version) {
    TW_ASSIGN_OR_RETURN(const MetaGraph* before, old_version.Select());
    TW_ASSIGN_OR_RETURN(const MetaGraph* after, new_version.Select());
    for (const SignatureChange& change :
         CompareSignatures(before->signatures, after->signatures)) {
      Report(change.breaking ? "breaking: " : "compatible: ",
             change.description);
    }
    return absl::OkStatus();
  }

  // The tensors in a message are entries, and are compared by value instead.
  void CompareMessages(const Document& a, const Document& b,
                       const std::string& where) {
    std::string report;
    {
      google::protobuf::util::MessageDifferencer differencer;
      differencer.IgnoreField(
          v1::PredictRequest::descriptor()->FindFieldByName("inputs"));
      differencer.IgnoreField(
          v1::PredictResponse::descriptor()->FindFieldByName("outputs"));
      differencer.set_report_ignores(false);
      differencer.ReportDifferencesToString(&report);
      if (differencer.Compare(*a.message, *b.message)) return;
    }
    for (size_t start = 0; start < report.size();) {
      const size_t end = std::min(report.find('\n', start), report.size());
      Report(where, Printable(report.substr(start, end - start)));
      start = end + 1;
    }
  }

  absl::Status CompareEntries(const Entry& a, const Entry& b,
                              const std::string& where) {
    TW_ASSIGN_OR_RETURN(const Value first, a.load());
    TW_ASSIGN_OR_RETURN(const Value second, b.load());
    if (const auto difference =
            FindDifference(first, second, arguments_.tolerance)) {
      Report(where, *difference);
    }
    return absl::OkStatus();
  }

  absl::Status CompareByName(const Document& a, const Document& b,
                             const std::string& where) {
    std::map<std::string_view, std::pair<const Entry*, const Entry*>> pairs;
    for (const Entry& entry : a.entries) pairs[entry.name].first = &entry;
    for (const Entry& entry : b.entries) pairs[entry.name].second = &entry;
    for (const auto& [name, pair] : pairs) {
      const std::string label = where + Quoted(name) + ": ";
      if (pair.first != nullptr && pair.second != nullptr) {
        TW_RETURN_IF_ERROR(CompareEntries(*pair.first, *pair.second, label));
      } else {
        Report(label, OnlyIn(pair.first != nullptr));
      }
    }
    return absl::OkStatus();
  }

  absl::Status CompareStreams(const Document& a, const Document& b) {
    for (int64_t number = 0;; ++number) {
      const std::string where = "record " + std::to_string(number);
      TW_ASSIGN_OR_RETURN(
          const auto first,
          Annotate(a.records->Next(), Printable(arguments_.input)));
      TW_ASSIGN_OR_RETURN(
          const auto second,
          Annotate(b.records->Next(), Printable(arguments_.second_input)));
      if (!first || !second) {
        if (first || second) {
          Report(where + " and after: ", OnlyIn(first.has_value()));
        }
        return absl::OkStatus();
      }
      if (*first == *second) continue;
      if (PeekPlacement(*first).value_or(std::nullopt) !=
          PeekPlacement(*second).value_or(std::nullopt)) {
        Report(where + ": ",
               "the chunks have different places; join the streams to compare "
               "their values");
      }
      TW_ASSIGN_OR_RETURN(const Document one,
                          Annotate(a.read_record({*first, nullptr}), where));
      TW_ASSIGN_OR_RETURN(const Document other,
                          Annotate(b.read_record({*second, nullptr}), where));
      TW_RETURN_IF_ERROR(Compare(one, other, where + ": "));
    }
  }

  std::string OnlyIn(bool first) const {
    return "only in " +
           Printable(first ? arguments_.input : arguments_.second_input);
  }

  const Arguments& arguments_;
  Verdict verdict_ = Verdict::kYes;
};

}  // namespace

absl::StatusOr<Verdict> Diff(const Arguments& arguments) {
  TW_ASSIGN_OR_RETURN(Document a,
                      ReadDocument(arguments.input, arguments.read));
  TW_ASSIGN_OR_RETURN(Document b,
                      ReadDocument(arguments.second_input, arguments.read));
  TW_RETURN_IF_ERROR(ApplyDType(arguments.read.dtype, a));
  TW_RETURN_IF_ERROR(ApplyDType(arguments.read.dtype, b));
  Differ differ(arguments);
  TW_RETURN_IF_ERROR(differ.Compare(a, b, ""));
  return differ.verdict();
}

}  // namespace tensorwire::cli
