#include "io/document/entries.h"

#include <memory>
#include <utility>
#include <variant>
#include <vector>

namespace tensorwire {

namespace internal {
namespace {

absl::StatusOr<Column> MakeAlignedAndContiguous(Column column) {
  std::vector<Tensor> parts = Flatten(column);
  bool copied = false;
  for (Tensor& part : parts) {
    if (part.view().is_contiguous() && part.view().is_aligned()) continue;
    TW_ASSIGN_OR_RETURN(part, Tensor::CopyOf(part));
    copied = true;
  }
  if (!copied) return column;
  TW_ASSIGN_OR_RETURN(static_cast<Value&>(column),
                      Unflatten(SpecOf(column), std::move(parts)));
  return column;
}

struct LoadRules {
  Aliasing aliasing;
  std::string label;
};

void Guard(const std::shared_ptr<const LoadRules>& rules,
           std::vector<Entry>& entries) {
  for (Entry& entry : entries) {
    entry.load = [rules, load = std::move(entry.load)] {
      return Annotate(CatchOutOfMemory([&]() -> absl::StatusOr<Column> {
                        TW_ASSIGN_OR_RETURN(Column column, load());
                        if (rules->aliasing == Aliasing::kAlways) return column;
                        return MakeAlignedAndContiguous(std::move(column));
                      }),
                      rules->label);
    };
    Guard(rules, entry.members);
  }
}

absl::Status RefuseMissingRows(const Entry& entry) {
  return Invalid(EntryLabel(entry.name),
                 ": the output cannot tell its missing rows from empty ones; "
                 "use .twa, .jsonl or .tfrecord");
}

}  // namespace

Values LoneValue(Column value) {
  return {.entries = {Entry::Of("", std::move(value))}};
}

Entry RefusedEntry(const std::string& name, const absl::Status& reason) {
  return {name, [status = Annotate(reason, EntryLabel(name))] {
            return absl::StatusOr<Column>(status);
          }};
}

absl::Status OfferEntries(const absl::Status& error, const Values& values) {
  std::vector<std::string> names;
  names.reserve(values.entries.size());
  for (const Entry& entry : values.entries) names.push_back(entry.name);
  return OfferNames(error, std::move(names));
}

absl::StatusOr<Values> KeepNamed(Values values, const std::string& name) {
  const Entry* const found = EntryIndex(values).Find(name);
  if (found == nullptr) return OfferEntries(NoEntryNamed(name), values);
  Entry entry = *found;
  entry.spec.reset();  // So that a summary shows its values.
  if (entry.role == Entry::Role::kWallTime) entry.role = Entry::Role::kData;
  if (entry.full_name.empty()) entry.full_name = entry.name;
  std::erase_if(values.extras,
                [&](const Entry& extra) { return extra.name == entry.name; });
  return Values{.entries = {std::move(entry)},
                .metadata = std::move(values.metadata),
                .extras = std::move(values.extras)};
}

absl::StatusOr<Values> KeepMatching(Values values,
                                    const NamePatterns& patterns) {
  const auto differs = [&](const Entry& entry) {
    return !MatchesAny(entry.name, patterns);
  };
  for (const std::string& pattern : patterns) {
    if (!HasOwnNames(values) ||
        std::ranges::none_of(values.entries, [&](const Entry& entry) {
          return MatchesPattern(entry.name, pattern);
        })) {
      return OfferEntries(NoEntryMatches(pattern), values);
    }
  }
  std::erase_if(values.entries, differs);
  return values;
}

absl::StatusOr<Value> LoadPlain(const Values& values, const Entry& entry) {
  TW_ASSIGN_OR_RETURN(const Column column, entry.load());
  if (!column.has_gaps() || values.is_lone()) return column.value();
  return Advise(RefuseMissingRows(entry), Remedy::Kind::kChooseEntry,
                {entry.name});
}

absl::StatusOr<Value> OnlyPlainValue(const Values& values) {
  if (values.entries.size() != 1) return values.OnlyValue().status();
  return LoadPlain(values, values.entries[0]);
}

absl::StatusOr<Tensor> LoadDense(const Entry& entry, std::string_view format) {
  TW_ASSIGN_OR_RETURN(Column column, entry.load());
  auto* const dense = std::get_if<Tensor>(&column);
  if (dense == nullptr) {
    return Invalid(EntryLabel(entry.name), ": ", format,
                   " holds dense tensors only, not ", SpecOf(column),
                   "; use .twa or .pb");
  }
  if (column.has_gaps()) return RefuseMissingRows(entry);
  return std::move(*dense);
}

absl::StatusOr<Table> LoadTable(const Values& columns) {
  Table::Columns loaded;
  for (const Entry& entry : columns.entries) {
    if (loaded.contains(entry.name))
      return Invalid(EntryLabel(entry.name), ": the name is used twice");
    TW_ASSIGN_OR_RETURN(loaded[entry.name], entry.load());
  }
  return Table::Make(std::move(loaded), columns.rows);
}

void GuardLoads(Aliasing aliasing, const std::string& label,
                Document& document) {
  Values* values = std::get_if<Values>(&document.content);
  if (auto* message = std::get_if<Message>(&document.content))
    values = &message->values;
  if (auto* model = std::get_if<StoredModel>(&document.content);
      model != nullptr && model->variables.ok())
    values = &*model->variables;
  if (values == nullptr) return;
  const auto rules =
      std::make_shared<const LoadRules>(LoadRules{aliasing, label});
  Guard(rules, values->entries);
  Guard(rules, values->extras);
}

}  // namespace internal

Entry Entry::Of(std::string name, Column value) {
  return {
      std::move(name),
      [value = std::move(value)]() -> absl::StatusOr<Column> { return value; }};
}

absl::StatusOr<Column> Values::OnlyValue() const {
  if (entries.size() == 1) return entries[0].load();
  if (entries.empty()) return internal::Invalid("the input holds no tensor");
  return internal::OfferEntries(
      internal::Invalid("the input has ", entries.size(), " entries, not one"),
      *this);
}

struct EntryIndex::ByName
    : absl::flat_hash_map<std::string_view, const Entry*> {};

EntryIndex::EntryIndex(const Values& values) {
  ByName by_name;
  by_name.reserve(values.entries.size() + values.extras.size());
  // The first entry to claim a name has it.
  for (const auto* entries : {&values.entries, &values.extras}) {
    for (const Entry& entry : *entries) by_name.emplace(entry.name, &entry);
  }
  for (const Entry& entry : values.entries) {
    if (!entry.full_name.empty()) by_name.emplace(entry.full_name, &entry);
    for (const Entry& member : entry.members)
      by_name.emplace(member.name, &member);
  }
  by_name_ = std::make_shared<const ByName>(std::move(by_name));
}

const Entry* EntryIndex::Find(std::string_view name) const {
  const auto found = by_name_->find(name);
  return found != by_name_->end() ? found->second : nullptr;
}

}  // namespace tensorwire
