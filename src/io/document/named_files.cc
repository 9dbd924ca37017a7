#include <filesystem>
#include <map>

#include "absl/container/flat_hash_map.h"
#include "io/document/entries.h"

namespace tensorwire {
namespace internal {
namespace {

absl::StatusOr<Document> ValuesOfStream(const Document& stream) {
  return stream.read_columns ? stream.read_columns(std::nullopt)
                             : OnlyRecord(stream);
}

// Opens a file for each load, so that any number of them take no mappings. It
// keeps open what it could not open again, and containers, which are slow to.
class NamedFileReader {
 public:
  explicit NamedFileReader(ReadOptions options)
      : options_(std::move(options)) {}

  absl::StatusOr<Value> Load(const NamedFile& file) {
    TW_ASSIGN_OR_RETURN(const auto opened, Open(file.path));
    if (opened->by_name.empty()) return opened->document.OnlyValue();
    if (const auto entry = opened->by_name.find(file.name);
        entry != opened->by_name.end()) {
      return entry->second->load();
    }
    return PickInput(opened->document, file);
  }

 private:
  struct Opened {
    Document document;
    absl::flat_hash_map<std::string_view, const Entry*> by_name;
    bool is_file;
  };

  absl::StatusOr<std::shared_ptr<const Opened>> Open(const std::string& path) {
    constexpr size_t kMostKept = 1024;
    if (const auto kept = kept_.find(path); kept != kept_.end())
      return kept->second;
    const auto opened = std::make_shared<Opened>();
    TW_ASSIGN_OR_RETURN(opened->document, ReadDocument(path, options_));
    if (opened->document.kind() == Document::Kind::kRecords) {
      TW_ASSIGN_OR_RETURN(opened->document, ValuesOfStream(opened->document));
    }
    const std::vector<Entry>& entries = opened->document.entries;
    for (size_t i = 0; entries.size() > 1 && i < entries.size(); ++i) {
      opened->by_name.emplace(entries[i].name, &entries[i]);
    }
    std::error_code ignored;
    opened->is_file =
        path != "-" && std::filesystem::is_regular_file(path, ignored);
    if (kept_.size() >= kMostKept) {
      std::erase_if(kept_, [](const auto& one) { return one.second->is_file; });
    }
    if (!opened->is_file || entries.size() > 1) kept_[path] = opened;
    return opened;
  }

  ReadOptions options_;
  std::map<std::string, std::shared_ptr<const Opened>> kept_;
};

}  // namespace

absl::StatusOr<Value> PickInput(const Document& document,
                                const NamedFile& file) {
  if (document.kind() == Document::Kind::kRecords) {
    TW_ASSIGN_OR_RETURN(const Document values, ValuesOfStream(document));
    return PickInput(values, file);
  }
  if (document.entries.size() <= 1) return document.OnlyValue();
  const auto entry =
      std::ranges::find(document.entries, file.name, &Entry::name);
  if (entry != document.entries.end()) return entry->load();
  return OfferEntries(
      absl::NotFoundError(
          Cat(Printable(file.path), " has no entry ", Quote(file.name))),
      document);
}

}  // namespace internal

absl::StatusOr<Document> ReadNamedFiles(std::span<const NamedFile> files,
                                        const ReadOptions& options) {
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<Document> {
    const auto reader = std::make_shared<internal::NamedFileReader>(options);
    Document all = {.named = true};
    for (const NamedFile& file : files) {
      all.entries.push_back(
          {file.name, [reader, file] { return reader->Load(file); }});
    }
    return all;
  });
}

}  // namespace tensorwire
