// Keeps the inputs of a plan running, each on a thread of its own, while this node is the active
// one.
//
// An input holds something that only one can have, such as a port. So one that a reload leaves
// alone runs on, and the others have returned before any new one starts. No step waits for that.
// This class is for the engine's thread.
#pragma once

#include <list>
#include <memory>
#include <thread>
#include <vector>

#include "ingress/inlet.h"
#include "plan/plan.h"

namespace weir::ingress {

class Inputs {
 public:
  // How long an input has to return, or to say how its link is, before Weir goes on without.
  static constexpr Duration kPatience = 1500 * kMillisecond;

  Inputs(host::Host& host, input::Intake& intake) : context_{host, intake} {}
  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): only a lock or a thread of our own could throw.
  ~Inputs() { stop(); }

  // Shuts the inputs that the plan lacks or changes. Call it before the plan is journalled, so that
  // they take no message for a source that is gone.
  void configure(const plan::Plan& plan);
  // Starts and stops inputs. Returns the monotonic time at which to call it again.
  Time step(bool is_serving);
  // In a pair: a takeover would keep the inputs before that position, until that monotonic time.
  void set_safe(store::Position before, Time until);

  // Whether each input that should run has said how its link is, or has had its time.
  bool settled() const;
  // These two block for at most kPatience.
  void start_and_settle();
  void stop();

  std::vector<delivery::SinkStatus> status() const;

 private:
  // Destroying it abandons a thread that has not ended.
  struct Running {
    Running(std::shared_ptr<Inlet> shared, Time now);
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running();

    std::shared_ptr<Inlet> inlet;
    Time patient_until;
    std::thread thread;
  };

  void shut_unless_wanted();
  void start_missing(Time now);

  InletContext context_;
  std::vector<std::shared_ptr<const plugin::InputUse>> wanted_;
  bool is_serving_ = false;
  bool is_listening_ = false;  // What the last ConnectionInput said.
  std::list<Running> running_;
  std::list<Running> leaving_;
};

}  // namespace weir::ingress
