#ifndef TENSORWIRE_IO_JOBS_DIFF_FINDINGS_H_
#define TENSORWIRE_IO_JOBS_DIFF_FINDINGS_H_

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "tensorwire/report.h"

namespace tensorwire::internal {

// Where a comparison sends what it finds, and what it does not look at.
struct Findings {
  void NoteUnchecked(std::string_view what) const {
    if (options.on_unchecked) options.on_unchecked(what);
  }
  const std::string& NameOf(bool first) const {
    return first ? options.actual_name : options.expected_name;
  }
  std::string OnlyIn(bool first) const { return "only in " + NameOf(first); }

  absl::FunctionRef<void(const Difference&)> report;
  const CompareOptions& options;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JOBS_DIFF_FINDINGS_H_
