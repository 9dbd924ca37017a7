#ifndef TENSORWIRE_TESTING_MATCHERS_H_
#define TENSORWIRE_TESTING_MATCHERS_H_

// GoogleMock matchers that compare tensors by value: equal tensors are often
// unequal protos. A matcher copies what it expects, and is thread-safe.
//
// Both sides may be a view, Buffer, Tensor, Composite or Value; a TensorProto
// of ours, TensorFlow's or ONNX's, generated or as bytes; or a StatusOr of one
// of these. A serialized composite stands for the composite. An error, or bytes
// that are not a tensor, fail the test even under Not().
//
//   EXPECT_THAT(response.outputs().at("y"),
//               TensorNear(Literal<float>({2}, {0.5, 1}), {.absolute = 1e-6}));

#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>

#include "gmock/gmock.h"
#include "tensorwire/compare.h"
#include "tensorwire/composite.h"
#include "tensorwire/onnx.h"
#include "tensorwire/proto.h"
#include "tensorwire/testing/failures.h"

namespace tensorwire {

// How GoogleTest prints those of our types that have no operator<<.
void PrintTo(const InputMapping& mapping, std::ostream* out);
void PrintTo(const OutputMapping& mapping, std::ostream* out);
void PrintTo(const Buffer& buffer, std::ostream* out);
template <typename T>
void PrintTo(const absl::StatusOr<T>& result, std::ostream* out) {
  *out << (result.ok() ? ::testing::PrintToString(*result)
                       : result.status().ToString());
}
namespace v1 {
void PrintTo(const TensorProto& message, std::ostream* out);  // Cut short.
}  // namespace v1

namespace internal {

absl::StatusOr<Value> Unpacked(const absl::StatusOr<Tensor>& tensor);

// The result owns its memory, or shares that of its argument.
template <typename T>
absl::StatusOr<Value> ToValue(const T& subject) {
  if constexpr (requires { subject.status().ok(); }) {
    if (!subject.ok()) return subject.status();
    return ToValue(*subject);
  } else if constexpr (TensorMessage<T> || OnnxMessage<T>) {
    return Unpacked(FromProto(subject));
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    const std::string_view bytes = subject;
    return Unpacked(IsOnnxTensor(bytes) ? DecodeOnnx(bytes) : Decode(bytes));
  } else if constexpr (std::is_base_of_v<Value, T>) {
    return std::visit([](const auto& one) { return ToValue(one); },
                      static_cast<const Value&>(subject));
  } else if constexpr (std::is_same_v<T, Composite>) {
    return subject;
  } else if constexpr (std::is_same_v<T, Buffer>) {
    return ToValue(subject.view());
  } else {
    return Unpacked(Tensor::CopyOf(subject));
  }
}

class ValueMatcher : public KitMatcher {
 public:
  // Returns what is wrong with a value, if anything is.
  using Check = std::function<std::optional<std::string>(const Value&)>;

  ValueMatcher(std::string description, Check check)
      : description_(std::move(description)), check_(std::move(check)) {}

  template <typename T>
  bool MatchAndExplain(const T& subject, std::ostream* explanation) const {
    return Explain(ToValue(subject), explanation);
  }
  void DescribeTo(std::ostream* out) const { *out << description_; }
  void DescribeNegationTo(std::ostream* out) const {
    *out << "not (" << description_ << ")";
  }

 protected:
  bool Explain(const absl::StatusOr<Value>& value,
               std::ostream* explanation) const;

 private:
  std::string description_;
  Check check_;
};

// It has a second check, for messages other than TensorProto.
class ValueOrMessageMatcher : public ValueMatcher {
 public:
  using MessageCheck = std::function<std::optional<std::string>(
      const google::protobuf::Message&)>;

  ValueOrMessageMatcher(std::string description, Check check,
                        MessageCheck message_check)
      : ValueMatcher(std::move(description), std::move(check)),
        message_check_(std::move(message_check)) {}

  template <typename T>
  bool MatchAndExplain(const T& subject, std::ostream* explanation) const {
    if constexpr (requires { subject.status().ok(); }) {
      if (subject.ok()) return MatchAndExplain(*subject, explanation);
      return Explain(subject.status(), explanation);
    } else if constexpr (OneOf<T, PredictRequest, PredictResponse> ||
                         (std::derived_from<T, google::protobuf::Message> &&
                          !TensorMessage<T> && !OnnxMessage<T>)) {
      return ExplainMessage(subject, explanation);
    } else {
      return Explain(ToValue(subject), explanation);
    }
  }

 private:
  bool ExplainMessage(const google::protobuf::Message& message,
                      std::ostream* explanation) const;
  bool ExplainMessage(const PredictRequest& request,
                      std::ostream* explanation) const;
  bool ExplainMessage(const PredictResponse& response,
                      std::ostream* explanation) const;

  MessageCheck message_check_;
};

ValueMatcher NearValue(absl::StatusOr<Value> expected,
                       const Tolerance& tolerance);

}  // namespace internal

namespace testing {

using TensorMatcher = internal::ValueMatcher;
using TensorOrMessageMatcher = internal::ValueOrMessageMatcher;

// A failure says how many elements differ, shows the first few, and gives the
// largest error.
template <typename T>
TensorMatcher TensorNear(const T& expected, const Tolerance& tolerance) {
  return internal::NearValue(internal::ToValue(expected), tolerance);
}

// NaN equals NaN; TensorNear can say otherwise.
template <typename T>
TensorMatcher TensorEq(const T& expected) {
  return TensorNear(expected, {});
}

// A dense tensor of exactly this dtype and shape.
TensorMatcher HasDTypeAndShape(DType dtype, Dims dims);

TensorMatcher FitsSpec(ValueSpec spec);

// These two also take any other generated message, and a native request or
// response. They compare it field by field, and the tensors inside it by value.

// Keeps its values through binary, text and JSON, in every encoding.
TensorOrMessageMatcher SurvivesRoundTrip();

// Equals the message in a file: text for .pbtxt, proto3 JSON for .json, and
// otherwise binary, which may be an ONNX tensor. The tolerance also applies to
// float fields. With TENSORWIRE_UPDATE_GOLDENS=1 in the environment, it writes
// the file instead. An ONNX tensor stays one, and keeps its name.
TensorOrMessageMatcher MatchesGolden(const std::string& path,
                                     const Tolerance& tolerance = {});

}  // namespace testing
}  // namespace tensorwire

#endif  // TENSORWIRE_TESTING_MATCHERS_H_
