// Streams of batches or of records, to a path or a file object.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "python/arrow.h"
#include "python/callbacks.h"
#include "python/datasets.h"
#include "tensorwire/document.h"

namespace tensorwire::python {
namespace {

// Borrows a function that takes bytes.
class CallableSink final : public Sink {
 public:
  explicit CallableSink(nb::handle write) : write_(write) {}

  absl::Status Write(std::string_view bytes) override {
    constexpr size_t kBytesAtOnce = 1 << 20;
    waiting_ += bytes;
    return waiting_.size() < kBytesAtOnce ? absl::OkStatus() : Flush();
  }

  absl::Status Flush() {
    return WithGil([&] {
             Call(write_, BytesObject(std::exchange(waiting_, {})));
             return true;
           })
        .status();
  }

 private:
  nb::handle write_;
  std::string waiting_;
};

// `target` is a path or a function that takes bytes. `compression` is None, or
// the number of a Compression.
void WriteStream(const Document& stream, nb::handle target,
                 nb::handle compression, int threads, bool goes_by_extension) {
  SignalWatch watch;
  WriteOptions options = {
      .format = "tfrecord",
      .output = {.observer = [&](const OutputEvent&) { return watch.Check(); }},
      .on_omission = Warn,
      .threads = threads};
  if (!compression.is_none())
    options.compression = static_cast<Compression>(nb::cast<int>(compression));
  absl::Status status;
  if (nb::isinstance<nb::bytes>(target)) {
    const std::string path = PathOf(nb::borrow<nb::bytes>(target));
    if (goes_by_extension && FormatOfPath(path).ok()) options.format.clear();
    status = WithoutGil([&] { return WriteDocument(stream, path, options); });
  } else {
    status = WithoutGil([&] {
      CallableSink sink(target);
      TW_RETURN_IF_ERROR(WriteDocument(stream, &sink, options));
      return sink.Flush();
    });
  }
  if (!status.ok()) RaiseFromWriting(status);
}

// `batches` is one dict of columns, or a function that returns the next, and
// None at the end.
void WriteBatches(nb::handle target, nb::handle compression, int threads,
                  nb::handle batches) {
  const auto next = [batches] {
    return WithGil([&]() -> std::optional<Table> {
      const nb::object batch = Call(batches);
      if (batch.is_none()) return std::nullopt;
      return TableOf(nb::cast<nb::dict>(batch));
    });
  };
  Records table = nb::isinstance<nb::dict>(batches)
                      ? Records::OfTable(TableOf(nb::cast<nb::dict>(batches)))
                      : Records::OfBatches(next);
  WriteStream(std::move(table), target, compression, threads,
              /*goes_by_extension=*/true);
}

void WriteArrow(nb::handle target, nb::handle compression, int threads,
                nb::handle capsule) {
  auto* const stream = static_cast<ArrowArrayStream*>(
      PyCapsule_GetPointer(capsule.ptr(), kArrowStreamName));
  if (stream == nullptr) throw nb::python_error();
  WriteStream(OrRaise(WithoutGil([&] { return ImportArrow(stream); })), target,
              compression, threads, /*goes_by_extension=*/true);
}

// `next_records` returns a list of bytes, which is empty at the end.
void WriteBytes(nb::handle target, nb::handle compression, int threads,
                nb::handle next_records) {
  nb::tuple kept;  // No other thread can change it.
  std::vector<std::string_view> waiting;
  size_t given = 0;
  const auto next = [&]() -> absl::StatusOr<std::optional<std::string_view>> {
    if (given == waiting.size()) {
      waiting.clear();
      TW_ASSIGN_OR_RETURN(given, WithGil([&] {
                            kept = nb::tuple(Call(next_records));
                            for (const nb::handle record : kept) {
                              const auto bytes = nb::borrow<nb::bytes>(record);
                              waiting.emplace_back(bytes.c_str(), bytes.size());
                            }
                            return size_t{0};
                          }));
    }
    if (waiting.empty()) return std::nullopt;
    return std::optional<std::string_view>(waiting[given++]);
  };
  WriteStream(OrRaise(RecordsOfBytes(next)), target, compression, threads,
              /*goes_by_extension=*/false);
}

}  // namespace

void DefineWriters(nb::module_& native) {
  using nb::arg;
  native.def("check_outside_pattern",
             [](const nb::bytes& output, const nb::bytes& pattern) {
               OrRaise(CheckOutsidePattern(PathOf(output), PathOf(pattern)));
             });
  native.def("write_examples", WriteBatches, arg(), arg().none(), arg(), arg());
  native.def("write_arrow", WriteArrow, arg(), arg().none(), arg(),
             arg().none());
  native.def("write_records", WriteBytes, arg(), arg().none(), arg(), arg());
}

}  // namespace tensorwire::python
