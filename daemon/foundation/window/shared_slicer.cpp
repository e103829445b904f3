#include "window/shared_slicer.h"

#include <string>

namespace weir::window {

class SharedSlicer::Recorder final : public Caller {
 public:
  Recorder(const Caller& like, std::vector<KeptResult>& results, std::size_t& end)
      : Caller(like), results_(results), end_(end) {}

  void emit(const WindowResult& result) override {
    KeptResult& kept = end_ < results_.size() ? results_[end_] : results_.emplace_back();
    kept.values.assign(result.values);
    kept.result = result;
    kept.result.values = kept.values.values();
    ++end_;
  }

 private:
  std::vector<KeptResult>& results_;
  std::size_t& end_;
};

void SharedSlicer::join(const SharedSlicer& other) {
  check(is_alone() && !other.is_behind(), "a slicer joins others in the middle of a call");
  common_ = other.common_;
  made_ = other.made_;
}

void SharedSlicer::leave(Caller& caller) {
  check(!is_behind(), "a slicer leaves the others in the middle of a call");
  if (is_alone()) {
    return;
  }
  const std::string bytes = common_->slicer.saved();
  common_ = std::make_shared<Common>(design_);
  made_ = 0;
  change([&](Slicer& slicer) {
    ByteReader in(bytes);
    slicer.restore(in);
    for (std::size_t column = 0; column < design_.format().columns().size(); ++column) {
      slicer.restore_column(column, in);
    }
    check(in.ok(), "a slicer cannot restore what it has saved");
    slicer.restored(caller);
  });
}

bool SharedSlicer::can_spare_others() const {
  const Common& common = *common_;
  return common.owed == 0 || (common.calls.size() == 1 && common.calls.front().takes &&
                              common.calls.front().end_result == 0);
}

void SharedSlicer::spare_others() {
  if (std::exchange(common_->owed, 0) > 0) {
    made_ = --common_->made;
  }
}

Admission SharedSlicer::take(const Input& input, Caller& caller) {
  while (is_behind() && !next_call().takes) {
    replay(caller);
  }
  if (!is_behind()) {
    run(&input, caller);
  }
  return replay(caller);
}

void SharedSlicer::advance(Caller& caller) {
  while (true) {
    const Deadline next = due();
    if (next.clock > caller.clock && next.data > caller.data && next.steady > caller.steady) {
      return;
    }
    if (!is_behind()) {
      run(nullptr, caller);
    }
    replay(caller);
  }
}

void SharedSlicer::run(const Input* input, Caller& caller) {
  constexpr std::size_t kSpareResults = 4;
  Common& common = *common_;
  if (common.owed == 0) {
    common.calls.clear();
    if (common.results.size() > kSpareResults) {
      common.results = std::vector<KeptResult>();
    }
  }
  const std::size_t first = common.calls.empty() ? 0 : common.calls.back().end_result;
  Call call{.takes = input != nullptr,
            .due = input != nullptr ? Deadline() : common.slicer.due(),
            .bytes = common.bytes,
            .first_result = first,
            .end_result = first};
  Recorder recorder(caller, common.results, call.end_result);
  if (input == nullptr) {
    common.slicer.advance(recorder);
  } else if (!common.slicer.take_quickly(*input)) {
    call.admission = common.slicer.take(*input, recorder);
  }
  common.measure();
  common.calls.push_back(call);
  ++common.made;
  common.owed += static_cast<std::uint64_t>(common_.use_count());
}

Admission SharedSlicer::replay(Caller& caller) {
  const Call call = next_call();
  for (std::size_t index = call.first_result; index < call.end_result; ++index) {
    const Arena::Scope scope(caller.arena);
    caller.emit(common_->results[index].result);
  }
  ++made_;
  --common_->owed;
  return call.admission;
}

}  // namespace weir::window
