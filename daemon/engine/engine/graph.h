// One plan at run time: its sources and pipelines, and the passing of time through them. A reload
// builds a new graph beside the old.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "engine/alert_registry.h"
#include "engine/notifications.h"
#include "engine/retained_notices.h"
#include "engine/router.h"

namespace weir::engine {

class Graph {
 public:
  Graph(std::shared_ptr<const plan::Plan> running, Sink& sink);

  // Does all that is due by `until`, a moment of `now.steady`, and follows a step of the wall
  // clock.
  void move_to(Stamp now, Rank until = Rank::kAt) {
    run_until(Moment(now.steady, until));
    if (now.wall - now.steady != world.wall_offset) [[unlikely]] {
      shift(now.wall - now.steady - world.wall_offset);
    }
  }
  // Does what the last input has made due at once.
  void settle() { run_until(world.now); }
  void update_listening();
  void quarantine(const std::set<std::string>& names);
  // Stops and starts pipelines as their quarantines and pauses say.
  void follow_stops();

  Source* find_source(std::string_view name);
  Pipeline* find_pipeline(std::string_view name);

  void save(Save what, StateSink& rows);
  void save_without_pipelines(Save what, StateSink& rows);
  bool restore(std::string_view name, std::string_view bytes);
  void restored();

  const std::shared_ptr<const plan::Plan> plan;
  World world;
  JsonParser json;
  AlertRegistry board;
  RetainedNotices retained{world, board};
  Notifications notifications{world, board};
  // Those of `$weir` come last in both.
  std::deque<Source> sources;
  std::deque<Pipeline> pipelines;  // In the order in which they run.
  Router router;
  std::vector<bool> connected;  // For each broker.
  std::uint64_t messages = 0;
  std::uint64_t unmatched = 0;
  bool has_begun = false;  // It was started, or its own row was restored.

 private:
  void run_until(Moment moment) {
    if (world.timers.first_moment() <= moment || board.has_reviews() ||
        world.sources_due <= moment || notifications.due() <= moment) {
      fire_until(moment);
    }
    world.now = std::max(world.now, moment);
  }
  void fire_until(Moment moment);
  void shift(Duration step);
  bool restore_own(std::string_view bytes);

  absl::flat_hash_map<std::string_view, Pipeline*> pipelines_by_name_;
};

}  // namespace weir::engine
