// load and save.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nanobind/stl/map.h"
#include "nanobind/stl/optional.h"
#include "nanobind/stl/string.h"
#include "python/callbacks.h"
#include "python/values.h"
#include "tensorwire/document.h"

namespace tensorwire::python {
namespace {

void SaveDocument(const nb::bytes& path, const Document& document,
                  const std::string& format, int threads, bool sync,
                  const nb::dict& limits) {
  SignalWatch watch;
  std::vector<std::string> omissions;
  const WriteOptions options = {
      .format = format,
      .limits = LimitsOf(limits),
      .output = {.sync = sync,
                 .observer = [&](const OutputEvent&) { return watch.Check(); }},
      .on_omission =
          [&](std::string_view what) { omissions.emplace_back(what); },
      .threads = threads};
  const std::string file = PathOf(path);
  const absl::Status status =
      WithoutGil([&] { return WriteDocument(document, file, options); });
  if (!status.ok()) RaiseFromWriting(status);
  for (const std::string& what : omissions)
    Call(Import("warnings", "warn"), NameObject(what), nb::none(), 2);
}

// For one thread at a time. Entries, in Python, holds the lock.
class OpenDocument {
 public:
  OpenDocument(const nb::bytes& path, const std::string& format,
               const std::string& type, nb::handle dtype, bool lenient,
               bool skip_damaged, bool copy, bool by_variables,
               bool skip_optimizer, int threads, const nb::dict& limits)
      : path_(PathOf(path)), copy_(copy) {
    const ReadOptions options = {
        .format = format,
        .type = type,
        .dtype = OptionalDType(dtype),
        .aliasing = copy ? Aliasing::kNever : Aliasing::kAlways,
        .lenient = lenient,
        .limits = LimitsOf(limits),
        .on_progress = SignalWatch(),
        .on_damage = OnDamage(skip_damaged),
        .names = by_variables ? tensorwire::Names::kVariables
                              : tensorwire::Names::kKeys,
        .skip_optimizer = skip_optimizer,
        .on_note = Warn,
        .on_doubt = [](const absl::Status& doubt) { Warn(Explain(doubt)); },
        .threads = threads};
    values_ = OrRaise(
        WithoutGil([&]() -> absl::StatusOr<Values> {
          TW_ASSIGN_OR_RETURN(Document read, ReadDocument(path_, options));
          TW_ASSIGN_OR_RETURN(Values values,
                              AsEntries(std::move(read), options.limits));
          if (!options.dtype) return values;
          TW_ASSIGN_OR_RETURN(const Document cast,
                              CastEntries(std::move(values), *options.dtype));
          return cast.values();
        }),
        PyExc_FileNotFoundError);
    index_ = EntryIndex(values_);
  }

  // With the full names and the object graph of a checkpoint.
  void Save(const nb::bytes& path, const std::string& format,
            const std::optional<Metadata>& metadata, int threads, bool sync,
            const nb::dict& limits) const {
    Values values = values_;
    if (metadata) values.metadata = *metadata;
    Document document(std::move(values));
    document.path = path_;
    SaveDocument(path, document, format, threads, sync, limits);
  }

  nb::list Names() const {
    nb::list names;
    for (const Entry& entry : values_.entries)
      names.append(NameObject(entry.name));
    return names;
  }
  bool Has(nb::handle name) const {
    return index_.Find(NameOf(name)) != nullptr;
  }
  const Metadata& metadata() const { return values_.metadata; }
  std::optional<int64_t> rows() const { return values_.rows; }

  nb::object Load(nb::handle name) {
    const Entry* const entry = index_.Find(NameOf(name));
    if (entry == nullptr) throw nb::key_error();
    const Column value = OrRaise(WithoutGil([&] { return entry->load(); }),
                                 PyExc_FileNotFoundError);
    if (!copy_) return ColumnObject(value, Memory::kBorrow);
    // A tensor that was read for this call alone needs no second copy.
    const auto* dense = std::get_if<Tensor>(&value.value());
    const bool is_unshared =
        dense != nullptr && dense->owner().use_count() == 1 &&
        dense->view().is_contiguous() && dense->view().is_aligned();
    return ColumnObject(value, is_unshared ? Memory::kTake : Memory::kCopy);
  }

 private:
  std::string path_;
  Values values_;
  EntryIndex index_{values_};
  bool copy_;
};

// `value_of` is called with each name when that entry is written.
void SaveValues(const nb::bytes& path, const nb::list& names,
                nb::handle value_of, bool named, const std::string& format,
                const Metadata& metadata, int threads, bool sync,
                const nb::dict& limits) {
  Values values = {.named = named, .metadata = metadata};
  for (const nb::handle name : names) {
    const auto load = [value_of, key = Keep(nb::borrow(name))] {
      return WithGil([&] {
        return ColumnOf(Call(
            value_of, nb::handle(static_cast<const PyObject*>(key.get()))));
      });
    };
    values.entries.push_back({NameOf(name), load});
  }
  SaveDocument(path, Document(std::move(values)), format, threads, sync,
               limits);
}

// A table without columns.
void SaveRows(const nb::bytes& path, int64_t rows, const std::string& format,
              const Metadata& metadata, int threads, bool sync,
              const nb::dict& limits) {
  SaveDocument(path, Values{.named = true, .metadata = metadata, .rows = rows},
               format, threads, sync, limits);
}

}  // namespace

void DefineFiles(nb::module_& native) {
  using nb::arg;
  nb::class_<OpenDocument>(native, "Document")
      .def(nb::init<const nb::bytes&, const std::string&, const std::string&,
                    nb::handle, bool, bool, bool, bool, bool, int,
                    const nb::dict&>(),
           arg("path"), arg("format"), arg("type"), arg("dtype").none(),
           arg("lenient"), arg("skip_damaged"), arg("copy"),
           arg("by_variables"), arg("skip_optimizer"), arg("threads"),
           arg("limits"))
      .def("names", &OpenDocument::Names)
      .def("has", &OpenDocument::Has)
      .def("metadata", &OpenDocument::metadata)
      .def("rows", &OpenDocument::rows)
      .def("load", &OpenDocument::Load)
      .def("save", &OpenDocument::Save, arg("path"), arg("format"),
           arg("metadata").none(), arg("threads"), arg("sync"), arg("limits"));
  native.def("save", SaveValues);
  native.def("save_rows", SaveRows);
}

}  // namespace tensorwire::python
