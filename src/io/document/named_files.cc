#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "io/document/entries.h"
#include "io/document/record_source.h"

namespace tensorwire {
namespace internal {
namespace {

absl::StatusOr<Column> LoadInput(const Values& values, const EntryIndex& index,
                                 const NamedFile& file) {
  if (values.entries.size() <= 1) return values.OnlyValue();
  if (const Entry* entry = index.Find(file.name)) return entry->load();
  return OfferEntries(
      absl::NotFoundError(
          Cat(Printable(file.path), " has no entry ", Quote(file.name))),
      values);
}

// Opens a file for each load, so that any number of them take no mappings. It
// keeps open what it could not open again, and containers, which are slow to.
class NamedFileReader {
 public:
  explicit NamedFileReader(ReadOptions options)
      : options_(std::move(options)) {}

  absl::StatusOr<Column> Load(const NamedFile& file) {
    TW_ASSIGN_OR_RETURN(const auto opened, Open(file.path));
    return LoadInput(opened->values, opened->index, file);
  }

 private:
  struct Opened {
    Opened(Values read, bool is_regular)
        : values(std::move(read)), index(values), is_file(is_regular) {}

    Values values;
    EntryIndex index;
    bool is_file;
  };

  absl::StatusOr<std::shared_ptr<const Opened>> Open(const std::string& path) {
    constexpr size_t kMostKept = 1024;
    if (const auto kept = kept_.find(path); kept != kept_.end())
      return kept->second;
    TW_ASSIGN_OR_RETURN(const Document document, ReadDocument(path, options_));
    TW_ASSIGN_OR_RETURN(Values values, ValuesOfInput(document));
    std::error_code ignored;
    const auto opened = std::make_shared<const Opened>(
        std::move(values),
        path != "-" && std::filesystem::is_regular_file(path, ignored));
    if (kept_.size() >= kMostKept) {
      std::erase_if(kept_, [](const auto& one) { return one.second->is_file; });
    }
    if (!opened->is_file || opened->values.entries.size() > 1)
      kept_[path] = opened;
    return opened;
  }

  ReadOptions options_;
  std::map<std::string, std::shared_ptr<const Opened>> kept_;
};

}  // namespace

absl::StatusOr<Column> PickInput(const Document& document,
                                 const NamedFile& file) {
  TW_ASSIGN_OR_RETURN(const Values values, ValuesOfInput(document));
  return LoadInput(values, EntryIndex(values), file);
}

}  // namespace internal

absl::StatusOr<Values> ReadNamedFiles(std::span<const NamedFile> files,
                                      const ReadOptions& options) {
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<Values> {
    const auto reader = std::make_shared<internal::NamedFileReader>(options);
    Values all = {.named = true};
    for (const NamedFile& file : files) {
      all.entries.push_back(
          {file.name, [reader, file] { return reader->Load(file); }});
    }
    return all;
  });
}

}  // namespace tensorwire
