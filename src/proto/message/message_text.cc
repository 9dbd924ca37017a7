#include "proto/message/message_text.h"

#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/util/json_util.h"
#include "proto/message/json_scan.h"

namespace tensorwire::internal {
namespace {

constexpr size_t kLongestCause = 300;

class FirstError : public google::protobuf::io::ErrorCollector {
 public:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int column, absl::string_view cause) override {
#else
  void AddError(int line, int column, const std::string& cause) override {
#endif
    if (!text_.empty()) return;
    text_ = Cat("line ", line + 1, ", column ", column + 1, ": ",
                Printable(ToStd(cause).substr(0, kLongestCause)));
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

// Protobuf quotes the input over several lines.
std::string OneLine(std::string_view cause) {
  return Printable(cause.substr(0, std::min(cause.find('\n'), kLongestCause)));
}

}  // namespace

absl::Status ParseText(std::string_view text, UnknownFields unknown_fields,
                       const Limits& limits,
                       google::protobuf::Message& message) {
  std::string storage;
  TW_ASSIGN_OR_RETURN(text, DecodeSavedText(text, storage));
  google::protobuf::io::ArrayInputStream stream(text.data(),
                                                static_cast<int>(text.size()));
  FirstError error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit(limits.max_depth);
  parser.AllowUnknownField(unknown_fields == UnknownFields::kSkip);
  if (parser.Parse(&stream, &message)) return absl::OkStatus();
  if (error.text().find("too deep") != std::string::npos) {
    return OverLimit("messages nest too deeply", "max_depth", limits.max_depth);
  }
  return Invalid(error.text());
}

absl::Status ParseJson(std::string_view text, const Limits& limits,
                       google::protobuf::Message& message) {
  std::string decoded;
  TW_ASSIGN_OR_RETURN(text, DecodeSavedText(text, decoded));
  std::string respelled;
  TW_ASSIGN_OR_RETURN(
      text, RespellJson(text, limits.max_depth, SpellFloat, respelled));
  TW_RETURN_IF_ERROR(CheckJsonStructure(text, *message.GetDescriptor()));
  const auto status = google::protobuf::util::JsonStringToMessage(
      {text.data(), text.size()}, &message);
  if (status.ok()) return absl::OkStatus();
  return Invalid(OneLine(ToStd(status.message())));
}

absl::StatusOr<std::string> PrintJson(
    const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  std::string json;
  const auto status =
      google::protobuf::util::MessageToJsonString(message, &json, options);
  if (status.ok()) return json;
  return Invalid("cannot write JSON: ", OneLine(ToStd(status.message())));
}

}  // namespace tensorwire::internal
