#include "fuzz/targets.h"

#include <array>

#include "absl/strings/str_split.h"
#include "core/codec/tensor_scan.h"
#include "fuzz/checks.h"
#include "io/archive/layout.h"
#include "io/file/binary_fields.h"
#include "tensorwire/chunk.h"
#include "tensorwire/document.h"
#include "tensorwire/proto.h"

namespace tensorwire::fuzz {
namespace {

// Variant and resource elements are reserialized by the generated path.
void RequireSameResult(const absl::StatusOr<Tensor>& wire,
                       const absl::StatusOr<Tensor>& generated) {
  if (absl::IsResourceExhausted(wire.status())) return;
  const DType dtype = wire.ok()        ? wire->dtype()
                      : generated.ok() ? generated->dtype()
                                       : DType::kInvalid;
  if (dtype == DType::kVariant || dtype == DType::kResource) return;
  Require(wire.ok() == generated.ok(), "only one of the two decoders accepts");
  if (wire.ok()) {
    Require(Encode(*wire).value() == Encode(*generated).value(),
            "the decoders' values differ");
  }
}

void FuzzWire(std::string_view input) {
  v1::TensorProto message;
  const bool parsed = Parses(input, message);
  internal::TensorFields fields;
  const absl::Status scanned =
      internal::ScanTensor(input, {}, internal::ScanDepth::kWhole, fields);
  Require(scanned.ok() == parsed, "the scanner and libprotobuf disagree");
  if (!parsed) return;
  for (const bool lenient : {false, true}) {
    const DecodeOptions options = {Aliasing::kWhenAligned, lenient, kLimits};
    const absl::StatusOr<Tensor> tensor = Decode(input, options);
    RequireSameResult(tensor, FromProto(message, options));
    if (!tensor.ok()) continue;
    Require(PeekSpec(input, options).value() == tensor->spec(),
            "PeekSpec differs");
    for (const Encoding encoding :
         {Encoding::kContent, Encoding::kFields, Encoding::kSmallest}) {
      const Tensor again = Decode(Encode(*tensor, {encoding}).value(),
                                  {.limits = {.max_depth = 100}})
                               .value();
      Require(!FindDifference(again, *tensor),
              "an encoding changes the values");
    }
  }
}

void FuzzRequest(std::string_view input) {
  const DecodeOptions options = {.aliasing = Aliasing::kAlways,
                                 .limits = kLimits};
  const absl::StatusOr<PredictRequest> whole = DecodeRequest(input, options);
  Segments pieces;
  const size_t step = 1 + input.size() % 13;
  for (size_t at = 0; at < input.size(); at += step) {
    pieces.push_back({input.substr(at, step), nullptr});
  }
  const absl::StatusOr<PredictRequest> scattered =
      DecodeRequest(pieces, options);
  Require(whole.ok() == scattered.ok(),
          "cutting the bytes changes the verdict");
  std::ignore = DecodeResponse(pieces, options);
  if (!whole.ok()) return;
  Require(Encode(*whole).value() == Encode(*scattered).value(),
          "cutting the bytes changes the values");
  v1::PredictRequest message;
  Require(Parses(input, message),
          "libprotobuf refuses a request that we accept");
}

void FuzzComposite(std::string_view input) {
  UseFile(input, {.format = "pb"});
  UseFile(input, {.format = "sparse"});
  v1::TypeSpecProto proto;
  if (!Parses(input, proto)) return;
  if (const absl::StatusOr<TypeSpec> spec = FromProto(proto); spec.ok()) {
    Require(!ToString(*spec).empty(), "a spec prints as nothing");
    std::ignore = spec->Merge(*spec);
    std::ignore = ToTensorInfo(*spec);
  }
}

void FuzzSavedModel(std::string_view input) {
  UseFile(input, {.format = "pb", .type = "SavedModel"});
}
void FuzzNpy(std::string_view input) { UseFile(input, {.format = "npy"}); }

void FuzzValues(std::string_view input) {
  UseFile(input, {.format = "values"});
  UseFile(input,
          {.format = "values",
           .dtype = AllDTypes()[input.size() % AllDTypes().size()].dtype});
}

// Protobuf parses text and JSON, but we decode, respell and check them first.
void FuzzText(std::string_view input) {
  for (const char* format : {"pbtxt", "json"}) {
    UseFile(input, {.format = format, .type = "PredictRequest"});
  }
}

void FuzzRecords(std::string_view input) {
  // The input as a file, and then inside a record whose checksums hold.
  StringSink framed;
  RecordWriter writer(&framed);
  Require(writer.Write(input).ok() && writer.Close().ok(),
          "cannot write a record");
  for (const std::string_view file :
       {input, std::string_view(framed.bytes())}) {
    RecordReader reader =
        RecordReader::Open(InputFile(SharedBytes{file, nullptr}), {kLimits})
            .value();
    std::ignore = CheckWarmup({}, &reader, {.limits = kLimits});
  }
  UseFile(input, {});
}

// Chunks are separated by a word that libFuzzer learns from the seeds.
void FuzzChunks(std::string_view input) {
  Assembler assembler({.limits = kLimits});
  for (const auto chunk : absl::StrSplit(std::string(input), "NEXT")) {
    std::ignore = assembler.Add({chunk.data(), chunk.size()});
  }
  if (const absl::StatusOr<Tensor> whole = assembler.Finish(); whole.ok()) {
    UseValue(*whole);
  }
}

// Mends the checksums of the index, or no mutation would get past them.
std::string WithArchiveChecksums(std::string file) {
  if (std::ssize(file) <
      internal::kArchiveHeaderSize + internal::kArchiveTrailerSize) {
    return file;
  }
  const size_t trailer = file.size() - internal::kArchiveTrailerSize;
  const size_t index =
      std::min<uint64_t>(internal::Load<uint64_t>(&file[trailer]), trailer);
  const std::string_view bytes = file;
  internal::Store<uint64_t>(&file[trailer + 8], trailer - index);
  internal::Store(&file[trailer + 16],
                  internal::Crc32c(bytes.substr(index, trailer - index)));
  internal::Store(&file[trailer + 20],
                  internal::Crc32c(bytes.substr(trailer, 20),
                                   internal::Crc32c(bytes.substr(
                                       0, internal::kArchiveHeaderSize))));
  return file;
}

void FuzzTwa(std::string_view input) {
  const absl::StatusOr<ArchiveReader> archive = ArchiveReader::Open(
      SharedBytes::FromString(WithArchiveChecksums(std::string(input))),
      {.verify_checksums = false, .limits = kLimits});
  if (!archive.ok()) return;
  std::ignore = archive->Verify();
  for (const std::string& name : archive->names()) {
    if (const absl::StatusOr<Value> value = archive->Read(name); value.ok()) {
      UseValue(*value);
    }
  }
}

void FuzzHurray(std::string_view input) {
  // Without the flag and the field of the index's checksum, for the same
  // reason.
  std::string file(input);
  if (file.size() > 104 && file.starts_with("HRRYFILE")) {
    file[12] &= 3;
    internal::Store(&file[file.size() - 12], uint32_t{0});
  }
  UseFile(file, {.format = "hurray"});
}

void FuzzNpz(std::string_view input) { UseFile(input, {.format = "npz"}); }
void FuzzSafetensors(std::string_view input) {
  UseFile(input, {.format = "safetensors"});
}

constexpr auto kTargets = std::to_array<Target>({
    {"wire", FuzzWire},
    {"onnx", FuzzOnnx},
    {"request", FuzzRequest},
    {"oip", FuzzOip},
    {"composite", FuzzComposite},
    {"saved_model", FuzzSavedModel},
    {"npy", FuzzNpy},
    {"values", FuzzValues},
    {"text", FuzzText},
    {"records", FuzzRecords},
    {"chunks", FuzzChunks},
    {"twa", FuzzTwa},
    {"hurray", FuzzHurray},
    {"npz", FuzzNpz},
    {"safetensors", FuzzSafetensors},
    {"example", FuzzExample},
    {"jsonl", FuzzJsonLines},
    {"checkpoint", FuzzCheckpoint},
    {"graph", FuzzGraph},
    {"events", FuzzEvents},
    {"rest", FuzzRest},
});

}  // namespace

std::span<const Target> AllTargets() { return kTargets; }

}  // namespace tensorwire::fuzz
