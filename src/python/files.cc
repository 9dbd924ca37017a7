// load and save.

#include <map>

#include "nanobind/stl/map.h"
#include "nanobind/stl/string.h"
#include "python/callbacks.h"
#include "python/values.h"
#include "tensorwire/document.h"

namespace tensorwire::python {
namespace {

// For one thread at a time. Entries, in Python, holds the lock.
class OpenDocument {
 public:
  OpenDocument(const nb::bytes& path, const std::string& format,
               const std::string& type, nb::handle dtype, bool lenient,
               bool skip_damaged, bool copy, const nb::dict& limits)
      : copy_(copy) {
    const std::string name = PathOf(path);
    const ReadOptions options = {
        .format = format,
        .type = type,
        .dtype = OptionalDType(dtype),
        .aliasing = copy ? Aliasing::kNever : Aliasing::kAlways,
        .lenient = lenient,
        .limits = LimitsOf(limits),
        .on_progress = SignalWatch(),
        .on_damage = OnDamage(skip_damaged),
        .on_note = Warn};
    document_ = OrRaise(
        WithoutGil([&]() -> absl::StatusOr<Document> {
          TW_ASSIGN_OR_RETURN(Document read, ReadDocument(name, options));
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

  nb::object Load(nb::handle name) {
    const Entry* const entry = by_name_.at(NameOf(name));
    const Value value = OrRaise(WithoutGil([&] { return entry->load(); }),
                                PyExc_FileNotFoundError);
    if (!copy_) return ObjectOf(value, Memory::kBorrow);
    // A tensor that was read for this call alone needs no second copy.
    const auto* dense = std::get_if<Tensor>(&value);
    const bool is_unshared =
        dense != nullptr && dense->owner().use_count() == 1 &&
        dense->view().is_contiguous() && dense->view().is_aligned();
    return ObjectOf(value, is_unshared ? Memory::kTake : Memory::kCopy);
  }

 private:
  Document document_;
  std::map<std::string_view, const Entry*> by_name_;
  bool copy_;
};

// Each value is asked of the mapping when it is written.
void SaveDocument(const nb::bytes& path, const nb::list& names,
                  nb::handle mapping, bool named, const std::string& format,
                  const Metadata& metadata, const nb::dict& limits) {
  Document document = {.named = named, .metadata = metadata};
  for (const nb::handle name : names) {
    const auto load = [mapping, key = Keep(nb::borrow(name))] {
      return WithGil([&] {
        return ValueOf(
            Call(Import("operator", "getitem"), mapping,
                 nb::handle(static_cast<const PyObject*>(key.get()))));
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
  const std::string file = PathOf(path);
  OrRaise(WithoutGil([&] { return WriteDocument(document, file, options); }),
          PyExc_FileNotFoundError);
  for (const std::string& what : omissions)
    Call(Import("warnings", "warn"), NameObject(what), nb::none(), 2);
}

}  // namespace

void DefineFiles(nb::module_& native) {
  using nb::arg;
  nb::class_<OpenDocument>(native, "Document")
      .def(nb::init<const nb::bytes&, const std::string&, const std::string&,
                    nb::handle, bool, bool, bool, const nb::dict&>(),
           arg("path"), arg("format"), arg("type"), arg("dtype").none(),
           arg("lenient"), arg("skip_damaged"), arg("copy"), arg("limits"))
      .def("names", &OpenDocument::Names)
      .def("has", &OpenDocument::Has)
      .def("metadata", &OpenDocument::metadata)
      .def("load", &OpenDocument::Load);
  native.def("save", SaveDocument);
}

}  // namespace tensorwire::python
