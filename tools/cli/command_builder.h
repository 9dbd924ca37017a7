#ifndef TENSORWIRE_CLI_COMMAND_BUILDER_H_
#define TENSORWIRE_CLI_COMMAND_BUILDER_H_

// The flags that several commands share.

#include <map>
#include <optional>
#include <string>

#include "CLI/CLI.hpp"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cli/commands.h"

namespace tensorwire::cli {

// Declares one command and its flags.
class CommandBuilder {
 public:
  CommandBuilder(CLI::App& app, Arguments& arguments)
      : app_(app), arguments_(arguments) {}

  CLI::App& app() { return app_; }

  void Positional(const std::string& name, std::string& target,
                  const std::string& help) {
    app_.add_option(name, target, help)->required()->type_name("");
  }

  template <typename Target, typename T>
  void Choice(const std::string& flag, Target& target,
              const std::map<std::string, T>& choices,
              const std::string& help) {
    app_.add_option_function<std::string>(
            flag,
            [&target, choices](const std::string& word) {
              target = choices.at(word);
            },
            help)
        ->check(CLI::IsMember(choices).description(""))
        ->type_name(absl::StrJoin(choices, "|",
                                  [](std::string* out, const auto& choice) {
                                    *out += choice.first;
                                  }));
  }

  // Takes "4194304", "4MiB" and "4MB", which is 4,000,000.
  template <typename Target>
  CLI::Option* Size(const std::string& flag, Target& target,
                    const std::string& help) {
    return app_.add_option(flag, target, help)
        ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
        ->type_name("SIZE");
  }

  void FormatFlag() {
    app_.add_option("--from", arguments_.read.format, "The input's format")
        ->type_name("FORMAT");
  }

  void LenientFlag() {
    app_.add_flag("--lenient", arguments_.read.lenient,
                  "Give TensorFlow's result where it silently misreads, and "
                  "drop unknown fields");
  }

  void TagsFlag() {
    app_.add_option_function<std::string>(
            "--tags",
            [target = &arguments_.read.tags](const std::string& tags) {
              *target = absl::StrSplit(tags, ',');
            },
            "The MetaGraph of a model, as in serve,gpu (default: serve)")
        ->type_name("TAGS");
  }

  void ValueFlags() {
    ReadOptions& read = arguments_.read;
    FormatFlag();
    app_.add_option("--type", read.type,
                    "The type of a message (default: TensorProto)")
        ->type_name("MESSAGE");
    app_.add_option_function<std::string>(
            "--dtype",
            [&read](const std::string& name) {
              const absl::StatusOr<DType> dtype = ParseDType(name);
              if (!dtype.ok()) {
                throw CLI::ValidationError(
                    "--dtype", std::string(dtype.status().message()));
              }
              read.dtype = *dtype;
            },
            "The dtype of values JSON; convert, describe and diff also cast to "
            "it")
        ->type_name("DTYPE");
    app_.add_option("--name", read.name, "One entry of a container or request")
        ->type_name("ENTRY");
    app_.add_option("--index", read.index, "One record of a TFRecord, from 0")
        ->check(CLI::NonNegativeNumber.description(""))
        ->type_name("RECORD");
    LenientFlag();
  }

  void EncodingFlag() {
    Choice<Encoding, Encoding>("--encoding", arguments_.write.encode.encoding,
                               {{"content", Encoding::kContent},
                                {"fields", Encoding::kFields},
                                {"smallest", Encoding::kSmallest}},
                               "How a TensorProto holds its values (default: "
                               "as tf.io.serialize_tensor)");
  }

  void CompressionFlag() {
    Choice<std::optional<Compression>, Compression>(
        "--compression", arguments_.write.compression,
        {{"none", Compression::kNone},
         {"gzip", Compression::kGzip},
         {"zlib", Compression::kZlib}},
        "For TFRecord and .npz output (default: by extension)");
  }

  void OutputFlags() {
    app_.add_option("--to", arguments_.write.format, "The output's format")
        ->type_name("FORMAT");
    EncodingFlag();
  }

  void LimitFlags() {
    Limits& limits = arguments_.read.limits;
    for (CLI::Option* flag :
         {Size("--max-fill-bytes", limits.max_fill_bytes,
               "Elements that the input does not carry (256MiB)"),
          Size("--max-index-bytes", limits.max_index_bytes,
               "A header or an index (256MiB)"),
          Size("--max-message-bytes", limits.max_message_bytes,
               "A message or a record (2GiB)"),
          Size("--max-expanded-bytes", limits.max_expanded_bytes,
               "A decompressed tensor (2GiB), or a joined one (64GiB)"),
          app_.add_option("--max-depth", limits.max_depth,
                          "Levels of nesting (64)")
              ->check(CLI::Range(1, 1000).description(""))}) {
      flag->group("Limits");
    }
  }

 private:
  CLI::App& app_;
  Arguments& arguments_;
};

}  // namespace tensorwire::cli

#endif  // TENSORWIRE_CLI_COMMAND_BUILDER_H_
