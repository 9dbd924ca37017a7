// Files of records: in batches, by row number, as Arrow, and as bytes.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "nanobind/stl/vector.h"
#include "python/arrow.h"
#include "python/callbacks.h"
#include "python/datasets.h"

namespace tensorwire::python {
namespace {

nb::handle KeptObject(const std::shared_ptr<const void>& kept) {
  return static_cast<PyObject*>(const_cast<void*>(kept.get()));
}

// `read` takes a size, and returns at most that many bytes.
InputFile InputOfCallable(nb::object read) {
  return InputFile([kept = Keep(std::move(read))](std::span<char> out) {
    return WithGil([&] {
      const nb::bytes bytes(Call(KeptObject(kept), out.size()));
      return std::string_view(bytes.c_str(), bytes.size())
          .copy(out.data(), out.size());
    });
  });
}

// Files that lie one after another in a temporary file, which stays open for as
// long as this lives. It is read without Python.
class CopiedFiles {
 public:
  CopiedFiles(int descriptor, std::vector<int64_t> bounds)
      : descriptor_(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)),
        bounds_(std::move(bounds)) {}
  CopiedFiles(const CopiedFiles&) = delete;
  CopiedFiles& operator=(const CopiedFiles&) = delete;
  ~CopiedFiles() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  // Reads on from `done` bytes into a file.
  absl::StatusOr<size_t> Read(size_t file, int64_t& done,
                              std::span<char> out) const {
    const int64_t at = bounds_[file] + done;
    const int64_t count =
        pread(descriptor_, out.data(),
              std::min<int64_t>(std::ssize(out), bounds_[file + 1] - at), at);
    if (count < 0)
      return absl::InternalError(std::string("cannot read a temporary file: ") +
                                 std::strerror(errno));
    done += count;
    return static_cast<size_t>(count);
  }

 private:
  int descriptor_;
  std::vector<int64_t> bounds_;
};

// The files and the options of a reader, from a _sources.Reading.
struct Reading {
  explicit Reading(nb::handle given) {
    for (const nb::handle name : given.attr("names"))
      paths.push_back(PathOf(nb::borrow<nb::bytes>(name)));
    const auto number = [&](const char* name) {
      return nb::cast<int64_t>(given.attr(name));
    };
    options = {
        .spec = ExampleSpecOf(given.attr("spec")),
        .batch_size = number("batch_size"),
        .records = {LimitsOf(nb::cast<nb::dict>(given.attr("limits"))),
                    SignalWatch(),
                    OnDamage(nb::cast<bool>(given.attr("skip_damaged")))},
        .arrays = StoredArraysOf(given.attr("arrays")),
        .shuffle = number("shuffle"),
        .seed = static_cast<uint64_t>(number("seed")),
        .epoch = static_cast<uint64_t>(number("epoch")),
        .shard = {number("rank"), number("world")},
        .drop_remainder = nb::cast<bool>(given.attr("drop_remainder")),
        .first_batch = number("first_batch"),
        .worker = {number("worker"), number("workers")},
        .record_counts = nb::cast<std::vector<int64_t>>(given.attr("counts")),
        .threads = static_cast<int>(number("threads"))};
    if (const nb::object copy = given.attr("copy"); !copy.is_none()) {
      options.open = [files = std::make_shared<const CopiedFiles>(
                          nb::cast<int>(copy.attr("descriptor")),
                          nb::cast<std::vector<int64_t>>(copy.attr("bounds")))](
                         size_t file) -> absl::StatusOr<InputFile> {
        return InputFile(
            [files, file, done = std::make_shared<int64_t>(0)](
                std::span<char> out) { return files->Read(file, *done, out); });
      };
      return;
    }
    if (given.attr("open").is_none()) return;
    // An exception of a file object must reach the thread that is waiting.
    options.threads = 1;
    options.open = [open = Keep(given.attr("open")),
                    names = paths](size_t file) -> absl::StatusOr<InputFile> {
      TW_ASSIGN_OR_RETURN(std::optional<InputFile> input,
                          WithGil([&]() -> std::optional<InputFile> {
                            nb::object read = Call(KeptObject(open), file);
                            if (read.is_none()) return std::nullopt;
                            return InputOfCallable(std::move(read));
                          }));
      if (input) return *std::move(input);
      return InputFile::Open(names[file]);
    };
  }

  absl::StatusOr<ExampleReader> Open() const {
    return ExampleReader::Open(paths, options);
  }

  std::vector<std::string> paths;
  ExampleReaderOptions options;
};

template <typename Work>
auto OnFiles(const Work& work) {
  return OrRaise(WithoutGil(work), PyExc_FileNotFoundError);
}

nb::tuple ExampleSpecObject(const ExampleSpec& spec) {
  return nb::make_tuple(FeaturesObject(spec.features),
                        FeaturesObject(spec.feature_lists));
}

// A batch without rows comes first, so that no rows still give columns.
absl::StatusOr<Records::BatchSource> OpenBatches(const Reading& reading) {
  TW_ASSIGN_OR_RETURN(ExampleReader opened, reading.Open());
  TW_ASSIGN_OR_RETURN(
      Table empty,
      ParseExamples(std::span<const std::string_view>(), {opened.spec()}));
  TW_ASSIGN_OR_RETURN(std::optional<Table> first,
                      UnpackArrays(std::move(empty), reading.options.arrays));
  return Records::BatchSource(
      [reader = std::make_shared<ExampleReader>(std::move(opened)),
       first]() mutable -> absl::StatusOr<std::optional<Table>> {
        if (first) return std::exchange(first, std::nullopt);
        return reader->Next();
      });
}

// Plain values, so that a reader pickles with it.
nb::dict LayoutObject(const ArrowLayout& layout) {
  nb::dict fields;
  for (const auto& [name, field] : layout.fields) {
    fields[NameObject(name)] = nb::make_tuple(
        static_cast<int>(field.dtype), field.has_values, field.is_text,
        field.is_large, field.list_depth, field.item_dims);
  }
  return fields;
}

ArrowLayout LayoutOf(const nb::dict& fields) {
  ArrowLayout layout;
  for (const auto& [name, field] : fields) {
    layout.fields[NameOf(name)] = {
        .dtype = static_cast<DType>(nb::cast<int>(field[0])),
        .has_values = nb::cast<bool>(field[1]),
        .is_text = nb::cast<bool>(field[2]),
        .is_large = nb::cast<bool>(field[3]),
        .list_depth = nb::cast<int>(field[4]),
        .item_dims = nb::cast<std::vector<int64_t>>(field[5])};
  }
  return layout;
}

// The columns that `lists` names are lists, whatever their rows hold.
nb::dict SurveyForArrow(nb::handle given, const nb::list& lists) {
  const Reading reading(given);
  ArrowLayout layout;
  for (const nb::handle name : lists)
    layout.fields[NameOf(name)].list_depth = 1;
  return LayoutObject(OnFiles([&]() -> absl::StatusOr<ArrowLayout> {
    TW_ASSIGN_OR_RETURN(const auto next, OpenBatches(reading));
    while (true) {
      TW_ASSIGN_OR_RETURN(const std::optional<Table> batch, next());
      if (!batch) return layout;
      TW_RETURN_IF_ERROR(layout.Add(*batch));
    }
  }));
}

// The consumer may read on any thread, so Python is not called back. The survey
// has already warned of damage.
nb::object StreamToArrow(nb::handle given, const nb::dict& fields) {
  const ArrowLayout layout = LayoutOf(fields);
  Reading reading(given);
  RecordReaderOptions& records = reading.options.records;
  records.on_progress = nullptr;
  if (records.on_damage) records.on_damage = [](const absl::Status&) {};
  return ArrowCapsuleFrom([&](ArrowArrayStream* out) -> absl::Status {
    TW_ASSIGN_OR_RETURN(auto next, OpenBatches(reading));
    TW_RETURN_IF_ERROR(next().status());
    return ExportArrow(layout, std::move(next), out);
  });
}

// Of the first file. For one thread at a time.
class RawRecords {
 public:
  explicit RawRecords(nb::handle given) : reader_(Open(Reading(given))) {}

  // Empty at the end. An error waits until the records before it are given.
  nb::list Next() {
    const RecordBlock block = OnFiles([&] { return reader_.NextBlock(); });
    auto objects = nb::steal<nb::list>(
        Checked(CallApi(PyList_New, std::ssize(block.records))).release());
    Py_ssize_t at = 0;
    for (const std::string_view record : block.records)
      PyList_SetItem(objects.ptr(), at++, BytesObject(record).release().ptr());
    return objects;
  }

 private:
  static RecordReader Open(const Reading& reading) {
    return OnFiles([&]() -> absl::StatusOr<RecordReader> {
      const auto& [paths, options] = reading;
      TW_ASSIGN_OR_RETURN(InputFile input, options.open
                                               ? options.open(0)
                                               : InputFile::Open(paths[0]));
      RecordReaderOptions named = options.records;
      named.name = Printable(paths[0]);
      named.threads = options.threads;
      return RecordReader::Open(std::move(input), named);
    });
  }

  RecordReader reader_;
};

}  // namespace

void DefineReaders(nb::module_& native) {
  // For one thread at a time. Batches, in Python, holds the lock.
  nb::class_<ExampleReader>(native, "Examples")
      .def_static("open",
                  [](nb::handle given) {
                    const Reading reading(given);
                    return OnFiles([&] { return reading.Open(); });
                  })
      .def("spec",
           [](const ExampleReader& reader) {
             return ExampleSpecObject(reader.spec());
           })
      .def("position", &ExampleReader::position)
      .def("next", [](ExampleReader& reader) -> nb::object {
        const std::optional<Table> batch =
            OnFiles([&] { return reader.Next(); });
        if (!batch) return nb::none();
        return TableObject(*batch);
      });
  native.def("count_records", [](nb::handle given) {
    const Reading reading(given);
    return OnFiles(
        [&] { return CountRecords(reading.paths, reading.options); });
  });
  native.def("count_batches", [](int64_t rows, nb::handle given) {
    return CountBatchesOfRank(rows, Reading(given).options);
  });

  nb::class_<ExampleDataset>(native, "Index")
      .def_static("open",
                  [](nb::handle given) {
                    const Reading reading(given);
                    return OnFiles([&] {
                      return ExampleDataset::Open(reading.paths,
                                                  reading.options);
                    });
                  })
      .def("spec",
           [](const ExampleDataset& data) {
             return ExampleSpecObject(data.spec());
           })
      .def("size", &ExampleDataset::size)
      .def("read",
           [](const ExampleDataset& data, const std::vector<int64_t>& rows) {
             return TableObject(OnFiles([&] { return data.Read(rows); }));
           });

  native.def("survey_for_arrow", SurveyForArrow);
  native.def("stream_to_arrow", StreamToArrow);

  nb::class_<RawRecords>(native, "RawRecords")
      .def(nb::init<nb::handle>())
      .def("next", &RawRecords::Next);
}

}  // namespace tensorwire::python
