// What the simulator's plugin calls in the program that loads it. Weir runs a private copy of a
// plugin, so the two can share no variable.
#pragma once

#include <weir/plugin.h>

extern "C" {
__attribute__((visibility("default"))) void weir_simulated_witness(double number, double sum);
// Returns what an output's `send` would for this one message.
__attribute__((visibility("default"))) int weir_simulated_send(const WeirMessage* message);
}
