#include "tensorwire/call.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"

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

absl::Status internal::CheckSendable(const CallContext& context) {
  const auto fits_name = [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-' ||
           c == '_' || c == '.';
  };
  for (const auto& [name, value] : context.headers) {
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
