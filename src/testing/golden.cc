// MatchesGolden.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "core/base/regular_file.h"
#include "tensorwire/testing/matchers.h"
#include "testing/comparisons.h"

namespace tensorwire {
namespace internal {
namespace {

constexpr std::string_view kHowToAccept =
    "\nTo accept the value, run with TENSORWIRE_UPDATE_GOLDENS=1";

class GoldenFile {
 public:
  GoldenFile(std::filesystem::path path, const Tolerance& tolerance)
      : path_(std::move(path)), tolerance_(tolerance) {}

  Complaint operator()(const Value& actual) const {
    if (IsUpdating()) return Update(Print(actual));
    return Verdict([&](std::string_view bytes) -> absl::StatusOr<Complaint> {
      TW_ASSIGN_OR_RETURN(const Value expected, ParseValue(bytes, format()));
      return FindDifference(actual, expected, tolerance_);
    });
  }

  Complaint operator()(const google::protobuf::Message& actual) const {
    if (IsUpdating()) return Update(SerializeMessage(actual, format()));
    return Verdict([&](std::string_view bytes) -> absl::StatusOr<Complaint> {
      const std::unique_ptr<google::protobuf::Message> expected(actual.New());
      TW_RETURN_IF_ERROR(ParseMessage(bytes, format(), expected.get()));
      return FindMessageDifference(actual, *expected, tolerance_);
    });
  }

 private:
  static bool IsUpdating() {
    const char* const update = std::getenv("TENSORWIRE_UPDATE_GOLDENS");
    return update != nullptr && std::string_view(update) == "1";
  }

  MessageFormat format() const {
    const std::string extension =
        absl::AsciiStrToLower(path_.extension().string());
    if (extension == ".pbtxt") return MessageFormat::kText;
    return extension == ".json" ? MessageFormat::kJson : MessageFormat::kBinary;
  }

  absl::StatusOr<std::string> Print(const Value& value) const {
    // Typed fields are what a reviewer can read.
    if (format() != MessageFormat::kBinary)
      return PrintValue(value, Encoding::kFields, format());
    const absl::StatusOr<SharedBytes> old = ReadWholeFile(path_.string());
    if (!old.ok() || !IsOnnxTensor(old->bytes))
      return PrintValue(value, Encoding::kDefault, format());
    const auto* const dense = std::get_if<Tensor>(&value);
    if (dense == nullptr)
      return Invalid("an ONNX tensor cannot hold ", SpecOf(value));
    const TensorSpec spec = PeekOnnxSpec(old->bytes).value_or(TensorSpec());
    return EncodeOnnx(*dense, {.name = spec.name});
  }

  // `compare` takes the contents of the file.
  template <typename Compare>
  Complaint Verdict(Compare compare) const {
    const absl::StatusOr<SharedBytes> file = ReadWholeFile(path_.string());
    const absl::StatusOr<Complaint> difference =
        file.ok() ? compare(file->bytes) : file.status();
    if (!difference.ok()) {
      return FailTest(Cat("the golden file is unreadable: ",
                          difference.status().message(), kHowToAccept));
    }
    if (!*difference) return std::nullopt;
    return Cat(**difference, kHowToAccept);
  }

  Complaint Update(const absl::StatusOr<std::string>& bytes) const {
    if (!bytes.ok()) return FailTest(std::string(bytes.status().message()));
    std::error_code error;
    std::filesystem::create_directories(path_.parent_path(), error);
    const std::string unfinished = path_.string() + ".new";
    std::ofstream file(unfinished, std::ios::binary);
    file << *bytes;
    file.close();
    if (file) std::filesystem::rename(unfinished, path_, error);
    if (file && !error) return std::nullopt;
    std::filesystem::remove(unfinished, error);
    return FailTest("cannot write " + Quote(path_.string()));
  }

  std::filesystem::path path_;
  Tolerance tolerance_;
};

}  // namespace
}  // namespace internal

testing::TensorOrMessageMatcher testing::MatchesGolden(
    const std::string& path, const Tolerance& tolerance) {
  const internal::GoldenFile file(path, tolerance);
  return {"equals the golden file " + Printable(path), file, file};
}

}  // namespace tensorwire
