// Gives each connection its own half-read WebSocket frames.
//
// Paho keeps them in variables that all connections share, and that outlast each. So the part of a
// message that one broker has sent is taken for the start of another's, and after a connection has
// broken in the middle of a message no WebSocket can be opened again. cmake/paho.cmake exposes
// those variables, and wraps the two functions through which Paho reads. Each runs under Paho's
// lock.
#pragma once

namespace weir::mqtt {

// For a descriptor that Paho is about to close.
void forget_frames(int descriptor);

}  // namespace weir::mqtt
