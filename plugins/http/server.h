// One listening socket, which the sources that name its address share, and the thread that serves
// it.
//
// libmicrohttpd speaks HTTP and TLS, but only times out a connection that is silent. A client that
// sends a byte now and then could hold one for ever, so each connection has a deadline here: for
// its next request, for the rest of the head, and for the body. At the limit on connections, the
// one that has been waiting longest makes room.
//
// Few devices send again after a 404, so a source that is merely starting must not cause one. The
// path of a source that has stopped is kept for a while and answers 503, and a new server lets its
// first connections wait until the other sources have joined.
#pragma once

#include <chrono>
#include <cstddef>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "address.h"
#include "request.h"

namespace weir::http {

struct ServerSettings {
  std::string certificate;  // As PEM, like the key. Both are empty without TLS.
  std::string key;
  Clock::duration timeout{};  // For a head, and again for a body.
  std::size_t most_connections = 0;

  bool operator==(const ServerSettings&) const = default;
};

// Any thread may call.
class Server {
 public:
  // Throws if it cannot listen.
  Server(const Address& address, ServerSettings settings, const RoutePtr& first);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  // Throws if the route does not go with those that it has.
  void add(const RoutePtr& route, const ServerSettings& settings);
  // The route's inlet is not used after this. Returns whether other sources remain.
  bool remove(const RoutePtr& route);
  void set_token(Route& route, std::optional<std::string> token);

 private:
  struct Connection {
    int socket = -1;
    Clock::time_point since;  // When its present wait began.
    Clock::time_point deadline;
    std::optional<Request> request;
    bool is_held = false;     // Its answer awaits the standby.
    bool is_cut = false;      // It is as good as closed.
    bool may_linger = false;  // Its answer did not wait for its body.

    void allow(Clock::duration length);
    void cut();
  };

  // Closing a socket with unread bytes resets it, and the client might never see its answer.
  struct Lingering {
    int socket = -1;
    Clock::time_point deadline;
  };

  void start(const Address& address);
  void serve();
  // These need the mutex. The static ones are libmicrohttpd's callbacks.
  int milliseconds_to_wait() const;
  void enforce_deadlines();
  void release_held(bool all);
  void drain_lingering();
  std::size_t most_connections() const;
  void make_room();
  MHD_Result send(MHD_Connection* handle, const Answer& answer) const;
  static void on_connection(void* self, MHD_Connection* handle, void** context,
                            MHD_ConnectionNotificationCode code);
  static void* on_request_line(void* self, const char* target, MHD_Connection* handle);
  static MHD_Result on_request(void* self, MHD_Connection* handle, const char* path,
                               const char* method, const char* version, const char* bytes,
                               std::size_t* count, void** context);
  static void on_completed(void* self, MHD_Connection* handle, void** context,
                           MHD_RequestTerminationCode code);

  const Microhttpd& mhd_ = Microhttpd::get();
  const ServerSettings settings_;
  std::string start_failure_;
  MHD_Daemon* daemon_ = nullptr;
  int wake_ = -1;  // An eventfd, which ends the thread.

  std::mutex mutex_;  // Guards what follows. The thread holds it except while it sleeps.
  std::vector<RoutePtr> routes_;
  std::size_t buffered_ = 0;
  std::map<MHD_Connection*, Connection> connections_;
  std::vector<MHD_Connection*> held_;
  std::list<Lingering> lingering_;
  Clock::time_point next_look_;

  std::thread thread_;
};

}  // namespace weir::http
