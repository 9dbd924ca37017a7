#ifndef TENSORWIRE_TESTS_TEST_HELPERS_H_
#define TENSORWIRE_TESTS_TEST_HELPERS_H_

// What the project's own tests share, beyond the public test kit.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tensorwire/message.h"
#include "tensorwire/remedy.h"
#include "tensorwire/testing/generators.h"
#include "tensorwire/testing/matchers.h"

namespace tensorwire::testing {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Exceptions fail the running test with their text.
inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}
template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}
template <typename T>
T Must(std::optional<T> value) {
  if (!value) throw std::runtime_error("expected a value");
  return *std::move(value);
}

// The error's text, or "OK".
template <typename Result>
std::string ErrorOf(const Result& result) {
  return StatusOf(result).ok() ? "OK" : std::string(StatusOf(result).message());
}

#define EXPECT_OK(...) EXPECT_EQ(ErrorOf(__VA_ARGS__), "OK")
// `cause` is the word that tells this error from others of its code.
#define EXPECT_ERROR(result, code, cause) \
  EXPECT_THAT(StatusOf(result), FailsWith(absl::StatusCode::code, cause))

MATCHER_P2(FailsWith, code, cause, "") {
  return arg.code() == code && ::testing::Value(ErrorOf(arg), HasSubstr(cause));
}

MATCHER_P2(Advises, code, remedy, "") {
  *result_listener << StatusOf(arg);
  return StatusOf(arg).code() == code &&
         std::ranges::count(RemediesOf(StatusOf(arg)), remedy) == 1;
}

inline auto Suggests(Remedy::Kind kind, std::vector<std::string> choices = {}) {
  return Advises(absl::StatusCode::kInvalidArgument,
                 Remedy{kind, std::move(choices)});
}

inline auto IsOverLimit(const std::string& limit) {
  return Advises(absl::StatusCode::kResourceExhausted,
                 Remedy{Remedy::Kind::kRaiseLimit, {limit}});
}

// Spaces may separate the digits.
inline std::string Hex(std::string digits) {
  std::erase(digits, ' ');
  std::string bytes;
  for (size_t at = 0; at < digits.size(); at += 2) {
    bytes += static_cast<char>(std::stoi(digits.substr(at, 2), nullptr, 16));
  }
  return bytes;
}

template <typename Message = v1::TensorProto>
Message FromText(std::string_view text) {
  Message message;
  Must(ParseMessage(text, MessageFormat::kText, &message));
  return message;
}

inline std::string ReadFile(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot open " + path);
  return (std::ostringstream() << file.rdbuf()).str();
}

inline std::string DataPath(const std::string& name) {
  return TENSORWIRE_TESTS_DIR "/data/" + name;
}
inline std::string Golden(const std::string& name) {
  return ReadFile(DataPath(name));
}

// What most goldens hold.
inline Tensor Counting(DType dtype) {
  return Literal<int32_t>({2, 3}, {0, 1, 2, 3, 4, 5}, dtype);
}

inline Tensor Int64s(std::initializer_list<int64_t> values) {
  return Literal<int64_t>({std::ssize(values)}, values);
}

// [[[1, 2], []], [], [[3]]]
inline Composite GoldenRagged() {
  return Must(Composite::Ragged(Literal<int32_t>({3}, {1, 2, 3}),
                                {Int64s({0, 2, 2, 3}), Int64s({0, 2, 2, 3})}));
}

inline Composite GoldenSparse() {
  return Must(Composite::Sparse(Literal<int64_t>({2, 2}, {0, 1, 2, 0}),
                                Literal<float>({2}, {1.5, -2}), {3, 4}));
}

inline Signatures LoadSignatures(const std::string& model) {
  const Model loaded = Must(Model::Load(DataPath("models/" + model)));
  return Must(loaded.Select())->signatures;
}

inline Signature DefaultSignature(const std::string& model) {
  return LoadSignatures(model).at("serving_default");
}

class TemporaryFolder {
 public:
  TemporaryFolder() : path_(::testing::TempDir() + "tensorwire-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) {
      throw std::runtime_error("mkdtemp failed");
    }
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string Path(const std::string& name) const { return path_ + "/" + name; }
  int64_t CountFiles() const {
    return std::distance(std::filesystem::directory_iterator(path_), {});
  }

 private:
  std::string path_;
};

}  // namespace tensorwire::testing

#endif  // TENSORWIRE_TESTS_TEST_HELPERS_H_
