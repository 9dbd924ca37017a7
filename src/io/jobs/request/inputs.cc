// Signatures and inputs, read from files.

#include <algorithm>
#include <ranges>

#include "core/codec/tensor_scan.h"
#include "core/tensor/tensor_builder.h"
#include "io/document/format.h"
#include "io/document/message_type.h"
#include "io/document/record_source.h"
#include "io/records/reading.h"
#include "proto/message/reflection.h"
#include "proto/serving/examples/example_checker.h"
#include "proto/serving/fields.h"
#include "tensorwire/request.h"

namespace tensorwire {
namespace {

using internal::Quote;

bool HasOtherDType(const Signature& signature, const NamedValues& values) {
  return std::ranges::any_of(values, [&](const auto& named) {
    const auto input = FindInput(signature, named.first);
    const auto* const wanted =
        input.ok() ? std::get_if<TensorSpec>(&(*input)->spec) : nullptr;
    const auto* const given = std::get_if<Tensor>(&named.second);
    return wanted != nullptr && given != nullptr &&
           wanted->dtype != given->dtype();
  });
}

// A batch of strings, in the rank that the input has.
absl::StatusOr<Value> AsBatchFor(const TensorSpec& input,
                                 internal::TensorBuilder strings) {
  const int64_t count = strings.count();
  if (input.shape.rank() == 0 && count == 1)
    return std::move(strings).Finish({});
  return input.shape.rank() == 2 ? std::move(strings).Finish({count, 1})
                                 : std::move(strings).Finish({count});
}

// A string input takes Examples as they are serialized.
absl::StatusOr<Value> ReadInput(const Parameter& input, const NamedFile& file,
                                ReadOptions options) {
  options.tags.clear();  // Those are the model's.
  options.spec = input.spec;
  options.features = internal::AllFeaturesOf(input);
  const auto* const dense = std::get_if<TensorSpec>(&input.spec);
  const bool takes_strings = dense != nullptr && dense->dtype == DType::kString;
  internal::TensorBuilder strings(DType::kString);
  if (file.as_bytes) {
    if (!takes_strings)
      return internal::Invalid("a file's bytes are a string, but it must be ",
                               input.spec);
    TW_ASSIGN_OR_RETURN(InputFile opened, InputFile::Open(file.path));
    TW_ASSIGN_OR_RETURN(const SharedBytes bytes, std::move(opened).ReadAll());
    strings.AppendCopy(bytes.bytes);
    return AsBatchFor(*dense, std::move(strings));
  }
  TW_ASSIGN_OR_RETURN(const Document document,
                      ReadDocument(file.path, options));
  if (!takes_strings) return internal::PickInput(document, file);
  if (document.records() != nullptr && document.records()->is_table()) {
    const auto keep = [&](std::string_view record) {
      strings.AppendCopy(record);
      return internal::CheckMessageSize(strings.copied_bytes(), options.limits);
    };
    TW_RETURN_IF_ERROR(
        internal::ForEachRecord(document.records()->source(), keep));
  } else if (document.message() != nullptr &&
             internal::IsExample(*document.message())) {
    strings.AppendCopy(internal::Deterministic(*document.message()->parsed));
  } else {
    return internal::PickInput(document, file);
  }
  return AsBatchFor(*dense, std::move(strings));
}

}  // namespace

absl::StatusOr<Signatures> ReadSignatures(const std::string& path,
                                          const ReadOptions& options) {
  ReadOptions read = {.aliasing = options.aliasing, .limits = options.limits};
  TW_ASSIGN_OR_RETURN(Document document, ReadDocument(path, read));
  if (document.kind() == Document::Kind::kValue && path != "-") {
    read.type = "SavedModel";  // Under another name, it can pass for a tensor.
    TW_ASSIGN_OR_RETURN(document, ReadDocument(path, read));
  }
  if (document.model() == nullptr) {
    return internal::Invalid(Printable(path), ": it is ",
                             document.message() != nullptr
                                 ? document.message()->type
                                 : document.format,
                             ", not a SavedModel or a server's metadata");
  }
  TW_ASSIGN_OR_RETURN(
      const MetaGraph* graph,
      Annotate(document.model()->model.Select(options.tags), Printable(path)));
  return graph->signatures;
}

absl::StatusOr<NamedTensors> ReadInputs(const Signature& signature,
                                        std::span<const NamedFile> files,
                                        const ReadOptions& options) {
  NamedValues values;
  internal::Faults faults;
  Signature readable = internal::SignatureForNames(
      signature, files | std::views::transform(&NamedFile::name));
  for (const NamedFile& file : files) {
    const std::string label = "input " + Quote(file.name);
    absl::StatusOr<Value> value = Value();  // BindInputs refuses a wrong name.
    if (const auto input = FindInput(readable, file.name); input.ok()) {
      value = internal::CatchOutOfMemory(
          [&] { return ReadInput(**input, file, options); });
      // It is at fault once, and not missing as well.
      readable.inputs[*input - readable.inputs.data()].has_default |=
          !value.ok();
    }
    if (faults.Check(value.status(), label) &&
        !values.emplace(file.name, *std::move(value)).second) {
      faults.Add(label, " is given twice");
    }
  }
  absl::StatusOr<NamedTensors> tensors = BindInputs(readable, values);
  faults.Check(HasOtherDType(readable, values)
                   ? internal::Advise(tensors.status(), Remedy::Kind::kCast)
                   : tensors.status());
  TW_RETURN_IF_ERROR(faults.status());
  return tensors;
}

}  // namespace tensorwire
