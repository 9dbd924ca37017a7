#ifndef TENSORWIRE_TESTING_MESSAGE_MATCHERS_H_
#define TENSORWIRE_TESTING_MESSAGE_MATCHERS_H_

// GoogleMock matchers that compare Examples and Predict messages by value. A
// matcher copies what it expects, and is thread-safe.
//
// Both sides may be serialized bytes, a generated message of ours or of
// TensorFlow's, a native request or response, or a StatusOr of one of these.
//
//   EXPECT_THAT(client.Predict(request), ResponseNear(expected, {.absolute =
//   1e-6}));

#include <concepts>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>

#include "gmock/gmock.h"
#include "tensorwire/serving.h"

namespace tensorwire {
namespace internal {

template <typename T>
absl::StatusOr<std::string> Serialized(const T& subject) {
  if constexpr (requires { subject.status().ok(); }) {
    if (!subject.ok()) return subject.status();
    return Serialized(*subject);
  } else if constexpr (PredictMessage<T>) {
    return Encode(subject);
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    return std::string(subject);
  } else {
    return subject.SerializeAsString();
  }
}

enum class MessageKind { kExample, kRequest, kResponse };

class MessageMatcher {
 public:
  using is_gtest_matcher = void;

  MessageMatcher(MessageKind kind, absl::StatusOr<std::string> expected,
                 const Tolerance& tolerance)
      : kind_(kind), expected_(std::move(expected)), tolerance_(tolerance) {}

  template <typename T>
  bool MatchAndExplain(const T& subject, std::ostream* explanation) const {
    return Explain(Serialized(subject), explanation);
  }
  void DescribeTo(std::ostream* out) const;
  void DescribeNegationTo(std::ostream* out) const;

 private:
  bool Explain(const absl::StatusOr<std::string>& actual,
               std::ostream* explanation) const;

  MessageKind kind_;
  absl::StatusOr<std::string> expected_;
  Tolerance tolerance_;
};

}  // namespace internal

namespace testing {

using MessageMatcher = internal::MessageMatcher;

// Examples or SequenceExamples with the same features, in any order and
// encoding.
template <typename T>
MessageMatcher ExampleNear(const T& expected, const Tolerance& tolerance) {
  return {internal::MessageKind::kExample, internal::Serialized(expected),
          tolerance};
}
template <typename T>
MessageMatcher ExampleEq(const T& expected) {
  return ExampleNear(expected, {});
}

// The tensors by value, and every other field exactly.
template <typename T>
MessageMatcher RequestEq(const T& expected) {
  return {internal::MessageKind::kRequest, internal::Serialized(expected), {}};
}
template <typename T>
MessageMatcher ResponseNear(const T& expected, const Tolerance& tolerance) {
  return {internal::MessageKind::kResponse, internal::Serialized(expected),
          tolerance};
}
template <typename T>
MessageMatcher ResponseEq(const T& expected) {
  return ResponseNear(expected, {});
}

}  // namespace testing
}  // namespace tensorwire

#endif  // TENSORWIRE_TESTING_MESSAGE_MATCHERS_H_
