#ifndef TENSORWIRE_TESTS_CORE_EVERY_TARGET_H_
#define TENSORWIRE_TESTS_CORE_EVERY_TARGET_H_

#include "hwy/targets.h"
#include "test_helpers.h"

namespace tensorwire::testing {

// Runs each test on every instruction set that this machine has.
class EveryTarget : public ::testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

// Declares a suite for TEST_P.
// NOLINTBEGIN(bugprone-macro-parentheses): it is a name.
#define SUITE_ON_EVERY_TARGET(Suite)                            \
  using Suite = EveryTarget;                                    \
  INSTANTIATE_TEST_SUITE_P(                                     \
      Targets, Suite,                                           \
      ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()), \
      [](const auto& target) { return hwy::TargetName(target.param); })
// NOLINTEND(bugprone-macro-parentheses)

// In vectors of exactly their size, so that ASan sees any stray access.
inline std::vector<std::byte> Noise(size_t size) {
  std::vector<std::byte> bytes(size);
  uint32_t state = size;
  for (std::byte& byte : std::span(bytes.data(), size)) {
    state = state * 1664525 + 1013904223;
    byte = static_cast<std::byte>(state >> 24);
  }
  return bytes;
}

}  // namespace tensorwire::testing

#endif  // TENSORWIRE_TESTS_CORE_EVERY_TARGET_H_
