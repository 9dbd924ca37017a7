#include "cli/command.h"
#include "tensorwire/proto.h"

namespace tensorwire::cli {
namespace {

enum class As { kDescription, kSpec, kInfo };

template <typename Proto>
Document DocumentOf(Proto message) {
  return Message::Of(std::make_shared<Proto>(std::move(message)));
}

absl::StatusOr<Document> DescribeValue(const Value& value, As as) {
  const ValueSpec spec = SpecOf(value);
  const auto* const dense = std::get_if<Tensor>(&value);
  if (as == As::kInfo) {
    TW_ASSIGN_OR_RETURN(v1::TensorInfo info, ToTensorInfo(spec));
    return DocumentOf(std::move(info));
  }
  if (as == As::kSpec) {
    // TypeSpecProto has no class for dense tensors.
    return dense != nullptr ? DocumentOf(ToProto(dense->spec()))
                            : DocumentOf(std::get<TypeSpec>(spec).proto());
  }
  if (dense != nullptr) return DocumentOf(Describe(*dense));
  return absl::InvalidArgumentError(
      "a TensorDescription describes a dense tensor, not " + ToString(spec) +
      "; use --as spec or --as info");
}

class DescribeCommand final : public Command {
 public:
  DescribeCommand()
      : Command(
            {"describe",
             "Write a tensor's dtype and shape as a message",
             {"image.npy", "rows.json --dtype int32 --as spec -o spec.pb"}}) {
    Add({Positional("IN", &input_, "A file with one value"),
         Choice<As>("--as", &as_,
                    {{"description", As::kDescription},
                     {"spec", As::kSpec},
                     {"info", As::kInfo}},
                    "TensorDescription (default), TypeSpecProto or TensorInfo"),
         {"-o,--output", &output_,
          "The file to write (default: text on standard output)", "OUT"},
         ToFlag(),
         JsonFlag()});
    Add(ValueFlags());
  }

  absl::StatusOr<Verdict> Run() override {
    TW_ASSIGN_OR_RETURN(const Document document, ReadDocument(input_, read_));
    TW_ASSIGN_OR_RETURN(Value value, document.OnlyValue());
    if (read_.dtype) {
      TW_ASSIGN_OR_RETURN(value, Cast(value, *read_.dtype));
    }
    TW_ASSIGN_OR_RETURN(const Document description, DescribeValue(value, as_));
    if (json_) write_.format = "json";
    if (output_.empty()) output_ = "-";
    if (output_ == "-" && write_.format.empty()) write_.format = "pbtxt";
    return Save(description, output_);
  }

 private:
  std::string input_;
  std::string output_;
  As as_ = As::kDescription;
};

}  // namespace

std::unique_ptr<Command> MakeDescribe() {
  return std::make_unique<DescribeCommand>();
}

}  // namespace tensorwire::cli
