#ifndef TENSORWIRE_REPORT_H_
#define TENSORWIRE_REPORT_H_

// Summaries, comparisons and checks of whole documents. The functions are
// thread-safe, and use up a stream of records.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "tensorwire/document.h"

namespace tensorwire {

struct SummaryOptions {
  std::string path = {};  // What to call the document.
  bool json = false;      // Otherwise text that is safe on a terminal.
  // Words an error that the summary shows. The default is its message.
  std::function<std::string(const absl::Status&)> explain = nullptr;
  // Entries that have a spec are listed by it alone if they are a model's, or
  // come to over 64 MiB. This reads their values too.
  bool read_values = false;
  // As in ReadOptions, and for the rows of tables.
  std::vector<std::string> match = {};
  Limits limits = {};
};

// Reads one entry or record at a time. A fault in one does not stop the
// summary; the first is returned at its end.
absl::Status WriteSummary(const Document& document, Sink* sink,
                          const SummaryOptions& options = {});

struct Difference {
  std::string where;  // Such as "record 2: 'x'"; empty for a lone value.
  std::string description;
  bool breaking = true;  // False for a change that a model's callers survive.
  // Of two models or graphs: "signatures", "weights", "assets" or "graph".
  std::string part = {};
};

// As the command prints it, such as "breaking: weight 'scale': 1 new NaN".
std::string ToString(const Difference& difference);

struct CompareOptions {
  Tolerance tolerance = {};
  // What to call each document.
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

// Values by name, messages by field, and streams record by record. Of two
// models, graphs or checkpoints, `actual` is the old one, and of their weights
// new NaNs and the largest errors come first.
absl::Status CompareDocuments(const Document& actual, const Document& expected,
                              absl::FunctionRef<void(const Difference&)> report,
                              const CompareOptions& options = {});

// The answer of a check. What keeps a check from answering, such as a missing
// file or a limit, is the error of its function instead.
struct CheckReport {
  absl::Status fault;        // OK for a yes.
  std::string subject = {};  // What passed, such as "6 entries".
  std::vector<std::string> warnings = {};
  std::vector<std::string> unchecked = {};  // What was not looked at.
};

// Reads all of a file, and verifies the checksums that it has. A model must
// also have the variables and assets that it loads, and a sound warmup file. Of
// any other folder, it reads every model, checkpoint and event file.
absl::StatusOr<CheckReport> VerifyFile(const std::string& path,
                                       const ReadOptions& options = {});

}  // namespace tensorwire

#endif  // TENSORWIRE_REPORT_H_
