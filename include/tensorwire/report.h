#ifndef TENSORWIRE_REPORT_H_
#define TENSORWIRE_REPORT_H_

// Summaries, comparisons and checks of whole documents. The functions are
// thread-safe, and keep no reference to their arguments. They consume a
// document that is a stream of records.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "tensorwire/document.h"

namespace tensorwire {

struct SummaryOptions {
  std::string path = {};  // The document's name in the summary.
  bool json = false;      // Otherwise text that is safe on a terminal.
  // Formats an error that the summary shows. If unset, its message is shown.
  std::function<std::string(const absl::Status&)> explain = nullptr;
  // If set, the values of all entries are read. If not, a model's variables,
  // and entries of over 64 MiB in total, are listed from the file's index
  // alone.
  bool read_values = false;
  // As ReadOptions::match. It also selects the rows of the summary's tables.
  std::vector<std::string> match = {};
  Limits limits = {};
};

// Reads one entry or record at a time. An error in one does not stop the
// summary; the first error is returned at the end.
absl::Status WriteSummary(const Document& document, Sink* sink,
                          const SummaryOptions& options = {});

struct Difference {
  std::string where;  // Such as "record 2: 'x'"; empty for a lone value.
  std::string description;
  bool breaking = true;  // False if a model's callers keep working.
  // For two models or graphs, it is "signatures", "weights", "assets" or
  // "graph".
  std::string part = {};
};

// As the command prints it, such as "breaking: weight 'scale': 1 new NaN".
std::string ToString(const Difference& difference);

struct CompareOptions {
  Tolerance tolerance = {};
  // The documents' names in the report.
  std::string actual_name = "the first";
  std::string expected_name = "the second";
  // If either is set, only those parts of two models are compared. By default
  // their signatures, weights, assets and graphs all are.
  bool weights = false;
  bool signatures = false;
  Limits limits = {};
  // Called with each thing that the comparison does not look at, and why.
  std::function<void(std::string_view)> on_unchecked = nullptr;
};

// Compares values by name, messages by field, and streams record by record, and
// calls `report` with each difference. For two models, graphs or checkpoints,
// pass the old one as `actual`. Among weights, new NaNs and the largest errors
// are reported first.
absl::Status CompareDocuments(const Document& actual, const Document& expected,
                              absl::FunctionRef<void(const Difference&)> report,
                              const CompareOptions& options = {});

// The result of a check. If the check could not be made, for example because of
// a missing file or a limit, its function returns an error instead.
struct CheckReport {
  absl::Status fault;        // OK if the check passed.
  std::string subject = {};  // What passed, such as "6 entries".
  std::vector<std::string> warnings = {};
  std::vector<std::string> unchecked = {};  // What was not looked at.
};

// Reads all of a file, and verifies the checksums that it has. A model must
// also have the variables and assets that it loads, and its warmup file must be
// valid. In any other folder, it reads every model, checkpoint and event file.
absl::StatusOr<CheckReport> VerifyFile(const std::string& path,
                                       const ReadOptions& options = {});

}  // namespace tensorwire

#endif  // TENSORWIRE_REPORT_H_
