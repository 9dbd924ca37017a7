#include "tensorwire/testing/message_matchers.h"

#include <string>
#include <string_view>
#include <utility>

#include "core/base/errors.h"
#include "proto/message/reflection.h"
#include "tensorwire/example.h"

namespace tensorwire::internal {
namespace {

struct MessageParts {
  NamedValues values;
  std::string rest;  // What is no value, printed.
};

template <typename Message>
absl::StatusOr<MessageParts> PartsOfCall(absl::StatusOr<Message> call,
                                         NamedTensors Message::* tensors) {
  TW_RETURN_IF_ERROR(call.status());
  const NamedTensors taken = std::exchange((*call).*tensors, {});
  return MessageParts{{taken.begin(), taken.end()},
                      Cat(*call, Printable(call->other_fields))};
}

absl::StatusOr<MessageParts> PartsOfExample(std::string_view bytes) {
  v1::SequenceExample record;
  TW_RETURN_IF_ERROR(ParseMessage(bytes, MessageFormat::kBinary, &record));
  TW_ASSIGN_OR_RETURN(NamedValues features, FromProto(record));
  // Most messages parse as an Example that has only unknown fields.
  const std::string unknown = FindUnknownField(record);
  if (features.empty() && !unknown.empty()) {
    return Invalid("it is not an Example: ", unknown, " is unknown");
  }
  return MessageParts{std::move(features), ""};
}

absl::StatusOr<MessageParts> PartsOf(MessageKind kind,
                                     const absl::StatusOr<std::string>& bytes) {
  TW_RETURN_IF_ERROR(bytes.status());
  if (kind == MessageKind::kRequest)
    return PartsOfCall(DecodeRequest(*bytes), &PredictRequest::inputs);
  if (kind == MessageKind::kResponse)
    return PartsOfCall(DecodeResponse(*bytes), &PredictResponse::outputs);
  return PartsOfExample(*bytes);
}

std::string FindDifferences(const MessageParts& actual,
                            const MessageParts& expected,
                            const Tolerance& tolerance) {
  std::string lines;
  if (actual.rest != expected.rest)
    lines = Cat("\nit is ", actual.rest, ", not ", expected.rest);
  for (const auto& [name, value] : actual.values) {
    if (!expected.values.contains(name))
      lines += Cat("\n", Quote(name), " is not expected");
  }
  for (const auto& [name, value] : expected.values) {
    const auto found = actual.values.find(name);
    if (found == actual.values.end()) {
      lines += Cat("\n", Quote(name), " is missing");
    } else if (const auto difference =
                   FindDifference(found->second, value, tolerance)) {
      lines += Cat("\n", Quote(name), ": ", *difference);
    }
  }
  return lines;
}

}  // namespace

absl::Status CheckKind(MessageKind kind,
                       const google::protobuf::Descriptor& type) {
  if (kind == MessageKind::kRequest)
    return CheckSameSchema(type, *v1::PredictRequest::descriptor());
  if (kind == MessageKind::kResponse)
    return CheckSameSchema(type, *v1::PredictResponse::descriptor());
  return CheckSameSchema(type, type.name() == "SequenceExample"
                                   ? *v1::SequenceExample::descriptor()
                                   : *v1::Example::descriptor());
}

bool MessageMatcher::Explain(const absl::StatusOr<std::string>& actual,
                             std::ostream* explanation) const {
  const absl::StatusOr<MessageParts> got = PartsOf(kind_, actual);
  const absl::StatusOr<MessageParts> wanted = PartsOf(kind_, expected_);
  const std::string fault =
      !wanted.ok() ? "but " + FailTest(Cat("what is expected is faulty: ",
                                           wanted.status().message()))
      : !got.ok()
          ? "but " + FailTest(Cat("it is faulty: ", got.status().message()))
          : FindDifferences(*got, *wanted, tolerance_);
  if (explanation != nullptr) *explanation << fault;
  return fault.empty();
}

void MessageMatcher::DescribeTo(std::ostream* out) const {
  const MessageParts wanted =
      PartsOf(kind_, expected_).value_or(MessageParts());
  *out << "has the values of " << wanted.rest;
  for (const auto& [name, value] : wanted.values)
    *out << "\n  " << Quote(name) << ": " << ToString(value);
}

void MessageMatcher::DescribeNegationTo(std::ostream* out) const {
  *out << "not: ";
  DescribeTo(out);
}

}  // namespace tensorwire::internal
