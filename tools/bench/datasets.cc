// examples PATH KIND, examples-write PATH, checkpoint-read PREFIX,
// checkpoint-write PREFIX, and events PATH. The peer has written the file that
// is read.

#include <filesystem>

#include "bench/workload.h"
#include "tensorflow/core/example/example.pb.h"
#include "tensorwire/document.h"
#include "tensorwire/example.h"

namespace tensorwire::bench {
namespace {

constexpr int64_t kExampleCount = 50000;
constexpr int64_t kExamplesAtOnce = 1024;

// As in dataset_peers.py.
ExampleSpec SpecOfKind(const std::string& kind) {
  ExampleSpec spec;
  for (int i = 0; i < (kind == "scalars"  ? 40
                       : kind == "tokens" ? 3
                                          : 0);
       ++i) {
    const DType dtype = i < 20   ? DType::kInt64
                        : i < 35 ? DType::kFloat32
                                 : DType::kString;
    spec.features["feature_" + std::to_string(i)] =
        kind == "scalars" ? FeatureSpec::Fixed(dtype)
                          : FeatureSpec::Ragged(dtype);
  }
  if (kind == "embedding") {
    spec.features = {{"embedding", FeatureSpec::Fixed(DType::kFloat32, {768})},
                     {"label", FeatureSpec::Fixed(DType::kInt64)}};
  }
  return spec;
}

std::vector<std::span<const std::string_view>> BatchesOf(
    const Tensor& records) {
  std::vector<std::span<const std::string_view>> batches;
  for (auto rest = Must(records.view().As<std::string_view>()); !rest.empty();
       rest = rest.subspan(batches.back().size())) {
    batches.push_back(
        rest.first(std::min<size_t>(rest.size(), kExamplesAtOnce)));
  }
  return batches;
}

Tensor DenseAt(const std::string& path,
               const std::optional<std::string>& name = {}) {
  return std::get<Tensor>(
      Must(Must(ReadDocument(path, {.name = name})).OnlyValue()));
}

Workload ParseWorkload(const std::string& path, const std::string& kind) {
  KeepFreedMemory();  // As the peer's process does.
  const Tensor records = Must(Tensor::CopyOf(DenseAt(path)));
  const ExampleOptions options = {SpecOfKind(kind)};
  for (const auto& [name, column] : Must(ParseExamples(records, options))) {
    Require(
        !FindDifference(Flatten(column)[0], DenseAt(path + "." + name + ".pb")),
        "a column differs from TensorFlow's");
  }
  return {Summarize(records).bytes,
          [records, options, batches = BatchesOf(records)] {
            for (const auto batch : batches)
              Must(ParseExamples(batch, options));
          }};
}

// The peer finds each feature once, and then only sets its value.
class ExampleFiller {
 public:
  explicit ExampleFiller(const NamedValues& names) {
    auto& features = *example_.mutable_features()->mutable_feature();
    for (const auto& [name, column] : names) features[name];
    for (const auto& [name, column] : names) {
      tensorflow::Feature& feature = *features_.emplace_back(&features[name]);
      const DType dtype = std::get<Tensor>(column).dtype();
      if (dtype == DType::kInt64) feature.mutable_int64_list()->add_value(0);
      if (dtype == DType::kFloat32) feature.mutable_float_list()->add_value(0);
      if (dtype == DType::kString) feature.mutable_bytes_list()->add_value("");
    }
  }

  const std::string& Serialize(const std::vector<const void*>& columns,
                               int64_t row) {
    for (size_t i = 0; i < columns.size(); ++i) {
      tensorflow::Feature& feature = *features_[i];
      if (feature.has_int64_list()) {
        feature.mutable_int64_list()->set_value(
            0, static_cast<const int64_t*>(columns[i])[row]);
      } else if (feature.has_float_list()) {
        feature.mutable_float_list()->set_value(
            0, static_cast<const float*>(columns[i])[row]);
      } else {
        feature.mutable_bytes_list()->mutable_value(0)->assign(
            static_cast<const std::string_view*>(columns[i])[row]);
      }
    }
    Require(example_.SerializeToString(&record_), "cannot serialize");
    return record_;
  }

 private:
  tensorflow::Example example_;
  std::vector<tensorflow::Feature*> features_;
  std::string record_;
};

std::vector<const void*> DataOf(const NamedValues& columns) {
  std::vector<const void*> data;
  for (const auto& [name, column] : columns)
    data.push_back(std::get<Tensor>(column).view().data());
  return data;
}

// Python's protobuf has another order for keys of which one starts the other.
std::string Reserialized(std::string_view record) {
  tensorflow::Example example;
  Require(example.ParseFromString(record), "a record is no Example");
  return Must(SerializeMessage(example, MessageFormat::kBinary));
}

Workload EncodeWorkload(const std::string& path) {
  const Tensor records = Must(Tensor::CopyOf(DenseAt(path)));
  std::vector<NamedValues> batches;
  for (const auto batch : BatchesOf(records))
    batches.push_back(Must(ParseExamples(batch, {SpecOfKind("scalars")})));
  const Tensor written = Must(EncodeExamples(Must(ParseExamples(records))));
  for (int64_t row = 0; row < kExampleCount; ++row) {
    Require(Must(written.view().At<std::string_view>({row})) ==
                Reserialized(Must(records.view().At<std::string_view>({row}))),
            "a record differs from TensorFlow's");
  }
  const auto filler = std::make_shared<ExampleFiller>(batches[0]);
  Require(filler->Serialize(DataOf(batches[0]), 7).size() ==
              BatchesOf(records)[0][7].size(),
          "the peer's record differs");
  return {Summarize(records).bytes,
          [batches] {
            for (const NamedValues& batch : batches)
              Must(EncodeExamples(batch));
          },
          [batches, filler] {
            for (int64_t first = 0; first < kExampleCount;
                 first += kExamplesAtOnce) {
              const std::vector<const void*> columns =
                  DataOf(batches[first / kExamplesAtOnce]);
              for (int64_t row = 0;
                   row < std::min(kExamplesAtOnce, kExampleCount - first);
                   ++row)
                filler->Serialize(columns, row);
            }
          }};
}

Values LoadAll(const Document& document) {
  const Values lazy = Must(AsEntries(document));
  Values loaded = {.named = true};
  for (const Entry& entry : lazy.entries)
    loaded.entries.push_back(Entry::Of(entry.name, Must(entry.load())));
  return loaded;
}

Workload CheckpointWorkload(const std::string& prefix, bool writes) {
  constexpr int64_t kBytes = int64_t{64} << 22;
  const auto read = [prefix] {
    return LoadAll(
        Must(ReadDocument(prefix, {.aliasing = Aliasing::kWhenAligned})));
  };
  Values weights = read();
  Require(weights.entries.size() == 64 &&
              !FindDifference(DenseAt(prefix, "tensor_63"),
                              DenseAt(prefix + ".last.pb")),
          "the checkpoint has other values");
  if (!writes) return {kBytes, read};
  for (Entry& entry : weights.entries)
    entry = Entry::Of(
        entry.name, Must(Tensor::CopyOf(std::get<Tensor>(Must(entry.load())))));
  const std::string out = prefix + "-ours";
  const auto write = [=] {
    Must(WriteDocument(weights, out + ".index", {.output = {.sync = false}}));
  };
  write();
  Require(
      !FindDifference(DenseAt(out, "tensor_63"), DenseAt(prefix + ".last.pb")),
      "we wrote other values");
  return {.payload_bytes = kBytes, .ours = write, .reset = [=] {
            std::filesystem::remove(out + ".data-00000-of-00001");
          }};
}

Workload EventsWorkload(const std::string& path) {
  Require(!FindDifference(DenseAt(path, "tag_9"), DenseAt(path + ".last.pb")),
          "the events have other values");
  return {static_cast<int64_t>(std::filesystem::file_size(path)), [path] {
            Require(LoadAll(Must(ReadDocument(path))).entries.size() == 30,
                    "tags are missing");
          }};
}

}  // namespace

std::optional<Workload> MakeDatasetWorkload(const Words& words) {
  if (words.at(0) == "examples") return ParseWorkload(words.at(1), words.at(2));
  if (words[0] == "examples-write") return EncodeWorkload(words.at(1));
  if (words[0] == "events") return EventsWorkload(words.at(1));
  if (!words[0].starts_with("checkpoint-")) return std::nullopt;
  return CheckpointWorkload(words.at(1), words[0] == "checkpoint-write");
}

}  // namespace tensorwire::bench
