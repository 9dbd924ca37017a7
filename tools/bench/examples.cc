// examples-write: against TensorFlow's generated Example.

#include <random>

#include "bench/workload.h"
#include "tensorflow/core/example/example.pb.h"
#include "tensorwire/example.h"
#include "tensorwire/message.h"

namespace tensorwire::bench {
namespace {

constexpr int64_t kExampleCount = 50000;
constexpr int64_t kExamplesAtOnce = 1024;

// The table "scalars" of ways/samples.py.
NamedValues RandomScalars(int64_t rows, std::mt19937_64& random) {
  NamedValues columns;
  for (int i = 0; i < 40; ++i) {
    std::vector<int64_t> ids;
    std::vector<float> floats;
    std::vector<std::string> texts;
    for (int64_t row = 0; row < rows; ++row) {
      ids.push_back(static_cast<int64_t>(random() % 50000));
      floats.push_back(static_cast<float>(ids.back()) / 7);
      texts.push_back(std::to_string(ids.back()));
    }
    const std::vector<std::string_view> views(texts.begin(), texts.end());
    columns["feature_" + std::to_string(i)] =
        Must(Tensor::CopyOf(Must(i < 20   ? TensorView::Of(ids, {rows})
                                 : i < 35 ? TensorView::Of(floats, {rows})
                                          : TensorView::Of(views, {rows}))));
  }
  return columns;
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

// With its keys in order, as ours are.
std::string Reserialized(std::string_view record) {
  tensorflow::Example example;
  Require(example.ParseFromString(record), "a record is no Example");
  return Must(SerializeMessage(example, MessageFormat::kBinary));
}

int64_t RowsOf(const NamedValues& batch) {
  return std::get<Tensor>(batch.begin()->second).view().num_elements();
}

}  // namespace

std::optional<Workload> MakeExampleWorkload(const Words& words) {
  if (words.at(0) != "examples-write") return std::nullopt;
  KeepFreedMemory();
  std::mt19937_64 random(kExampleCount);
  std::vector<NamedValues> batches;
  for (int64_t left = kExampleCount; left > 0; left -= kExamplesAtOnce) {
    batches.push_back(RandomScalars(std::min(left, kExamplesAtOnce), random));
  }
  const auto filler = std::make_shared<ExampleFiller>(batches[0]);
  const Tensor written = Must(EncodeExamples(batches[0]));
  for (int64_t row = 0; row < kExamplesAtOnce; ++row) {
    Require(Must(written.view().At<std::string_view>({row})) ==
                Reserialized(filler->Serialize(DataOf(batches[0]), row)),
            "a record differs from TensorFlow's");
  }
  const auto ours = [batches] {
    for (const NamedValues& batch : batches) Must(EncodeExamples(batch));
  };
  const auto peer = [batches, filler] {
    for (const NamedValues& batch : batches) {
      const std::vector<const void*> columns = DataOf(batch);
      const int64_t rows = RowsOf(batch);
      for (int64_t row = 0; row < rows; ++row) filler->Serialize(columns, row);
    }
  };
  return Workload{.ours = ours, .peer = peer};
}

}  // namespace tensorwire::bench
