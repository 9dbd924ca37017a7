// encode|decode VALUES DIMS MEMORY, and request: against TensorFlow's C++.

#include <cstring>
#include <random>

#include "bench/workload.h"
#include "peers.pb.h"
#include "tensorflow/core/framework/tensor.h"
#include "tensorwire/copy.h"
#include "tensorwire/serving.h"
#include "tensorwire/wire.h"

namespace tensorwire::bench {
namespace {

template <typename T, typename Draw>
Tensor DrawTensor(Dims dims, DType dtype, Draw draw) {
  std::mt19937_64 random(Must(Shape::Make(dims)).num_elements());
  std::vector<T> values(Must(Shape::Make(dims)).num_elements());
  for (T& value : values) value = draw(random);
  return Must(Cast(Must(TensorView::Of(values, dims)), dtype));
}

Tensor MakeValues(const std::string& kind, Dims dims) {
  if (kind == "floats") {
    return RandomTensor(DType::kFloat32, dims);
  }
  if (kind == "tokens" || kind == "tokens32") {
    return DrawTensor<int64_t>(dims,
                               kind == "tokens" ? DType::kInt64 : DType::kInt32,
                               [](auto& random) { return random() % 50000; });
  }
  if (kind == "mixed") {
    return DrawTensor<int64_t>(dims, DType::kInt64, [](auto& random) {
      const uint64_t bits = random();
      return bits >> (random() % 64);
    });
  }
  if (kind == "pixels") {
    return RandomTensor(DType::kUInt8, dims);
  }
  if (kind == "signed") {
    return RandomTensor(DType::kInt16, dims);
  }
  if (kind == "halves") {
    return DrawTensor<double>(dims, DType::kFloat16,
                              std::uniform_real_distribution(-2.0, 2.0));
  }
  const auto letters = RandomBuffer(DType::kUInt8, {4096});
  return DrawTensor<std::string_view>(dims, DType::kString, [&](auto& random) {
    const size_t start = random() % 4000;
    return std::string_view(CharsOf(*letters).data() + start,
                            4 + random() % 40);
  });
}

struct Codec {
  Codec(const std::string& kind, Dims dims)
      : values(MakeValues(kind, dims)),
        options{kind == "floats" ? Encoding::kContent : Encoding::kFields},
        peer_values(ToTensorFlow(values)) {
    FillPeer(proto);
    const std::string expected = proto.SerializeAsString();
    Require(Must(Encode(values, options)) == expected,
            "our bytes differ from TensorFlow's");
    buffer = RandomBuffer(DType::kUInt8, {std::ssize(expected)});
    out = CharsOf(*buffer);
    Must(EncodeTo(values, out, options));
    message = {out.data(), out.size()};
    Require(message == expected, "EncodeTo differs from TensorFlow");
    decoded =
        std::make_shared<Buffer>(Must(Buffer::Zeros(values.dtype(), dims)));
    Must(DecodeInto(message, decoded->view()));
    for (const Tensor& result :
         {Tensor::Borrow(decoded->view()), Must(Decode(message)),
          Must(Decode(message, {.aliasing = Aliasing::kAlways}))}) {
      Require(Must(Encode(result, options)) == expected,
              "decoding changes the values");
    }
    std::string joined;
    for (const SharedBytes& segment : Must(EncodeSegments(values, options))) {
      joined += segment.bytes;
    }
    Require(joined == expected, "the segments differ from TensorFlow's bytes");
  }

  void FillPeer(tensorflow::TensorProto& to) const {
    if (options.encoding == Encoding::kFields) {
      return peer_values.AsProtoField(&to);
    }
    peer_values.AsProtoTensorContent(&to);
  }
  void DecodeWithPeer(tensorflow::TensorProto& through) const {
    tensorflow::Tensor tensor;
    Require(through.ParseFromArray(message.data(),
                                   static_cast<int>(message.size())) &&
                tensor.FromProto(through),
            "TensorFlow cannot decode");
  }

  Tensor values;
  EncodeOptions options;
  tensorflow::Tensor peer_values;
  tensorflow::TensorProto proto;
  std::shared_ptr<Buffer> buffer;
  std::span<char> out;
  std::string_view message;
  std::shared_ptr<Buffer> decoded;
};

Workload EncodeWorkload(const std::shared_ptr<Codec>& c,
                        const std::string& memory) {
  Workload workload = {
      .ours = [c] { Must(EncodeTo(c->values, c->out, c->options)); },
      .peer =
          [c] {
            c->FillPeer(c->proto);
            Require(c->proto.SerializeToArray(c->out.data(),
                                              static_cast<int>(c->out.size())),
                    "no room");
          }};
  if (memory == "borrowed") {
    workload.ours = [c] { Must(EncodeSegments(c->values, c->options)); };
  }
  if (memory == "fresh") {
    workload.ours = [c] { Must(Encode(c->values, c->options)); };
    workload.peer = [c] {
      tensorflow::TensorProto proto;
      c->FillPeer(proto);
      Require(proto.SerializeAsString().size() == c->out.size(),
              "the size differs");
    };
  }
  return workload;
}

Workload DecodeWorkload(const std::shared_ptr<Codec>& c,
                        const std::string& memory) {
  Workload workload = {
      .ours = [c] { Must(DecodeInto(c->message, c->decoded->view())); },
      .peer = [c] { c->DecodeWithPeer(c->proto); }};
  if (memory == "borrowed") {
    workload.ours = [c] {
      Must(Decode(c->message, {.aliasing = Aliasing::kAlways}));
    };
  }
  if (memory == "views") {
    workload.ours = [c] {
      Must(DecodeInto(c->message, c->decoded->view(),
                      {.aliasing = Aliasing::kAlways}));
    };
  }
  if (memory == "fresh" || memory == "owned") {
    workload.ours = [c] { Must(Decode(c->message)); };
  }
  if (memory == "fresh") {
    workload.peer = [c] {
      tensorflow::TensorProto proto;
      c->DecodeWithPeer(proto);
    };
  }
  return workload;
}

struct Request {
  Request() {
    ours.model_spec = {"classifier", "serving_default"};
    ours.inputs = {{"image", MakeValues("floats", {1, 224, 224, 3})},
                   {"threshold", MakeValues("floats", {1})},
                   {"top_k", MakeValues("tokens", {1})}};
    for (const auto& [name, tensor] : ours.inputs) {
      peer_inputs.emplace_back(name, ToTensorFlow(tensor));
    }
    buffer = RandomBuffer(DType::kUInt8,
                          {static_cast<int64_t>(Must(EncodedSize(ours)))});
    peer.mutable_model_spec()->set_name(ours.model_spec.name);
    peer.mutable_model_spec()->set_signature_name(
        ours.model_spec.signature_name);
    EncodeWithPeer();
    const std::span<char> out = CharsOf(*buffer);
    Require(Must(Encode(Must(DecodeRequest({out.data(), out.size()})))) ==
                Must(Encode(ours)),
            "our request differs from the peer's");
  }

  void EncodeWithPeer() {
    for (const auto& [name, tensor] : peer_inputs) {
      tensor.AsProtoTensorContent(&(*peer.mutable_inputs())[name]);
    }
    const std::span<char> out = CharsOf(*buffer);
    Require(peer.SerializeToArray(out.data(), static_cast<int>(out.size())),
            "no room");
  }

  PredictRequest ours;
  PeerRequest peer;
  std::vector<std::pair<std::string, tensorflow::Tensor>> peer_inputs;
  std::shared_ptr<Buffer> buffer;
};

}  // namespace

std::optional<Workload> MakeCodecWorkload(const Words& words) {
  if (words.at(0) == "request") {
    KeepFreedMemory();
    const auto request = std::make_shared<Request>();
    return Workload{
        request->ours.inputs.at("image").view().size_bytes(),
        [request] { Must(EncodeTo(request->ours, CharsOf(*request->buffer))); },
        [request] { request->EncodeWithPeer(); }};
  }
  if (words[0] != "encode" && words[0] != "decode") return std::nullopt;
  const auto codec =
      std::make_shared<Codec>(words.at(1), ParseNumbers(words.at(2)));
  if (words.at(3) != "fresh") KeepFreedMemory();
  Workload workload =
      (words[0] == "encode" ? EncodeWorkload : DecodeWorkload)(codec, words[3]);
  if (words[1] == "floats" && words[3] == "reused") {
    workload.payload_bytes = codec->values.view().size_bytes();
  }
  return workload;
}

}  // namespace tensorwire::bench
