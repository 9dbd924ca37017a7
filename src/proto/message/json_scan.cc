#include "proto/message/json_scan.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "core/base/errors.h"
#include "google/protobuf/descriptor.pb.h"
#include "proto/message/reflection.h"

namespace tensorwire::internal {
namespace {

using google::protobuf::FieldDescriptor;

bool IsWordCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '-' || c == '+' || c == '.' || c == '_';
}

// Protobuf takes single quotes too.
bool IsQuote(char c) { return c == '"' || c == '\''; }

// The string, bare word or single character that starts at `start`.
std::string_view TokenAt(std::string_view json, size_t start) {
  size_t at = start + 1;
  if (IsQuote(json[start])) {
    while (at < json.size() && json[at] != json[start]) {
      at += json[at] == '\\' ? 2 : 1;
    }
    ++at;
  } else if (IsWordCharacter(json[start])) {
    while (at < json.size() && IsWordCharacter(json[at])) ++at;
  }
  return json.substr(start, at - start);
}

// C's escapes differ from JSON's only in characters that no field name has.
std::string Unquoted(std::string_view token) {
  if (token.size() < 2 || !IsQuote(token[0])) return std::string(token);
  token = token.substr(1, token.size() - 2);
  std::string text;
  return absl::CUnescape(ToAbsl(token), &text) ? text : std::string(token);
}

// These types have JSON forms of their own.
bool IsWellKnown(const google::protobuf::Descriptor& type) {
  return type.file()->package() == "google.protobuf";
}

// An open JSON list or object.
struct JsonContainer {
  // Returns false if the key was given before, in either spelling.
  bool AddKey(std::string key) {
    const FieldDescriptor* field = nullptr;
    if (type != nullptr && type->options().map_entry()) {
      field = type->map_value();
    } else if (type != nullptr && !IsWellKnown(*type)) {
      field = type->FindFieldByName(key);
      if (field == nullptr) field = type->FindFieldByCamelcaseName(key);
      if (field != nullptr) key = std::string(field->name());
    }
    inner_type = field != nullptr ? field->message_type() : nullptr;
    awaits_type_url = key == "@type" && type != nullptr &&
                      type->full_name() == "google.protobuf.Any";
    return keys.insert(std::move(key)).second;
  }

  void AddString(std::string_view token) {
    if (!std::exchange(awaits_type_url, false)) return;
    const std::string url = Unquoted(token);
    type = FindTypeInAnyPackage(url.substr(url.rfind('/') + 1));
  }

  bool is_list;
  bool is_free_form;  // Part of a Struct, which holds any JSON.
  const google::protobuf::Descriptor* type;  // Null if it is not known.
  const google::protobuf::Descriptor*
      inner_type;  // Of the value that is being read.
  bool awaits_type_url = false;
  std::set<std::string> keys = {};
};

}  // namespace

absl::StatusOr<std::string_view> RespellJson(
    std::string_view json, int max_depth,
    absl::FunctionRef<std::string_view(std::string_view)> replace,
    std::string& storage) {
  size_t copied = 0;
  int depth = 0;
  for (size_t at = 0; at < json.size();) {
    const char c = json[at];
    const std::string_view token = TokenAt(json, at);
    if (c == ']' || c == '}') depth = std::max(0, depth - 1);
    if ((c == '[' || c == '{') && ++depth > max_depth) {
      return OverLimit(Cat("at byte ", at, ", the JSON nests too deeply"),
                       "max_depth", max_depth);
    }
    const std::string_view respelled = IsWordCharacter(c) ? replace(token) : "";
    if (!respelled.empty()) {
      storage.append(json.substr(copied, at - copied)).append(respelled);
      copied = at + token.size();
    }
    at += token.size();
  }
  if (copied == 0) return json;
  return std::string_view(storage.append(json.substr(copied)));
}

std::string_view SpellFloat(std::string_view word) {
  if (word == "-0") return "-0.0";  // As an integer it would lose its sign.
  for (const std::string_view quoted :
       {R"("NaN")", R"("Infinity")", R"("-Infinity")"}) {
    if (word == quoted.substr(1, quoted.size() - 2)) return quoted;
  }
  return {};
}

absl::Status CheckJsonStructure(std::string_view json,
                                const google::protobuf::Descriptor& type) {
  std::vector<JsonContainer> open;
  std::string_view previous;
  std::string_view token;
  for (size_t at = 0; at < json.size(); at += token.size()) {
    token = TokenAt(json, at);
    const char c = token[0];
    if (absl::ascii_isspace(c)) continue;
    const auto refuse = [&](const auto&... cause) {
      return Invalid("line ", std::ranges::count(json.substr(0, at), '\n') + 1,
                     ": ", cause...);
    };
    if (previous.empty() && c != '{' && !IsWellKnown(type)) {
      return refuse("expected a JSON object, not ", Quote(token));
    }
    if (!open.empty() && open.back().is_list && !open.back().is_free_form &&
        (c == '[' || token == "null")) {
      return refuse("a repeated field cannot hold ",
                    c == '[' ? "a list" : "null");
    }
    if (c == '[' || c == '{') {
      const google::protobuf::Descriptor* const inner =
          open.empty() ? &type : open.back().inner_type;
      const bool in_struct = !open.empty() && open.back().is_free_form;
      const bool is_free_form =
          in_struct || (inner != nullptr && inner->file()->name() ==
                                                "google/protobuf/struct.proto");
      open.push_back({c == '[', is_free_form, inner, inner});
    } else if (open.empty()) {
      break;
    } else if (c == ']' || c == '}') {
      open.pop_back();
    } else if (IsQuote(c)) {
      open.back().AddString(token);
    } else if (c == ':' && !open.back().AddKey(Unquoted(previous))) {
      return refuse(Quote(Unquoted(previous)), " is given twice");
    }
    previous = token;
  }
  return token.empty() ? Invalid("it is empty") : absl::OkStatus();
}

}  // namespace tensorwire::internal
