#include "mqtt/socket.h"

#include <doctest/doctest.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <random>
#include <string>
#include <string_view>
#include <thread>

#include "mqtt/receiver.h"
#include "os/descriptor.h"

namespace weir::mqtt {
namespace {

// An attached socket, and the broker's end of it.
struct SocketPair {
  SocketPair() {
    std::array<int, 2> ends{};
    REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) == 0);
    ours = os::Descriptor(ends[0]);
    theirs = os::Descriptor(ends[1]);
    socket.attach(ours.fd());
  }

  ssize_t write(std::string bytes, bool may_wait) const {
    const iovec part{bytes.data(), bytes.size()};
    return Socket::write(ours.fd(), {&part, 1}, may_wait);
  }
  std::string read(std::size_t most) const {
    std::string bytes(most, '\0');
    bytes.resize(std::max<ssize_t>(Socket::read(ours.fd(), bytes), 0));
    return bytes;
  }
  void broker_sends(std::string_view bytes) const {
    REQUIRE(::send(theirs.fd(), bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  }
  std::string broker_reads(std::size_t most = 1 << 20) const {
    std::string bytes(most, '\0');
    bytes.resize(std::max<ssize_t>(::recv(theirs.fd(), bytes.data(), most, 0), 0));
    return bytes;
  }
  Socket::Outlook look_ahead() {
    polled = {ours.fd(), POLLIN, 0};
    return Socket::look_ahead({&polled, 1});
  }

  os::Descriptor ours;
  os::Descriptor theirs;
  pollfd polled{};
  bool may_read = true;
  Socket socket{[this] { return may_read; }};
};

std::string random_bytes(std::mt19937& random, std::size_t most) {
  std::string bytes(1 + (random() % most), '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
  return bytes;
}

TEST_CASE("reads give what the kernel would, whatever their sizes") {
  std::mt19937 random(1);
  SocketPair pair;
  std::string unread;
  for (int round = 0; round < 500; ++round) {
    if (unread.size() < 20'000 && random() % 3 == 0) {
      const std::string bytes = random_bytes(random, 10'000);
      pair.broker_sends(bytes);
      unread += bytes;
    }
    const std::size_t size = 1 + (random() % (round % 2 == 0 ? 10 : 9000));
    REQUIRE(pair.read(size) == unread.substr(0, size));
    unread.erase(0, size);
  }
}

TEST_CASE("buffered input counts as ready, unless the socket may not be read") {
  SocketPair pair;
  pair.broker_sends("ab");
  CHECK(pair.read(1) == "a");
  CHECK(pair.look_ahead().has_input);
  CHECK(pair.polled.revents == POLLIN);

  pair.may_read = false;
  pair.write("ack", true);
  const Socket::Outlook held_back = pair.look_ahead();
  CHECK(!held_back.has_input);
  CHECK(held_back.timeout < kSecond);
  CHECK(pair.polled.events == 0);
  CHECK(pair.broker_reads() == "ack");

  pair.may_read = true;
  CHECK(pair.read(5) == "b");
  CHECK(!pair.look_ahead().has_input);
}

TEST_CASE("an acknowledgement leaves before a wait, another packet, or the end") {
  SocketPair pair;
  pair.write("1", true);
  CHECK(pair.broker_reads().empty());
  CHECK(pair.look_ahead().timeout == kNever);
  CHECK(pair.broker_reads() == "1");

  pair.write("2", true);
  pair.write("publish", false);
  CHECK(pair.broker_reads() == "2publish");

  pair.write("3", true);
  Socket::detach(pair.ours.fd());
  CHECK(pair.broker_reads() == "3");
}

// The sending thread is woken for as long as the outlook says so, and waits ten seconds otherwise.
TEST_CASE("a socket counts as full until the write that it refused is finished") {
  SocketPair pair;
  while (::send(pair.ours.fd(), "x", 1, 0) == 1) {
  }
  pair.write("ack", true);
  REQUIRE(pair.write("publish", false) == -1);
  pair.broker_reads();
  CHECK(pair.look_ahead().was_full);
  CHECK(pair.broker_reads() == "ack");

  CHECK(pair.write("publish", true) == 7);
  CHECK(pair.look_ahead().was_full);
  CHECK(pair.broker_reads() == "publish");
  CHECK(!pair.look_ahead().was_full);
}

TEST_CASE("an errand does not wait for buffered packets that are slow to take") {
  SocketPair pair;
  pair.broker_sends("abc");
  int runs = 0;
  const Errand errand([&] { ++runs; });
  std::thread([&] {
    pollfd socket{pair.ours.fd(), POLLIN, 0};
    receiver_poll({&socket, 1}, kSecond);
    pair.read(1);
    errand.request();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    receiver_poll({&socket, 1}, kSecond);
  }).join();
  CHECK(runs == 1);
}

TEST_CASE("every byte that a write takes arrives once and in order, through a full socket") {
  std::mt19937 random(2);
  SocketPair pair;
  const int smallest = 1;
  ::setsockopt(pair.ours.fd(), SOL_SOCKET, SO_SNDBUF, &smallest, sizeof smallest);
  std::string taken;
  std::string arrived;
  int short_writes = 0;
  for (int round = 0; round < 2000; ++round) {
    const bool is_acknowledgement = random() % 4 != 0;
    const std::string bytes = random_bytes(random, is_acknowledgement ? 8 : 3000);
    const ssize_t written = pair.write(bytes, is_acknowledgement);
    REQUIRE((written >= 0 || errno == EAGAIN));
    taken += bytes.substr(0, std::max<ssize_t>(written, 0));
    if (written < std::ssize(bytes)) {
      ++short_writes;
      const pollfd asked{pair.ours.fd(), POLLOUT, 0};
      REQUIRE(!Socket::have_room({&asked, 1}));
      REQUIRE(pair.look_ahead().was_full);
    }
    arrived += random() % 8 == 0 ? pair.broker_reads(4000) : "";
  }
  arrived += pair.broker_reads();
  Socket::detach(pair.ours.fd());
  CHECK(arrived + pair.broker_reads() == taken);
  CHECK(short_writes > 100);
}

}  // namespace
}  // namespace weir::mqtt
