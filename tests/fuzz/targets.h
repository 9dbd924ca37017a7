#ifndef TENSORWIRE_TESTS_FUZZ_TARGETS_H_
#define TENSORWIRE_TESTS_FUZZ_TARGETS_H_

// One function for each parser. A target aborts on a finding, so libFuzzer and
// the regression test can share it.

#include <span>
#include <string_view>

namespace tensorwire::fuzz {

struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
};

std::span<const Target> AllTargets();

// Those that have a file of their own.
void FuzzExample(std::string_view input);
void FuzzJsonLines(std::string_view input);
void FuzzCheckpoint(std::string_view input);
void FuzzGraph(std::string_view input);
void FuzzEvents(std::string_view input);
void FuzzOnnx(std::string_view input);
void FuzzRest(std::string_view input);
void FuzzOip(std::string_view input);

}  // namespace tensorwire::fuzz

#endif  // TENSORWIRE_TESTS_FUZZ_TARGETS_H_
