// Keeps Paho's receiving thread attentive. Left alone, it polls for input a second at a time and
// then sleeps for 100 ms, which delays one in eleven messages of a quiet link. While it polls it
// sees no new socket, no finished connect and no room to write, so each of those takes a second.
// Under a steady stream it wakes for every message, where the Gatherer would have it nap. And it
// reads whatever comes, where a Socket would have it wait.
//
// So mqtt/paho.cpp has the thread wait here.
#pragma once

#include <poll.h>

#include <span>

#include "base/time.h"
#include "mqtt/gatherer.h"

namespace weir::mqtt {

// Makes the thread look at its sockets afresh.
void wake_receiver();
// From the message callback.
void count_received(Gatherer::Window* window);

// As `poll` and `usleep`, for the receiving thread alone. A negative timeout waits for ever.
int receiver_poll(std::span<pollfd> sockets, Duration timeout);
int receiver_sleep(Duration length);

}  // namespace weir::mqtt
