// Gathers what a file holds into a Report.

#include <iostream>

#include "cli/report.h"
#include "cli/support.h"
#include "tensorwire/proto.h"

namespace tensorwire::cli {
namespace {

constexpr int64_t kRecordsShown = 5;

// Numbers stay numbers in JSON, where it has them.
Report NumberOrText(const std::string& printed) {
  const Report number =
      Report::parse(printed, nullptr, /*allow_exceptions=*/false);
  return number.is_number() || number.is_boolean() ? number : Report(printed);
}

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
    // The members of an archive entry are named as far as that is safe.
    const std::vector<CompositeWrite> parts = FlattenComposite("", value);
    report["components"] = Report::array();
    for (size_t i = 1; i < parts.size(); ++i) {
      report["components"].push_back(
          ValueReport(parts[i].name.substr(1), composite->components()[i - 1]));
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
  }
  report["preview"] = Preview(view);
  return report;
}

Report ParametersReport(const std::vector<Parameter>& parameters) {
  Report list = Report::array();
  for (const Parameter& parameter : parameters) {
    Report& report = list.emplace_back(Report{{"name", parameter.name}});
    AddSpec(parameter.spec, report);
    report["keys"] = parameter.keys;
    report["has_default"] = parameter.has_default;
    report["servable"] = parameter.servable;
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

template <typename Proto>
void AddMeaning(const google::protobuf::Message& message, Report& report) {
  if (message.GetDescriptor() != Proto::descriptor()) return;
  const auto spec = FromProto(static_cast<const Proto&>(message));
  report["describes"] =
      spec.ok() ? ToString(*spec) : std::string(spec.status().message());
}

// The message as text, less the tensors that are listed as entries.
absl::Status AddMessage(const Document& document, Report& report) {
  const google::protobuf::Message& message = *document.message;
  report["message"] = std::string(message.GetDescriptor()->name());
  AddMeaning<v1::TensorDescription>(message, report);
  AddMeaning<v1::TensorInfo>(message, report);
  AddMeaning<v1::TypeSpecProto>(message, report);
  AddMeaning<v1::TensorSpecProto>(message, report);
  if (document.model) return absl::OkStatus();
  const std::unique_ptr<google::protobuf::Message> rest(message.New());
  rest->CopyFrom(message);
  for (const char* tensors : {"inputs", "outputs", "predict_log"}) {
    const auto* const field = message.GetDescriptor()->FindFieldByName(tensors);
    if (field != nullptr && document.named) {
      rest->GetReflection()->ClearField(rest.get(), field);
    }
  }
  TW_ASSIGN_OR_RETURN(report["text"],
                      SerializeMessage(*rest, MessageFormat::kText,
                                       {.drop_unknown_fields = true}));
  return absl::OkStatus();
}

class Inspector {
 public:
  // A fault does not stop the report; the first one is kept.
  const absl::Status& fault() const { return fault_; }

  void Add(const Document& document, Report& report) {
    if (document.message != nullptr) {
      fault_.Update(AddMessage(document, report));
    }
    if (document.model) report["meta_graphs"] = ModelReport(*document.model);
    if (!document.metadata.empty()) report["metadata"] = document.metadata;
    if (document.records != nullptr) AddStream(document, report);
    if (document.entries.empty() && !document.named) return;
    report["entries"] = Report::array();
    for (const Entry& entry : document.entries) {
      const absl::StatusOr<Value> value = entry.load();
      fault_.Update(value.status());
      report["entries"].push_back(
          value.ok()
              ? ValueReport(document.named ? entry.name : "", *value)
              : Report{{"name", entry.name},
                       {"error", std::string(value.status().message())}});
    }
  }

 private:
  void AddStream(const Document& stream, Report& report) {
    int64_t bytes = 0;
    int64_t largest = 0;
    ChunkCensus chunks;
    Report first = Report::array();
    fault_.Update(ForEachRecord(
        *stream.records, [&](int64_t number, std::string_view record) {
          bytes += std::ssize(record);
          largest = std::max(largest, std::ssize(record));
          chunks.Add(record);
          if (number >= kRecordsShown) return absl::OkStatus();
          Report& one = first.emplace_back(
              Report{{"index", number}, {"bytes", record.size()}});
          // Records may be of any type, so one that we cannot read is no fault.
          if (const absl::StatusOr<Document> document =
                  stream.read_record({record, nullptr});
              document.ok()) {
            Add(*document, one);
          } else {
            one["error"] = std::string(document.status().message());
          }
          return absl::OkStatus();
        }));
    constexpr std::array kCompressions = {"none", "gzip", "zlib"};
    report["records"] = {
        {"count", stream.records->records_read()},
        {"bytes", bytes},
        {"largest", largest},
        {"compression",
         kCompressions[static_cast<size_t>(stream.records->compression())]},
        {"first", std::move(first)}};
    if (chunks.count == 0) return;
    AddSpec(chunks.whole, report["chunks"]);
    report["chunks"]["count"] = chunks.count;
    report["chunks"]["expected"] =
        chunks.expected ? Report(*chunks.expected) : Report();
  }

  absl::Status fault_;
};

}  // namespace

absl::StatusOr<Verdict> Inspect(const Arguments& arguments) {
  TW_ASSIGN_OR_RETURN(const Document document,
                      ReadDocument(arguments.input, arguments.read));
  Report report = {{"path", arguments.input}, {"format", document.format}};
  Inspector inspector;
  inspector.Add(document, report);
  if (arguments.json) {
    std::cout << report.dump(2, ' ', /*ensure_ascii=*/true,
                             Report::error_handler_t::replace)
              << "\n";
  } else {
    PrintReport(report, std::cout);
  }
  TW_RETURN_IF_ERROR(inspector.fault());
  return Verdict::kYes;
}

}  // namespace tensorwire::cli
