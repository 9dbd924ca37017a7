#ifndef TENSORWIRE_TESTING_MESSAGE_MATCHERS_H_
#define TENSORWIRE_TESTING_MESSAGE_MATCHERS_H_

// GoogleMock matchers that compare Examples and Predict messages by value. A
// matcher copies what it expects, and is thread-safe.
//
// Both sides may be serialized bytes, a generated message of ours or of
// TensorFlow's, a native request or response, or a StatusOr of one of these.
// An error, or a message of another type, fails the test even under Not().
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
#include "tensorwire/testing/failures.h"

namespace tensorwire {
namespace internal {

enum class MessageKind { kExample, kRequest, kResponse };

absl::Status CheckKind(MessageKind kind,
                       const google::protobuf::Descriptor& type);

template <typename T>
absl::StatusOr<std::string> Serialized(MessageKind kind, const T& subject) {
  if constexpr (requires { subject.status().ok(); }) {
    if (!subject.ok()) return subject.status();
    return Serialized(kind, *subject);
  } else if constexpr (OneOf<T, PredictRequest, PredictResponse>) {
    TW_RETURN_IF_ERROR(
        CheckKind(kind, std::same_as<T, PredictRequest>
                            ? *v1::PredictRequest::descriptor()
                            : *v1::PredictResponse::descriptor()));
    return Encode(subject);
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    return std::string(subject);
  } else {
    TW_RETURN_IF_ERROR(CheckKind(kind, *subject.GetDescriptor()));
    return subject.SerializeAsString();
  }
}

class MessageMatcher : public KitMatcher {
 public:
  template <typename T>
  MessageMatcher(MessageKind kind, const T& expected,
                 const Tolerance& tolerance)
      : kind_(kind),
        expected_(Serialized(kind, expected)),
        tolerance_(tolerance) {}

  template <typename T>
  bool MatchAndExplain(const T& subject, std::ostream* explanation) const {
    return Explain(Serialized(kind_, subject), explanation);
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
  return {internal::MessageKind::kExample, expected, tolerance};
}
template <typename T>
MessageMatcher ExampleEq(const T& expected) {
  return ExampleNear(expected, {});
}

// The tensors by value, and every other field exactly.
template <typename T>
MessageMatcher RequestEq(const T& expected) {
  return {internal::MessageKind::kRequest, expected, {}};
}
template <typename T>
MessageMatcher ResponseNear(const T& expected, const Tolerance& tolerance) {
  return {internal::MessageKind::kResponse, expected, tolerance};
}
template <typename T>
MessageMatcher ResponseEq(const T& expected) {
  return ResponseNear(expected, {});
}

}  // namespace testing
}  // namespace tensorwire

#endif  // TENSORWIRE_TESTING_MESSAGE_MATCHERS_H_
