#include "io/jobs/inspect/listing.h"

#include "core/base/errors.h"
#include "core/tensor/layout.h"
#include "io/document/entries.h"

namespace tensorwire::internal {
namespace {

// Specs come from files, so their sum can be anything.
void AddSaturating(int64_t more, int64_t& sum) {
  if (__builtin_add_overflow(sum, more, &sum)) sum = INT64_MAX;
}

struct EntryTotals {
  void Add(const TensorSpec& spec) {
    ++entries;
    const int64_t size = KnownBytes(spec).value_or(0);
    AddSaturating(size, bytes);
    if (size > 0) AddSaturating(size / GetDTypeInfo(spec.dtype).size, elements);
  }
  Report ToReport() const {
    return {{"entries", entries}, {"parameters", elements}, {"bytes", bytes}};
  }

  int64_t entries = 0;
  int64_t elements = 0;
  int64_t bytes = 0;
};

}  // namespace

std::optional<int64_t> KnownBytes(const TensorSpec& spec) {
  const absl::StatusOr<int64_t> bytes =
      CountBytes(spec.dtype, spec.shape.dims());
  if (!bytes.ok() || !spec.shape.has_rank() || HoldsViews(spec.dtype))
    return std::nullopt;
  return *bytes;
}

Listing PlanListing(const Document& document, bool has_outline,
                    const SummaryOptions& options) {
  constexpr int64_t kBytesReadUnasked = 64 << 20;
  constexpr size_t kShownBelowAnOutline = 30;
  Listing listing;
  EntryTotals weights;
  EntryTotals optimizer;
  EntryTotals copies;
  for (const Entry& entry : document.values().entries) {
    if (!MatchesAny(entry.name, options.match) &&
        (entry.variable.empty() || !MatchesAny(entry.variable, options.match)))
      continue;
    listing.entries.push_back(&entry);
    if (!entry.spec) continue;
    (entry.role == Entry::Role::kOptimizerState ? optimizer
     : entry.role == Entry::Role::kCopy         ? copies
                                                : weights)
        .Add(*entry.spec);
  }
  if (weights.entries + optimizer.entries + copies.entries == 0) return listing;
  listing.totals = weights.ToReport();
  if (optimizer.entries > 0) listing.totals["optimizer"] = optimizer.ToReport();
  if (copies.entries > 0) listing.totals["copies"] = copies.ToReport();
  int64_t bytes = weights.bytes;
  AddSaturating(optimizer.bytes, bytes);
  AddSaturating(copies.bytes, bytes);
  if (options.read_values) return listing;
  // Signatures and outlines must not scroll away.
  const bool is_cut = has_outline && !options.json && options.match.empty() &&
                      listing.entries.size() > kShownBelowAnOutline;
  listing.reads_values =
      document.model() == nullptr && !is_cut && bytes <= kBytesReadUnasked;
  if (is_cut) {
    listing.omission =
        Advise(Invalid("... and ",
                       listing.entries.size() - kShownBelowAnOutline, " more"),
               Remedy::Kind::kMatch);
    listing.entries.resize(kShownBelowAnOutline);
  } else if (!listing.reads_values) {
    listing.omission =
        Advise(Invalid("the values were not read"), Remedy::Kind::kReadValues);
  }
  return listing;
}

}  // namespace tensorwire::internal
