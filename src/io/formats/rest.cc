// The bodies of Serving's REST API.

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "io/document/entries.h"
#include "io/document/format.h"
#include "io/document/message_type.h"
#include "io/rest/body.h"
#include "proto/message/reflection.h"
#include "tensorwire/oip.h"

namespace tensorwire::internal {
namespace {

std::string CompactHead(std::string_view head) {
  std::string text = LeadingText(head);
  std::erase_if(text, absl::ascii_isspace);
  return text.starts_with('{') ? text : "";
}

bool StartsLikeRestRows(std::string_view head) {
  const std::string text = CompactHead(head);
  return std::ranges::any_of(
      std::array{R"("instances":[)", R"("predictions":[)", R"("examples":[)",
                 R"("results":[)", R"({"error":")"},
      [&](const char* mark) { return text.find(mark) != std::string::npos; });
}

// In proto3 JSON the same keys hold objects of objects.
bool StartsLikeRestColumns(std::string_view head) {
  const std::string text = CompactHead(head);
  const size_t key =
      std::min(text.find(R"("inputs":)"), text.find(R"("outputs":)"));
  if (key == std::string::npos || text.find('{', 1) < key) return false;
  std::string_view value =
      std::string_view(text).substr(text.find(':', key) + 1);
  // The Open Inference Protocol has lists of objects.
  if (value.starts_with("[{")) return value.starts_with(R"([{"b64")");
  if (!value.starts_with('{')) return true;
  const size_t name_end = value.find("\":");
  if (name_end == std::string_view::npos || value.starts_with("{}"))
    return false;
  value.remove_prefix(name_end + 2);
  return !value.starts_with('{') || value.starts_with(R"({"b64")");
}

absl::StatusOr<Document> ReadRestFile(const SharedBytes& bytes,
                                      const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(NamedValues values,
                      ReadUntypedRest(bytes.bytes, options.limits));
  if (values.size() == 1 && values.contains(""))
    return LoneValue(std::move(values[""]));
  Values named = {.named = true};
  for (auto& [name, value] : values)
    named.entries.push_back(Entry::Of(name, std::move(value)));
  return named;
}

absl::StatusOr<std::string> RestTextOf(const Document& document, RestForm form,
                                       const WriteOptions& options) {
  const google::protobuf::Message* const message = ParsedIn(document);
  const std::string type = message != nullptr ? TypeName(*message) : "";
  if (type == "PredictRequest" || type == "ModelInferRequest") {
    const RequestDecodeOptions decode = {.limits = options.limits};
    TW_ASSIGN_OR_RETURN(
        const PredictRequest request,
        type == "PredictRequest"
            ? FromProto(MessageIn<v1::PredictRequest>(document), decode)
            : FromProto(MessageIn<v1::ModelInferRequest>(document), decode));
    if (options.on_omission && !request.output_filter.empty())
      options.on_omission("a REST body has no place for the output filter");
    return ToRestJson(request, form, options.limits);
  }
  if (type == "ClassificationRequest" || type == "RegressionRequest") {
    TW_ASSIGN_OR_RETURN(const ExampleRequest request,
                        DecodeExampleRequest(Deterministic(*message)));
    return ToRestJson(request);
  }
  if (type == "ClassificationResponse")
    return ToRestJson(
        static_cast<const v1::ClassificationResponse&>(*message).result());
  if (type == "RegressionResponse")
    return ToRestJson(
        static_cast<const v1::RegressionResponse&>(*message).result());
  NamedValues outputs;
  for (const Entry& entry : document.values().entries) {
    TW_ASSIGN_OR_RETURN(outputs[entry.name],
                        LoadPlain(document.values(), entry));
  }
  return RestReplyOf(outputs, form, options.limits);
}

template <RestForm kForm>
absl::Status WriteRestFile(const Document& document, Sink& sink,
                           const WriteOptions& options) {
  TW_ASSIGN_OR_RETURN(const std::string text,
                      RestTextOf(document, kForm, options));
  TW_RETURN_IF_ERROR(sink.Write(text));
  return sink.Write("\n");
}

}  // namespace

extern const Format kRestRowsFormat = {
    .name = "rest-rows",
    .extensions = {".json"},
    .summary = "Serving's REST JSON, in rows",
    .holds = Holds::kValue,
    .resembles = StartsLikeRestRows,
    .read = ReadWhole<ReadRestFile>,
    .write = WriteRestFile<RestForm::kRows>,
    .rest_form = RestForm::kRows};

extern const Format kRestColumnsFormat = {
    .name = "rest-columns",
    .extensions = {".json"},
    .summary = "Serving's REST JSON, in columns",
    .holds = Holds::kValue,
    .resembles = StartsLikeRestColumns,
    .read = ReadWhole<ReadRestFile>,
    .write = WriteRestFile<RestForm::kColumns>,
    .rest_form = RestForm::kColumns};

}  // namespace tensorwire::internal
