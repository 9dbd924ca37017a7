#include "io/archive/layout.h"
#include "io/document/format.h"

namespace tensorwire::internal {
namespace {

absl::StatusOr<Document> ReadTwa(Source& source, const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(InputFile input, source.Stream());
  TW_ASSIGN_OR_RETURN(
      const ArchiveReader archive,
      ArchiveReader::Open(std::move(input), {.limits = options.limits,
                                             .aliasing = options.aliasing,
                                             .threads = options.threads}));
  const auto entry_named = [&](const std::string& name) {
    return Entry{name, [archive, name] { return archive.Read(name); }};
  };
  Values values = {
      .named = true, .metadata = archive.metadata(), .rows = archive.rows()};
  const std::vector<std::string> names = archive.names();
  values.entries.reserve(names.size());
  for (const std::string& name : names) {
    Entry& entry = values.entries.emplace_back(entry_named(name));
    for (const std::string& member : archive.MembersOf(name)) {
      entry.members.push_back(entry_named(member));
    }
  }
  return values;
}

absl::Status WriteTwa(const Values& values, Sink& sink,
                      const WriteOptions& /*options*/) {
  ArchiveWriter writer(&sink);
  for (const Entry& entry : values.entries) {
    TW_ASSIGN_OR_RETURN(const Column value, entry.load());
    TW_RETURN_IF_ERROR(writer.Add(entry.name, value));
  }
  return writer.Close(values.metadata, values.rows);
}

}  // namespace

extern const Format kTwaFormat = {
    .name = "twa",
    .extensions = {".twa"},
    .summary = "a tensorwire archive",
    .holds = Holds::kNamedValues,
    .magic =
        [](std::string_view head) { return head.starts_with(kArchiveMagic); },
    .read = ReadTwa,
    .write = WriteValuesWith<WriteTwa>,
    .keeps_row_count = true,
    .checksummed = true};

}  // namespace tensorwire::internal
