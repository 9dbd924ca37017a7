#ifndef TENSORWIRE_TESTING_STATUS_MATCHERS_H_
#define TENSORWIRE_TESTING_STATUS_MATCHERS_H_

// Assertions on an absl::Status or StatusOr, which print the error when they
// fail. Thread-safe.
//
//   TW_ASSERT_OK_AND_ASSIGN(const Tensor tensor, Decode(bytes));
//   EXPECT_THAT(Decode("x"), StatusIs(absl::StatusCode::kInvalidArgument));

#include <string>
#include <utility>

#include "gmock/gmock.h"
#include "tensorwire/status.h"

namespace tensorwire {
namespace internal {

inline absl::Status StatusIn(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusIn(const absl::StatusOr<T>& result) {
  return result.status();
}

MATCHER_P2(HasStatus, code, message,
           "has the status " + absl::StatusCodeToString(code)) {
  const absl::Status status = StatusIn(arg);
  *result_listener << "whose status is " << status;
  return status.code() == code &&
         message.Matches(std::string(status.message()));
}

}  // namespace internal

namespace testing {

inline auto StatusIs(
    absl::StatusCode code,
    const ::testing::Matcher<const std::string&>& message = ::testing::_) {
  return internal::HasStatus(code, message);
}
inline auto IsOk() { return StatusIs(absl::StatusCode::kOk); }

}  // namespace testing
}  // namespace tensorwire

#define TW_EXPECT_OK(...)                                    \
  EXPECT_THAT(::tensorwire::internal::StatusIn(__VA_ARGS__), \
              ::tensorwire::testing::IsOk())
#define TW_ASSERT_OK(...)                                    \
  ASSERT_THAT(::tensorwire::internal::StatusIn(__VA_ARGS__), \
              ::tensorwire::testing::IsOk())
#define TW_ASSERT_OK_AND_ASSIGN(target, ...) \
  TW_INTERNAL_ASSERT_ASSIGN(TW_INTERNAL_NAME(__COUNTER__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define TW_INTERNAL_ASSERT_ASSIGN(result, target, ...) \
  auto result = (__VA_ARGS__);                         \
  TW_ASSERT_OK(result);                                \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // TENSORWIRE_TESTING_STATUS_MATCHERS_H_
