// load and save.

#include <map>
#include <mutex>

#include "nanobind/stl/filesystem.h"
#include "nanobind/stl/map.h"
#include "nanobind/stl/string.h"
#include "python/callbacks.h"
#include "python/values.h"
#include "tensorwire/document.h"

namespace tensorwire::python {
namespace {

class OpenDocument {
 public:
  OpenDocument(const std::filesystem::path& path, const std::string& format,
               const std::string& type, nb::handle dtype, bool lenient,
               bool skip_damaged, const nb::dict& limits) {
    const ReadOptions options = {.format = format,
                                 .type = type,
                                 .dtype = OptionalDType(dtype),
                                 .aliasing = Aliasing::kAlways,
                                 .lenient = lenient,
                                 .limits = LimitsOf(limits),
                                 .on_progress = SignalWatch(),
                                 .on_damage = OnDamage(skip_damaged),
                                 .on_note = Warn};
    document_ = OrRaise(
        WithoutGil([&]() -> absl::StatusOr<Document> {
          TW_ASSIGN_OR_RETURN(Document read, ReadDocument(path, options));
          TW_ASSIGN_OR_RETURN(read, AsEntries(read, options.limits));
          return options.dtype ? CastEntries(std::move(read), *options.dtype)
                               : read;
        }),
        PyExc_FileNotFoundError);
    for (const auto* entries : {&document_.entries, &document_.extras}) {
      for (const Entry& entry : *entries) by_name_.emplace(entry.name, &entry);
    }
    for (const Entry& entry : document_.entries) {
      if (!entry.full_name.empty()) by_name_.emplace(entry.full_name, &entry);
    }
  }

  nb::list Names() const {
    nb::list names;
    for (const Entry& entry : document_.entries)
      names.append(NameObject(entry.name));
    return names;
  }
  bool Has(nb::handle name) const { return by_name_.contains(NameOf(name)); }
  const Metadata& metadata() const { return document_.metadata; }

  nb::object Load(nb::handle name, bool copy) {
    const Entry* const entry = by_name_.at(NameOf(name));
    const auto load = [&] {
      const std::lock_guard lock(mutex_);
      return entry->load();
    };
    return ObjectOf(OrRaise(WithoutGil(load), PyExc_FileNotFoundError),
                    copy ? Memory::kCopy : Memory::kBorrow);
  }

 private:
  Document document_;
  std::map<std::string_view, const Entry*> by_name_;
  std::mutex mutex_;
};

// Each value is asked of the mapping when it is written.
void SaveDocument(const std::filesystem::path& path, nb::handle mapping,
                  bool named, const std::string& format,
                  const Metadata& metadata, const nb::dict& limits) {
  Document document = {.named = named, .metadata = metadata};
  for (const nb::handle name : mapping) {
    const auto load = [mapping, key = Keep(nb::borrow(name))] {
      return WithGil([&] {
        return ValueOf(
            mapping[nb::handle(static_cast<const PyObject*>(key.get()))]);
      });
    };
    document.entries.push_back({NameOf(name), load});
  }
  SignalWatch watch;
  std::vector<std::string> omissions;
  const WriteOptions options = {
      .format = format,
      .limits = LimitsOf(limits),
      .output = {.observer = [&](const OutputEvent&) { return watch.Check(); }},
      .on_omission = [&](std::string_view what) {
        omissions.emplace_back(what);
      }};
  OrRaise(WithoutGil([&] { return WriteDocument(document, path, options); }),
          PyExc_FileNotFoundError);
  for (const std::string& what : omissions)
    nb::module_::import_("warnings")
        .attr("warn")(NameObject(what), nb::arg("stacklevel") = 2);
}

}  // namespace

void DefineFiles(nb::module_& native) {
  using nb::arg;
  nb::class_<OpenDocument>(native, "Document")
      .def(nb::init<const std::filesystem::path&, const std::string&,
                    const std::string&, nb::handle, bool, bool,
                    const nb::dict&>(),
           arg("path"), arg("format"), arg("type"), arg("dtype").none(),
           arg("lenient"), arg("skip_damaged"), arg("limits"))
      .def("names", &OpenDocument::Names)
      .def("has", &OpenDocument::Has)
      .def("metadata", &OpenDocument::metadata)
      .def("load", &OpenDocument::Load);
  native.def("save", SaveDocument);
}

}  // namespace tensorwire::python
