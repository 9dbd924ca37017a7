#include "io/rest/body.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "core/codec/tensor_scan.h"
#include "io/file/binary_fields.h"

namespace tensorwire::internal {

absl::Status RestBody::ForEachMember(MemberVisitor visit) {
  using enum JsonToken::Kind;
  TW_RETURN_IF_ERROR(CheckMessageSize(std::ssize(json_), limits_));
  converted_.clear();
  TW_ASSIGN_OR_RETURN(const std::string_view text,
                      DecodeSavedText(json_, converted_));
  cursor_.Start(text);
  if (cursor_.Next().kind != kObjectStart) {
    TW_RETURN_IF_ERROR(cursor_.status());
    return Invalid("the body must be a JSON object");
  }
  std::set<std::string> seen;
  while (cursor_.Peek().kind == kKey) {
    const auto [key, is_new] = seen.emplace(cursor_.Next().text);
    if (!is_new) return Invalid("the body has ", Quote(*key), " twice");
    TW_RETURN_IF_ERROR(
        CheckIndexSize(seen.size() * sizeof(std::string), limits_));
    absl::Status status;
    if (*key != "signature_name") {
      status = visit(*key);
    } else if (cursor_.Peek().kind == kString) {
      signature_name_ = cursor_.Next().text;
    } else {
      status = Invalid("'signature_name' must be a string");
    }
    if (!status.ok()) TW_RETURN_IF_ERROR(RefuseOipRestBody(text));
    TW_RETURN_IF_ERROR(cursor_.status());
    TW_RETURN_IF_ERROR(status);
  }
  cursor_.Next();
  return cursor_.ExpectEnd();
}

absl::Status RestBody::VisitItem(int64_t row, TensorVisitor visit) {
  using enum JsonToken::Kind;
  const JsonToken first = cursor_.Next();
  if (first.kind != kObjectStart || cursor_.Peek().text == "b64")
    return visit(std::nullopt, row, first);
  while (cursor_.Peek().kind == kKey) {
    const std::string name(cursor_.Next().text);
    TW_RETURN_IF_ERROR(visit(name, row, cursor_.Next()));
  }
  cursor_.Next();
  return cursor_.status();
}

absl::StatusOr<int64_t> RestBody::ForEachTensor(RestForm form,
                                                TensorVisitor visit) {
  if (form == RestForm::kColumns) {
    TW_RETURN_IF_ERROR(VisitItem(0, visit));
    return 1;
  }
  if (cursor_.Next().kind != JsonToken::Kind::kListStart)
    return Invalid("'instances' and 'predictions' must be lists");
  int64_t rows = 0;
  while (cursor_.Peek().kind != JsonToken::Kind::kListEnd)
    TW_RETURN_IF_ERROR(VisitItem(rows++, visit));
  cursor_.Next();
  return rows;
}

absl::StatusOr<std::set<std::string>> RestBody::Survey() {
  std::set<std::string> keys;
  TW_RETURN_IF_ERROR(ForEachMember([&](const std::string& key) {
    keys.insert(key);
    return cursor_.Skip(cursor_.Next());
  }));
  return keys;
}

absl::Status RefuseOipRestBody(std::string_view bytes) {
  constexpr size_t kLookedAt = 4096;
  std::string head(bytes.substr(0, kLookedAt));
  std::erase_if(head, absl::ascii_isspace);
  const size_t list =
      std::min(head.find(R"("inputs":[{")"), head.find(R"("outputs":[{")"));
  const auto follows = [&](const char* key) {
    return head.find(key, list) != std::string::npos;
  };
  // Neither the metadata nor the proto3 JSON of a call has these keys.
  if (!head.starts_with('{') || follows(R"("instances":)") ||
      std::ranges::none_of(std::array{R"("data":)", R"("binary_data_size":)"},
                           follows))
    return absl::OkStatus();
  return Invalid(
      "it looks like a REST body of the Open Inference Protocol, which "
      "tensorwire takes over gRPC only");
}

}  // namespace tensorwire::internal
