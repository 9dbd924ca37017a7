#include "io/document/entries.h"

#include "tensorwire/chunk.h"

namespace tensorwire {
namespace internal {
namespace {

// A copy of the next record, which must not be a mere chunk.
absl::StatusOr<std::optional<SharedBytes>> NextWholeValue(
    const Document& stream) {
  TW_ASSIGN_OR_RETURN(const auto record, stream.records->Next());
  if (!record) return std::nullopt;
  if (PeekPlacement(*record).value_or(std::nullopt)) {
    return Advise(Advise(Invalid("the input is a stream of chunks"),
                         Remedy::Kind::kAssembleChunks),
                  Remedy::Kind::kChooseRecord);
  }
  return SharedBytes::FromString(std::string(*record));
}

}  // namespace

Document LoneValue(Value value) {
  return {.entries = {Entry::Of("", std::move(value))}};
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

decltype(Entry::load) LoadWithin(std::shared_ptr<FillBudget> budget,
                                 size_t message_size,
                                 decltype(Entry::load) load) {
  return [budget = std::move(budget), message_size,
          load = std::move(load)]() mutable -> absl::StatusOr<Value> {
    TW_ASSIGN_OR_RETURN(Value value, load());
    if (budget != nullptr) {
      TW_RETURN_IF_ERROR(budget->TakeDecoded(Flatten(value), message_size));
    }
    budget = nullptr;
    return value;
  };
}

absl::StatusOr<Document> OnlyRecord(const Document& stream) {
  TW_ASSIGN_OR_RETURN(const auto first, NextWholeValue(stream));
  if (!first) return Document{.named = true};
  TW_ASSIGN_OR_RETURN(const auto second, NextWholeValue(stream));
  if (second) {
    return Advise(Invalid("the input has several records"),
                  Remedy::Kind::kChooseRecord);
  }
  return Annotate(stream.read_record(*first), "record 0");
}

absl::StatusOr<Document> RecordsAsEntries(const Document& stream,
                                          const Limits& limits) {
  Document all = {.named = true};
  const auto budget = std::make_shared<FillBudget>(limits);
  while (true) {
    TW_ASSIGN_OR_RETURN(const auto record, NextWholeValue(stream));
    if (!record) return all;
    const std::string name = Cat(all.entries.size());
    auto load = LoadWithin(
        budget, record->bytes.size(),
        [record, read = stream.read_record]() -> absl::StatusOr<Value> {
          TW_ASSIGN_OR_RETURN(const Document one, read(*record));
          return one.OnlyValue();
        });
    all.entries.push_back(
        {name, [name, load] { return Annotate(load(), "record " + name); }});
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
    TW_ASSIGN_OR_RETURN(const Document only, internal::OnlyRecord(*this));
    return only.OnlyValue();
  }
  if (entries.size() == 1) return entries[0].load();
  if (entries.empty()) return internal::Invalid("the input holds no tensor");
  return internal::OfferEntries(
      internal::Invalid("the input has ", entries.size(), " entries, not one"),
      *this);
}

absl::StatusOr<Document> CastEntries(Document document, DType dtype) {
  if (document.kind() == Document::Kind::kRecords) {
    return internal::Advise(internal::Invalid("a stream cannot be cast whole"),
                            Remedy::Kind::kChooseRecord);
  }
  if (document.kind() == Document::Kind::kMessage ||
      document.kind() == Document::Kind::kModel) {
    return internal::OfferEntries(
        internal::Invalid("only the tensors of a message can be cast"),
        document);
  }
  for (Entry& entry : document.entries) {
    entry.load = [load = entry.load, name = entry.name,
                  dtype]() -> absl::StatusOr<Value> {
      TW_ASSIGN_OR_RETURN(const Value value, load());
      return Annotate(Cast(value, dtype), internal::Quote(name));
    };
  }
  return document;
}

}  // namespace tensorwire
