#include "tensorwire/document.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "absl/strings/ascii.h"
#include "core/text.h"
#include "core/unicode.h"
#include "io/format_table.h"
#include "io/formats.h"

namespace tensorwire {
namespace internal {
namespace {

constexpr size_t kHeadSize = 4096;

const Entry* FindEntry(const std::vector<Entry>& entries,
                       std::string_view name) {
  for (const Entry& entry : entries) {
    if (entry.name == name) return &entry;
    if (const Entry* member = FindEntry(entry.members, name)) return member;
  }
  return nullptr;
}

std::string EntryNames(const Document& document) {
  std::vector<std::string_view> names;
  names.reserve(document.entries.size());
  for (const Entry& entry : document.entries) names.push_back(entry.name);
  return QuoteAll(names);
}

absl::StatusOr<Document> PickRecord(const Document& stream, int64_t index) {
  if (stream.records == nullptr) {
    return Invalid("it has no records to index (--index)");
  }
  while (true) {
    TW_ASSIGN_OR_RETURN(const auto record, stream.records->Next());
    if (!record) {
      return absl::OutOfRangeError(Cat("there is no record ", index,
                                       " among its ",
                                       stream.records->records_read()));
    }
    if (stream.records->records_read() - 1 != index) continue;
    return Annotate(stream.read_record({*record, stream.records}),
                    Cat("record ", index));
  }
}

absl::StatusOr<Document> Narrow(Document document, const std::string& file_name,
                                const ReadOptions& options) {
  const std::string format = document.format;
  if (options.index) {
    TW_ASSIGN_OR_RETURN(document, PickRecord(document, *options.index));
  }
  if (!options.tags.empty()) {
    if (!document.model) {
      return Invalid("it is not a model, so it has no tags (--tags)");
    }
    TW_ASSIGN_OR_RETURN(const MetaGraph* graph,
                        document.model->Select(options.tags));
    document.model = Model{{*graph}};
  }
  if (!document.named && document.entries.size() == 1) {
    const std::string stem = std::filesystem::path(file_name).stem();
    document.entries[0].name =
        options.name.value_or(stem.empty() || stem == "-" ? "value" : stem);
  } else if (options.name) {
    const Entry* const entry = FindEntry(document.entries, *options.name);
    if (entry == nullptr) {
      return absl::NotFoundError(Cat("no entry ", Quote(*options.name),
                                     "; it has ", EntryNames(document)));
    }
    document = {
        .entries = {*entry}, .named = true, .metadata = document.metadata};
  }
  document.format = format;
  return document;
}

absl::StatusOr<Value> CopyUnlessAliased(const Value& value, Aliasing aliasing) {
  std::vector<Tensor> parts = Flatten(value);
  bool copied = false;
  for (Tensor& part : parts) {
    if (aliasing == Aliasing::kWhenAligned && part.view().is_contiguous() &&
        part.view().is_aligned()) {
      continue;
    }
    TW_ASSIGN_OR_RETURN(part, Tensor::CopyOf(part));
    copied = true;
  }
  return copied ? Unflatten(SpecOf(value), std::move(parts)) : value;
}

// The formats themselves alias wherever they can.
void ApplyAliasing(Aliasing aliasing, std::vector<Entry>& entries) {
  for (Entry& entry : entries) {
    entry.load = [aliasing,
                  load = std::move(entry.load)]() -> absl::StatusOr<Value> {
      TW_ASSIGN_OR_RETURN(const Value value, load());
      return CopyUnlessAliased(value, aliasing);
    };
    ApplyAliasing(aliasing, entry.members);
  }
}

void ApplyAliasing(Aliasing aliasing, Document& document) {
  if (aliasing == Aliasing::kAlways) return;
  ApplyAliasing(aliasing, document.entries);
  if (!document.read_record) return;
  document.read_record = [aliasing, read = std::move(document.read_record)](
                             SharedBytes record) -> absl::StatusOr<Document> {
    if (record.owner == nullptr) {
      record = SharedBytes::FromString(std::string(record.bytes));
    }
    TW_ASSIGN_OR_RETURN(Document one, read(std::move(record)));
    ApplyAliasing(aliasing, one);
    return one;
  };
}

bool IsNamedLikeAModel(const std::string& path) {
  return absl::AsciiStrToLower(std::filesystem::path(path).stem().string()) ==
         "saved_model";
}

absl::StatusOr<Document> ReadInput(InputFile input,
                                   const std::string& file_name,
                                   ReadOptions options) {
  const Format* format = nullptr;
  if (options.format.empty()) {
    TW_ASSIGN_OR_RETURN(const std::string_view head, input.Peek(kHeadSize));
    format = &DetectFormat(head.substr(0, kHeadSize), file_name, options);
  } else {
    TW_ASSIGN_OR_RETURN(format, FormatNamed(options.format));
  }
  // A SavedModel starts with the very bytes of a float32 tensor.
  if (options.type.empty() && IsNamedLikeAModel(file_name)) {
    options.type = "SavedModel";
  }
  if (options.type.empty() && IsWarmupPath(file_name)) {
    options.type = "PredictionLog";
  }
  Document document;
  if (format->stream != nullptr) {
    TW_ASSIGN_OR_RETURN(document, format->stream(std::move(input), options));
  } else {
    TW_ASSIGN_OR_RETURN(const SharedBytes bytes, std::move(input).ReadAll());
    TW_ASSIGN_OR_RETURN(document, format->read(bytes, options));
  }
  document.format = format->name;
  ApplyAliasing(options.aliasing, document);
  return Narrow(std::move(document), file_name, options);
}

// What every container asks of its names and its metadata.
absl::Status CheckNames(const Document& document) {
  if (!document.named && document.entries.empty()) {
    return document.OnlyValue().status();
  }
  std::set<std::string_view> names;
  for (const Entry& entry : document.entries) {
    if (!IsUtf8(entry.name)) {
      return Invalid(EntryLabel(entry.name),
                     ": the name is not UTF-8; give another");
    }
    if (!names.insert(entry.name).second) {
      return Invalid(EntryLabel(entry.name), ": the name is used twice");
    }
  }
  for (const auto& [key, value] : document.metadata) {
    if (!IsUtf8(key) || !IsUtf8(value)) {
      return Invalid("metadata ", Quote(key), " is not UTF-8");
    }
  }
  return absl::OkStatus();
}

absl::Status WriteAs(const Format& format, const Document& document, Sink& sink,
                     const WriteOptions& options) {
  if (document.records != nullptr && format.holds != Holds::kRecords) {
    TW_ASSIGN_OR_RETURN(const Document entries,
                        format.holds == Holds::kNamedValues
                            ? RecordsAsEntries(document, options.limits)
                            : OnlyRecord(document));
    return WriteAs(format, entries, sink, options);
  }
  if (format.holds == Holds::kNamedValues) {
    TW_RETURN_IF_ERROR(CheckNames(document));
  }
  const bool holds_values =
      format.holds == Holds::kValue || format.holds == Holds::kNamedValues;
  if (options.on_omission && !document.metadata.empty() &&
      format.holds != Holds::kNamedValues) {
    options.on_omission(
        Cat("the format ", format.name, " has no place for the metadata"));
  }
  if (options.on_omission && document.message != nullptr && document.named &&
      holds_values) {
    options.on_omission("only the tensors of the message are written");
  }
  return CatchOutOfMemory(
      [&] { return format.write(document, sink, options); });
}

}  // namespace

std::string LeadingText(std::string_view head) {
  std::string storage;
  // The head may end inside a character.
  absl::StatusOr<std::string_view> text = DecodeSavedText(head, storage);
  if (!text.ok()) text = storage;
  const auto is_binary = [](char c) {
    return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c);
  };
  if (std::ranges::any_of(*text, is_binary)) return {};
  return std::string(absl::StripLeadingAsciiWhitespace(ToAbsl(*text)));
}

Document LoneValue(Value value) {
  return {.entries = {Entry::Of("", std::move(value))}};
}

std::string EntryLabel(std::string_view name) { return "entry " + Quote(name); }

Entry RefusedEntry(const std::string& name, const std::string& reason) {
  const absl::Status status =
      absl::UnimplementedError(Cat(EntryLabel(name), ": ", reason));
  return {name, [status] { return absl::StatusOr<Value>(status); }};
}

absl::StatusOr<Tensor> LoadDense(const Entry& entry, std::string_view format) {
  TW_ASSIGN_OR_RETURN(Value value, entry.load());
  if (auto* dense = std::get_if<Tensor>(&value)) return std::move(*dense);
  return Invalid(EntryLabel(entry.name), ": ", format,
                 " holds dense tensors only, not ", SpecOf(value),
                 "; use .twa or .pb");
}

}  // namespace internal

using internal::Invalid;

Entry Entry::Of(std::string name, Value value) {
  return {
      std::move(name),
      [value = std::move(value)]() -> absl::StatusOr<Value> { return value; }};
}

absl::StatusOr<Value> Document::OnlyValue() const {
  if (records != nullptr) {
    TW_ASSIGN_OR_RETURN(const Document only, internal::OnlyRecord(*this));
    return only.OnlyValue();
  }
  if (entries.size() == 1) return entries[0].load();
  if (entries.empty()) return Invalid("the input holds no tensor");
  return Invalid(
      "the input has ", entries.size(),
      " entries; choose one with --name: ", internal::EntryNames(*this));
}

absl::StatusOr<Document> ReadDocument(InputFile input,
                                      const std::string& file_name,
                                      const ReadOptions& options) {
  return internal::CatchOutOfMemory([&] {
    return internal::ReadInput(std::move(input), file_name, options);
  });
}

absl::StatusOr<Document> ReadDocument(const std::string& path,
                                      const ReadOptions& options) {
  const std::string label = path == "-" ? "standard input" : Printable(path);
  if (std::error_code ignored;
      path != "-" && std::filesystem::is_directory(path, ignored)) {
    TW_ASSIGN_OR_RETURN(Model model, Model::Load(path, {options.limits}));
    return Annotate(
        internal::Narrow({.format = "SavedModel", .model = std::move(model)},
                         path, options),
        label);
  }
  TW_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(path));
  TW_ASSIGN_OR_RETURN(
      Document document,
      Annotate(ReadDocument(std::move(input), path, options), label));
  for (Entry& entry : document.entries) {
    entry.load = [label, load = std::move(entry.load)] {
      return Annotate(load(), label);
    };
  }
  return document;
}

absl::Status WriteDocument(const Document& document, Sink* sink,
                           const WriteOptions& options) {
  TW_ASSIGN_OR_RETURN(const internal::Format* format,
                      internal::FormatNamed(options.format));
  return internal::WriteAs(*format, document, *sink, options);
}

absl::Status WriteDocument(const Document& document, const std::string& path,
                           const WriteOptions& options) {
  WriteOptions resolved = options;
  if (!resolved.compression) resolved.compression = CompressionOf(path);
  if (document.model && document.message == nullptr &&
      internal::IsNamedLikeAModel(path)) {
    return Invalid("only a model's signatures would be written to ",
                   internal::Quote(path), "; choose another name");
  }
  TW_ASSIGN_OR_RETURN(const auto file,
                      OutputFile::Create(path, options.output));
  if (resolved.format.empty()) {
    TW_ASSIGN_OR_RETURN(const internal::Format* format,
                        internal::FormatOfOutput(path));
    resolved.format = format->name;
  }
  TW_RETURN_IF_ERROR(WriteDocument(document, file.get(), resolved));
  return file->Commit();
}

}  // namespace tensorwire
