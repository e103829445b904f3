// The clients of `tap` and `record`. Only the engine's thread uses this.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "control/reply.h"
#include "service/core.h"

namespace weir::control {

class Streams final : public input::Observer, public std::enable_shared_from_this<Streams> {
 public:
  // Well below the server's limit on clients, so that forgotten taps never lock an operator out.
  static constexpr std::size_t kMostStreams = 8;

  // Of the records that leave the source or pipeline `tap`; with none, of the incoming messages.
  void add(service::Core& core, std::optional<std::string> tap, std::shared_ptr<Reply> reply);
  // Drops the streams whose clients have left, and ends taps on what a reload has removed.
  void review(service::Core& core);

 private:
  struct Stream {
    std::optional<std::string> tap;
    std::shared_ptr<Reply> reply;
  };

  void tapped(std::string_view name, std::string_view json) override;
  void received(Stamp now, const input::MessageInput& message) override;

  std::vector<Stream> streams_;
};

}  // namespace weir::control
