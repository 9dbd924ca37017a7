#include "proto/model/diff/attributes.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "core/base/errors.h"
#include "proto/message/message_text.h"
#include "proto/message/reflection.h"
#include "proto/model/linked_graph.h"
#include "proto/model/weight_change.h"
#include "tensorwire/proto.h"

namespace tensorwire::internal {
namespace {

// These differ between two exports of one program.
bool IsIncidental(std::string_view op, std::string_view key) {
  // TensorFlow's notes to itself: inferred shapes, colocation, gradients.
  if (key.starts_with('_')) return key != "_XlaMustCompile" && key != "_kernel";
  if (key == "token") return op.find("PyFunc") != std::string_view::npos;
  if (key == "metadata") return op.find("Dataset") != std::string_view::npos;
  return key == "shared_name" || key == "debug_name" || key == "frame_name" ||
         key == "tensor_array_name" ||
         key == "config_proto";  // The devices of the exporting machine.
}

absl::StatusOr<Tensor> DecodeInPlace(std::string_view proto, Limits limits) {
  // A constant that repeats one value can stand for gigabytes.
  limits.max_fill_bytes = std::min<int64_t>(limits.max_fill_bytes, 16 << 20);
  return Decode(proto, {Aliasing::kAlways, /*lenient=*/true, limits});
}

GraphChange AsGraphChange(const WeightChange& change) {
  return {"", change.description,
          change.kind == WeightChange::Kind::kNotFinite};
}

std::optional<GraphChange> CompareConstants(std::string_view before,
                                            std::string_view after,
                                            const GraphDiffOptions& options) {
  const auto first = DecodeInPlace(before, options.limits);
  const auto second = DecodeInPlace(after, options.limits);
  if (!second.ok()) return GraphChange{"", "its value is stored differently"};
  const std::optional<WeightChange> change =
      first.ok() ? FindWeightChange(*first, *second, options.tolerance)
                 : NewWeight(*second, "its value is stored differently");
  if (!change) return std::nullopt;
  return AsGraphChange(*change);
}

std::string DescribeAttribute(const v1::AttrValue& value) {
  constexpr size_t kLongest = 80;
  if (value.value_case() == v1::AttrValue::VALUE_NOT_SET) return "unset";
  if (value.has_s()) return Quote(value.s());
  if (value.has_type()) return ToString(static_cast<DType>(value.type()));
  if (const auto shape = FromProto(value.shape());
      value.has_shape() && shape.ok())
    return ToString(*shape);
  std::string text =
      absl::StrReplaceAll(PrintText(value).value_or(""), {{"\n", " "}});
  absl::RemoveExtraAsciiWhitespace(&text);
  if (!value.has_list()) text.erase(0, text.find(' ') + 1);
  return Printable(text.size() > kLongest ? text.substr(0, kLongest) + "..."
                                          : text);
}

}  // namespace

std::map<std::string_view, std::string_view> TellingAttributes(
    const GraphNode& node) {
  auto attributes = MapField(node.bytes, v1::NodeDef::kAttrFieldNumber);
  std::erase_if(attributes, [&](const auto& attribute) {
    return IsIncidental(node.op, attribute.first);
  });
  return attributes;
}

std::optional<GraphChange> CompareAttribute(std::string_view key,
                                            std::string_view before,
                                            std::string_view after,
                                            const GraphDiffOptions& options) {
  if (before == after) return std::nullopt;
  const auto tensor = [](std::string_view attribute) {
    return LastField(attribute, v1::AttrValue::kTensorFieldNumber);
  };
  if (!tensor(before).empty() && !tensor(after).empty())
    return CompareConstants(tensor(before), tensor(after), options);
  const std::string name = "attribute " + Quote(key);
  // An attribute can hold a whole compiled program.
  constexpr size_t kLargestParsed = 1 << 20;
  v1::AttrValue first;
  v1::AttrValue second;
  if (std::max(before.size(), after.size()) > kLargestParsed ||
      !ParseMessage(before, MessageFormat::kBinary, &first).ok() ||
      !ParseMessage(after, MessageFormat::kBinary, &second).ok())
    return GraphChange{"", name + " changed"};
  if (Deterministic(first) == Deterministic(second)) return std::nullopt;
  return GraphChange{"", Cat(name, " changed from ", DescribeAttribute(first),
                             " to ", DescribeAttribute(second))};
}

std::optional<GraphChange> FindNanInNewConstant(const GraphNode& constant,
                                                const Limits& limits) {
  const auto value = DecodeInPlace(constant.constant(), limits);
  if (!value.ok() || value->view().num_elements() < 2) return std::nullopt;
  GraphChange change = AsGraphChange(NewWeight(*value, "a new constant"));
  return change.breaking ? std::optional(std::move(change)) : std::nullopt;
}

}  // namespace tensorwire::internal
