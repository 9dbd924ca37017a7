#include "tensorwire/scan.h"

#include <algorithm>
#include <deque>
#include <limits>

#include "core/base/errors.h"
#include "core/copy/concatenate.h"
#include "core/tensor/layout.h"

namespace tensorwire {
namespace {

using internal::Cat;
using internal::Invalid;
using Kind = InputMapping::Kind;

absl::Status CheckSlots(std::vector<int> slots, std::string_view side) {
  std::ranges::sort(slots);
  for (int i = 0; i < std::ssize(slots); ++i) {
    if (slots[i] == i) continue;
    if (slots[i] > i) return Invalid("no mapping has ", side, " slot ", i);
    return Invalid(side, " slot ", slots[i],
                   slots[i] < 0 ? " is negative" : " is used twice");
  }
  return absl::OkStatus();
}

absl::Status CheckChunk(int64_t chunk, int axis, std::string_view mapping) {
  if (chunk != 0 && chunk != std::numeric_limits<int64_t>::min() && axis >= 0) {
    return absl::OkStatus();
  }
  return Invalid(mapping, ": the chunk cannot be 0, nor the axis negative");
}

// Returns the number of outer outputs.
absl::StatusOr<size_t> CheckPlan(const ScanPlan& plan) {
  std::vector<int> slots;
  for (const InputMapping& input : plan.inputs) {
    slots.push_back(input.slot);
    if (input.kind != Kind::kScan) continue;
    TW_RETURN_IF_ERROR(CheckChunk(input.chunk, input.axis, ToString(input)));
  }
  TW_RETURN_IF_ERROR(CheckSlots(std::exchange(slots, {}), "input"));
  for (const OutputMapping& output : plan.outputs) {
    if (output.last_value_slot) slots.push_back(*output.last_value_slot);
    if (!output.full_slot) continue;
    slots.push_back(*output.full_slot);
    TW_RETURN_IF_ERROR(CheckChunk(output.chunk, output.axis, ToString(output)));
    if (output.full_dim_hint && output.full_dim_hint->c <= 0) {
      return Invalid(output, ": the divisor must be positive");
    }
  }
  TW_RETURN_IF_ERROR(CheckSlots(slots, "output"));
  const auto states_in =
      std::ranges::count(plan.inputs, Kind::kState, &InputMapping::kind);
  const auto states_out =
      std::ranges::count(plan.outputs, true, &OutputMapping::state);
  if (states_in != states_out) {
    return Invalid("states are not paired: ", states_in, " inputs and ",
                   states_out, " outputs");
  }
  if (std::ranges::count(plan.inputs, Kind::kScan, &InputMapping::kind) == 0) {
    return Invalid("no input is scanned, so nothing counts the steps");
  }
  return slots.size();
}

}  // namespace

namespace internal {

// The part of a scanned input that no step has taken yet.
class PendingInput {
 public:
  PendingInput(const InputMapping& mapping, const Tensor& first)
      : axis_(mapping.axis), chunk_(mapping.chunk), first_(first) {}

  absl::Status Push(Tensor piece) {
    TW_RETURN_IF_ERROR(internal::CheckJoinable(first_, piece, axis_));
    const int64_t length = piece.shape().dim(axis_);
    if (length > 0) pieces_.push_back(std::move(piece));
    waiting_ += length;
    seen_ += length;
    return absl::OkStatus();
  }

  bool has_full_chunk() const { return waiting_ >= std::abs(chunk_); }
  int64_t total_steps() const {
    return seen_ == 0 ? 0 : (seen_ - 1) / std::abs(chunk_) + 1;
  }
  int64_t seen() const { return seen_; }

  // Walking backwards, there is only ever one piece.
  absl::StatusOr<Tensor> Take() {
    std::vector<Tensor> parts;
    for (int64_t wanted = std::min(waiting_, std::abs(chunk_)); wanted > 0;) {
      Tensor& piece = pieces_.front();
      const int64_t length = piece.shape().dim(axis_);
      const int64_t taken = std::min(wanted, length);
      const int64_t cut = chunk_ > 0 ? taken : length - taken;
      TW_ASSIGN_OR_RETURN(Tensor head, piece.Slice(axis_, 0, cut));
      TW_ASSIGN_OR_RETURN(piece, piece.Slice(axis_, cut, length));
      if (chunk_ < 0) std::swap(head, piece);
      parts.push_back(std::move(head));
      if (taken == length) pieces_.pop_front();
      wanted -= taken;
      waiting_ -= taken;
    }
    return internal::Concatenate(parts, axis_);
  }

 private:
  int axis_;
  int64_t chunk_;
  Tensor first_;
  std::deque<Tensor> pieces_;
  int64_t waiting_ = 0;
  int64_t seen_ = 0;
};

}  // namespace internal

namespace {

using internal::PendingInput;

absl::Status AppendPiece(const OutputMapping& mapping, const Tensor& piece,
                         std::vector<Tensor>& pieces) {
  TW_RETURN_IF_ERROR(internal::CheckJoinable(
      pieces.empty() ? piece : pieces.front(), piece, mapping.axis));
  const int64_t chunk = std::abs(mapping.chunk);
  if (piece.shape().dim(mapping.axis) > chunk ||
      (!pieces.empty() && pieces.back().shape().dim(mapping.axis) < chunk)) {
    return Invalid("every step but the last must give ", chunk,
                   " positions of axis ", mapping.axis, ", and none more");
  }
  pieces.push_back(piece);
  return absl::OkStatus();
}

absl::StatusOr<Tensor> RowMajor(const Tensor& tensor) {
  return tensor.view().is_contiguous() ? tensor : Tensor::CopyOf(tensor);
}

// A caller who borrows a piece may refill its memory before a step takes it.
absl::StatusOr<Tensor> Owned(const Tensor& piece) {
  return piece.owner() != nullptr ? piece : Tensor::CopyOf(piece);
}

absl::StatusOr<Tensor> JoinPieces(const OutputMapping& mapping,
                                  std::vector<Tensor> pieces,
                                  int64_t stream_length) {
  if (mapping.chunk < 0) std::ranges::reverse(pieces);
  TW_ASSIGN_OR_RETURN(Tensor joined,
                      internal::Concatenate(pieces, mapping.axis));
  if (!mapping.full_dim_hint) return RowMajor(joined);
  TW_ASSIGN_OR_RETURN(const int64_t wanted,
                      mapping.full_dim_hint->Evaluate(stream_length));
  const int64_t length = joined.shape().dim(mapping.axis);
  if (wanted > length) {
    return Invalid("the steps gave ", length, " positions, but the hint is ",
                   wanted);
  }
  const int64_t begin = mapping.chunk < 0 ? length - wanted : 0;
  TW_ASSIGN_OR_RETURN(joined,
                      joined.Slice(mapping.axis, begin, begin + wanted));
  return RowMajor(joined);
}

}  // namespace

class Scanner::Driver {
 public:
  Driver(ScanPlan plan, StepFunction step)
      : plan_(std::move(plan)),
        step_(std::move(step)),
        pieces_(plan_.outputs.size()) {}

  absl::Status Prepare(std::span<const Tensor> inputs) {
    TW_ASSIGN_OR_RETURN(output_count_, CheckPlan(plan_));
    if (!step_) return Invalid("the step function is null");
    if (inputs.size() != plan_.inputs.size()) {
      return Invalid("the plan has ", plan_.inputs.size(), " input slots, but ",
                     inputs.size(), " inputs were given");
    }
    for (const InputMapping& mapping : plan_.inputs) {
      const Tensor& input = inputs[mapping.slot];
      if (mapping.kind == Kind::kState) states_.push_back(arguments_.size());
      if (mapping.kind == Kind::kScan) {
        scanned_.emplace_back(arguments_.size(), PendingInput(mapping, input));
        TW_RETURN_IF_ERROR(
            Annotate(scanned_.back().second.Push(input), ToString(mapping)));
      }
      arguments_.push_back(input);
    }
    return absl::OkStatus();
  }

  absl::Status Push(int slot, const Tensor& piece) {
    TW_RETURN_IF_ERROR(failure_);
    for (auto& [argument, pending] : scanned_) {
      if (plan_.inputs[argument].slot != slot) continue;
      const absl::StatusOr<Tensor> kept = Owned(piece);
      failure_ = Annotate(kept.ok() ? pending.Push(*kept) : kept.status(),
                          Cat("slot ", slot));
      return RunReadySteps();
    }
    return Invalid("input slot ", slot, " is not scanned");
  }

  absl::Status RunReadySteps() {
    const auto ready = [](const auto& input) {
      return input.second.has_full_chunk();
    };
    while (failure_.ok() && std::ranges::all_of(scanned_, ready)) RunStep();
    return failure_;
  }

  absl::StatusOr<std::vector<Tensor>> Finish() {
    const PendingInput& first = scanned_.front().second;
    for (const auto& [argument, pending] : scanned_) {
      if (pending.total_steps() == first.total_steps()) continue;
      failure_.Update(Invalid("step counts disagree: ", plan_.inputs[argument],
                              " has ", pending.total_steps(), ", but ",
                              plan_.inputs[scanned_.front().first], " has ",
                              first.total_steps()));
    }
    while (failure_.ok() && steps_ < first.total_steps()) RunStep();
    TW_RETURN_IF_ERROR(failure_);
    std::vector<Tensor> outputs(output_count_);
    auto state = states_.begin();
    for (size_t i = 0; i < plan_.outputs.size(); ++i) {
      const OutputMapping& mapping = plan_.outputs[i];
      const Tensor* last = steps_ > 0 ? &results_[i] : nullptr;
      if (mapping.state) last = &arguments_[*state++];
      if (mapping.invisible()) continue;
      if (last == nullptr || (mapping.full_slot && steps_ == 0)) {
        return Invalid("the stream is empty, so output ", i, " has no value");
      }
      if (mapping.last_value_slot) outputs[*mapping.last_value_slot] = *last;
      if (!mapping.full_slot) continue;
      TW_ASSIGN_OR_RETURN(
          outputs[*mapping.full_slot],
          Annotate(JoinPieces(mapping, std::move(pieces_[i]), first.seen()),
                   Cat("output ", i)));
    }
    return outputs;
  }

 private:
  void RunStep() {
    failure_ = Annotate(TryStep(), Cat("step ", steps_));
    ++steps_;
  }

  absl::Status TryStep() {
    for (auto& [argument, pending] : scanned_) {
      TW_ASSIGN_OR_RETURN(arguments_[argument], pending.Take());
    }
    TW_ASSIGN_OR_RETURN(results_, step_(arguments_));
    if (results_.size() != plan_.outputs.size()) {
      return Invalid("it gave ", results_.size(),
                     " outputs, but the plan maps ", plan_.outputs.size());
    }
    auto state = states_.begin();
    for (size_t i = 0; i < results_.size(); ++i) {
      const OutputMapping& mapping = plan_.outputs[i];
      if (mapping.full_slot) {
        TW_RETURN_IF_ERROR(Annotate(
            AppendPiece(mapping, results_[i], pieces_[i]), Cat("output ", i)));
      }
      if (!mapping.state) continue;
      Tensor& carried = arguments_[*state++];
      if (carried.dtype() != results_[i].dtype()) {
        return Invalid("state output ", i, " is ", results_[i].spec(),
                       ", but its input is ", carried.spec());
      }
      carried = results_[i];
    }
    return absl::OkStatus();
  }

  ScanPlan plan_;
  StepFunction step_;
  size_t output_count_ = 0;
  std::vector<Tensor> arguments_;
  std::vector<size_t> states_;  // Positions in `arguments_`, as in `scanned_`.
  std::vector<std::pair<size_t, PendingInput>> scanned_;
  std::vector<Tensor> results_;
  std::vector<std::vector<Tensor>> pieces_;
  int64_t steps_ = 0;
  absl::Status failure_;
};

absl::StatusOr<std::vector<Tensor>> RunScan(const ScanPlan& plan,
                                            std::span<const Tensor> inputs,
                                            const StepFunction& step) {
  return internal::CatchOutOfMemory(
      [&]() -> absl::StatusOr<std::vector<Tensor>> {
        // By reference, so that a step function with state of its own keeps it.
        Scanner::Driver driver(plan,
                               step ? StepFunction(std::cref(step)) : nullptr);
        TW_RETURN_IF_ERROR(driver.Prepare(inputs));
        return driver.Finish();
      });
}

absl::StatusOr<Scanner> Scanner::Start(ScanPlan plan,
                                       std::span<const Tensor> inputs,
                                       StepFunction step) {
  std::vector<Tensor> kept(inputs.begin(), inputs.end());
  for (const InputMapping& mapping : plan.inputs) {
    if (mapping.kind != Kind::kScan) continue;
    if (mapping.chunk < 0) {
      return Invalid(mapping, " starts at the end of the stream; use RunScan");
    }
    if (mapping.slot < 0 || mapping.slot >= std::ssize(kept)) continue;
    TW_ASSIGN_OR_RETURN(kept[mapping.slot], Owned(kept[mapping.slot]));
  }
  auto driver = std::make_unique<Driver>(std::move(plan), std::move(step));
  TW_RETURN_IF_ERROR(driver->Prepare(kept));
  TW_RETURN_IF_ERROR(driver->RunReadySteps());
  return Scanner(std::move(driver));
}

Scanner::Scanner(std::unique_ptr<Driver> driver) : driver_(std::move(driver)) {}
Scanner::Scanner(Scanner&&) noexcept = default;
Scanner& Scanner::operator=(Scanner&&) noexcept = default;
Scanner::~Scanner() = default;

absl::Status Scanner::Push(int slot, const Tensor& piece) {
  return internal::CatchOutOfMemory(
      [&]() -> absl::Status { return driver_->Push(slot, piece); });
}

absl::StatusOr<std::vector<Tensor>> Scanner::Finish() && {
  return internal::CatchOutOfMemory(
      [&]() -> absl::StatusOr<std::vector<Tensor>> {
        return driver_->Finish();
      });
}

}  // namespace tensorwire
