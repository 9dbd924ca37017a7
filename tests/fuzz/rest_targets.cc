#include "fuzz/checks.h"
#include "fuzz/targets.h"
#include "tensorwire/batch.h"
#include "tensorwire/rest.h"

namespace tensorwire::fuzz {

void FuzzRest(std::string_view input) {
  static const Signatures signatures = [] {
    Signatures all;
    for (const std::string name :
         {"structured", "image_and_text", "classifier", "with_default"}) {
      const Model model =
          Model::Load(TENSORWIRE_TESTS_DIR "/data/models/" + name).value();
      all["serving_default"] = all[name] =
          model.meta_graphs[0].signatures.at("serving_default");
    }
    return all;
  }();
  UseFile(input, {.format = "rest-rows"});
  std::ignore = ReadRestReply(input, signatures.at("image_and_text"), kLimits);
  if (const auto examples = ReadRestExamples(input, signatures, kLimits);
      examples.ok())
    std::ignore = ToRestJson(*examples);
  const absl::StatusOr<RestRequest> body =
      ReadRestRequest(input, signatures, kLimits);
  if (!body.ok()) return;
  Require(MergeRequests(signatures, std::vector(2, body->request),
                        {.limits = kLimits})
              .refused.empty(),
          "a body that was read is no valid request");
  if (const auto json = ToRestJson(body->request, RestForm::kColumns, kLimits);
      json.ok()) {
    Require(ToRestJson(ReadRestRequest(*json, signatures).value().request,
                       RestForm::kColumns) == json,
            "a body changes when it is written and read");
  }
}

}  // namespace tensorwire::fuzz
