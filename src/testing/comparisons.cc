#include "testing/comparisons.h"

#include <span>
#include <string>
#include <variant>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/util/field_comparator.h"
#include "google/protobuf/util/message_differencer.h"
#include "tensorwire/proto.h"
#include "tensorwire/testing/matchers.h"

namespace tensorwire::internal {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// One value of a field. The index is -1 unless the field is repeated.
struct FieldValue {
  template <typename T>
  T Number() const {
    const auto& reflection = *message.GetReflection();
    if constexpr (std::is_same_v<T, float>) {
      return index < 0 ? reflection.GetFloat(message, field)
                       : reflection.GetRepeatedFloat(message, field, index);
    } else {
      return index < 0 ? reflection.GetDouble(message, field)
                       : reflection.GetRepeatedDouble(message, field, index);
    }
  }

  absl::StatusOr<Value> Decoded() const {
    const auto& reflection = *message.GetReflection();
    const Message& tensor =
        index < 0 ? reflection.GetMessage(message, field)
                  : reflection.GetRepeatedMessage(message, field, index);
    // An ONNX tensor fails here, so that its name is compared too.
    return Unpacked(Decode(tensor.SerializeAsString()));
  }

  // The key in a map of strings, or else the field's name.
  std::string Label() const {
    const auto& type = *message.GetDescriptor();
    if (type.options().map_entry() &&
        type.field(0)->type() == FieldDescriptor::TYPE_STRING) {
      return Quote(message.GetReflection()->GetString(message, type.field(0)));
    }
    const std::string name(field->name());
    return index < 0 ? name : Cat(name, "[", index, "]");
  }

  const Message& message;
  const FieldDescriptor* field;
  int index;
};

class ValueComparator : public google::protobuf::util::SimpleFieldComparator {
 public:
  explicit ValueComparator(const tensorwire::Tolerance& tolerance)
      : tolerance_(tolerance) {}

  ComparisonResult Compare(
      const Message& old_message, const Message& new_message,
      const FieldDescriptor* field, int old_index, int new_index,
      const google::protobuf::util::FieldContext* context) override {
    const FieldValue expected = {old_message, field, old_index};
    const FieldValue actual = {new_message, field, new_index};
    if (field->type() == FieldDescriptor::TYPE_FLOAT) {
      return CompareNumbers<float>(actual, expected);
    }
    if (field->type() == FieldDescriptor::TYPE_DOUBLE) {
      return CompareNumbers<double>(actual, expected);
    }
    if (field->message_type() != nullptr &&
        field->message_type()->name() == "TensorProto") {
      return CompareTensors(actual, expected);
    }
    return SimpleCompare(old_message, new_message, field, old_index, new_index,
                         context);
  }

  // The differencer's own report leaves the tensors out.
  const std::string& tensor_report() const { return tensor_report_; }

 private:
  template <typename T>
  ComparisonResult CompareNumbers(const FieldValue& actual,
                                  const FieldValue& expected) const {
    const T a = actual.Number<T>();
    const T b = expected.Number<T>();
    return FindDifference(*TensorView::Of(std::span(&a, 1), {}),
                          *TensorView::Of(std::span(&b, 1), {}), tolerance_)
               ? DIFFERENT
               : SAME;
  }

  ComparisonResult CompareTensors(const FieldValue& actual,
                                  const FieldValue& expected) {
    const absl::StatusOr<Value> a = actual.Decoded();
    const absl::StatusOr<Value> b = expected.Decoded();
    if (!a.ok() || !b.ok()) return RECURSE;
    const Complaint difference = FindDifference(*a, *b, tolerance_);
    if (!difference) return SAME;
    tensor_report_ += Cat("tensor ", actual.Label(), ": ", *difference, "\n");
    return DIFFERENT;
  }

  tensorwire::Tolerance tolerance_;  // The base class has a Tolerance too.
  std::string tensor_report_;
};

}  // namespace

absl::StatusOr<std::string> PrintValue(const Value& value, Encoding encoding,
                                       MessageFormat format) {
  const auto* const composite = std::get_if<Composite>(&value);
  TW_ASSIGN_OR_RETURN(const Tensor tensor, composite != nullptr
                                               ? SerializeComposite(*composite)
                                               : std::get<Tensor>(value));
  v1::TensorProto message;
  TW_RETURN_IF_ERROR(ToProto(tensor, &message, {encoding}));
  return SerializeMessage(message, format);
}

absl::StatusOr<Value> ParseValue(std::string_view bytes, MessageFormat format) {
  if (format == MessageFormat::kBinary) return ToValue(bytes);
  v1::TensorProto message;
  TW_RETURN_IF_ERROR(ParseMessage(bytes, format, &message));
  return ToValue(message);
}

Complaint FindMessageDifference(const Message& actual, const Message& expected,
                                const Tolerance& tolerance) {
  ValueComparator comparator(tolerance);
  std::string report;
  {
    // The report is complete once its writer is gone.
    google::protobuf::util::MessageDifferencer differencer;
    differencer.set_field_comparator(&comparator);
    differencer.ReportDifferencesToString(&report);
    if (differencer.Compare(expected, actual)) return std::nullopt;
  }
  report.insert(0, comparator.tensor_report());
  absl::StripTrailingAsciiWhitespace(&report);
  return Shortened(report, 40);
}

}  // namespace tensorwire::internal
