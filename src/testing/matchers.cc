#include "tensorwire/testing/matchers.h"

#include <algorithm>
#include <array>
#include <memory>

#include "core/base/errors.h"
#include "tensorwire/message.h"
#include "tensorwire/serving.h"
#include "testing/comparisons.h"

namespace tensorwire {

void PrintTo(const InputMapping& mapping, std::ostream* out) {
  *out << ToString(mapping);
}
void PrintTo(const OutputMapping& mapping, std::ostream* out) {
  *out << ToString(mapping);
}
void PrintTo(const Buffer& buffer, std::ostream* out) {
  *out << ToString(buffer.view());
}

void v1::PrintTo(const TensorProto& message, std::ostream* out) {
  constexpr size_t kShown = 500;
  std::string text = SerializeMessage(message, MessageFormat::kText,
                                      {.drop_unknown_fields = true})
                         .value_or("a TensorProto");
  std::ranges::replace(text, '\n', ' ');
  *out << text.substr(0, kShown) << (text.size() > kShown ? "..." : "");
}

namespace internal {
namespace {

Complaint ComplaintOf(const absl::Status& status) {
  return status.ok() ? std::nullopt : Complaint(status.message());
}

// Returns whether there is no complaint.
bool Report(const Complaint& complaint, std::ostream* explanation) {
  if (complaint && explanation != nullptr) *explanation << "but " << *complaint;
  return !complaint;
}

absl::StatusOr<Value> RoundTrip(const Value& value, Encoding encoding,
                                MessageFormat format) {
  TW_ASSIGN_OR_RETURN(const std::string bytes,
                      PrintValue(value, encoding, format));
  return ParseValue(bytes, format);
}

constexpr auto kRoundTripFormats =
    std::to_array<std::pair<MessageFormat, std::string_view>>(
        {{MessageFormat::kBinary, "binary"},
         {MessageFormat::kText, "text"},
         {MessageFormat::kJson, "JSON"}});

Complaint CheckValueRoundTrips(const Value& value) {
  for (const auto& [format, name] : kRoundTripFormats) {
    for (const Encoding encoding :
         {Encoding::kContent, Encoding::kFields, Encoding::kSmallest}) {
      const absl::StatusOr<Value> back = RoundTrip(value, encoding, format);
      const Complaint complaint =
          back.ok() ? FindDifference(*back, value) : ComplaintOf(back.status());
      if (complaint) return Cat("through ", name, ": ", *complaint);
    }
  }
  return std::nullopt;
}

absl::Status RoundTrip(const google::protobuf::Message& message,
                       MessageFormat format, google::protobuf::Message& back) {
  TW_ASSIGN_OR_RETURN(const std::string bytes,
                      SerializeMessage(message, format));
  return ParseMessage(bytes, format, &back);
}

Complaint CheckMessageRoundTrips(const google::protobuf::Message& message) {
  const std::unique_ptr<google::protobuf::Message> back(message.New());
  for (const auto& [format, name] : kRoundTripFormats) {
    const absl::Status status = RoundTrip(message, format, *back);
    const Complaint complaint = status.ok()
                                    ? FindMessageDifference(*back, message, {})
                                    : ComplaintOf(status);
    if (complaint) return Cat("through ", name, ": ", *complaint);
  }
  return std::nullopt;
}

template <typename Generated, typename Call>
Complaint CheckNativeCall(const Call& call,
                          const ValueOrMessageMatcher::MessageCheck& check) {
  Generated message;
  const absl::Status status = ToProto(call, &message, {Encoding::kFields});
  if (!status.ok()) return FailTest(std::string(status.message()));
  return check(message);
}

}  // namespace

absl::StatusOr<Value> Unpacked(const absl::StatusOr<Tensor>& tensor) {
  if (!tensor.ok()) return tensor.status();
  if (DetectCompositeForm(*tensor)) return DeserializeComposite(*tensor);
  return *tensor;
}

bool ValueMatcher::Explain(const absl::StatusOr<Value>& value,
                           std::ostream* explanation) const {
  return Report(value.ok() ? check_(*value)
                           : FailTest(Cat("it is not a valid tensor: ",
                                          value.status().message())),
                explanation);
}

bool ValueOrMessageMatcher::ExplainMessage(
    const google::protobuf::Message& message, std::ostream* explanation) const {
  return Report(message_check_(message), explanation);
}

bool ValueOrMessageMatcher::ExplainMessage(const PredictRequest& request,
                                           std::ostream* explanation) const {
  return Report(CheckNativeCall<v1::PredictRequest>(request, message_check_),
                explanation);
}

bool ValueOrMessageMatcher::ExplainMessage(const PredictResponse& response,
                                           std::ostream* explanation) const {
  return Report(CheckNativeCall<v1::PredictResponse>(response, message_check_),
                explanation);
}

ValueMatcher NearValue(absl::StatusOr<Value> expected,
                       const Tolerance& tolerance) {
  const bool exact =
      tolerance.absolute == 0 && tolerance.relative == 0 && tolerance.ulps == 0;
  std::string description =
      exact ? "equals "
            : Cat("is within ", tolerance.absolute, " + ", tolerance.relative,
                  " * |expected|, or ", tolerance.ulps, " ULPs, of ");
  description += expected.ok() ? ToString(*expected) : "an unreadable value";
  return {std::move(description),
          [expected = std::move(expected),
           tolerance](const Value& actual) -> Complaint {
            if (expected.ok())
              return FindDifference(actual, *expected, tolerance);
            return FailTest(Cat("the expected value is unreadable: ",
                                expected.status().message()));
          }};
}

}  // namespace internal

namespace testing {

using internal::Cat;
using internal::Complaint;

TensorMatcher HasDTypeAndShape(DType dtype, Dims dims) {
  const TensorSpec spec = {dtype, PartialShape(dims)};
  return {Cat("is ", spec), [spec](const Value& value) {
            return SpecOf(value) == ValueSpec(spec)
                       ? std::nullopt
                       : Complaint(Cat("it is ", SpecOf(value)));
          }};
}

TensorMatcher FitsSpec(ValueSpec spec) {
  std::string description = Cat("fits ", spec);
  return {
      std::move(description), [spec = std::move(spec)](const Value& value) {
        if (!AreCompatible(spec, SpecOf(value))) {
          return Complaint(Cat("it is ", SpecOf(value)));
        }
        return internal::ComplaintOf(Unflatten(spec, Flatten(value)).status());
      }};
}

TensorOrMessageMatcher SurvivesRoundTrip() {
  return {"survives a round trip in binary, text and JSON",
          internal::CheckValueRoundTrips, internal::CheckMessageRoundTrips};
}

}  // namespace testing
}  // namespace tensorwire
