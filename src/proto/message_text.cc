#include "proto/message_text.h"

#include <set>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/text.h"
#include "core/unicode.h"
#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/util/json_util.h"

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

bool IsWordCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '-' || c == '+' || c == '.';
}

// The position after the string that opens at `start`.
size_t SkipJsonString(std::string_view json, size_t start) {
  size_t at = start + 1;
  while (at < json.size() && json[at] != json[start]) {
    at += json[at] == '\\' ? 2 : 1;
  }
  return at + 1;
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

absl::StatusOr<std::string_view> RespellJson(
    std::string_view json, int max_depth,
    absl::FunctionRef<std::string_view(std::string_view)> replace,
    std::string& storage) {
  size_t copied = 0;
  int depth = 0;
  for (size_t at = 0; at < json.size();) {
    const char c = json[at];
    if (c == '"' || c == '\'') {
      at = SkipJsonString(json, at);
    } else if (IsWordCharacter(c)) {
      const size_t start = at;
      while (at < json.size() && IsWordCharacter(json[at])) ++at;
      const std::string_view respelled =
          replace(json.substr(start, at - start));
      if (respelled.empty()) continue;
      storage.append(json.substr(copied, start - copied)).append(respelled);
      copied = at;
    } else {
      if (c == ']' || c == '}') depth = std::max(0, depth - 1);
      if ((c == '[' || c == '{') && ++depth > max_depth) {
        return OverLimit(Cat("at byte ", at, ", the JSON nests too deeply"),
                         "max_depth", max_depth);
      }
      ++at;
    }
  }
  if (copied == 0) return json;
  return std::string_view(storage.append(json.substr(copied)));
}

namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// An open JSON list or object.
struct JsonContainer {
  // Returns false if the key was given before, in either spelling.
  bool AddKey(std::string key) {
    const FieldDescriptor* field = nullptr;
    if (type != nullptr && type->options().map_entry()) {
      field = type->map_value();
    } else if (type != nullptr) {
      field = type->FindFieldByName(key);
      if (field == nullptr) field = type->FindFieldByCamelcaseName(key);
      if (field != nullptr) key = std::string(field->name());
    }
    inner_type = field != nullptr ? field->message_type() : nullptr;
    return keys.insert(std::move(key)).second;
  }

  bool is_list;
  const Descriptor* type;        // Null if it is not known.
  const Descriptor* inner_type;  // Of the value that is being read.
  std::set<std::string> keys = {};
};

// Protobuf 3.21 drops a null from a list, flattens a list in a list, and joins
// the lists of a repeated key. The fill rule would then hide that the values
// have moved.
absl::Status CheckContainers(std::string_view json, const Descriptor* type) {
  std::vector<JsonContainer> open;
  std::string_view last_string;
  for (size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    const auto refuse = [&](const auto&... cause) {
      return Invalid("line ", std::ranges::count(json.substr(0, at), '\n') + 1,
                     ": ", cause...);
    };
    const bool in_list = !open.empty() && open.back().is_list;
    if (in_list && (c == '[' || json.substr(at).starts_with("null"))) {
      return refuse("a repeated field cannot hold ",
                    c == '[' ? "a list" : "null");
    }
    if (c == '"' || c == '\'') {
      const size_t end = SkipJsonString(json, at);
      last_string = json.substr(at + 1, end - at - 2);
      at = end - 1;
    } else if (c == ':' && !open.empty() && !last_string.empty()) {
      if (!open.back().AddKey(std::string(last_string))) {
        return refuse(Quote(last_string), " is given twice");
      }
    } else if (c == '[' || c == '{') {
      const Descriptor* const inner =
          open.empty() ? type : open.back().inner_type;
      open.push_back({c == '[', inner, inner});
    } else if ((c == ']' || c == '}') && !open.empty()) {
      open.pop_back();
    }
    if (c == ',' || c == ':') last_string = {};
  }
  return absl::OkStatus();
}

}  // namespace

std::string_view SpellFloat(std::string_view word) {
  if (word == "-0") return "-0.0";  // As an integer it would lose its sign.
  for (const std::string_view quoted :
       {R"("NaN")", R"("Infinity")", R"("-Infinity")"}) {
    if (word == quoted.substr(1, quoted.size() - 2)) return quoted;
  }
  return {};
}

absl::Status ParseJson(std::string_view text, const Limits& limits,
                       google::protobuf::Message& message) {
  std::string decoded;
  TW_ASSIGN_OR_RETURN(text, DecodeSavedText(text, decoded));
  std::string respelled;
  TW_ASSIGN_OR_RETURN(
      text, RespellJson(text, limits.max_depth, SpellFloat, respelled));
  TW_RETURN_IF_ERROR(CheckContainers(text, message.GetDescriptor()));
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
