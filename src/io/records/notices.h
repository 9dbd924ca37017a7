#ifndef TENSORWIRE_IO_RECORDS_NOTICES_H_
#define TENSORWIRE_IO_RECORDS_NOTICES_H_

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tensorwire/tfrecord.h"

namespace tensorwire::internal {

// Holds the warnings of a reader that runs ahead, so that its caller gets them
// on its own thread, and with the records that they belong to.
class Notices {
 public:
  // `options`, but with callbacks that add to this, and without on_progress.
  RecordReaderOptions Collecting(RecordReaderOptions options) {
    options.on_progress = nullptr;
    if (options.on_damage) {
      options.on_damage = [this](const absl::Status& loss) {
        held_.emplace_back(loss);
      };
    }
    if (options.on_unfinished) {
      options.on_unfinished = [this](std::string_view note) {
        held_.emplace_back(std::string(note));
      };
    }
    return options;
  }

  Notices Take() { return std::exchange(*this, {}); }

  void GiveTo(const RecordReaderOptions& options) const {
    for (const auto& notice : held_) {
      if (const auto* loss = std::get_if<absl::Status>(&notice)) {
        options.on_damage(*loss);
      } else {
        options.on_unfinished(std::get<std::string>(notice));
      }
    }
  }

 private:
  std::vector<std::variant<absl::Status, std::string>> held_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_RECORDS_NOTICES_H_
