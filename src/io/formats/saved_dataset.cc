// The folder that tf.data.Dataset.save writes, of which we read the element
// spec.

#include "io/document/format.h"
#include "io/document/message_type.h"
#include "io/document/outliner.h"
#include "proto/spec/structured_value.h"

namespace tensorwire::internal {
namespace {

constexpr std::string_view kElementSpecFile = "dataset_spec.pb";

absl::StatusOr<Document> ReadSavedDataset(Source& folder,
                                          const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(Source file, folder.OpenSibling(kElementSpecFile));
  TW_ASSIGN_OR_RETURN(const SharedBytes bytes, file.ReadAll());
  TW_ASSIGN_OR_RETURN(Document document,
                      Annotate(ReadGenerated<v1::StructuredValue>(
                                   bytes, MessageFormat::kBinary, options),
                               kElementSpecFile));
  std::vector<SpecLeaf> leaves;
  CollectSpecs(MessageIn<v1::StructuredValue>(document), "element", leaves);
  Report rows = Report::array();
  for (const SpecLeaf& leaf : leaves) {
    TW_ASSIGN_OR_RETURN(
        const ValueSpec spec,
        Annotate(ReadSpec(*leaf.value, options.limits), Quote(leaf.path)));
    rows.push_back({{"name", leaf.path}, {"type", ToString(spec)}});
  }
  document.outliner = std::make_shared<ReadyOutline>(
      Report{{"holds", "the element spec of a tf.data dataset"},
             {"tables", {{"components", std::move(rows)}}}});
  return document;
}

}  // namespace

extern const Format kSavedDatasetFormat = {
    .name = "dataset",
    .summary = "the folder of a saved tf.data dataset",
    .holds = Holds::kValueOrMessage,
    .takes_folder =
        [](const Source& folder) {
          return folder.OpenSibling(kElementSpecFile).ok();
        },
    .read = ReadSavedDataset};

}  // namespace tensorwire::internal
