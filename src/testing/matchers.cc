#include "tensorwire/testing/matchers.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "core/base/regular_file.h"
#include "google/protobuf/util/message_differencer.h"
#include "tensorwire/message.h"

namespace tensorwire {

void PrintTo(DType dtype, std::ostream* out) { *out << ToString(dtype); }
void PrintTo(const Shape& shape, std::ostream* out) { *out << ToString(shape); }
void PrintTo(const PartialShape& shape, std::ostream* out) {
  *out << ToString(shape);
}
void PrintTo(const InputMapping& mapping, std::ostream* out) {
  *out << ToString(mapping);
}
void PrintTo(const OutputMapping& mapping, std::ostream* out) {
  *out << ToString(mapping);
}
void PrintTo(const TensorView& view, std::ostream* out) {
  *out << ToString(view);
}
void PrintTo(const MutableTensorView& view, std::ostream* out) {
  *out << ToString(view);
}
void PrintTo(const Buffer& buffer, std::ostream* out) {
  *out << ToString(buffer.view());
}
void PrintTo(const Tensor& tensor, std::ostream* out) {
  *out << ToString(tensor);
}
void PrintTo(const Composite& composite, std::ostream* out) {
  *out << ToString(composite);
}
void PrintTo(const TensorSpec& spec, std::ostream* out) {
  *out << ToString(spec);
}
void PrintTo(const TypeSpec& spec, std::ostream* out) {
  *out << ToString(spec);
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

using Complaint = std::optional<std::string>;

Complaint ComplaintOf(const absl::Status& status) {
  return status.ok() ? std::nullopt : Complaint(status.message());
}

Complaint CompareWith(const Value& actual,
                      const absl::StatusOr<Value>& expected,
                      const Tolerance& tolerance) {
  if (!expected.ok()) {
    return Cat("the expected value is unreadable: ",
               expected.status().message());
  }
  return FindDifference(actual, *expected, tolerance);
}

absl::StatusOr<Tensor> Packed(const Value& value) {
  if (const auto* dense = std::get_if<Tensor>(&value)) return *dense;
  return SerializeComposite(std::get<Composite>(value));
}

absl::StatusOr<std::string> PrintValue(const Value& value, Encoding encoding,
                                       MessageFormat format) {
  TW_ASSIGN_OR_RETURN(const Tensor tensor, Packed(value));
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

absl::Status CheckMessageRoundTrip(const google::protobuf::Message& message,
                                   MessageFormat format) {
  TW_ASSIGN_OR_RETURN(const std::string bytes,
                      SerializeMessage(message, format));
  const std::unique_ptr<google::protobuf::Message> back(message.New());
  TW_RETURN_IF_ERROR(ParseMessage(bytes, format, back.get()));
  google::protobuf::util::DefaultFieldComparator comparator;
  comparator.set_treat_nan_as_equal(true);
  std::string report;
  {
    // The report is complete once its writer is gone.
    google::protobuf::util::MessageDifferencer differencer;
    differencer.set_field_comparator(&comparator);
    differencer.ReportDifferencesToString(&report);
    if (differencer.Compare(message, *back)) return absl::OkStatus();
  }
  return Invalid(report);
}

MessageFormat GoldenFormat(const std::filesystem::path& path) {
  const std::string extension =
      absl::AsciiStrToLower(path.extension().string());
  if (extension == ".pbtxt") return MessageFormat::kText;
  return extension == ".json" ? MessageFormat::kJson : MessageFormat::kBinary;
}

absl::StatusOr<Value> ReadGolden(const std::string& path) {
  TW_ASSIGN_OR_RETURN(const SharedBytes file, ReadWholeFile(path));
  return ParseValue(file.bytes, GoldenFormat(path));
}

absl::Status WriteGolden(const Value& value,
                         const std::filesystem::path& path) {
  const MessageFormat format = GoldenFormat(path);
  // Typed fields are what a reviewer can read.
  TW_ASSIGN_OR_RETURN(
      const std::string bytes,
      PrintValue(value,
                 format == MessageFormat::kBinary ? Encoding::kDefault
                                                  : Encoding::kFields,
                 format));
  std::error_code error;
  std::filesystem::create_directories(path.parent_path(), error);
  const std::string unfinished = path.string() + ".new";
  std::ofstream file(unfinished, std::ios::binary);
  file << bytes;
  file.close();
  if (file) std::filesystem::rename(unfinished, path, error);
  if (file && !error) return absl::OkStatus();
  std::filesystem::remove(unfinished, error);
  return Invalid("cannot write ", Quote(path.string()));
}

}  // namespace

absl::StatusOr<Value> Unpacked(const absl::StatusOr<Tensor>& tensor) {
  if (!tensor.ok()) return tensor.status();
  if (DetectCompositeForm(*tensor)) return DeserializeComposite(*tensor);
  return *tensor;
}

bool ValueMatcher::Explain(const absl::StatusOr<Value>& value,
                           std::ostream* explanation) const {
  const Complaint complaint =
      value.ok() ? check_(*value)
                 : Cat("it is not a valid tensor: ", value.status().message());
  if (complaint && explanation != nullptr) *explanation << "but " << *complaint;
  return !complaint;
}

RoundTripMatcher::RoundTripMatcher()
    : ValueMatcher("survives a round trip in binary, text and JSON",
                   CheckValueRoundTrips) {}

bool RoundTripMatcher::ExplainMessage(const google::protobuf::Message& message,
                                      std::ostream* explanation) {
  for (const auto& [format, name] : kRoundTripFormats) {
    const absl::Status status = CheckMessageRoundTrip(message, format);
    if (status.ok()) continue;
    if (explanation != nullptr) {
      *explanation << "but through " << name << ": " << status.message();
    }
    return false;
  }
  return true;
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
          [expected = std::move(expected), tolerance](const Value& actual) {
            return CompareWith(actual, expected, tolerance);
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

RoundTripMatcher SurvivesRoundTrip() { return {}; }

TensorMatcher MatchesGolden(std::string path, const Tolerance& tolerance) {
  std::string description = "equals the golden file " + Printable(path);
  return {
      std::move(description),
      [path = std::move(path), tolerance](const Value& value) -> Complaint {
        const char* const update = std::getenv("TENSORWIRE_UPDATE_GOLDENS");
        if (update != nullptr && std::string_view(update) == "1") {
          return internal::ComplaintOf(internal::WriteGolden(value, path));
        }
        const Complaint complaint =
            internal::CompareWith(value, internal::ReadGolden(path), tolerance);
        if (!complaint) return std::nullopt;
        return *complaint +
               "\nTo accept the value, run with TENSORWIRE_UPDATE_GOLDENS=1";
      }};
}

}  // namespace testing
}  // namespace tensorwire
