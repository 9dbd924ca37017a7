#include "io/formats/events/run.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <limits>
#include <type_traits>
#include <utility>
#include <variant>

#include "core/base/errors.h"
#include "core/base/steps.h"
#include "google/protobuf/struct.pb.h"
#include "io/document/format.h"
#include "io/document/record_source.h"
#include "io/file/binary_fields.h"
#include "io/formats/events/scanner.h"
#include "io/formats/messages/tensor.h"
#include "io/records/compression.h"
#include "io/records/notices.h"
#include "tensorwire/compare.h"
#include "tensorwire/message.h"

namespace tensorwire::internal {
namespace {

uint64_t PayloadOf(std::string_view element) {
  if (element.size() == sizeof(uint32_t)) return Load<uint32_t>(element.data());
  uint64_t payload = 0;
  std::memcpy(&payload, element.data(), element.size());
  return payload;
}

// A histogram's range is that of the edges of its filled buckets.
void FindValueRange(const SummaryScanner::Tag& tag, std::string_view elements,
                    StoredValue& stored) {
  if (!HoldsReals(tag.dtype)) return;
  const size_t size = GetDTypeInfo(tag.dtype).size;
  const auto real_at = [&](size_t i) {
    return RealOf(LoadScalar(
        tag.dtype, reinterpret_cast<const std::byte*>(&elements[i * size])));
  };
  const bool is_histogram = tag.plugin == kHistogramPlugin &&
                            tag.shape.rank() == 2 && tag.shape.dim(1) == 3;
  double least = 0;
  double most = 0;
  for (size_t i = 0; i < elements.size() / size; ++i) {
    const double value = real_at(i);
    stored.has_nan |= std::isnan(value);
    if (std::isnan(value) ||
        (is_histogram && (i % 3 == 2 || real_at(i / 3 * 3 + 2) == 0)))
      continue;
    if (!stored.least || value < least) {
      least = value;
      stored.least = PayloadOf(elements.substr(i * size, size));
    }
    if (!stored.most || value > most) {
      most = value;
      stored.most = PayloadOf(elements.substr(i * size, size));
    }
  }
}

absl::StatusOr<Tensor> HparamTensor(const google::protobuf::Value& value) {
  if (value.kind_case() == google::protobuf::Value::kNumberValue)
    return Tensor::CopyOf(std::array{value.number_value()}, {});
  if (value.kind_case() == google::protobuf::Value::kBoolValue)
    return Tensor::CopyOf(std::array{value.bool_value()}, {});
  std::string text = "null";
  if (value.kind_case() == google::protobuf::Value::kStringValue) {
    text = value.string_value();
  } else if (value.has_list_value() || value.has_struct_value()) {
    TW_ASSIGN_OR_RETURN(text, SerializeMessage(value, MessageFormat::kJson));
  }
  return Tensor::CopyOf(std::array{std::string_view(text)}, {});
}

absl::StatusOr<std::map<std::string, Tensor>> ParseHparams(
    std::string_view session_start_info, const Limits& limits) {
  // Its first field is that of a Struct.
  google::protobuf::Struct settings;
  TW_RETURN_IF_ERROR(ParseMessage(session_start_info, MessageFormat::kBinary,
                                  &settings, {.limits = limits}));
  std::map<std::string, Tensor> hparams;
  for (const auto& field : settings.fields()) {
    TW_ASSIGN_OR_RETURN(hparams[field.first], HparamTensor(field.second));
  }
  return hparams;
}

// A name that is taken gets underscores, so this may also pass a few others.
bool MayBeAskedFor(const std::string& run, const std::string& tag,
                   const ReadOptions& options) {
  if (options.name && !options.name->starts_with(NameInRun(run, tag)))
    return false;
  return std::ranges::any_of(
      std::array{"", "/step", "/wall_time"}, [&](const char* suffix) {
        return MatchesInRun(run, tag + suffix, options.match) ||
               MatchesInRun(run, tag + suffix + "_", options.match);
      });
}

}  // namespace

bool MatchesInRun(std::string_view run, const std::string& name,
                  const std::vector<std::string>& patterns) {
  return MatchesAny(name, patterns) ||
         MatchesAny(NameInRun(run, name), patterns);
}

class RunBuilder {
 public:
  RunBuilder(const ReadOptions& options, RunReader::Options keeping,
             std::string name)
      : options_(options),
        keeping_(keeping),
        scanner_(InPlace(options)),
        run_{std::move(name)} {}

  Run& run() { return run_; }

  // `file` and `offset` are set if the record can be read there again.
  absl::Status Add(std::string_view record, std::optional<size_t> file,
                   int64_t offset) {
    TW_RETURN_IF_ERROR(scanner_.Scan(
        record,
        [&](size_t id, std::string_view elements, std::string_view whole) {
          StoredValue* const stored = AddPoint(id, elements);
          if (stored == nullptr) return;
          if (!file) {
            stored->bytes = whole;
            return;
          }
          stored->file = *file;
          stored->offset = offset + (whole.data() - record.data());
          stored->size = whole.size();
          stored->crc = Crc32c(whole);
        }));
    const SummaryScanner::Event& event = scanner_.event();
    if (event.starts_session) AddStart(event.step);
    return event.hparams ? AddHparams(*event.hparams) : absl::OkStatus();
  }

  Run Finish() && {
    AddNewSeries();
    // A point is void if any later restart is at or before its step.
    for (size_t i = restarts_.size(); i-- > 1;)
      restarts_[i - 1] = std::min(restarts_[i - 1], restarts_[i]);
    for (size_t id = 0; id < run_.series.size(); ++id) {
      Series& series = run_.series[id];
      series.fault = scanner_.tags()[id].fault;
      if (!restarts_.empty()) {
        run_.voided += static_cast<int64_t>(
            std::erase_if(series.points, [&](const Point& point) {
              return point.restarts < restarts_.size() &&
                     point.step >= restarts_[point.restarts];
            }));
      }
      if (series.may_go_back &&
          !std::ranges::is_sorted(series.points, {}, &Point::step))
        run_.tags_going_back.push_back(NameInRun(run_.name, series.tag));
    }
    std::ranges::sort(run_.series, {}, &Series::tag);
    return std::move(run_);
  }

 private:
  void AddNewSeries() {
    for (size_t id = run_.series.size(); id < scanner_.tags().size(); ++id) {
      const std::string& tag = scanner_.tags()[id].name;
      run_.series.push_back({tag, MayBeAskedFor(run_.name, tag, options_)});
    }
  }

  // Returns where to note the value's place, if that is needed.
  StoredValue* AddPoint(size_t id, std::string_view elements) {
    if (id >= run_.series.size()) AddNewSeries();
    const SummaryScanner::Event& event = scanner_.event();
    largest_step_ = std::max(largest_step_, event.step);
    Series& series = run_.series[id];
    if (!series.is_kept) return nullptr;
    const SummaryScanner::Tag& tag = scanner_.tags()[id];
    if (series.points.empty()) {
      series.first_spec = {tag.dtype, tag.shape};
    } else {
      series.may_go_back |= event.step < series.points.back().step;
      if (keeping_.finds_ranges)
        series.varies |= TensorSpec{tag.dtype, tag.shape} != series.first_spec;
    }
    series.is_uniform &= tag.is_number && tag.dtype == series.first_spec.dtype;
    // In place: to copy a point that was just built would stall.
    Point& point = series.points.emplace_back();
    point.step = event.step;
    point.wall_time = event.wall_time;
    point.payload = tag.is_number ? PayloadOf(elements) : series.stored.size();
    point.restarts = static_cast<uint32_t>(restarts_.size());
    point.dtype_number = static_cast<uint8_t>(tag.dtype);
    point.is_number = tag.is_number;
    if (tag.is_number || keeping_.only_numbers) return nullptr;
    StoredValue& stored = series.stored.emplace_back();
    if (!keeping_.finds_ranges) return &stored;
    FindValueRange(tag, elements, stored);
    return nullptr;
  }

  void AddStart(int64_t step) {
    // Another thread may log a run's first step before its start is marked.
    const bool is_first = !std::exchange(has_started_, true) &&
                          run_.paths.size() <= 1 && largest_step_ <= step;
    if (!is_first) restarts_.push_back(step);
  }

  // TensorBoard shows the first.
  absl::Status AddHparams(std::string_view info) {
    TW_ASSIGN_OR_RETURN(
        auto hparams,
        Annotate(ParseHparams(info, options_.limits), "the hyperparameters"));
    if (run_.hparams.empty()) {
      run_.hparams = std::move(hparams);
      return absl::OkStatus();
    }
    run_.has_other_hparams |= !std::ranges::equal(
        hparams, run_.hparams, [](const auto& a, const auto& b) {
          return a.first == b.first && !FindDifference(a.second, b.second);
        });
    return absl::OkStatus();
  }

  const ReadOptions& options_;
  RunReader::Options keeping_;
  SummaryScanner scanner_;
  Run run_;
  std::vector<int64_t> restarts_;  // Their steps.
  int64_t largest_step_ = std::numeric_limits<int64_t>::min();
  bool has_started_ = false;
};

// Reads the files of one run, in steps.
class RunReader::Pass {
 public:
  Pass(RunReader& reader, const RunFiles& files)
      : reader_(reader),
        paths_(files.paths),
        reading_(notices_.Collecting(GrowingFileOptions(reader.log_.options))),
        builder_(reader.log_.options, reader.options_, files.name) {
    if (reading_.head) *reading_.head -= reader.sizes_.count;
    if (paths_.empty()) records_ = reader.log_.records;
  }

  bool Step() {
    if (records_ != nullptr) {
      ReadSome();
    } else if (opened_ < paths_.size()) {
      builder_.run().fault.Update(Open(paths_[opened_++]));
    } else {
      run_ = std::move(builder_).Finish();
      return false;
    }
    return true;
  }

  // After the last step, on the caller's thread.
  Run Finish() {
    notices_.GiveTo(GrowingFileOptions(reader_.log_.options));
    reader_.sizes_.Add(sizes_);
    reader_.voided_ += run_.voided;
    if (run_.voided > 0) reader_.restarted_runs_.push_back(run_.name);
    for (const std::string& tag : run_.tags_going_back)
      reader_.tags_going_back_.push_back(tag);
    if (run_.has_other_hparams)
      reader_.runs_with_other_hparams_.push_back(run_.name);
    return std::move(run_);
  }

 private:
  absl::Status Open(const std::string& path) {
    std::error_code ignored;
    builder_.run().paths.push_back(std::filesystem::absolute(path, ignored));
    TW_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(path));
    RecordReaderOptions reading = reading_;
    reading.name = Printable(path);
    if (reading.head) *reading.head -= sizes_.count;
    if (const std::string_view head = input.Peek(kHeadSize).value_or("");
        !StartsWithRecord(head))
      TW_RETURN_IF_ERROR(Annotate(RefuseUnsupported(head), reading.name));
    TW_ASSIGN_OR_RETURN(
        RecordReader records,
        Annotate(RecordReader::Open(std::move(input), reading), reading.name));
    records_ = std::make_shared<RecordReader>(std::move(records));
    return absl::OkStatus();
  }

  void ReadSome() {
    sizes_.compression = records_->compression();
    for (int64_t bytes = 0; bytes < kBytesInAStep;) {
      const absl::StatusOr<RecordBlock> block = records_->NextBlock();
      if (!block.ok() || block->records.empty()) {
        builder_.run().fault.Update(block.status());
        records_ = nullptr;
        return;
      }
      Add(block->records);
      bytes += SizeInFile(*block);
      reader_.bytes_read_ += SizeInFile(*block);
    }
  }

  // It goes on past a faulty event.
  void Add(std::span<const std::string_view> block) {
    constexpr int64_t kChecksumSize = 4;
    std::optional<size_t> file;
    if (opened_ > 0 && sizes_.compression == Compression::kNone)
      file = opened_ - 1;
    const char* const end = block.back().data() + block.back().size();
    const int64_t end_offset = records_->position() - kChecksumSize;
    int64_t number = records_->records_read() - std::ssize(block);
    for (const std::string_view record : block) {
      sizes_.Add(std::ssize(record));
      const absl::Status status =
          builder_.Add(record, file, end_offset - (end - record.data()));
      if (!status.ok() && builder_.run().fault.ok()) {
        builder_.run().fault = Annotate(
            Annotate(status, Cat("record ", number)), records_->name());
      }
      ++number;
    }
  }

  RunReader& reader_;
  const std::vector<std::string>& paths_;
  Notices notices_;
  RecordReaderOptions reading_;
  RunBuilder builder_;
  size_t opened_ = 0;
  std::shared_ptr<RecordReader> records_;  // Null between files.
  RecordSizes sizes_;
  Run run_;
};

int RunReader::ThreadsFor(std::span<const RunFiles> runs) const {
  constexpr int kMostRunsAtOnce = 16;
  const auto may_wait = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_other(path, ignored);
  };
  for (const RunFiles& files : runs) {
    if (std::ranges::any_of(files.paths, may_wait)) return 1;
  }
  // Where `head` ends depends on all the earlier runs.
  return log_.options.head ? 1
                           : std::min(log_.options.threads, kMostRunsAtOnce);
}

absl::Status RunReader::Read(std::span<const RunFiles> runs,
                             absl::FunctionRef<absl::Status(Run)> use) {
  // The reader of a pipe reports its own progress.
  const bool reports = log_.options.on_progress && !log_.runs[0].paths.empty();
  return RunInSteps(
      runs.size(), ThreadsFor(runs),
      [&](size_t run) { return std::make_unique<Pass>(*this, runs[run]); },
      [&](Pass& pass) { return use(pass.Finish()); },
      [&] {
        if (reports) log_.options.on_progress(bytes_read_);
      });
}

void RunReader::GiveNotes() const {
  const auto note = [&](const auto&... pieces) {
    if (log_.options.on_note)
      log_.options.on_note(
          Cat(log_.label, log_.label.empty() ? "" : ": ", pieces...));
  };
  if (voided_ > 0) {
    note("dropped ", Counted(voided_, "value"), " that a restart made obsolete",
         log_.runs.size() > 1 ? ", in " + QuoteAll(restarted_runs_) : "");
  }
  if (!tags_going_back_.empty()) {
    note("the steps go back without a restart marker, and are all kept, in ",
         QuoteAll(tags_going_back_));
  }
  if (!runs_with_other_hparams_.empty()) {
    note("other hyperparameters were logged later, and the first are kept, in ",
         QuoteAll(runs_with_other_hparams_));
  }
}

RecordReaderOptions GrowingFileOptions(const ReadOptions& options) {
  return {.limits = options.limits,
          .on_progress = options.on_progress,
          .on_damage = options.on_damage,
          .on_unfinished =
              options.on_note ? options.on_note : [](std::string_view) {},
          .head = options.head};
}

std::string NameInRun(std::string_view run, std::string_view name) {
  return run == kTopRun ? std::string(name) : Cat(run, "/", name);
}

DType CommonDType(DType a, DType b) {
  if (a == b) return a;
  if (a == DType::kInvalid || !HoldsReals(a) || !HoldsReals(b))
    return DType::kInvalid;
  const int floats = (GetDTypeInfo(a).kind == DTypeKind::kFloat ? 1 : 0) +
                     (GetDTypeInfo(b).kind == DTypeKind::kFloat ? 1 : 0);
  if (floats == 0) return DType::kInt64;
  return floats == 1 || a == DType::kFloat64 || b == DType::kFloat64
             ? DType::kFloat64
             : DType::kFloat32;
}

absl::Status WidenElement(DType from, const std::byte* element, DType to,
                          std::byte* out) {
  const Scalar value = LoadScalar(from, element);
  TW_RETURN_IF_ERROR(StoreScalar(value, to, out));
  if (to != DType::kFloat64 || std::holds_alternative<double>(value))
    return absl::OkStatus();
  Scalar back;
  std::array<std::byte, sizeof(uint64_t)> bytes = {};
  if (TryStore(LoadScalar(to, out), from, bytes.data()))
    back = LoadScalar(from, bytes.data());
  if (back == value) return absl::OkStatus();
  return Invalid("float64 cannot hold ", FormatScalar(value, from));
}

double RealOf(const Scalar& number) {
  return std::visit(
      []<typename T>(const T& one) -> double {
        if constexpr (std::is_arithmetic_v<T>) return static_cast<double>(one);
        return 0;
      },
      number);
}

}  // namespace tensorwire::internal
