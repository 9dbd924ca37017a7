// The trace of a step, which has a TensorDescription for each output of a node.

#include <algorithm>

#include "core/tensor/layout.h"
#include "io/document/message_type.h"
#include "proto/model/graph.h"
#include "tensorwire/proto.h"
#include "tensorwire/v1/training.pb.h"

namespace tensorwire::internal {
namespace {

bool HasDeviceStats(std::string_view message) {
  const std::string_view device =
      LastField(LastField(message, v1::RunMetadata::kStepStatsFieldNumber),
                v1::StepStats::kDevStatsFieldNumber);
  const std::string_view name =
      LastField(device, v1::DeviceStepStats::kDeviceFieldNumber);
  return name.starts_with('/') && name.find(':') != std::string_view::npos;
}

Report TracedOutputRow(const v1::DeviceStepStats& device,
                       const v1::NodeExecStats& node,
                       const v1::NodeOutput& output) {
  const v1::TensorDescription& tensor = output.tensor_description();
  const v1::AllocationDescription& allocation = tensor.allocation_description();
  const TensorSpec spec = {
      WithoutReference(tensor.dtype()),
      FromProto(tensor.shape()).value_or(PartialShape::UnknownRank())};
  return {{"name", Cat(node.node_name(), ":", output.slot())},
          {"type", ToString(spec)},
          {"bytes", allocation.requested_bytes()},
          {"allocator", allocation.allocator_name()},
          {"device", device.device()}};
}

absl::StatusOr<Report> OutlineTrace(const Message& message,
                                    const Limits& limits) {
  v1::RunMetadata run;
  TW_RETURN_IF_ERROR(ParseMessage(message.bytes.bytes, MessageFormat::kBinary,
                                  &run, {.limits = limits}));
  Report devices = Report::array();
  std::vector<Report> outputs;
  for (const v1::DeviceStepStats& device : run.step_stats().dev_stats()) {
    const size_t before = outputs.size();
    uint64_t bytes = 0;
    for (const v1::NodeExecStats& node : device.node_stats()) {
      for (const v1::NodeOutput& output : node.output()) {
        outputs.push_back(TracedOutputRow(device, node, output));
        bytes += outputs.back()["bytes"].get<uint64_t>();
      }
    }
    devices.push_back({{"name", device.device()},
                       {"nodes", device.node_stats_size()},
                       {"outputs", outputs.size() - before},
                       {"bytes", bytes}});
  }
  std::ranges::sort(outputs, [](const Report& a, const Report& b) {
    return std::tie(b["bytes"], a["name"], a["device"]) <
           std::tie(a["bytes"], b["name"], b["device"]);
  });
  return Report{
      {"holds", "a RunMetadata with " + Counted(std::ssize(outputs), "output")},
      {"tables",
       {{"devices", std::move(devices)}, {"outputs", std::move(outputs)}}}};
}

absl::StatusOr<Document> ReadRunMetadata(const SharedBytes& bytes,
                                         MessageFormat format,
                                         const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(const SharedBytes binary,
                      AsBinary<v1::RunMetadata>(bytes, format, options.limits));
  TW_ASSIGN_OR_RETURN(
      Message message,
      ParseGenerated<v1::RunMetadata>(binary, MessageFormat::kBinary, options));
  message.bytes = binary;
  // Text has lost the fields that our schema lacks, so it must not be
  // converted.
  if (format == MessageFormat::kText) message.parsed = nullptr;
  return message;
}

}  // namespace

extern const MessageType kRunMetadataType = {.name = "RunMetadata",
                                             .read = ReadRunMetadata,
                                             .outline = OutlineTrace,
                                             .recognizes = HasDeviceStats,
                                             .first_fields = {"step_stats"}};

}  // namespace tensorwire::internal
