// Whatever arrives on a pair's topics is read or refused, and a stream gives its copy only
// consecutive inputs, after a snapshot.
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/check.h"
#include "failover/replica.h"

namespace weir::failover {
namespace {

class CheckedCopy final : public Copy {
 public:
  Status install(const store::Snapshot& snapshot) override {
    check(!next_, "a stream has one snapshot");
    snapshot.rows.for_each([](const store::Row& /*row*/) {});
    next_ = snapshot.position;
    return {};
  }
  Status apply(const store::JournalRecord& record) override {
    check(next_ == record.position, "inputs follow each other");
    next_ = record.position + 1;
    return {};
  }

 private:
  std::optional<Position> next_;
};

void read_as_stream(std::string_view bytes) {
  InputMatcher matcher(0, 16);
  matcher.hear_mark(matcher.make_mark());
  CheckedCopy copy;
  Replica replica(1, matcher, copy);
  constexpr std::size_t kFrame = 37;
  for (std::size_t at = 0; at < bytes.size(); at += kFrame) {
    if (!replica.take({1, at, bytes.substr(at, kFrame)}) || !replica.settle()) {
      return;
    }
  }
}

}  // namespace
}  // namespace weir::failover

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weir::failover;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (const std::optional<Beat> beat = decode_beat(bytes)) {
    weir::check(decode_beat(encode_beat(*beat)).has_value(), "a beat reads back");
    differences({}, beat->lead.manifest);
  }
  decode_frame(bytes);
  read_as_stream(bytes);
  return 0;
}
