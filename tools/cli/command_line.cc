#include "cli/command_line.h"

#include <iostream>

#include "CLI/CLI.hpp"
#include "absl/strings/str_format.h"
#include "cli/command_builder.h"
#include "tensorwire/version.h"

namespace tensorwire::cli {
namespace {

void DeclareInspect(CommandBuilder& flags, Arguments& arguments) {
  flags.Positional("PATH", arguments.input, "A file, or a SavedModel folder");
  flags.app().add_flag("--json", arguments.json, "Print JSON");
  flags.ValueFlags();
  flags.TagsFlag();
}

void DeclareConvert(CommandBuilder& flags, Arguments& arguments) {
  flags.Positional("IN", arguments.input, "A file, or a SavedModel folder");
  flags.Positional("OUT", arguments.output, "The file to write");
  flags.ValueFlags();
  flags.TagsFlag();
  flags.OutputFlags();
  flags.CompressionFlag();
  using enum CompositeForm;
  flags.Choice<std::optional<CompositeForm>, CompositeForm>(
      "--form", arguments.write.form,
      {{"variant", kVariant},
       {"ragged", kRaggedVariant},
       {"ragged-rows", kRaggedRows},
       {"sparse-strings", kSparseStrings},
       {"sparse-variants", kSparseVariants}},
      "How a TensorProto holds a composite (default: as it was read, or "
      "variant)");
  flags.app()
      .add_option("--align", arguments.write.encode.payload_alignment,
                  "Put tensor_content at a multiple of this offset")
      ->type_name("BYTES");
}

void DeclareDescribe(CommandBuilder& flags, Arguments& arguments) {
  flags.Positional("IN", arguments.input, "A file with one value");
  flags.app()
      .add_option("--as", arguments.describe_as,
                  "TensorDescription (default), TypeSpecProto or TensorInfo")
      ->check(CLI::IsMember({"description", "spec", "info"}).description(""))
      ->type_name("description|spec|info");
  flags.app()
      .add_option("-o,--output", arguments.output,
                  "The file to write (default: text on standard output)")
      ->type_name("OUT");
  flags.app()
      .add_option("--to", arguments.write.format, "The output's format")
      ->type_name("FORMAT");
  flags.ValueFlags();
}

void DeclareDiff(CommandBuilder& flags, Arguments& arguments) {
  flags.Positional("A", arguments.input, "A file, or the old model");
  flags.Positional("B", arguments.second_input,
                   "The reference, or the new model");
  flags.app()
      .add_option("--rtol", arguments.tolerance.relative,
                  "Allow |A - B| up to atol + rtol * |B|")
      ->check(CLI::NonNegativeNumber.description(""));
  flags.app()
      .add_option("--atol", arguments.tolerance.absolute, "See --rtol")
      ->check(CLI::NonNegativeNumber.description(""));
  flags.ValueFlags();
  flags.TagsFlag();
}

void DeclareRequest(CommandBuilder& flags, Arguments& arguments) {
  CLI::App& app = flags.app();
  flags.Positional("MODEL", arguments.input, "A SavedModel");
  app.add_option("INPUTS", arguments.named_files, "The file of each input")
      ->type_name("NAME=FILE");
  app.add_option("--model-name", arguments.model_name,
                 "The name that the server knows it by")
      ->required();
  app.add_option("-o,--output", arguments.output, "The file to write")
      ->required()
      ->type_name("OUT");
  app.add_option("--model-version", arguments.model_version,
                 "Default: the latest");
  app.add_option("--signature", arguments.signature,
                 "Default: serving_default");
  app.add_option("--output-filter", arguments.output_filter,
                 "The outputs to return, as in a,b")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_flag("--flat", arguments.flat, "Take raw signature keys as names");
  CLI::Option* const warmup =
      app.add_flag("--warmup", arguments.warmup, "Write a warmup file");
  app.add_flag("--append", arguments.append,
               "Add to the warmup file, if there is one")
      ->needs(warmup);
  flags.FormatFlag();
  flags.LenientFlag();
  flags.TagsFlag();
  flags.OutputFlags();
}

void DeclareCheck(CommandBuilder& flags, Arguments& arguments) {
  flags.Positional("MODEL", arguments.input, "A SavedModel");
  flags.Positional("FILE", arguments.second_input,
                   "A PredictRequest, or a warmup file");
  flags.FormatFlag();
  flags.LenientFlag();
  flags.TagsFlag();
}

void DeclarePack(CommandBuilder& flags, Arguments& arguments) {
  flags.Positional("OUT", arguments.output,
                   "A .twa, .safetensors, .npz or .hrry file");
  flags.app()
      .add_option("ENTRIES", arguments.named_files, "The file of each entry")
      ->required()
      ->type_name("NAME=FILE");
  flags.app()
      .add_option("--metadata", arguments.metadata, "May be repeated")
      ->allow_extra_args(false)
      ->type_name("KEY=VALUE");
  flags.ValueFlags();
  flags.OutputFlags();
  flags.CompressionFlag();
}

void DeclareUnpack(CommandBuilder& flags, Arguments& arguments) {
  flags.Positional("IN", arguments.input, "A file with named entries");
  flags.Positional(
      "DIR", arguments.output,
      "Gets .npy files where NumPy has the dtype, and otherwise .pb");
  flags.ValueFlags();
  flags.OutputFlags();
}

void DeclareVerify(CommandBuilder& flags, Arguments& arguments) {
  flags.Positional("FILE", arguments.input, "An archive, or a TFRecord");
  flags.FormatFlag();
}

void DeclareSplit(CommandBuilder& flags, Arguments& arguments) {
  flags.Positional("IN", arguments.input, "A file with one dense tensor");
  flags.Positional("OUT", arguments.output, "The TFRecord to write");
  CLI::App& how = *flags.app().add_option_group("Size of a chunk");
  how.require_option(1);
  CLI::Option* const chunk =
      how.add_option("--chunk", arguments.chunk,
                     "Positions of the axis; from its end if negative");
  how.add_option("--max-bytes", arguments.max_bytes,
                 "The most that an encoded chunk may have, as in 4MiB")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
      ->type_name("SIZE");
  flags.app()
      .add_option("--axis", arguments.axis, "The axis for --chunk (default: 0)")
      ->needs(chunk);
  flags.ValueFlags();
  flags.EncodingFlag();
  flags.CompressionFlag();
}

void DeclareJoin(CommandBuilder& flags, Arguments& arguments) {
  flags.Positional("IN", arguments.input, "A TFRecord of chunks");
  flags.Positional("OUT", arguments.output, "The file to write");
  flags.app()
      .add_option("--name", arguments.read.name,
                  "The entry's name, if OUT is a container")
      ->type_name("ENTRY");
  flags.LenientFlag();
  flags.OutputFlags();
  // The tensor is assembled on disk, so memory is not what bounds it.
  flags.app().preparse_callback([&arguments](size_t) {
    arguments.read.limits.max_expanded_bytes = int64_t{64} << 30;
  });
}

struct CommandRow {
  const char* name;
  Command* run;
  void (*declare)(CommandBuilder&, Arguments&);
  const char* summary;
  std::vector<const char*> examples;
};

std::vector<CommandRow> AllCommands() {
  return {
      {"inspect",
       Inspect,
       DeclareInspect,
       "Show what a file or a model holds",
       {"image.pb", "my_model/", "request.pb --type PredictRequest --json"}},
      {"convert",
       Convert,
       DeclareConvert,
       "Convert between formats",
       {"image.npy image.pb", "image.pb - --to values",
        "ids.json ids.pb --dtype int32",
        "model.safetensors bias.npy --name bias"}},
      {"describe",
       Describe,
       DeclareDescribe,
       "Write the metadata message of a value",
       {"image.npy", "rows.json --dtype int32 --as spec -o spec.pb"}},
      {"diff",
       Diff,
       DeclareDiff,
       "Compare values, or the signatures of two models",
       {"got.pb want.npy --rtol 1e-5", "my_model/1 my_model/2"}},
      {"request",
       Request,
       DeclareRequest,
       "Write a PredictRequest or a warmup file",
       {"my_model/ image=cat.npy --model-name m -o request.pb",
        "my_model/ image=dog.npy --model-name m --warmup --append -o warmup"}},
      {"check",
       Check,
       DeclareCheck,
       "Check a request or a warmup file against a model",
       {"my_model/ request.pb"}},
      {"pack",
       Pack,
       DeclarePack,
       "Put values into an archive",
       {"data.twa image=cat.npy words=words.json"}},
      {"unpack",
       Unpack,
       DeclareUnpack,
       "Write each entry of an archive to a file",
       {"data.twa data/"}},
      {"verify",
       Verify,
       DeclareVerify,
       "Check the checksums of an archive or a TFRecord",
       {"data.twa"}},
      {"split",
       Split,
       DeclareSplit,
       "Cut a tensor into a stream of chunks",
       {"audio.npy chunks.tfrecord --axis 1 --chunk 160",
        "big.npy chunks.tfrecord --max-bytes 4MiB"}},
      {"join",
       Join,
       DeclareJoin,
       "Put a stream of chunks back together",
       {"chunks.tfrecord big.npy"}},
  };
}

std::string MainFooter(const std::vector<CommandRow>& commands) {
  std::string text = "Examples:\n";
  for (const CommandRow& command : std::span(commands).first(4)) {
    absl::StrAppendFormat(&text, "  tensorwire %s %s\n", command.name,
                          command.examples[0]);
  }
  text += "\nFormats (--from, --to):\n";
  for (const FormatInfo& format : AllFormats()) {
    absl::StrAppendFormat(
        &text, "  %-12s %-13s %s\n", std::string(format.name),
        format.extensions.empty() ? "" : std::string(format.extensions[0]),
        std::string(format.summary));
  }
  return text +
         "\nThe file - is standard input or output. Exit status: 0 for "
         "success, 1 for the\n"
         "\"no\" of diff, check and verify, and 2 for any other failure.";
}

}  // namespace

std::variant<Command*, int> ParseCommandLine(int argc, char** argv,
                                             Arguments& arguments) {
  const std::vector<CommandRow> commands = AllCommands();
  CLI::App app("TensorFlow's tensor messages, without TensorFlow.",
               "tensorwire");
  app.set_version_flag(
      "--version",
      absl::StrFormat("tensorwire %d.%d.%d", TENSORWIRE_VERSION_MAJOR,
                      TENSORWIRE_VERSION_MINOR, TENSORWIRE_VERSION_PATCH));
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(32);
  for (const CommandRow& command : commands) {
    CommandBuilder flags(
        *app.add_subcommand(command.name, command.summary)->group("Commands"),
        arguments);
    command.declare(flags, arguments);
    flags.LimitFlags();
    std::string examples = "Examples:";
    for (const char* example : command.examples) {
      absl::StrAppendFormat(&examples, "\n  tensorwire %s %s", command.name,
                            example);
    }
    flags.app().footer(examples);
  }
  app.footer(MainFooter(commands));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    if (app.get_subcommands().empty() && argc > 1) {
      std::cerr << "tensorwire: unknown command '" << Printable(argv[1])
                << "'\nRun with --help for the commands.\n";
      return 2;
    }
    std::cerr << "tensorwire: " << Printable(error.what())
              << "\nRun with --help for the arguments.\n";
    return 2;
  }
  arguments.write.drop_unknown_fields = arguments.read.lenient;
  arguments.write.limits = arguments.read.limits;
  for (const CommandRow& command : commands) {
    if (app.got_subcommand(command.name)) return command.run;
  }
  std::cerr << app.help();
  return 2;
}

}  // namespace tensorwire::cli
