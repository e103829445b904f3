// The threads that call plugins' outputs and the history file, run in turns on the world's thread.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "disk/disk.h"
#include "host/sender.h"

namespace weir::test {

class Senders {
 public:
  // The process is dead while its disk is, and then makes no call.
  explicit Senders(const Disk& disk) : disk_(disk) {}

  std::unique_ptr<host::Sender> start(host::Sender::Open open, std::function<void()> notify);
  // Lets one of them make its next call, and returns whether any had one.
  bool act();
  // While they are stalled, no call returns.
  void set_stalled(bool stalled) { stalled_ = stalled; }

 private:
  class TurnSender;

  const Disk& disk_;
  bool stalled_ = false;
  std::vector<TurnSender*> running_;
};

}  // namespace weir::test
