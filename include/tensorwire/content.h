// The four things that a file can hold. document.h reads and writes them. Each
// keeps its file alive, and is for one thread at a time.

#ifndef TENSORWIRE_CONTENT_H_
#define TENSORWIRE_CONTENT_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "tensorwire/archive.h"
#include "tensorwire/composite.h"
#include "tensorwire/limits.h"
#include "tensorwire/message.h"
#include "tensorwire/signature.h"
#include "tensorwire/table.h"

namespace tensorwire {
namespace internal {
class RecordSource;
}  // namespace internal

// A value that is read when it is needed.
struct Entry {
  enum class Role {
    kData,
    kOptimizerState,
    kCopy,      // Of the other entry with its `variable`.
    kWallTime,  // When the values of a tag were logged.
  };

  static Entry Of(std::string name, Column value);

  std::string name;
  std::function<absl::StatusOr<Column>()> load;
  std::vector<Entry> members = {};  // Parts that have names of their own.
  std::optional<CompositeForm> form = {};  // How it was serialized.
  int64_t filled = 0;  // Elements that its TensorProto left out.
  // Set if the file's index has it, so that a listing need not load the value.
  std::optional<TensorSpec> spec = {};
  // Its key in its file. Set if `name` is short for that, as in a checkpoint,
  // and for an entry that was chosen by name.
  std::string full_name = {};
  // The name that the author gave a checkpoint's variable, if the file records
  // it. If several variables share a name, it is "NAME@KEY".
  std::string variable = {};
  Role role = Role::kData;
  // Other keys under which a checkpoint stores this value. They are written
  // again with it.
  std::vector<std::string> copies = {};
};

// Named values in their order, or one lone value.
struct Values {
  bool is_lone() const { return !named && entries.size() == 1; }

  // The only entry's value. Fails, listing the names, if there are others.
  absl::StatusOr<Column> OnlyValue() const;

  std::vector<Entry> entries = {};
  // If set, the entries are a collection even if there is one or none. If not,
  // one entry is a lone value, such as that of a .npy file.
  bool named = false;
  Metadata metadata = {};
  // Entries that are not data, such as a checkpoint's object graph. They can be
  // chosen by name, and only a checkpoint is written with them.
  std::vector<Entry> extras = {};
  // Set if the entries are known to be the columns of a table.
  std::optional<int64_t> rows = {};
};

// Finds entries by name. It borrows `values`.
class EntryIndex {
 public:
  explicit EntryIndex(const Values& values);

  // Also takes a full name, or that of a member or an extra. Null if there is
  // no such entry.
  const Entry* Find(std::string_view name) const;

 private:
  struct ByName;
  std::shared_ptr<const ByName> by_name_;
};

// Any protobuf message except a TensorProto, which opens as Values.
struct Message {
  static Message Of(std::shared_ptr<const google::protobuf::Message> parsed);

  std::string type;  // Without a package, such as "PredictRequest".
  // Null if our schema has only a part of the type, as for a graph. Such a
  // message can be inspected and compared, but not written again.
  std::shared_ptr<const google::protobuf::Message> parsed = {};
  Values values = {};  // Its tensors.
  // The bytes that it was read from, if any.
  SharedBytes bytes = {};
  MessageFormat encoding = MessageFormat::kBinary;
};

// A SavedModel, or a server's reply that describes one.
struct StoredModel {
  Model model;
  Message message;          // The message with the signatures.
  std::string folder = {};  // Empty for a lone file.
  // kNotFound if there are none. If they are damaged, this holds the error, and
  // the signatures can still be used.
  absl::StatusOr<Values> variables =
      absl::NotFoundError("the model has no variables");
};

// A stream, which can be read once: either record by record, or in batches.
// Errors name their file.
class Records {
 public:
  using BatchSource = std::function<absl::StatusOr<std::optional<Table>>()>;

  // A dataset of the batches that `next` returns, until it returns nullopt. A
  // column must keep its kind: integers, floats or strings.
  static Records OfBatches(BatchSource next, const Limits& limits = {});
  // A dataset of one table. Writing it needs no temporary file.
  static Records OfTable(Table table, const Limits& limits = {});

  explicit Records(std::unique_ptr<internal::RecordSource> source);
  Records(Records&&) noexcept;
  Records& operator=(Records&&) noexcept;
  ~Records();

  // The next record, valid until the next call; nullopt at the end. The rows of
  // JSON Lines come as Examples.
  absl::StatusOr<std::optional<std::string_view>> Next() const;

  // Whether the records are the rows of a table, as Examples are.
  bool is_table() const;

  // The next rows of that table; nullopt at the end. A batch has only the
  // columns that its rows have. For batches of one layout, use ExampleReader.
  absl::StatusOr<std::optional<Table>> NextBatch() const;

  internal::RecordSource& source() const { return *source_; }

 private:
  std::unique_ptr<internal::RecordSource> source_;
};

}  // namespace tensorwire

#endif  // TENSORWIRE_CONTENT_H_
