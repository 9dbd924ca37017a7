// Gathers what a file holds into a Report.

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "core/numeric/preview.h"
#include "io/document/entries.h"
#include "io/document/message_type.h"
#include "io/document/record_source.h"
#include "io/jobs/inspect/chunk_census.h"
#include "io/jobs/inspect/listing.h"
#include "io/jobs/inspect/summary_text.h"
#include "proto/composite/components.h"
#include "proto/message/reflection.h"
#include "tensorwire/report.h"

namespace tensorwire {
namespace internal {
namespace {

void AddSpec(const ValueSpec& spec, Report& report) {
  report["type"] = ToString(spec);
  const auto* const dense = std::get_if<TensorSpec>(&spec);
  if (dense == nullptr) return;
  report["dtype"] = ToString(dense->dtype);
  report["shape"] =
      dense->shape.has_rank() ? Report(dense->shape.dims()) : Report();
}

Report ValueReport(const std::string& name, const Value& value) {
  Report report = {{"name", name}};
  AddSpec(SpecOf(value), report);
  if (const auto* composite = std::get_if<Composite>(&value)) {
    const std::vector<Tensor>& parts = composite->components();
    const auto names = ComponentNames(composite->spec(), parts);
    report["components"] = Report::array();
    for (size_t i = 0; i < parts.size(); ++i) {
      report["components"].push_back(ValueReport(names[i], parts[i]));
    }
    return report;
  }
  const TensorView& view = std::get<Tensor>(value);
  const Summary summary = Summarize(view);
  report["elements"] = view.num_elements();
  report["bytes"] = summary.bytes;
  if (!summary.min.empty()) {
    report["min"] = NumberOrText(summary.min);
    report["max"] = NumberOrText(summary.max);
  }
  const DTypeKind kind = GetDTypeInfo(view.dtype()).kind;
  if (kind == DTypeKind::kFloat || kind == DTypeKind::kComplex) {
    report["nan_count"] = summary.nan_count;
    report["infinite_count"] = summary.infinite_count;
  }
  report["preview"] = Preview(view);
  return report;
}

Report ListedReport(const Entry& entry) {
  Report report = {{"name", entry.name}};
  AddSpec(*entry.spec, report);
  if (const auto bytes = KnownBytes(*entry.spec)) report["bytes"] = *bytes;
  return report;
}

void AddVariable(const Entry& entry, Report& report) {
  if (!entry.variable.empty() && entry.variable != entry.name)
    report["variable"] = entry.variable;
  if (entry.role == Entry::Role::kOptimizerState)
    report["role"] = "optimizer state";
  if (entry.role == Entry::Role::kCopy) report["role"] = "copy";
}

// Keras calls its parameters args_0 and so on, but gives the keys real names.
// An input can be given by either.
const std::string& ShownName(const Parameter& parameter) {
  const std::string& name = parameter.name;
  const size_t after_number = name.find_first_not_of("0123456789", 5);
  const bool placeholder =
      name.starts_with("args_") && name.size() > 5 && after_number > 5 &&
      (after_number == std::string::npos || name[after_number] == '.');
  return placeholder && !parameter.keys.empty() ? parameter.keys[0] : name;
}

Report FeaturesReport(const ExampleSpec& spec) {
  Report list = Report::array();
  for (const bool is_list : {false, true}) {
    for (const auto& [name, feature] :
         is_list ? spec.feature_lists : spec.features) {
      list.push_back({{"name", name},
                      {"type", ToString(feature)},
                      {"dtype", ToString(feature.dtype)},
                      {"feature_list", is_list}});
    }
  }
  return list;
}

Report ParametersReport(const std::vector<Parameter>& parameters) {
  Report list = Report::array();
  for (const Parameter& parameter : parameters) {
    Report& report = list.emplace_back(Report{{"name", ShownName(parameter)}});
    AddSpec(parameter.spec, report);
    report["keys"] = parameter.keys;
    report["has_default"] = parameter.has_default;
    report["servable"] = parameter.servable;
    if (parameter.examples)
      report["features"] = FeaturesReport(*parameter.examples);
  }
  return list;
}

Report ModelReport(const Model& model) {
  Report graphs = Report::array();
  for (const MetaGraph& graph : model.meta_graphs) {
    Report signatures = Report::array();
    for (const auto& [name, signature] : graph.signatures) {
      signatures.push_back({{"name", name},
                            {"method", signature.definition.method_name()},
                            {"inputs_recovered", signature.inputs_recovered},
                            {"inputs", ParametersReport(signature.inputs)},
                            {"outputs", ParametersReport(signature.outputs)}});
    }
    graphs.push_back(
        {{"tags", graph.tags}, {"signatures", std::move(signatures)}});
  }
  return graphs;
}

Report SizesReport(const RecordSizes& sizes) {
  constexpr std::array kCompressions = {"none", "gzip", "zlib"};
  Report first = Report::array();
  for (const int64_t size : sizes.first)
    first.push_back({{"index", first.size()}, {"bytes", size}});
  return {
      {"count", sizes.count},
      {"bytes", sizes.bytes},
      {"largest", sizes.largest},
      {"compression", kCompressions[static_cast<size_t>(sizes.compression)]},
      {"first", std::move(first)}};
}

std::string JsonText(const Report& report) {
  return report.dump(2, ' ', /*ensure_ascii=*/true,
                     Report::error_handler_t::replace);
}

class Summarizer {
 public:
  explicit Summarizer(const SummaryOptions& options) : options_(options) {}

  // Entries come last, and are written one by one: there may be millions.
  absl::Status Write(const Document& document, Sink& sink) {
    Report head = {{"path", options_.path}, {"format", document.format}};
    TW_RETURN_IF_ERROR(AddAllButEntries(document, head));
    const Listing listing = PlanListing(
        document, head.contains("holds") || document.model() != nullptr,
        options_);
    if (!listing.totals.is_null()) head["totals"] = listing.totals;
    std::string text = options_.json ? JsonText(head) : ReportText(head);
    const bool splices = options_.json && HasEntries(document);
    if (splices) text.replace(text.rfind('\n'), 2, ",\n  \"entries\": [");
    TW_RETURN_IF_ERROR(sink.Write(text));
    const char* separator = "";
    for (const Entry* entry : listing.entries) {
      Report report = entry->spec && !listing.reads_values
                          ? ListedReport(*entry)
                          : EntryReport(document, *entry);
      AddVariable(*entry, report);
      TW_RETURN_IF_ERROR(
          sink.Write(splices ? std::exchange(separator, ",") +
                                   absl::StrReplaceAll("\n" + JsonText(report),
                                                       {{"\n", "\n    "}})
                             : EntryText(report)));
    }
    if (!options_.json && !listing.omission.ok()) {
      TW_RETURN_IF_ERROR(sink.Write(
          absl::StrReplaceAll(Explain(listing.omission), {{"\n", "; "}}) +
          "\n"));
    }
    if (splices) text = listing.entries.empty() ? "]\n}" : "\n  ]\n}";
    if (options_.json)
      TW_RETURN_IF_ERROR(sink.Write(splices ? text + "\n" : "\n"));
    return fault_;
  }

 private:
  static bool HasEntries(const Document& document) {
    return document.values().named || !document.values().entries.empty();
  }

  std::string Explain(const absl::Status& error) const {
    return options_.explain ? options_.explain(error) : Cat(error.message());
  }

  // Returns what leaves nothing to show. Other faults wait for the end.
  absl::Status AddAllButEntries(const Document& document, Report& report) {
    if (document.message() != nullptr)
      fault_.Update(AddMessage(document, report));
    if (!document.doubt.ok()) report["note"] = Explain(document.doubt);
    if (const StoredModel* stored = document.model()) {
      report["meta_graphs"] = ModelReport(stored->model);
      if (const absl::Status& fault = stored->variables.status();
          !fault.ok() && !absl::IsNotFound(fault)) {
        report["entries"] = {
            {{"name", "variables"}, {"error", Explain(fault)}}};
        if (options_.read_values) fault_.Update(fault);
      }
    }
    if (!document.values().metadata.empty())
      report["metadata"] = document.values().metadata;
    const Records* const records =
        document.logs ? &*document.logs : document.records();
    if (records == nullptr) return absl::OkStatus();
    RecordSource& stream = records->source();
    if (!stream.has_columns()) {
      AddMessages(stream, report);
      return absl::OkStatus();
    }
    TW_ASSIGN_OR_RETURN(StreamOutline columns, stream.Outline());
    fault_.Update(columns.fault);
    report["records"] = SizesReport(columns.sizes);
    AddOutline(std::move(columns.outline), report);
    return absl::OkStatus();
  }

  absl::Status AddMessage(const Document& document, Report& report) const {
    const Message& message = *document.message();
    const MessageType* const type = FindMessageType(message.type);
    if (message.parsed != nullptr)
      report["message"] = TypeName(*message.parsed);
    if (type != nullptr && type->describe != nullptr)
      report["describes"] = type->describe(*message.parsed);
    if (type != nullptr && type->outline != nullptr) {
      TW_ASSIGN_OR_RETURN(Report outline,
                          type->outline(message, options_.limits));
      AddOutline(std::move(outline), report);
    } else if (document.model() == nullptr) {
      TW_ASSIGN_OR_RETURN(
          report["text"],
          SerializeMessage(*WithoutEntries(message), MessageFormat::kText,
                           {.drop_unknown_fields = true}));
    }
    return absl::OkStatus();
  }

  // A row's "aliases" and "always_shown" only serve the patterns.
  void AddOutline(Report outline, Report& report) const {
    const auto matches = [&](const Report& name) {
      return MatchesAny(name.get_ref<const std::string&>(), options_.match);
    };
    for (Report& table : outline["tables"]) {
      std::erase_if(table.get_ref<Report::array_t&>(), [&](const Report& row) {
        const auto aliases = row.find("aliases");
        return !row.contains("always_shown") && !matches(row["name"]) &&
               (aliases == row.end() ||
                std::none_of(aliases->begin(), aliases->end(), matches));
      });
      for (Report& row : table) {
        row.erase("aliases");
        row.erase("always_shown");
      }
    }
    report["holds"] = std::move(outline["holds"]);
    report["tables"] = std::move(outline["tables"]);
  }

  Report EntryReport(const Document& document, const Entry& entry) {
    const absl::StatusOr<Column> value = entry.load();
    // A model's signatures stand without its variables.
    if (document.model() == nullptr || options_.read_values)
      fault_.Update(value.status());
    if (!value.ok()) {
      return {{"name", entry.name}, {"error", Explain(value.status())}};
    }
    Report report =
        ValueReport(HasOwnNames(document.values()) ? entry.name : "", *value);
    if (value->present && report.contains("components"))
      report["components"].push_back(ValueReport("present", *value->present));
    if (entry.filled > 0) report["filled"] = entry.filled;
    return report;
  }

  // Records may be of any type, so one that we cannot read is no fault.
  Report RecordReport(const absl::StatusOr<Document>& document) {
    if (!document.ok()) return {{"error", Explain(document.status())}};
    Report report = Report::object();
    fault_.Update(AddAllButEntries(*document, report));
    if (HasEntries(*document)) report["entries"] = Report::array();
    for (const Entry& entry : document->values().entries)
      report["entries"].push_back(EntryReport(*document, entry));
    return report;
  }

  void AddMessages(RecordSource& stream, Report& report) {
    ChunkCensus chunks;
    std::vector<Report> first;
    const StreamOutline scanned =
        ScanRecords(*stream.stored(), [&](std::string_view record) {
          chunks.Add(record);
          if (first.size() < RecordSizes::kFirstKept)
            first.push_back(
                RecordReport(stream.parser().Parse({record, nullptr})));
          return absl::OkStatus();
        });
    fault_.Update(scanned.fault);
    report["records"] = SizesReport(scanned.sizes);
    for (size_t i = 0; i < first.size(); ++i)
      report["records"]["first"][i].update(first[i]);
    if (chunks.count == 0) return;
    AddSpec(chunks.whole, report["chunks"]);
    report["chunks"]["count"] = chunks.count;
    report["chunks"]["expected"] =
        chunks.expected ? Report(*chunks.expected) : Report();
  }

  const SummaryOptions& options_;
  absl::Status fault_;
};

}  // namespace
}  // namespace internal

absl::Status WriteSummary(const Document& document, Sink* sink,
                          const SummaryOptions& options) {
  return internal::CatchOutOfMemory(
      [&] { return internal::Summarizer(options).Write(document, *sink); });
}

}  // namespace tensorwire
