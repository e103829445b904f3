// Keeps Paho's receiving thread attentive. Left alone, it polls for input a second at a time and
// then sleeps for 100 ms, which delays one in eleven messages of a quiet link. While it polls it
// sees no new socket, no finished connect and no room to write, so each of those takes a second.
// Under a steady stream it wakes for every message, where the Gatherer would have it nap. And it
// reads whatever comes, where a Socket would have it wait.
//
// Paho has no setting for these. So the program defines its own `poll` and `usleep`, which the
// linker prefers to the C library's. On every other thread they behave just as those do.
#pragma once

#include <poll.h>
#include <unistd.h>

#include "mqtt/gatherer.h"

namespace weir::mqtt {

// Makes the thread look at its sockets afresh.
void wake_receiver();
// From the message callback.
void count_received(Gatherer::Window* window);

int replacement_poll(pollfd* sockets, nfds_t count, int milliseconds) __asm__("poll");
int replacement_usleep(useconds_t microseconds) __asm__("usleep");

}  // namespace weir::mqtt
