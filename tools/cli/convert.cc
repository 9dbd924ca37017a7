// convert and describe, and the casts of --dtype.

#include "cli/support.h"
#include "tensorwire/copy.h"
#include "tensorwire/proto.h"

namespace tensorwire::cli {
namespace {

absl::StatusOr<Value> CastValue(const Value& value, DType dtype) {
  if (const auto* dense = std::get_if<Tensor>(&value)) {
    return dense->dtype() == dtype ? *dense : Cast(*dense, dtype);
  }
  const TypeSpec& spec = std::get<Composite>(value).spec();
  std::vector<Tensor> parts = Flatten(value);
  const auto cast = [&](auto typed, size_t values) -> absl::StatusOr<Value> {
    if (typed.dtype == dtype) return value;
    typed.dtype = dtype;
    TW_ASSIGN_OR_RETURN(TypeSpec new_spec, TypeSpec::Make(typed));
    TW_ASSIGN_OR_RETURN(parts[values], Cast(parts[values], dtype));
    return Composite::Make(std::move(new_spec), std::move(parts));
  };
  if (const auto sparse = spec.AsSparse(); sparse.ok()) return cast(*sparse, 1);
  if (const auto ragged = spec.AsRagged(); ragged.ok()) return cast(*ragged, 0);
  if (const auto slices = spec.AsIndexedSlices(); slices.ok()) {
    return cast(*slices, 0);
  }
  return absl::InvalidArgumentError(ToString(spec) +
                                    " has no one dtype to change");
}

template <typename Message>
Document DocumentOf(Message message) {
  return {.message = std::make_shared<Message>(std::move(message))};
}

absl::StatusOr<Document> DescribeValue(const Value& value,
                                       const std::string& as) {
  const ValueSpec spec = SpecOf(value);
  const auto* const dense = std::get_if<Tensor>(&value);
  if (as == "info") {
    TW_ASSIGN_OR_RETURN(v1::TensorInfo info, ToTensorInfo(spec));
    return DocumentOf(std::move(info));
  }
  if (as == "spec") {
    // TypeSpecProto has no class for dense tensors.
    return dense != nullptr ? DocumentOf(ToProto(dense->spec()))
                            : DocumentOf(std::get<TypeSpec>(spec).proto());
  }
  if (dense != nullptr) return DocumentOf(tensorwire::Describe(*dense));
  return absl::InvalidArgumentError(
      "a TensorDescription describes a dense tensor, not " + ToString(spec) +
      "; use --as spec or --as info");
}

}  // namespace

absl::Status ApplyDType(std::optional<DType> dtype, Document& document) {
  if (!dtype) return absl::OkStatus();
  if (document.message != nullptr || document.model ||
      document.records != nullptr) {
    return absl::InvalidArgumentError(
        "--dtype needs a tensor; choose one with --name or --index");
  }
  for (Entry& entry : document.entries) {
    entry.load = [load = entry.load, name = entry.name,
                  to = *dtype]() -> absl::StatusOr<Value> {
      TW_ASSIGN_OR_RETURN(const Value value, load());
      return Annotate(CastValue(value, to), Quoted(name));
    };
  }
  return absl::OkStatus();
}

absl::StatusOr<Verdict> Convert(const Arguments& arguments) {
  TW_ASSIGN_OR_RETURN(Document document,
                      ReadDocument(arguments.input, arguments.read));
  TW_RETURN_IF_ERROR(ApplyDType(arguments.read.dtype, document));
  return Save(document, arguments.output, arguments.write);
}

absl::StatusOr<Verdict> Describe(const Arguments& arguments) {
  TW_ASSIGN_OR_RETURN(Value value, ReadValue(arguments.input, arguments.read));
  if (arguments.read.dtype) {
    TW_ASSIGN_OR_RETURN(value, CastValue(value, *arguments.read.dtype));
  }
  TW_ASSIGN_OR_RETURN(const Document description,
                      DescribeValue(value, arguments.describe_as));
  WriteOptions options = arguments.write;
  const std::string path = arguments.output.empty() ? "-" : arguments.output;
  if (path == "-" && options.format.empty()) options.format = "pbtxt";
  return Save(description, path, options);
}

}  // namespace tensorwire::cli
