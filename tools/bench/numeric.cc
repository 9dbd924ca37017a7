// The rows whose input array_peers.py saves, with the result that it expects:
//   cast FOLDER FROM TO DIMS AXES [normalized]
//   summary|close|json-read|json-write FOLDER DTYPE DIMS AXES

#include "bench/workload.h"
#include "tensorwire/cast.h"
#include "tensorwire/compare.h"
#include "tensorwire/file.h"
#include "tensorwire/json.h"

namespace tensorwire::bench {
namespace {

Tensor LoadRaw(const std::string& path, DType dtype, Dims dims) {
  const SharedBytes file = Must(Must(InputFile::Open(path)).ReadAll());
  return Must(Tensor::CopyOf(Must(TensorView::FromBytes(
      std::as_bytes(std::span(file.bytes)), dtype, dims))));
}

Workload CastWorkload(const Words& words) {
  const Tensor stored =
      LoadRaw(words.at(1) + "/input", Must(ParseDType(words.at(2))),
              ParseNumbers(words.at(4)));
  const TensorView source =
      Must(stored.view().Permute(ParseNumbers(words.at(5))));
  const auto out =
      RandomBuffer(Must(ParseDType(words.at(3))), source.shape().dims());
  CastOptions options;
  if (words.size() > 6) {
    options.scale = {1 / 58.4, 1 / 57.1, 1 / 57.4};
    options.offset = {-2.12, -2.04, -1.8};
    options.channel_axis =
        static_cast<int>(std::ranges::find(source.shape().dims(), 3) -
                         source.shape().dims().begin());
  }
  const Workload workload = {
      std::max(source.size_bytes(), out->view().size_bytes()),
      [stored, source, out, options] {
        Must(CastInto(source, out->view(), options));
      }};
  workload.ours();
  Require(!FindDifference(out->view(),
                          LoadRaw(words[1] + "/expected", out->view().dtype(),
                                  source.shape().dims())),
          "the cast differs from NumPy's");
  return workload;
}

// Keeps its memory from one call to the next, as the peer's allocator does.
class ReusedText final : public Sink {
 public:
  absl::Status Write(std::string_view bytes) override {
    text += bytes;
    return absl::OkStatus();
  }

  std::string text;
};

}  // namespace

std::optional<Workload> MakeNumericWorkload(const Words& words) {
  const std::string& job = words.at(0);
  if (job == "cast") return CastWorkload(words);
  if (job != "summary" && job != "close" && !job.starts_with("json-"))
    return std::nullopt;
  const DType dtype = Must(ParseDType(words.at(2)));
  const auto load = [&](const std::string& name) {
    const Tensor stored =
        LoadRaw(words[1] + name, dtype, ParseNumbers(words.at(3)));
    return Tensor(Must(stored.view().Permute(ParseNumbers(words.at(4)))),
                  stored.owner());
  };
  const Tensor input = load("/input");
  Workload workload = {input.view().size_bytes()};
  if (job == "summary") {
    const Summary summary = Summarize(input);
    const Value range =
        Must(FromJson("[" + summary.min + "," + summary.max + "]", {dtype}));
    Require(summary.nan_count == 0 &&
                !FindDifference(std::get<Tensor>(range),
                                LoadRaw(words[1] + "/expected", dtype, {2})),
            "the range differs from NumPy's");
    workload.ours = [input] {
      Require(!Summarize(input).min.empty(), "no range");
    };
  } else if (job == "close") {
    const Tensor near = load("/expected");
    Require(FindDifference(input, near).has_value(), "the two are equal");
    workload.ours = [input, near] {
      Require(
          !FindDifference(input, near, {.relative = 1e-2, .absolute = 1e-4}),
          "not close");
    };
  } else {
    const SharedBytes peers_text =
        Must(Must(InputFile::Open(words[1] + "/expected")).ReadAll());
    const std::string text(peers_text.bytes);
    for (const std::string& json : {text, Must(ToJson(input))}) {
      Require(!FindDifference(std::get<Tensor>(Must(FromJson(json, {dtype}))),
                              input),
              "the JSON reads back as other values");
    }
    if (job == "json-read") {
      workload.ours = [text, dtype] { Must(FromJson(text, {dtype})); };
    } else {
      workload.ours = [input, sink = std::make_shared<ReusedText>()] {
        sink->text.clear();
        Must(WriteJson(input, sink.get()));
      };
    }
  }
  return workload;
}

}  // namespace tensorwire::bench
