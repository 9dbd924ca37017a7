#ifndef TENSORWIRE_STATUS_H_
#define TENSORWIRE_STATUS_H_

// Helpers for passing errors on. The functions are thread-safe.
//
// Branch on an error's code, never on its text:
//   kInvalidArgument     input or an argument is malformed, or does not match
//   kDataLoss            a file or a stream is damaged or incomplete
//   kResourceExhausted   a limit is passed, or memory or disk has run out
//   kNotFound            no file, entry, signature or input has that name
//   kOutOfRange          a buffer is too small, or an index too large
//   kUnimplemented       valid in its format, but not supported
//   kFailedPrecondition  a writer is used after Close, or never closed
//   kAborted             the input changed while it was being read
// Other failures of the system have abseil's code for their errno. An error can
// also carry a suggested fix: see remedy.h.

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace tensorwire {

// Returns `status` with "`where`: " before its message, and all its payloads.
// OK stays OK.
absl::Status Annotate(const absl::Status& status, std::string_view where);

template <typename T>
absl::StatusOr<T> Annotate(absl::StatusOr<T> result, std::string_view where) {
  if (result.ok()) return result;
  return Annotate(result.status(), where);
}

// Makes any bytes safe to print on a terminal: control characters, direction
// overrides and bytes that are not UTF-8 become \xNN.
std::string Printable(std::string_view text);

}  // namespace tensorwire

// Returns the status from the enclosing function, unless it is OK.
#define TW_RETURN_IF_ERROR(expression) \
  TW_INTERNAL_RETURN(TW_INTERNAL_NAME(__COUNTER__), expression)

// Assigns the value of a StatusOr, or returns its error from the enclosing
// function: TW_ASSIGN_OR_RETURN(Tensor tensor, Decode(bytes));
#define TW_ASSIGN_OR_RETURN(target, ...) \
  TW_INTERNAL_ASSIGN(TW_INTERNAL_NAME(__COUNTER__), target, __VA_ARGS__)

#define TW_INTERNAL_PASTE(number) tw_result_##number
#define TW_INTERNAL_NAME(number) TW_INTERNAL_PASTE(number)
// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are declarations.
#define TW_INTERNAL_RETURN(status, expression)                             \
  do {                                                                     \
    if (::absl::Status status = (expression); !status.ok()) return status; \
  } while (false)
#define TW_INTERNAL_ASSIGN(result, target, ...)        \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // TENSORWIRE_STATUS_H_
