// The folder that tf.data.Dataset.save writes, of which we read the element
// spec.

#include "io/document/format.h"
#include "io/document/message_type.h"
#include "proto/spec/structured_value.h"

namespace tensorwire::internal {
namespace {

constexpr std::string_view kElementSpecFile = "dataset_spec.pb";

constexpr std::string_view kDatasetSpec = "DatasetSpec";

absl::StatusOr<Document> ReadDatasetSpec(const SharedBytes& bytes,
                                         MessageFormat format,
                                         const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(Message spec, ParseGenerated<v1::StructuredValue>(
                                        bytes, format, options));
  spec.type = kDatasetSpec;
  return spec;
}

absl::StatusOr<Document> ReadSavedDataset(Source& folder,
                                          const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(Source file, folder.OpenSibling(kElementSpecFile));
  TW_ASSIGN_OR_RETURN(const SharedBytes bytes, file.ReadAll());
  return Annotate(ReadDatasetSpec(bytes, MessageFormat::kBinary, options),
                  kElementSpecFile);
}

absl::StatusOr<Report> OutlineDatasetSpec(const Message& message,
                                          const Limits& limits) {
  std::vector<SpecLeaf> leaves;
  CollectSpecs(MessageIn<v1::StructuredValue>(message), "element", leaves);
  Report rows = Report::array();
  for (const SpecLeaf& leaf : leaves) {
    TW_ASSIGN_OR_RETURN(
        const ValueSpec spec,
        Annotate(ReadSpec(*leaf.value, limits), Quote(leaf.path)));
    rows.push_back({{"name", leaf.path}, {"type", ToString(spec)}});
  }
  return Report{{"holds", "the element spec of a tf.data dataset"},
                {"tables", {{"components", std::move(rows)}}}};
}

}  // namespace

// The StructuredValue in such a folder.
extern const MessageType kDatasetSpecType = {.name = kDatasetSpec,
                                             .read = ReadDatasetSpec,
                                             .outline = OutlineDatasetSpec};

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
