#include "core/base/string_building.h"
#include "tensorwire/serving.h"

namespace tensorwire {
namespace {

std::string CallToString(std::string_view type, const ModelSpec& model,
                         const NamedTensors& tensors,
                         const std::vector<std::string>& filter = {}) {
  using internal::Cat;
  using internal::Quote;
  std::string text = Cat(type, " for model ", Quote(model.name));
  if (model.version) text += Cat(", version ", *model.version);
  if (!model.version_label.empty())
    text += ", label " + Quote(model.version_label);
  if (!model.signature_name.empty())
    text += ", signature " + Quote(model.signature_name);
  for (const std::string& name : filter) text += ", asking for " + Quote(name);
  for (const auto& [name, tensor] : tensors)
    text += Cat("\n  ", Quote(name), ": ", tensor);
  return text;
}

}  // namespace

std::string ToString(const PredictRequest& request) {
  return CallToString("PredictRequest", request.model_spec, request.inputs,
                      request.output_filter);
}

std::string ToString(const PredictResponse& response) {
  return CallToString("PredictResponse", response.model_spec, response.outputs);
}

}  // namespace tensorwire
