#ifndef TENSORWIRE_TESTING_FAILURES_H_
#define TENSORWIRE_TESTING_FAILURES_H_

// Not part of the API: how the matchers of this kit fail.

#include <concepts>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace tensorwire::internal {

// For a subject or an expected value that cannot be compared at all. It fails
// the running test, as a mere mismatch would pass under Not(). Returns `why`.
std::string FailTest(std::string why);

// `text` with at most `max_lines` lines, and none of them very long.
std::string Shortened(std::string_view text, int max_lines);

// What the matchers derive from.
struct KitMatcher {
  using is_gtest_matcher = void;
};

// Whether a matcher is one of ours, or is made from one, as by Not or AllOf.
template <typename Matcher>
inline constexpr bool kHasKitMatcher = std::derived_from<Matcher, KitMatcher>;
template <template <typename...> typename Outer, typename... Inner>
inline constexpr bool kHasKitMatcher<Outer<Inner...>> =
    (kHasKitMatcher<Inner> || ...);  // NOLINT(misc-redundant-expression)

}  // namespace tensorwire::internal

// EXPECT_THAT prints its subject whole, which for bytes or a message can be
// megabytes. GoogleTest has no public way to change how a std::string prints,
// so this replaces its formatter, for our matchers only.
template <typename M>
  requires tensorwire::internal::kHasKitMatcher<M>
class testing::internal::PredicateFormatterFromMatcher<M> {
 public:
  explicit PredicateFormatterFromMatcher(M matcher)
      : matcher_(std::move(matcher)) {}

  template <typename T>
  AssertionResult operator()(const char* expression, const T& subject) const {
    using ::tensorwire::internal::Shortened;
    const Matcher<const T&> matcher = SafeMatcherCast<const T&>(matcher_);
    StringMatchResultListener listener;
    if (matcher.MatchAndExplain(subject, &listener)) return AssertionSuccess();
    std::ostringstream expected;
    matcher.DescribeTo(&expected);
    const std::string explanation = Shortened(listener.str(), 60);
    return AssertionFailure()
           << "Value of: " << expression
           << "\nExpected: " << Shortened(expected.str(), 20)
           << "\n  Actual: " << Shortened(PrintToString(subject), 20)
           << (explanation.empty() ? "" : ", ") << explanation;
  }

 private:
  M matcher_;
};

#endif  // TENSORWIRE_TESTING_FAILURES_H_
