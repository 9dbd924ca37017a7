// The folder of a SavedModel.

#include <filesystem>
#include <string>

#include "io/document/entries.h"
#include "io/formats/checkpoint/checkpoint.h"
#include "io/formats/message.h"
#include "proto/model/model_file.h"

namespace tensorwire::internal {
namespace {

absl::StatusOr<std::string> LocateModel(const std::string& path) {
  return path.empty() ? "" : FindModelFile(path).parent_path().string();
}

absl::StatusOr<Document> ReadModelFolder(Source& folder,
                                         const ReadOptions& options) {
  const std::filesystem::path name = ModelFileIn(folder.path()).filename();
  TW_ASSIGN_OR_RETURN(const MessageFormat encoding, EncodingOfModelFile(name));
  TW_ASSIGN_OR_RETURN(Source file, folder.OpenSibling(name.string()));
  TW_ASSIGN_OR_RETURN(const SharedBytes bytes, file.ReadAll());
  TW_ASSIGN_OR_RETURN(Document model, ReadMessage(bytes, encoding,
                                                  {.type = "SavedModel",
                                                   .limits = options.limits}));
  StoredModel& stored = std::get<StoredModel>(model.content);
  stored.folder = folder.path();
  absl::StatusOr<Source> index =
      folder.OpenSibling("variables/variables.index");
  if (!absl::IsNotFound(index.status()))
    stored.variables =
        Annotate(index.ok() ? ReadCheckpoint(*index, options) : index.status(),
                 "variables");
  return model;
}

}  // namespace

extern const Format kSavedModelFormat = {
    .name = "SavedModel",
    .summary = "the folder of a SavedModel",
    .holds = Holds::kValueOrMessage,
    .takes_folder =
        [](const Source& folder) {
          return !ModelFileIn(folder.path()).empty();
        },
    .locate = LocateModel,
    .read = ReadModelFolder};

}  // namespace tensorwire::internal
