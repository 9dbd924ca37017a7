#include "tensorwire/document.h"

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "io/dataset/batch_reader.h"
#include "io/document/entries.h"
#include "io/document/record_source.h"
#include "proto/message/reflection.h"

namespace tensorwire {

Message Message::Of(std::shared_ptr<const google::protobuf::Message> parsed) {
  std::string type = internal::TypeName(*parsed);
  return {std::move(type), std::move(parsed)};
}

Document::Kind Document::kind() const {
  if (const auto* held = std::get_if<Values>(&content))
    return held->is_lone() ? Kind::kValue : Kind::kNamedValues;
  if (std::holds_alternative<Message>(content)) return Kind::kMessage;
  return std::holds_alternative<StoredModel>(content) ? Kind::kModel
                                                      : Kind::kRecords;
}

const Values& Document::values() const {
  static const auto* const none = new Values();
  if (const auto* held = std::get_if<Values>(&content)) return *held;
  if (const auto* held = std::get_if<Message>(&content)) return held->values;
  return model() != nullptr && model()->variables.ok() ? *model()->variables
                                                       : *none;
}

const Message* Document::message() const {
  return model() != nullptr ? &model()->message
                            : std::get_if<Message>(&content);
}

absl::StatusOr<Value> Document::OnlyValue() const {
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<Value> {
    TW_ASSIGN_OR_RETURN(const Values input, internal::ValuesOfInput(*this));
    TW_ASSIGN_OR_RETURN(const Column only, input.OnlyValue());
    return only.value();
  });
}

absl::StatusOr<Document> CastEntries(Document document, DType dtype) {
  if (const Records* records = document.records()) {
    const internal::RecordSource& stream = records->source();
    if (!stream.has_columns()) {
      return internal::Advise(
          internal::Invalid(
              "only one record of this stream can be cast at a time"),
          Remedy::Kind::kChooseRecord);
    }
    if (records->is_table()) {
      document.content = Records(std::make_unique<internal::TableStream>(
          internal::CastBatches(stream.batches(), dtype),
          stream.parser().options(), stream.label()));
      return document;
    }
  }
  std::optional<Records> logs = std::exchange(document.logs, std::nullopt);
  TW_ASSIGN_OR_RETURN(Values values, AsEntries(document));
  document.logs = std::move(logs);
  if (const Message* message = document.message();
      message != nullptr && (message->parsed != nullptr || !values.named))
    return internal::OfferEntries(
        internal::Invalid("only the tensors of a message can be cast"), values);
  const bool among_others = values.entries.size() > 1;
  for (Entry& entry : values.entries) {
    if (entry.spec &&
        internal::IsCastTo(dtype, entry.spec->dtype, among_others))
      entry.spec->dtype = dtype;
    entry.load = [load = entry.load, name = entry.name, dtype,
                  among_others]() -> absl::StatusOr<Column> {
      TW_ASSIGN_OR_RETURN(const Column column, load());
      return Annotate(internal::CastColumn(column, dtype, among_others),
                      internal::Quote(name));
    };
  }
  document.content = std::move(values);
  return document;
}

}  // namespace tensorwire
