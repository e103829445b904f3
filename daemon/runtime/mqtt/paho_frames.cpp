#include "mqtt/paho_frames.h"

#include <MQTTAsync.h>
#include <absl/container/node_hash_map.h>

#include <cstddef>
#include <utility>

#include "mqtt/socket.h"

namespace weir::mqtt {

// Paho's own. The first member of its `networkHandles` is the descriptor, so `network` points
// there.
extern "C" {
extern void* weir_paho_in_frames;
extern void* weir_paho_last_frame;
extern void* weir_paho_frame_buffer;
extern std::size_t weir_paho_frame_buffer_len;
extern std::size_t weir_paho_frame_buffer_index;
extern std::size_t weir_paho_frame_buffer_data_len;

std::size_t paho_offset_in_frame() asm("WebSocket_framePos");
void paho_free_list(void* list) asm("ListFree");
void* paho_read_packet(int version, int* network, int* error) asm("__real_MQTTPacket_Factory");
int paho_read_upgrade(int* network) asm("__real_WebSocket_upgrade");
}

// What Paho calls in their place.
extern "C" {
[[gnu::used]] void* weir_paho_read_packet(int version, int* network,
                                          int* error) asm("__wrap_MQTTPacket_Factory");
[[gnu::used]] int weir_paho_read_upgrade(int* network) asm("__wrap_WebSocket_upgrade");
}

namespace {

struct Frames {
  void swap_with_paho() {
    std::swap(list, weir_paho_in_frames);
    std::swap(last, weir_paho_last_frame);
    std::swap(buffer, weir_paho_frame_buffer);
    std::swap(capacity, weir_paho_frame_buffer_len);
    std::swap(offset, weir_paho_frame_buffer_index);
    std::swap(size, weir_paho_frame_buffer_data_len);
  }

  void* list = nullptr;
  void* last = nullptr;
  void* buffer = nullptr;
  std::size_t capacity = 0;
  std::size_t offset = 0;
  std::size_t size = 0;
};

// Never destroyed, as Paho's threads outlive `main`.
absl::node_hash_map<int, Frames>& frames_by_descriptor() {
  static auto* const frames = new absl::node_hash_map<int, Frames>();
  return *frames;
}

template <typename Read>
auto with_frames_of(int descriptor, const Read& read) {
  Frames& frames = frames_by_descriptor()[descriptor];
  frames.swap_with_paho();
  const auto result = read();
  frames.swap_with_paho();
  return result;
}

}  // namespace

// The entry stays, for the next socket with that number.
void forget_frames(int descriptor) {
  const Frames frames = std::exchange(frames_by_descriptor()[descriptor], {});
  if (frames.list != nullptr) {
    paho_free_list(frames.list);
  }
  MQTTAsync_free(frames.last);
  MQTTAsync_free(frames.buffer);
}

// A frame may hold several packets, and Paho would leave the rest until the broker sends more.
void* weir_paho_read_packet(int version, int* network, int* error) {
  return with_frames_of(*network, [&] {
    void* packet = paho_read_packet(version, network, error);
    if (weir_paho_in_frames != nullptr) {
      Socket::note_input_in_paho(*network, packet != nullptr && paho_offset_in_frame() > 0);
    }
    return packet;
  });
}

int weir_paho_read_upgrade(int* network) {
  return with_frames_of(*network, [&] { return paho_read_upgrade(network); });
}

}  // namespace weir::mqtt
