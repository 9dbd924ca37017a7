#include <array>

#include "fuzz/checks.h"
#include "fuzz/targets.h"
#include "proto/example/owned_example.h"
#include "proto/message/reflection.h"
#include "tensorwire/example.h"
#include "tensorwire/example_calls.h"
#include "tensorwire/v1/example.pb.h"

namespace tensorwire::fuzz {
namespace {

template <typename Values>
void RequireValues(const Value& column, const Values& expected) {
  const Tensor flat = Flatten(column)[0];
  const Tensor wanted = Tensor::CopyOf(expected, flat.shape()).value();
  Require(!FindDifference(flat, wanted),
          "a feature's values differ from libprotobuf's");
}

void RequireFeature(const Value& column, const v1::Feature& feature) {
  if (feature.has_bytes_list())
    RequireValues(column, feature.bytes_list().value());
  if (feature.has_float_list())
    RequireValues(column, feature.float_list().value());
  if (feature.has_int64_list())
    RequireValues(column, feature.int64_list().value());
}

}  // namespace

void FuzzExample(std::string_view input) {
  std::ignore = DecodeExampleRequest(input, {.limits = kLimits});
  std::ignore = DecodeMultiInferenceRequest(input, {.limits = kLimits});
  v1::SequenceExample message;
  const bool parsed = Parses(input, message);
  Require(internal::OwnedExample::Parse(input, /*with_lists=*/true, {}).ok() ==
              parsed,
          "the careful reader and libprotobuf disagree");
  // Twice, as the scanner learns from the first.
  const absl::StatusOr<Table> twice = ParseExamples(std::array{input, input});
  Require(parsed || !twice.ok(),
          "libprotobuf refuses an Example that we accept");
  if (!parsed) return;
  const size_t whole_size = message.ByteSizeLong();
  message.DiscardUnknownFields();
  const std::string plain = internal::Deterministic(message);
  // A record of another message is refused.
  if (!twice.ok() && plain.size() < whole_size) return;
  const absl::StatusOr<Table> expected =
      ParseExamples(std::array<std::string_view, 2>{plain, plain});
  // The steps of a feature list may differ in kind, which makes no column.
  Require(twice.ok() == expected.ok() &&
              (twice.ok() || message.has_feature_lists()),
          "we refuse an Example that libprotobuf accepts");
  if (!twice.ok()) return;
  Require(twice->size() == expected->size(), "the layout changes the columns");
  for (const auto& [name, column] : *expected) {
    Require(!FindDifference(twice->at(name).value(), column.value()),
            "the layout changes the values");
  }
  const NamedValues once = ParseExamples(std::array{input}).value();
  for (const auto& [name, feature] : message.context().feature())
    RequireFeature(once.at(name), feature);
  std::ignore = EncodeExamples(*twice);
}

void FuzzJsonLines(std::string_view input) {
  const auto rewrite = [](std::string_view lines,
                          const char* format) -> absl::StatusOr<std::string> {
    TW_ASSIGN_OR_RETURN(
        const Document document,
        ReadDocument(InputFile(SharedBytes{lines, nullptr}), "-",
                     {.format = "jsonl", .limits = kLimits}));
    StringSink sink;
    TW_RETURN_IF_ERROR(
        WriteDocument(document, &sink, {.format = format, .limits = kLimits}));
    return sink.bytes();
  };
  UseFile(input, {.format = "jsonl"});
  std::ignore = rewrite(input, "twa");
  if (const auto lines = rewrite(input, "jsonl"); lines.ok()) {
    Require(rewrite(*lines, "jsonl") == lines,
            "our own JSON Lines change when they are read");
  }
}

}  // namespace tensorwire::fuzz
