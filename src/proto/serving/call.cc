#include "tensorwire/call.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "core/base/errors.h"
#include "tensorwire/http_headers.h"

namespace tensorwire {
namespace {

bool IsTransportHeader(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"accept", "accept-encoding", "connection", "content-encoding",
       "content-length", "content-type", "expect", "host", "http2-settings",
       "keep-alive", "te", "trailer", "transfer-encoding", "upgrade",
       "user-agent"});
  return name.starts_with(':') || name.starts_with("grpc-") ||
         name.starts_with("proxy-") || std::ranges::count(kNames, name) > 0;
}

// At most eight digits and a unit, as gRPC's protocol has it.
absl::StatusOr<CallContext::Clock::duration> ParseGrpcTimeout(
    std::string_view text) {
  constexpr std::string_view kUnits = "HMSmun";
  constexpr std::array kSeconds = {3600.0, 60.0, 1.0, 1e-3, 1e-6, 1e-9};
  constexpr double kCentury = 100 * 365 * 86400.0;  // More could overflow.
  const size_t unit = text.empty() ? kUnits.npos : kUnits.find(text.back());
  const std::string_view digits = text.substr(0, text.size() - 1);
  if (unit == kUnits.npos || digits.empty() || digits.size() > 8 ||
      !std::ranges::all_of(digits, absl::ascii_isdigit)) {
    return internal::Invalid(
        "grpc-timeout is ", internal::Quote(text),
        "; expected up to 8 digits and a unit, such as 2S or 250m");
  }
  int32_t count = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), count);
  return std::chrono::round<CallContext::Clock::duration>(
      std::chrono::duration<double>(
          std::min(count * kSeconds[unit], kCentury)));
}

// A '%' stays, so that what a caller has encoded is not encoded twice.
std::string PercentEncodeUnprintable(std::string_view value) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string encoded;
  for (const char c : value) {
    const auto byte = static_cast<unsigned char>(c);
    if (absl::ascii_isprint(byte)) {
      encoded += c;
    } else {
      encoded += {'%', kDigits[byte / 16], kDigits[byte % 16]};
    }
  }
  return encoded;
}

std::vector<std::string> SplitHeaderList(std::string_view value) {
  std::vector<std::string> items = absl::StrSplit(std::string(value), ',');
  for (std::string& item : items) absl::StripAsciiWhitespace(&item);
  return items;
}

}  // namespace

absl::Status CallContext::status() const {
  if (Clock::now() >= deadline)
    return absl::DeadlineExceededError("the call's deadline has passed");
  if (cancellation.stop_requested())
    return absl::CancelledError("the call was cancelled");
  return absl::OkStatus();
}

absl::Status CallContext::AddReceivedHeader(std::string_view name,
                                            std::string_view value) {
  std::string lower(name);
  absl::AsciiStrToLower(&lower);
  if (lower == "grpc-timeout") {
    TW_ASSIGN_OR_RETURN(const Clock::duration timeout, ParseGrpcTimeout(value));
    deadline = Clock::now() + timeout;
  } else if (!IsTransportHeader(lower)) {
    headers.emplace(std::move(lower), value);
  }
  return absl::OkStatus();
}

absl::Status AddHttpHeaders(std::span<const HttpHeader> headers,
                            CallContext* context) {
  std::set<std::string> of_this_hop;
  for (const HttpHeader& header : headers) {
    if (absl::AsciiStrToLower(std::string(header.name)) != "connection")
      continue;
    for (const std::string& name : SplitHeaderList(header.value))
      of_this_hop.insert(absl::AsciiStrToLower(name));
  }
  CallContext added = *context;
  for (const HttpHeader& header : headers) {
    const std::string name = absl::AsciiStrToLower(std::string(header.name));
    const bool goes_on = !IsTransportHeader(name);
    if (goes_on && of_this_hop.contains(name)) continue;
    if (!goes_on || !name.ends_with("-bin")) {
      TW_RETURN_IF_ERROR(added.AddReceivedHeader(
          name, PercentEncodeUnprintable(header.value)));
      continue;
    }
    for (const std::string& item : SplitHeaderList(header.value)) {
      std::string bytes;
      if (!absl::Base64Unescape(item, &bytes)) {
        return internal::Invalid("the header ", internal::Quote(name),
                                 " must be base64, as its name ends in -bin");
      }
      added.headers.emplace(name, std::move(bytes));
    }
  }
  *context = std::move(added);
  return absl::OkStatus();
}

absl::Status internal::CheckSendable(const CallContext& context) {
  const auto fits_name = [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-' ||
           c == '_' || c == '.';
  };
  for (const auto& [given_name, value] : context.headers) {
    const std::string name = absl::AsciiStrToLower(given_name);
    if (name.empty() || !std::ranges::all_of(name, fits_name)) {
      return Invalid("the header name ", Quote(name),
                     " may have only a-z, 0-9, '-', '_' and '.'");
    }
    if (IsTransportHeader(name))
      return Invalid("the header ", Quote(name), " belongs to the transport");
    // The value may be a secret, so the error leaves it out.
    if (!name.ends_with("-bin") &&
        !std::ranges::all_of(value, absl::ascii_isprint)) {
      return Invalid("the header ", Quote(name),
                     " must be printable ASCII, unless its name ends in -bin");
    }
  }
  return context.status();
}

}  // namespace tensorwire
