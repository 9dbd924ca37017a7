#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "cli/command.h"

namespace tensorwire::cli {

Flag Command::FromFlag() {
  return {"--from", &read_.format, "The input's format", "FORMAT"};
}

Flag Command::LenientFlag() {
  return {"--lenient", &read_.lenient,
          "Accept malformed tensors as TensorFlow does, and let text and JSON "
          "drop unknown fields"};
}

Flag Command::SkipDamagedFlag() {
  const Flag::Action skip = [this] {
    read_.on_damage = [](const absl::Status& loss) {
      Warn(std::string(loss.message()));
    };
  };
  return {"--skip-damaged", skip,
          "Skip damaged records, with a warning for each"};
}

Flag Command::ThreadsFlag() {
  const auto parse = [this](const std::string& count) {
    if (absl::SimpleAtoi(count, &read_.threads) && read_.threads >= 1 &&
        read_.threads <= kMostThreads) {
      return absl::OkStatus();
    }
    return absl::InvalidArgumentError(count + " is not a number from 1 to " +
                                      std::to_string(kMostThreads));
  };
  return {"--threads", parse,
          "How many threads to use (default: one for each core)", "COUNT"};
}

Flag Command::JsonFlag() { return {"--json", &json_, "Print JSON"}; }

Flag Command::TagsFlag() {
  const auto parse = [this](const std::string& tags) {
    read_.tags = absl::StrSplit(tags, ',');
    return absl::OkStatus();
  };
  return {"--tags", parse,
          "The tags of the MetaGraph to use, such as serve,gpu, or '' for none "
          "(default: serve)",
          "TAGS"};
}

Flags Command::ValueFlags() {
  const auto parse_dtype = [this](const std::string& name) {
    TW_ASSIGN_OR_RETURN(read_.dtype, ParseDType(name));
    return absl::OkStatus();
  };
  return {
      FromFlag(),
      {"--type", &read_.type,
       "The input's message type (default: TensorProto, or the only type that "
       "fits)",
       "MESSAGE"},
      {"--dtype", parse_dtype,
       "The dtype of plain JSON input; convert, describe and diff also cast "
       "other input to it",
       "DTYPE"},
      {"--name", &read_.name, "Use only this entry of a file or a request",
       "ENTRY"},
      {"--match", &read_.match,
       "Use only the entries whose names match a pattern such as "
       "'dense*/bias', or contain it; may be repeated",
       "PATTERN"},
      Choice<Names>("--names", &read_.names,
                    {{"keys", Names::kKeys}, {"variables", Names::kVariables}},
                    "Name a checkpoint's entries by key (the default), or by "
                    "variable name, such as dense/kernel"),
      {"--skip-optimizer", &read_.skip_optimizer,
       "Leave out the optimizer state of a checkpoint or a model"},
      {"--index", &read_.index,
       "Use only this record of a TFRecord, counting from 0", "RECORD",
       Flag::kNonNegative},
      LenientFlag(),
      SkipDamagedFlag(),
      ThreadsFlag()};
}

Flag Command::ToFlag() {
  return {"--to", &write_.format, "The output's format", "FORMAT"};
}

Flag Command::EncodingFlag() {
  using enum Encoding;
  return Choice<Encoding>(
      "--encoding", &write_.encode.encoding,
      {{"content", kContent}, {"fields", kFields}, {"smallest", kSmallest}},
      "Write tensor_content, a typed field such as float_val, or the shorter "
      "one (default: as tf.io.serialize_tensor)");
}

Flag Command::CompressionFlag() {
  using enum Compression;
  return Choice<Compression>(
      "--compression", &write_.compression,
      {{"none", kNone}, {"gzip", kGzip}, {"zlib", kZlib}},
      "How to compress TFRecord and .npz output (default: by extension)");
}

Flags Command::LimitFlags() {
  Limits& limits = read_.limits;
  return {
      {"--max-fill-bytes", &limits.max_fill_bytes,
       "Values that are made up, such as repeats and padding (default: 256MiB)",
       "SIZE", Flag::kSize},
      {"--max-index-bytes", &limits.max_index_bytes,
       "A file's header or index (default: 256MiB)", "SIZE", Flag::kSize},
      {"--max-message-bytes", &limits.max_message_bytes,
       "One message or record (default: 2GiB)", "SIZE", Flag::kSize},
      {"--max-expanded-bytes", &limits.max_expanded_bytes,
       "One decompressed or joined tensor (default: 2GiB, or 64GiB for join)",
       "SIZE", Flag::kSize},
      {"--max-depth", &limits.max_depth,
       "Nesting of messages or JSON (default: 64)", "INT", Flag::kDepth}};
}

}  // namespace tensorwire::cli
