#include "io/document/record_source.h"

#include <set>
#include <string>
#include <vector>

#include "io/document/log_source.h"
#include "io/file/binary_fields.h"
#include "io/file/spool.h"
#include "tensorwire/chunk.h"

namespace tensorwire {

namespace internal {
namespace {

// The next record, which must not be a mere chunk.
NextRecord NextWholeValue(RecordSource& stream) {
  TW_ASSIGN_OR_RETURN(const auto record, stream.Next());
  if (record && PeekPlacement(*record).value_or(std::nullopt)) {
    return Advise(Advise(Invalid("the input is a stream of chunks"),
                         Remedy::Kind::kAssembleChunks),
                  Remedy::Kind::kChooseRecord);
  }
  return record;
}

// A container needs all its names first, but only one value at a time.
class SpooledRecords {
 public:
  SpooledRecords(RecordParser parser, const Limits& limits)
      : parser_(std::move(parser)), budget_(limits) {}

  absl::Status Add(std::string_view record) {
    places_.push_back({spool_.size(), std::ssize(record)});
    return spool_.Write(record);
  }

  absl::StatusOr<Value> Load(size_t number) {
    Place& place = places_[number];
    TW_ASSIGN_OR_RETURN(const SharedBytes record,
                        spool_.Read(place.offset, place.size));
    TW_ASSIGN_OR_RETURN(const Document one, parser_.Parse(record));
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

  RecordParser parser_;
  FillBudget budget_;
  Spool spool_;
  std::vector<Place> places_;
};

// They are named "0", "1" and so on, and share one fill limit.
absl::StatusOr<Values> RecordsAsEntries(RecordSource& stream,
                                        const Limits& limits) {
  // The least that a record takes in the index of a container.
  constexpr int64_t kIndexBytesEach = 32;
  const auto records =
      std::make_shared<SpooledRecords>(stream.parser(), limits);
  Values all = {.named = true};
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

absl::StatusOr<Values> ValuesAndLogs(const Document& document) {
  TW_ASSIGN_OR_RETURN(Values values, OwnValues(document));
  if (!document.logs) return values;
  TW_ASSIGN_OR_RETURN(Values logged, EntriesOfLogs(document));
  std::set<std::string> names;
  for (const Entry& entry : values.entries) names.insert(entry.name);
  for (Entry& entry : logged.entries) {
    while (!names.insert(entry.name).second) entry.name += '_';
    values.entries.push_back(std::move(entry));
  }
  values.named = true;
  return values;
}

absl::Status HasNoColumns() {
  return absl::FailedPreconditionError(
      "the records are not the rows of a table");
}

}  // namespace

absl::StatusOr<Document> RecordParser::Parse(SharedBytes record) const {
  return CatchOutOfMemory([&]() -> absl::StatusOr<Document> {
    if (options_.aliasing == Aliasing::kNever ||
        (record.owner == nullptr && options_.aliasing != Aliasing::kAlways))
      record = SharedBytes::FromString(std::string(record.bytes));
    TW_ASSIGN_OR_RETURN(Document one, read_(record, options_));
    GuardLoads(options_.aliasing, "", one);
    return one;
  });
}

absl::StatusOr<Document> RecordSource::Pick(int64_t index) {
  for (int64_t number = 0;; ++number) {
    TW_ASSIGN_OR_RETURN(const auto record, Next());
    if (!record) return NoSuchRecord(index, number);
    if (number == index)
      return Annotate(parser_.Parse({*record, stored()}), Where());
  }
}

absl::StatusOr<Values> RecordSource::ReadColumns() { return HasNoColumns(); }

absl::StatusOr<StreamOutline> RecordSource::Outline() { return HasNoColumns(); }

absl::Status RecordSource::NoSuchRecord(int64_t index, int64_t count) const {
  return Annotate(absl::OutOfRangeError(
                      Cat("there is no record ", index, " among its ", count)),
                  label_);
}

absl::StatusOr<Document> OnlyRecord(RecordSource& stream) {
  TW_ASSIGN_OR_RETURN(const auto first, NextWholeValue(stream));
  if (!first) return Document(Values{.named = true});
  const SharedBytes kept = SharedBytes::FromString(std::string(*first));
  TW_ASSIGN_OR_RETURN(const auto second, NextWholeValue(stream));
  if (second) {
    const absl::Status error = Advise(Invalid("the input has several records"),
                                      Remedy::Kind::kChooseRecord);
    return stream.has_columns() ? Advise(error, Remedy::Kind::kChooseEntry)
                                : error;
  }
  return Annotate(stream.parser().Parse(kept), "record 0");
}

absl::StatusOr<Values> ValuesOfInput(const Document& document) {
  const Records* const records = document.records();
  if (records == nullptr || records->source().has_columns())
    return AsEntries(document);
  TW_ASSIGN_OR_RETURN(const Document only, OnlyRecord(records->source()));
  return AsEntries(only);
}

}  // namespace internal

Records::Records(std::unique_ptr<internal::RecordSource> source)
    : source_(std::move(source)) {}
Records::Records(Records&&) noexcept = default;
Records& Records::operator=(Records&&) noexcept = default;
Records::~Records() = default;

Records Records::OfBatches(BatchSource next, const Limits& limits) {
  return Records(std::make_unique<internal::TableStream>(
      internal::GivenBatches(std::move(next)), ReadOptions{.limits = limits},
      ""));
}

Records Records::OfTable(Table table, const Limits& limits) {
  return Records(std::make_unique<internal::TableStream>(
      internal::OneBatch(std::move(table)), ReadOptions{.limits = limits}, ""));
}

absl::StatusOr<std::optional<std::string_view>> Records::Next() const {
  return internal::CatchOutOfMemory([&] { return source_->Next(); });
}

bool Records::is_table() const { return source_->batches() != nullptr; }

absl::StatusOr<std::optional<Table>> Records::NextBatch() const {
  if (!is_table()) return internal::HasNoColumns();
  return internal::CatchOutOfMemory([&] { return source_->batches()->Next(); });
}

absl::StatusOr<Values> AsEntries(const Document& document,
                                 const Limits& limits) {
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<Values> {
    if (document.records() == nullptr) return internal::ValuesAndLogs(document);
    internal::RecordSource& stream = document.records()->source();
    if (!stream.has_columns())
      return internal::RecordsAsEntries(stream, limits);
    TW_ASSIGN_OR_RETURN(Document columns, stream.ReadColumns());
    // They own their memory already.
    internal::GuardLoads(Aliasing::kAlways, stream.label(), columns);
    return std::get<Values>(std::move(columns.content));
  });
}

absl::StatusOr<Values> AsEntries(Document&& document, const Limits& limits) {
  auto* const values = std::get_if<Values>(&document.content);
  if (values != nullptr && !document.logs) return std::move(*values);
  return AsEntries(document, limits);
}

}  // namespace tensorwire
