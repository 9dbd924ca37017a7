#ifndef TENSORWIRE_TESTS_DOCS_EXAMPLE_OUTPUT_H_
#define TENSORWIRE_TESTS_DOCS_EXAMPLE_OUTPUT_H_

#include <filesystem>
#include <iostream>
#include <sstream>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "test_helpers.h"

namespace tensorwire::testing {

// Runs an example in a new folder that has the sample files. Returns what it
// prints, followed by its error if it fails.
inline std::string OutputOfExample(absl::FunctionRef<absl::Status()> example) {
  const TemporaryFolder folder;
  const std::filesystem::path tests = TENSORWIRE_TESTS_DIR;
  std::filesystem::current_path(folder.Path(""));
  std::filesystem::create_symlink(tests, "tests");
  std::filesystem::create_symlink(tests.parent_path() / "examples", "examples");

  std::ostringstream output;
  std::streambuf* const terminal = std::cout.rdbuf(output.rdbuf());
  const absl::Status status = example();
  std::cout.rdbuf(terminal);
  std::filesystem::current_path(tests);
  if (!status.ok()) output << status;
  return output.str();
}

}  // namespace tensorwire::testing

#endif  // TENSORWIRE_TESTS_DOCS_EXAMPLE_OUTPUT_H_
