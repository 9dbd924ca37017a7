// The tags of a log as entries.

#include <algorithm>
#include <fstream>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "core/tensor/layout.h"
#include "core/tensor/tensor_builder.h"
#include "io/document/entries.h"
#include "io/file/binary_fields.h"
#include "io/formats/events/events.h"
#include "io/formats/events/scanner.h"
#include "io/formats/messages/tensor.h"

namespace tensorwire::internal {
namespace {

// Values stack if they differ at most in their first dim.
class ValueStack {
 public:
  explicit ValueStack(DType dtype) : values_(dtype) {
    splits_.Append(int64_t{0});
  }

  absl::Status Add(DType dtype, const Shape& shape, std::string_view elements) {
    const int rank = shape.rank();
    if (count_++ == 0) first_shape_ = shape;
    if (rank != first_shape_.rank() ||
        (rank > 1 && !std::ranges::equal(shape.dims().subspan(1),
                                         first_shape_.dims().subspan(1)))) {
      return Invalid("it is ", TensorSpec{dtype, shape}, ", but was ",
                     TensorSpec{values_.info().dtype, first_shape_}, " before");
    }
    if (rank > 0) {
      ragged_ |= shape.dim(0) != first_shape_.dim(0);
      if (__builtin_add_overflow(rows_, shape.dim(0), &rows_))
        return Invalid("it has too many rows");
      splits_.Append(rows_);
    }
    return AddElements(dtype, elements);
  }

  absl::StatusOr<Value> Finish() && {
    DimVector dims = ToVector(first_shape_.dims());
    if (!ragged_) {
      dims.insert(dims.begin(), count_);
      return std::move(values_).Finish(dims);
    }
    dims[0] = rows_;
    TW_ASSIGN_OR_RETURN(Tensor values, std::move(values_).Finish(dims));
    TW_ASSIGN_OR_RETURN(Tensor splits, std::move(splits_).Finish({count_ + 1}));
    return Composite::Ragged(std::move(values), {std::move(splits)});
  }

 private:
  absl::Status AddElements(DType dtype, std::string_view elements) {
    const DTypeInfo& info = values_.info();
    if (info.kind == DTypeKind::kBytes) {
      for (size_t at = 0; at < elements.size(); at += sizeof(std::string_view))
        values_.AppendCopy(Load<std::string_view>(&elements[at]));
    } else if (dtype == info.dtype) {
      values_.elements().Append(elements);
    } else {
      for (size_t at = 0; at < elements.size();
           at += GetDTypeInfo(dtype).size) {
        TW_RETURN_IF_ERROR(WidenElement(
            dtype, reinterpret_cast<const std::byte*>(&elements[at]),
            info.dtype,
            reinterpret_cast<std::byte*>(
                values_.elements().Reserve(info.size))));
        values_.elements().Advance(info.size);
      }
    }
    return absl::OkStatus();
  }

  Shape first_shape_;
  TensorBuilder values_;
  TensorBuilder splits_{DType::kInt64};
  int64_t count_ = 0;
  int64_t rows_ = 0;
  bool ragged_ = false;
};

// Fetches values from their places. The files may have grown meanwhile.
class StoredValueReader {
 public:
  explicit StoredValueReader(const Run& run) : run_(run) {}

  // Valid until the next call.
  absl::StatusOr<std::string_view> Read(const StoredValue& stored) {
    if (!stored.bytes.empty()) return stored.bytes;
    const std::string& path = run_.paths[stored.file];
    if (std::exchange(open_, stored.file) != stored.file)
      file_ = std::ifstream(path, std::ios::binary);
    bytes_.resize(stored.size);
    file_.seekg(stored.offset).read(bytes_.data(), std::ssize(bytes_));
    if (file_ && Crc32c(bytes_) == stored.crc) return bytes_;
    return absl::FailedPreconditionError(
        Cat(Quote(path), " has changed since it was opened"));
  }

 private:
  const Run& run_;
  std::optional<size_t> open_;
  std::ifstream file_;
  std::string bytes_;
};

absl::StatusOr<DType> DTypeOfSeries(const Series& series) {
  if (series.points.empty()) return series.first_spec.dtype;
  DType dtype = series.points.front().dtype();
  for (const Point& point : series.points) {
    if (point.dtype() == dtype) continue;
    const DType common = CommonDType(dtype, point.dtype());
    if (common == DType::kInvalid)
      return Invalid("step ", point.step, ": it is ", point.dtype(),
                     ", but was ", dtype, " before");
    dtype = common;
  }
  return dtype;
}

absl::StatusOr<Value> StackUniform(const Series& series) {
  TW_ASSIGN_OR_RETURN(Buffer numbers,
                      Buffer::Uninitialized(series.first_spec.dtype,
                                            {std::ssize(series.points)}));
  const int64_t size = numbers.view().element_size();
  auto* out = reinterpret_cast<char*>(numbers.view().data());
  for (const Point& point : series.points)
    out = CopyFewBytes(AsText(point.number(), size), out);
  return std::move(numbers).Freeze();
}

absl::StatusOr<Value> StackSeries(const Run& run, const Series& series,
                                  const DecodeOptions& options) {
  if (series.is_uniform) return StackUniform(series);
  TW_ASSIGN_OR_RETURN(const DType dtype, DTypeOfSeries(series));
  ValueStack stack(dtype);
  StoredValueReader files(run);
  SummaryScanner scanner(options);
  const Shape scalar;
  for (const Point& point : series.points) {
    absl::Status status;
    if (point.is_number) {
      status =
          stack.Add(point.dtype(), scalar,
                    AsText(point.number(), GetDTypeInfo(point.dtype()).size));
    } else {
      TW_ASSIGN_OR_RETURN(const std::string_view value,
                          files.Read(series.stored[point.payload]));
      TW_RETURN_IF_ERROR(scanner.ScanValue(
          value, [&](size_t id, std::string_view elements, std::string_view) {
            const SummaryScanner::Tag& tag = scanner.tags()[id];
            status = stack.Add(tag.dtype, tag.shape, elements);
          }));
    }
    if (!status.ok()) return Annotate(status, Cat("step ", point.step));
  }
  for (const SummaryScanner::Tag& tag : scanner.tags())
    TW_RETURN_IF_ERROR(tag.fault);
  return std::move(stack).Finish();
}

template <typename T>
absl::StatusOr<Value> FieldOfPoints(const Series& series, T Point::* field) {
  std::vector<T> all;
  all.reserve(series.points.size());
  for (const Point& point : series.points) all.push_back(point.*field);
  return Tensor::Adopt(std::move(all), {std::ssize(series.points)});
}

class LogEntries {
 public:
  // Tags have the first claim to a name, then hyperparameters, and then steps
  // and wall times.
  LogEntries(const std::vector<std::shared_ptr<const Run>>& runs,
             const DecodeOptions& options) {
    for (const auto& run : runs) {
      for (const Series& series : run->series)
        wanted_.insert(NameInRun(run->name, series.tag));
    }
    std::vector<std::string> tag_names;
    for (const auto& run : runs) {
      for (const Series& series : run->series) {
        tag_names.push_back(Claim(NameInRun(run->name, series.tag)));
        Add(tag_names.back(), run, series, [&whole = *run, &series, options] {
          return StackSeries(whole, series, options);
        });
      }
    }
    for (const auto& run : runs) {
      for (const auto& [name, value] : run->hparams) {
        values_.entries.push_back(
            Entry::Of(Claim(NameInRun(run->name, "hparams/" + name)), value));
        run_of_[values_.entries.back().name] = run->name;
      }
    }
    auto tag_name = tag_names.begin();
    for (const auto& run : runs) {
      for (const Series& series : run->series) {
        Add(Claim(*tag_name + "/step"), run, series,
            [&series] { return FieldOfPoints(series, &Point::step); });
        Add(Claim(*tag_name++ + "/wall_time"), run, series,
            [&series] { return FieldOfPoints(series, &Point::wall_time); });
        values_.entries.back().role = Entry::Role::kWallTime;
      }
    }
    std::ranges::sort(values_.entries, {}, &Entry::name);
  }

  const Values& all() const { return values_; }

  absl::StatusOr<Values> TakeMatching(const NamePatterns& patterns,
                                      IdlePattern idle) && {
    for (const std::string& pattern : patterns) {
      const NamePatterns alone = {pattern};
      if (idle == IdlePattern::kRefused &&
          std::ranges::none_of(values_.entries, [&](const Entry& entry) {
            return Matches(entry, alone);
          }))
        return OfferEntries(NoEntryMatches(pattern), values_);
    }
    std::erase_if(values_.entries, [&](const Entry& entry) {
      return !Matches(entry, patterns);
    });
    return std::move(values_);
  }

 private:
  bool Matches(const Entry& entry, const NamePatterns& patterns) const {
    const std::string& run = run_of_.at(entry.name);
    return MatchesInRun(run, entry.name.substr(NameInRun(run, "").size()),
                        patterns);
  }

  std::string Claim(std::string name) {
    if (taken_.insert(name).second) return name;
    do {
      name += '_';
    } while (wanted_.contains(name) || !taken_.insert(name).second);
    return name;
  }

  // `load` borrows from `run`.
  template <typename Loader>
  void Add(const std::string& name, const std::shared_ptr<const Run>& run,
           const Series& series, Loader load) {
    run_of_[name] = run->name;
    if (!series.is_kept || !series.fault.ok()) {
      values_.entries.push_back(RefusedEntry(
          name, series.is_kept
                    ? series.fault
                    : absl::FailedPreconditionError("it was not asked for")));
      return;
    }
    values_.entries.push_back(
        {name, [owner = run, load, name]() -> absl::StatusOr<Value> {
           return Annotate(load(), EntryLabel(name));
         }});
  }

  std::set<std::string> wanted_;  // By tags.
  std::set<std::string> taken_;
  std::map<std::string, std::string> run_of_;  // By entry.
  Values values_ = {.named = true};
};

}  // namespace

absl::StatusOr<Values> ReadLogColumns(const Log& log, IdlePattern idle) {
  const std::optional<std::string>& name = log.options.name;
  RunReader reader(log, {});
  std::vector<std::shared_ptr<const Run>> runs;
  std::optional<LogEntries> entries;
  // The runs that cannot have the name are read only to list what there is.
  for (const bool is_likely : {true, false}) {
    std::vector<RunFiles> chosen;
    for (const RunFiles& files : log.runs) {
      if (is_likely == (!name || name->starts_with(NameInRun(files.name, ""))))
        chosen.push_back(files);
    }
    TW_RETURN_IF_ERROR(reader.Read(chosen, [&](Run run) {
      return runs.emplace_back(std::make_shared<const Run>(std::move(run)))
          ->fault;
    }));
    entries.emplace(runs, InPlace(log.options));
    if (!name || EntryIndex(entries->all()).Find(*name) != nullptr) break;
  }
  reader.GiveNotes();
  return Annotate(std::move(*entries).TakeMatching(log.options.match, idle),
                  log.label);
}

}  // namespace tensorwire::internal
