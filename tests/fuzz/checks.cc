#include "fuzz/checks.h"

#include <cstdlib>
#include <iostream>

#include "io/document/record_source.h"
#include "tensorwire/report.h"

namespace tensorwire::fuzz {

void Require(bool condition, std::string_view what) {
  if (condition) return;
  std::cerr << "finding: " << what << "\n";
  std::abort();
}

bool Parses(std::string_view bytes, google::protobuf::Message& message) {
  return ParseMessage(bytes, MessageFormat::kBinary, &message).ok();
}

void UseValue(const Value& value) {
  for (const Tensor& part : Flatten(value)) {
    Require(Summarize(part).bytes >= 0, "a negative size");
  }
  for (const char* format : {"values", "twa"}) {
    StringSink sink;
    std::ignore = WriteDocument({.entries = {Entry::Of("value", value)}}, &sink,
                                {.format = format, .limits = kLimits});
  }
  const auto* const composite = std::get_if<Composite>(&value);
  if (composite == nullptr) return;
  Require(!ToString(*composite).empty(), "a composite prints as nothing");
  std::ignore = composite->ToDense({.limits = kLimits});
  std::ignore = composite->Field("values");
  for (const CompositeForm form :
       {CompositeForm::kVariant, CompositeForm::kRaggedRows}) {
    std::ignore = SerializeComposite(*composite, form);
  }
}

void UseFile(std::string_view input, const ReadOptions& options) {
  ReadOptions limited = options;
  limited.limits = kLimits;
  const absl::StatusOr<Document> document =
      ReadDocument(InputFile(SharedBytes{input, nullptr}), "input", limited);
  if (!document.ok()) return;
  for (const Entry& entry : document->values().entries) {
    if (const absl::StatusOr<Value> value = entry.load(); value.ok()) {
      UseValue(*value);
    }
  }
  if (document->message() != nullptr ||
      (document->records() != nullptr &&
       document->records()->source().has_columns())) {
    StringSink sink;
    std::ignore = WriteSummary(*document, &sink);
  }
  if (document->model() == nullptr) return;
  for (const MetaGraph& graph : document->model()->model.meta_graphs) {
    Require(CompareSignatures(graph.signatures, graph.signatures).empty(),
            "a model differs from itself");
    for (const auto& [name, signature] : graph.signatures) {
      std::ignore = BindInputs(signature, {});
    }
  }
}

}  // namespace tensorwire::fuzz
