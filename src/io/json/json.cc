#include "io/json/json.h"

#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "proto/message/json_scan.h"

namespace tensorwire::internal {

absl::StatusOr<Json> ParsePlainJson(std::string_view text,
                                    const Limits& limits) {
  std::string decoded;
  TW_ASSIGN_OR_RETURN(text, DecodeSavedText(text, decoded));
  std::string respelled;
  TW_ASSIGN_OR_RETURN(
      text, RespellJson(text, limits.max_depth, SpellFloat, respelled));
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    return Invalid("not valid JSON: ",
                   Printable(cause.substr(cause.find(' ') + 1, 300)));
  }
}

std::string JsonString(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace tensorwire::internal
