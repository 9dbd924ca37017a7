#include "absl/strings/ascii.h"
#include "io/document/format.h"
#include "tensorwire/json.h"

namespace tensorwire::internal {
namespace {

bool StartsLikeValues(std::string_view head) {
  std::string text = LeadingText(head);
  std::erase_if(text, absl::ascii_isspace);
  const auto starts = [&](std::string_view start) {
    return text.starts_with(start);
  };
  constexpr auto kStarts = std::to_array<std::string_view>(
      {"[", "\"", "-", "true", "false", "NaN", "Infinity", R"({"indices")",
       R"({"values")", R"({"dense_shape")", R"({"b64")", R"({"real")",
       R"({"imag")"});
  return std::ranges::any_of(kStarts, starts) ||
         (!text.empty() &&
          text.find_first_not_of("0123456789.eE+-") == std::string::npos);
}

absl::StatusOr<Document> ReadValues(const SharedBytes& bytes,
                                    const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(
      Value value,
      FromJson(bytes.bytes, {options.dtype, options.spec, options.limits}));
  return LoneValue(std::move(value));
}

absl::Status WriteValues(const Document& document, Sink& sink,
                         const WriteOptions& options) {
  TW_ASSIGN_OR_RETURN(const Value value, OnlyPlainValue(document.values()));
  TW_RETURN_IF_ERROR(std::visit(
      [&](const auto& one) { return WriteJson(one, &sink, {options.limits}); },
      value));
  return sink.Write("\n");
}

}  // namespace

extern const Format kValuesFormat = {
    .name = "values",
    .extensions = {".json"},
    .summary = "plain JSON: nested lists, or a sparse object",
    .holds = Holds::kValue,
    .resembles = StartsLikeValues,
    .read = ReadWhole<ReadValues>,
    .write = WriteValues};

}  // namespace tensorwire::internal
