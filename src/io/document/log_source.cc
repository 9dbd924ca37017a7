#include "io/document/log_source.h"

#include <utility>
#include <variant>

#include "core/base/errors.h"

namespace tensorwire {
namespace internal {

absl::StatusOr<Values> LogSource::ReadColumns() {
  return ReadTags(IdlePattern::kRefused);
}

absl::StatusOr<Values> OwnValues(const Document& document) {
  if (const StoredModel* model = document.model();
      model != nullptr && !absl::IsNotFound(model->variables.status()))
    return model->variables;
  return document.values();
}

LogSource* LogIn(const Document& document) {
  const Records* const records =
      document.logs ? &*document.logs : document.records();
  return records != nullptr ? records->source().log() : nullptr;
}

absl::StatusOr<Values> EntriesOfLogs(const Document& document) {
  if (!document.logs) return Values{.named = true};
  LogSource& stream = *LogIn(document);
  // A pattern may be meant for the weights alone.
  TW_ASSIGN_OR_RETURN(Values tags, stream.ReadTags(IdlePattern::kAllowed));
  Document guarded = std::move(tags);
  GuardLoads(Aliasing::kAlways, stream.label(), guarded);
  return std::get<Values>(std::move(guarded.content));
}

}  // namespace internal

absl::StatusOr<Scalars> ReadScalars(const Document& document) {
  internal::LogSource* const log = internal::LogIn(document);
  if (log == nullptr)
    return Annotate(internal::Invalid("it has no event files"),
                    Printable(document.path));
  return internal::CatchOutOfMemory([&] { return log->ReadScalars(); });
}

}  // namespace tensorwire
