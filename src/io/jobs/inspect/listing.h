#ifndef TENSORWIRE_IO_JOBS_INSPECT_LISTING_H_
#define TENSORWIRE_IO_JOBS_INSPECT_LISTING_H_

// Which entries a summary shows, and how closely.

#include <cstdint>
#include <optional>
#include <vector>

#include "io/json/report.h"
#include "tensorwire/report.h"

namespace tensorwire::internal {

// It borrows from its document.
struct Listing {
  std::vector<const Entry*> entries;
  bool reads_values = true;  // Of the entries that have a spec.
  Report totals;             // Of those; null if there are none.
  absl::Status omission;     // What is left out, with the remedy.
};

// `has_outline` says that signatures or tables come before the entries.
Listing PlanListing(const Document& document, bool has_outline,
                    const SummaryOptions& options);

// Empty for strings, whose spec does not tell.
std::optional<int64_t> KnownBytes(const TensorSpec& spec);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JOBS_INSPECT_LISTING_H_
