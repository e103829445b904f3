// The least that a subscriber can do and be as durable as Weir is by default: floor PORT FILE.
//
// It appends what it reads to a file before it acknowledges it, and syncs within 5 s. It computes
// nothing, but passes on each reading that is marked as a report, after a sync, as Weir does with a
// notice. It knows only packets of under 128 bytes.
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

namespace {

using namespace std::string_view_literals;

constexpr unsigned kSyncSeconds = 5;
constexpr char kPublish = 0x32;

volatile std::sig_atomic_t is_synced = 1;
int journal = -1;

void put(int descriptor, std::string_view bytes) {
  if (!bytes.empty() && ::write(descriptor, bytes.data(), bytes.size()) < 0) {
    std::_Exit(EXIT_FAILURE);
  }
}

void sync_journal(int /*signal*/ = 0) {
  ::fdatasync(journal);
  is_synced = 1;
}

// Takes the whole packets from the front of `unread`.
void serve(int broker, std::string_view& unread) {
  static std::string answers;
  answers.clear();
  const std::string_view all = unread;
  bool has_report = false;
  while (unread.size() >= 2 && unread.size() >= 2U + unread[1]) {
    const std::string_view packet = unread.substr(0, 2U + unread[1]);
    unread.remove_prefix(packet.size());
    if (packet[0] != kPublish) {
      continue;
    }
    const std::string_view from_id = packet.substr(4U + packet[3]);
    answers.append("\x40\x02").append(from_id.substr(0, 2));
    if (from_id.find(R"("report":true)") != std::string_view::npos) {
      constexpr std::string_view kTopic = "\0\011alerts/f0"sv;
      answers += {kPublish, static_cast<char>(kTopic.size() + from_id.size())};
      answers.append(kTopic).append(from_id);
      has_report = true;
    }
  }
  if (answers.empty()) {
    return;
  }
  put(journal, all.substr(0, all.size() - unread.size()));
  if (has_report) {
    sync_journal();
  } else if (is_synced != 0) {
    is_synced = 0;
    ::alarm(kSyncSeconds);
  }
  put(broker, answers);
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) {
    return EXIT_FAILURE;
  }
  const auto port = static_cast<std::uint16_t>(std::strtoul(arguments[1], nullptr, 10));
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  const int broker = ::socket(AF_INET, SOCK_STREAM, 0);
  const int on = 1;
  ::setsockopt(broker, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  journal = ::open(arguments[2], O_WRONLY | O_CREAT | O_APPEND, 0600);
  if (::connect(broker, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return EXIT_FAILURE;
  }
  std::signal(SIGALRM, sync_journal);
  // A CONNECT with a lasting session and no keep-alive, and a SUBSCRIBE at QoS 1.
  put(broker, "\x10\x11\0\4MQTT\4\0\0\0\0\5floor"sv);
  put(broker, "\x82\x0e\0\1\0\011sensors/+\1"sv);
  std::fputs("ready\n", stderr);

  static std::array<char, 65536> buffer;
  std::string_view unread;
  for (ssize_t got = 0;
       (got = ::read(broker, &buffer[unread.size()], buffer.size() - unread.size())) > 0;) {
    unread = {buffer.data(), unread.size() + static_cast<std::size_t>(got)};
    serve(broker, unread);
    std::memmove(buffer.data(), unread.data(), unread.size());
  }
  return EXIT_FAILURE;
}
