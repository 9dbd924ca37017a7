#include <algorithm>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "io/document/format.h"
#include "io/document/record_source.h"
#include "io/jobs/inspect/chunk_census.h"
#include "io/jobs/model_parts.h"
#include "io/jobs/verify/folder.h"
#include "tensorwire/report.h"
#include "tensorwire/request.h"

namespace tensorwire {
namespace internal {
namespace {

// Whether an error about an input that is there is the answer "no".
bool IsDamage(const absl::Status& error, const ReadOptions& options) {
  // A file that several types fit is sound as each of them.
  if (options.type.empty() && Advises(error, Remedy::Kind::kSetType))
    return false;
  return absl::IsDataLoss(error) || absl::IsInvalidArgument(error) ||
         absl::IsNotFound(error);
}

// Returns how many records or entries there are.
absl::StatusOr<std::string> ReadEverything(const Document& document,
                                           const ReadOptions& options) {
  if (const Records* records = document.records()) {
    if (records->source().stored() == nullptr) {
      TW_ASSIGN_OR_RETURN(const Census census,
                          records->source().batches()->Survey());
      return Counted(census.rows, "record");
    }
    ChunkCensus chunks;
    RecordReader& reader = *records->source().stored();
    TW_RETURN_IF_ERROR(ForEachRecord(reader, [&](std::string_view record) {
      chunks.Add(record);
      return absl::OkStatus();
    }));
    TW_RETURN_IF_ERROR(chunks.CheckCount());
    return Counted(reader.records_read(), "record");
  }
  TW_ASSIGN_OR_RETURN(const Values values, AsEntries(document));
  int64_t bytes = 0;
  for (const Entry& entry : values.extras)
    TW_RETURN_IF_ERROR(entry.load().status());
  for (const Entry& entry : values.entries) {
    TW_ASSIGN_OR_RETURN(const Value value, entry.load());
    for (const Tensor& part : Flatten(value)) bytes += part.view().size_bytes();
    if (options.on_progress) options.on_progress(bytes);
  }
  return Counted(std::ssize(values.entries), "entry", "entries");
}

absl::Status VerifyWarmup(const ModelParts& model, const ReadOptions& options,
                          Faults& faults, CheckReport& report) {
  constexpr const char* kName = "assets.extra/tf_serving_warmup_requests";
  if (std::error_code ignored;
      !std::filesystem::exists(model.folder / kName, ignored))
    return absl::OkStatus();
  const absl::StatusOr<const MetaGraph*> served = model.model.Select();
  if (!served.ok()) {
    report.unchecked.emplace_back(
        "the warmup file: no MetaGraph is tagged 'serve'");
    return absl::OkStatus();
  }
  TW_ASSIGN_OR_RETURN(
      const CheckReport warmup,
      CheckRequestFile(
          (*served)->signatures, model.folder / kName,
          {.aliasing = options.aliasing, .limits = options.limits}));
  faults.Check(warmup.fault, kName);
  for (const std::string& line : warmup.warnings)
    report.warnings.push_back(Cat(kName, ": ", line));
  for (const std::string& line : warmup.unchecked)
    report.unchecked.push_back(Cat("in the warmup file, ", line));
  return absl::OkStatus();
}

// TensorFlow refuses to fill a table from an empty file.
absl::Status VerifyEmptyAssets(const ModelParts& model,
                               std::set<std::string> assets,
                               const Limits& limits, Faults& faults,
                               CheckReport& report) {
  std::erase_if(assets, [&](const std::string& name) {
    std::error_code ignored;
    return !std::filesystem::is_empty(model.folder / "assets" / name, ignored);
  });
  if (assets.empty()) return absl::OkStatus();
  std::set<std::string> tables;
  for (const SavedGraph& graph : model.graphs) {
    TW_ASSIGN_OR_RETURN(std::set<std::string> more, TableAssets(graph, limits));
    tables.merge(more);
  }
  for (const std::string& name : assets) {
    const std::string line = Quote("assets/" + name) + " is empty";
    if (tables.contains(name)) {
      faults.Add(line, ", and the model fills a table from it");
    } else {
      report.warnings.push_back(line);
    }
  }
  return absl::OkStatus();
}

// What loading the model needs, beyond the variables that are there being
// sound.
absl::Status VerifyModel(const StoredModel& stored, const ReadOptions& options,
                         CheckReport& report) {
  TW_ASSIGN_OR_RETURN(const ModelParts model,
                      ModelParts::Of(stored, options.limits));
  if (model.folder.empty()) {
    if (!model.graphs.empty())
      report.unchecked.emplace_back(
          "the variables and assets: only the model's folder has them");
    return absl::OkStatus();
  }
  report.unchecked = {"the graph: only the variables have checksums"};
  Faults faults;
  TW_ASSIGN_OR_RETURN(const ModelParts::Shortfall shortfall,
                      model.CheckVariables(options.limits));
  for (const std::string& misfit : shortfall.misfits) faults.Add(misfit);
  if (!shortfall.missing.empty()) {
    faults.Add(model.variables.empty() && model.extras.empty()
                   ? "variables/variables.index is missing; the model loads "
                   : "its variables lack ",
               QuoteAll(shortfall.missing));
  }
  for (const std::string& file : model.MissingAssets())
    faults.Add(Quote(file), " is missing, and the model loads it");
  TW_ASSIGN_OR_RETURN(const auto assets, FilesBelow(model.folder / "assets"));
  TW_RETURN_IF_ERROR(
      VerifyEmptyAssets(model, assets, options.limits, faults, report));
  if (!assets.empty())
    report.unchecked.emplace_back(
        "what the assets hold: they have no checksums");
  TW_RETURN_IF_ERROR(VerifyWarmup(model, options, faults, report));
  if (const std::set<std::string> others = model.OtherFiles(); !others.empty())
    report.unchecked.push_back("the other files of the folder: " +
                               QuoteAll(others));
  return faults.status();
}

absl::Status VerifySource(Source source, const ReadOptions& options,
                          CheckReport& report) {
  absl::Status unfinished;
  ReadOptions whole = options;
  whole.on_note = [&](std::string_view note) {
    unfinished = Damaged("it is truncated: ", note);
  };
  const bool is_folder = source.is_folder();
  TW_ASSIGN_OR_RETURN(const Document document,
                      ReadSource(std::move(source), whole, ""));
  if (document.kind() == Document::Kind::kRecords) {
    report.unchecked = {"what the records hold"};
  } else if (is_folder) {
    report.unchecked = {"the elements of the dataset: only their spec is read"};
  } else if (!FormatInfoOf(document.format)->checksummed) {
    report.unchecked = {"the values: this format has no checksums of its data"};
  }
  const absl::Status model =
      document.kind() == Document::Kind::kModel
          ? VerifyModel(*document.model(), options, report)
          : absl::OkStatus();
  TW_ASSIGN_OR_RETURN(const std::string count,
                      ReadEverything(document, options));
  TW_RETURN_IF_ERROR(model);
  TW_RETURN_IF_ERROR(unfinished);
  report.subject = count;
  return absl::OkStatus();
}

absl::StatusOr<CheckReport> VerifyOne(const std::string& path,
                                      const ReadOptions& options) {
  absl::StatusOr<Source> source = Source::Open(path);
  if (!source.ok()) {
    // A file that is there may name one that is not.
    std::error_code ignored;
    if (absl::IsDataLoss(source.status()) ||
        (std::filesystem::is_regular_file(path, ignored) &&
         IsDamage(source.status(), options)))
      return CheckReport{source.status()};
    return source.status();
  }
  if (source->is_folder())
    TW_RETURN_IF_ERROR(
        Annotate(DetectFormat(*source, options).status(), Printable(path)));
  CheckReport report;
  report.fault = CatchOutOfMemory(
      [&] { return VerifySource(*std::move(source), options, report); });
  if (report.fault.ok() || IsDamage(report.fault, options)) return report;
  return Annotate(report.fault, Printable(path));
}

absl::StatusOr<CheckReport> VerifyParts(const FolderParts& parts,
                                        const ReadOptions& options) {
  CheckReport all;
  Faults faults;
  for (const std::string& path : parts.unfinished_versions)
    faults.Add(Printable(path),
               ": this version of the model has no saved_model.pb");
  for (const std::string& path : parts.paths) {
    TW_ASSIGN_OR_RETURN(const CheckReport one, VerifyOne(path, options));
    faults.Check(one.fault, Printable(path));
    all.subject = one.subject;
    for (const std::string& line : one.warnings)
      all.warnings.push_back(Cat(Printable(path), ": ", line));
    for (const std::string& line : one.unchecked) {
      if (std::ranges::count(all.unchecked, line) == 0)
        all.unchecked.push_back(line);
    }
  }
  if (!parts.other_files.empty())
    all.unchecked.push_back("the other files of the folder: " +
                            QuoteAll(parts.other_files));
  all.fault = faults.status();
  if (!all.fault.ok()) {
    all.subject.clear();
  } else if (parts.paths.size() > 1) {
    all.subject = Cat(Counted(std::ssize(parts.paths), "part"), ": ",
                      QuoteAll(parts.paths));
  }
  return all;
}

}  // namespace
}  // namespace internal

absl::StatusOr<CheckReport> VerifyFile(const std::string& path,
                                       const ReadOptions& options) {
  if (!options.format.empty())
    TW_RETURN_IF_ERROR(FormatInfoOf(options.format).status());
  TW_ASSIGN_OR_RETURN(const internal::FolderParts parts,
                      internal::FindFolderParts(path));
  return parts.paths.empty() ? internal::VerifyOne(path, options)
                             : internal::VerifyParts(parts, options);
}

}  // namespace tensorwire
