// The records of an event file.

#include <memory>
#include <string_view>

#include "core/wire/wire_format.h"
#include "io/document/message_type.h"
#include "io/formats/events/events.h"
#include "proto/model/graph.h"
#include "tensorwire/v1/training.pb.h"

namespace tensorwire::internal {
namespace {

// The first record mostly says so. Any other starts with its time, which is a
// double, and old writers begin with a record that has nothing else.
bool IsEvent(std::string_view bytes) {
  if (LastField(bytes, v1::Event::kFileVersionFieldNumber)
          .starts_with("brain.Event:"))
    return true;
  WireReader event(bytes, /*max_depth=*/1);
  WireField field;
  if (!event.Next(field) ||
      field.tag != Tag(v1::Event::kWallTimeFieldNumber, WireType::kFixed64))
    return false;
  while (event.Next(field)) {
    const bool is_content =
        field.type() == WireType::kBytes &&
        field.number() >= v1::Event::kGraphDefFieldNumber &&
        field.number() <= v1::Event::kSourceMetadataFieldNumber;
    if (!is_content && field.tag != VarintTag(v1::Event::kStepFieldNumber))
      return false;
  }
  return event.status().ok();
}

std::unique_ptr<RecordSource> StreamEvents(const RecordFile& file,
                                           const ReadOptions& options) {
  return StreamOfLog(
      {RunsOfFiles(file.paths), file.reader, options, file.label});
}

}  // namespace

extern const MessageType kEventType = {.name = "Event",
                                       .read = ReadGenerated<v1::Event>,
                                       .recognizes = IsEvent,
                                       .stream = StreamEvents,
                                       .grows = true};

}  // namespace tensorwire::internal
