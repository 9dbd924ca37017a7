#include "io/document/entries.h"

#include <fnmatch.h>

#include "io/file/binary_fields.h"
#include "io/file/spool.h"
#include "tensorwire/chunk.h"

namespace tensorwire {
namespace internal {
namespace {

// The next record, which must not be a mere chunk.
absl::StatusOr<std::optional<std::string_view>> NextWholeValue(
    const Document& stream) {
  TW_ASSIGN_OR_RETURN(const auto record, stream.records->Next());
  if (!record) return std::nullopt;
  if (PeekPlacement(*record).value_or(std::nullopt)) {
    return Advise(Advise(Invalid("the input is a stream of chunks"),
                         Remedy::Kind::kAssembleChunks),
                  Remedy::Kind::kChooseRecord);
  }
  return record;
}

// A container needs all its names first, but only one value at a time.
class SpooledRecords {
 public:
  SpooledRecords(const Document& stream, const Limits& limits)
      : read_(stream.read_record), budget_(limits) {}

  absl::Status Add(std::string_view record) {
    places_.push_back({spool_.size(), std::ssize(record)});
    return spool_.Write(record);
  }

  absl::StatusOr<Value> Load(size_t number) {
    Place& place = places_[number];
    TW_ASSIGN_OR_RETURN(const SharedBytes record,
                        spool_.Read(place.offset, place.size));
    TW_ASSIGN_OR_RETURN(const Document one, read_(record));
    TW_ASSIGN_OR_RETURN(Value value, one.OnlyValue());
    TW_RETURN_IF_ERROR(
        budget_.TakeOnce(Flatten(value), place.size, place.taken));
    return value;
  }

 private:
  struct Place {
    int64_t offset;
    int64_t size;
    bool taken = false;
  };

  decltype(Document::read_record) read_;
  FillBudget budget_;
  Spool spool_;
  std::vector<Place> places_;
};

}  // namespace

Document LoneValue(Value value) {
  return {.entries = {Entry::Of("", std::move(value))}};
}

bool MatchesPattern(const std::string& name, const std::string& pattern) {
  return name.find(pattern) != std::string::npos ||
         fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

Entry RefusedEntry(const std::string& name, const absl::Status& reason) {
  return {name, [status = Annotate(reason, EntryLabel(name))] {
            return absl::StatusOr<Value>(status);
          }};
}

absl::Status OfferEntries(const absl::Status& error, const Document& document) {
  constexpr size_t kMostChoices = 20;
  std::vector<std::string> names;
  names.reserve(document.entries.size());
  for (const Entry& entry : document.entries) names.push_back(entry.name);
  const absl::Status listed(error.code(),
                            Cat(error.message(), "; it has ", QuoteAll(names)));
  if (names.empty()) return listed;
  names.resize(std::min(names.size(), kMostChoices));
  return Advise(listed, Remedy::Kind::kChooseEntry, std::move(names));
}

absl::StatusOr<Tensor> LoadDense(const Entry& entry, std::string_view format) {
  TW_ASSIGN_OR_RETURN(Value value, entry.load());
  if (auto* dense = std::get_if<Tensor>(&value)) return std::move(*dense);
  return Invalid(EntryLabel(entry.name), ": ", format,
                 " holds dense tensors only, not ", SpecOf(value),
                 "; use .twa or .pb");
}

absl::StatusOr<Document> OnlyRecord(const Document& stream) {
  TW_ASSIGN_OR_RETURN(const auto first, NextWholeValue(stream));
  if (!first) return Document{.named = true};
  const SharedBytes kept = SharedBytes::FromString(std::string(*first));
  TW_ASSIGN_OR_RETURN(const auto second, NextWholeValue(stream));
  if (second) {
    const absl::Status error = Advise(Invalid("the input has several records"),
                                      Remedy::Kind::kChooseRecord);
    return stream.read_columns ? Advise(error, Remedy::Kind::kChooseEntry)
                               : error;
  }
  return Annotate(stream.read_record(kept), "record 0");
}

absl::StatusOr<Document> RecordsAsEntries(const Document& stream,
                                          const Limits& limits) {
  // The least that a record takes in the index of a container.
  constexpr int64_t kIndexBytesEach = 32;
  const auto records = std::make_shared<SpooledRecords>(stream, limits);
  Document all = {.named = true};
  for (size_t number = 0;; ++number) {
    TW_ASSIGN_OR_RETURN(const auto record, NextWholeValue(stream));
    if (!record) return all;
    TW_RETURN_IF_ERROR(CheckIndexSize(number * kIndexBytesEach, limits));
    TW_RETURN_IF_ERROR(records->Add(*record));
    all.entries.push_back({Cat(number), [records, number] {
                             return Annotate(records->Load(number),
                                             Cat("record ", number));
                           }});
  }
}

}  // namespace internal

Entry Entry::Of(std::string name, Value value) {
  return {
      std::move(name),
      [value = std::move(value)]() -> absl::StatusOr<Value> { return value; }};
}

Document::Kind Document::kind() const {
  if (records != nullptr) return Kind::kRecords;
  if (model) return Kind::kModel;
  if (message != nullptr) return Kind::kMessage;
  return named || entries.size() != 1 ? Kind::kNamedValues : Kind::kValue;
}

absl::StatusOr<Value> Document::OnlyValue() const {
  if (kind() == Kind::kRecords) {
    TW_ASSIGN_OR_RETURN(const Document only, read_columns
                                                 ? read_columns(std::nullopt)
                                                 : internal::OnlyRecord(*this));
    return only.OnlyValue();
  }
  if (entries.size() == 1) return entries[0].load();
  if (entries.empty()) return internal::Invalid("the input holds no tensor");
  return internal::OfferEntries(
      internal::Invalid("the input has ", entries.size(), " entries, not one"),
      *this);
}

absl::StatusOr<Document> AsEntries(const Document& document,
                                   const Limits& limits) {
  if (document.kind() != Document::Kind::kRecords) return document;
  return internal::CatchOutOfMemory([&] {
    return document.read_columns ? document.read_columns(std::nullopt)
                                 : internal::RecordsAsEntries(document, limits);
  });
}

absl::StatusOr<Document> CastEntries(Document document, DType dtype) {
  if (document.read_columns) {
    TW_ASSIGN_OR_RETURN(document, document.read_columns(std::nullopt));
  }
  if (document.kind() == Document::Kind::kRecords) {
    return internal::Advise(internal::Invalid("a stream cannot be cast whole"),
                            Remedy::Kind::kChooseRecord);
  }
  if (document.named) document.model.reset();
  if (document.kind() == Document::Kind::kMessage ||
      document.kind() == Document::Kind::kModel) {
    return internal::OfferEntries(
        internal::Invalid("only the tensors of a message can be cast"),
        document);
  }
  for (Entry& entry : document.entries) {
    if (entry.spec) entry.spec->dtype = dtype;
    entry.load = [load = entry.load, name = entry.name,
                  dtype]() -> absl::StatusOr<Value> {
      TW_ASSIGN_OR_RETURN(const Value value, load());
      return Annotate(Cast(value, dtype), internal::Quote(name));
    };
  }
  return document;
}

}  // namespace tensorwire
