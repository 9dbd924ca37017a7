#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "cli/command.h"

namespace tensorwire::cli {

Flag Command::FromFlag() {
  return {"--from", &read_.format, "The input's format", "FORMAT"};
}

Flag Command::LenientFlag() {
  return {"--lenient", &read_.lenient,
          "Give TensorFlow's result where it silently misreads, and drop "
          "unknown fields"};
}

Flag Command::SkipDamagedFlag() {
  const Flag::Action skip = [this] {
    read_.on_damage = [](const absl::Status& loss) {
      Warn(std::string(loss.message()));
    };
  };
  return {"--skip-damaged", skip,
          "Go on past damaged records, and report each loss"};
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
          "The MetaGraph of a model, as in serve,gpu (default: serve); '' for "
          "the one without tags",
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
       "The type of a message (default: TensorProto, or the one type that "
       "fits)",
       "MESSAGE"},
      {"--dtype", parse_dtype,
       "The dtype of values JSON; convert, describe and diff also cast to it",
       "DTYPE"},
      {"--name", &read_.name, "One entry of a container or request", "ENTRY"},
      {"--match", &read_.match,
       "The entries whose names fit a pattern such as 'dense*/bias', or "
       "contain it; may be repeated",
       "PATTERN"},
      Choice<Names>("--names", &read_.names,
                    {{"keys", Names::kKeys}, {"variables", Names::kVariables}},
                    "Name a checkpoint's entries by key (the default), or as "
                    "their author did"),
      {"--skip-optimizer", &read_.skip_optimizer,
       "Leave out the optimizer state of a checkpoint or a model"},
      {"--index", &read_.index, "One record of a TFRecord, from 0", "RECORD",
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
      "How a TensorProto holds its values (default: as "
      "tf.io.serialize_tensor)");
}

Flag Command::CompressionFlag() {
  using enum Compression;
  return Choice<Compression>(
      "--compression", &write_.compression,
      {{"none", kNone}, {"gzip", kGzip}, {"zlib", kZlib}},
      "For TFRecord and .npz output (default: by extension)");
}

Flags Command::LimitFlags() {
  Limits& limits = read_.limits;
  return {
      {"--max-fill-bytes", &limits.max_fill_bytes,
       "Elements that the input does not carry (256MiB)", "SIZE", Flag::kSize},
      {"--max-index-bytes", &limits.max_index_bytes,
       "A header or an index (256MiB)", "SIZE", Flag::kSize},
      {"--max-message-bytes", &limits.max_message_bytes,
       "A message or a record (2GiB)", "SIZE", Flag::kSize},
      {"--max-expanded-bytes", &limits.max_expanded_bytes,
       "A decompressed tensor (2GiB), or a joined one (64GiB)", "SIZE",
       Flag::kSize},
      {"--max-depth", &limits.max_depth, "Levels of nesting (64)", "INT",
       Flag::kDepth}};
}

}  // namespace tensorwire::cli
