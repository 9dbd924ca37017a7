// diff and verify.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nanobind/stl/optional.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/vector.h"
#include "python/callbacks.h"
#include "python/values.h"
#include "tensorwire/report.h"

namespace tensorwire::python {
namespace {

nb::tuple LinesObject(const std::vector<std::string>& lines) {
  nb::list objects;
  for (const std::string& line : lines) objects.append(NameObject(line));
  return nb::tuple(objects);
}

ReadOptions ReportingOptions(const std::string& format,
                             const nb::dict& limits) {
  return {.format = format,
          .limits = LimitsOf(limits),
          .on_progress = SignalWatch(),
          .on_note = Warn,
          .on_doubt = [](const absl::Status& doubt) { Warn(Explain(doubt)); }};
}

absl::StatusOr<Document> ReadAsDType(const std::string& path,
                                     const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(Document document, ReadDocument(path, options));
  if (!options.dtype) return document;
  return CastEntries(std::move(document), *options.dtype);
}

// Returns the differences, and what was not checked. Python has checked the
// keywords.
nb::tuple DiffFiles(const nb::bytes& first_path, const nb::bytes& second_path,
                    const nb::dict& keywords, const nb::dict& limits) {
  ReadOptions read = ReportingOptions(NameOf(keywords["format"]), limits);
  read.type = NameOf(keywords["type"]);
  read.dtype = OptionalDType(keywords["dtype"]);
  read.index = nb::cast<std::optional<int64_t>>(keywords["index"]);
  read.name = nb::cast<std::optional<std::string>>(keywords["name"]);
  read.tags = nb::cast<std::vector<std::string>>(keywords["tags"]);
  read.match = nb::cast<std::vector<std::string>>(keywords["match"]);
  read.lenient = nb::cast<bool>(keywords["lenient"]);
  read.threads = nb::cast<int>(keywords["threads"]);
  read.on_damage = OnDamage(nb::cast<bool>(keywords["skip_damaged"]));

  const std::string first = PathOf(first_path);
  const std::string second = PathOf(second_path);
  std::vector<Difference> differences;
  std::vector<std::string> unchecked;
  const CompareOptions options = {
      .tolerance = {nb::cast<double>(keywords["rtol"]),
                    nb::cast<double>(keywords["atol"])},
      .actual_name = Printable(first),
      .expected_name = Printable(second),
      .weights = nb::cast<bool>(keywords["weights"]),
      .signatures = nb::cast<bool>(keywords["signatures"]),
      .limits = read.limits,
      .on_unchecked = [&](std::string_view what) {
        unchecked.emplace_back(what);
      }};
  const auto compare = [&]() -> absl::Status {
    TW_ASSIGN_OR_RETURN(const Document a, ReadAsDType(first, read));
    TW_ASSIGN_OR_RETURN(const Document b, ReadAsDType(second, read));
    return CompareDocuments(
        a, b, [&](const Difference& one) { differences.push_back(one); },
        options);
  };
  OrRaise(WithoutGil(compare), PyExc_FileNotFoundError);

  nb::list rows;
  for (const Difference& one : differences) {
    rows.append(nb::make_tuple(NameObject(one.part), NameObject(one.where),
                               NameObject(one.description), one.breaking,
                               NameObject(ToString(one))));
  }
  return nb::make_tuple(rows, LinesObject(unchecked));
}

// Returns whether it passed, the subject, the faults as lines of one string,
// the warnings, and what was not checked.
nb::tuple VerifyPath(const nb::bytes& path, const std::string& format,
                     int threads, const nb::dict& limits) {
  ReadOptions options = ReportingOptions(format, limits);
  options.threads = threads;
  const std::string file = PathOf(path);
  const CheckReport report =
      OrRaise(WithoutGil([&] { return VerifyFile(file, options); }),
              PyExc_FileNotFoundError);
  return nb::make_tuple(report.fault.ok(), NameObject(report.subject),
                        NameObject(std::string(report.fault.message())),
                        LinesObject(report.warnings),
                        LinesObject(report.unchecked));
}

}  // namespace

void DefineReports(nb::module_& native) {
  native.def("diff", DiffFiles);
  native.def("verify", VerifyPath);
}

}  // namespace tensorwire::python
