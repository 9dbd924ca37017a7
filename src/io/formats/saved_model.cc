// The folder of a SavedModel.

#include "io/document/entries.h"
#include "io/formats/checkpoint/checkpoint.h"
#include "io/formats/message.h"
#include "proto/model/versions.h"

namespace tensorwire::internal {
namespace {

absl::StatusOr<Source> OpenModelFile(const Source& folder) {
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    absl::StatusOr<Source> file = folder.OpenSibling(name);
    if (!absl::IsNotFound(file.status())) return file;
  }
  TW_RETURN_IF_ERROR(folder.OpenSibling("saved_model.cpb").status());
  return Invalid(
      "it is a chunked SavedModel (saved_model.cpb), which tensorwire does not "
      "read");
}

absl::StatusOr<std::string> LocateModel(const std::string& path) {
  return path.empty() ? "" : FindModelFile(path).parent_path().string();
}

absl::StatusOr<Document> ReadModelFolder(Source& folder,
                                         const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(Source file, OpenModelFile(folder));
  TW_ASSIGN_OR_RETURN(const SharedBytes bytes, file.ReadAll());
  TW_ASSIGN_OR_RETURN(
      Document model,
      ReadMessage(bytes,
                  file.path().ends_with(".pb") ? MessageFormat::kBinary
                                               : MessageFormat::kText,
                  {.type = "SavedModel", .limits = options.limits}));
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
          return !absl::IsNotFound(OpenModelFile(folder).status());
        },
    .locate = LocateModel,
    .read = ReadModelFolder};

}  // namespace tensorwire::internal
