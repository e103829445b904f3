// Whose clock a record's time comes from, and whether to believe it. Senders are tracked only in a
// pipeline whose keys can have several; senders.h says what is done about them.
#pragma once

#include <list>

#include "engine/key.h"

namespace weir::engine {

struct Inlet;

class SenderTracking {
 public:
  // Decides whether to track, from the inputs that the pipeline has so far.
  void choose(const Pipeline& pipeline, const std::list<Inlet>& inlets);
  bool is_on() const { return tracks_senders_; }
  // Its keys can have several senders, but only a pipeline that reads it has a use for their times.
  bool hands_on() const { return hands_on_senders_; }

  static void save(const Key& key, PieceWriter& pieces);
  void restore(Key& key, PieceReader& pieces) const;

 private:
  bool tracks_senders_ = false;
  bool hands_on_senders_ = false;
};

// Tells the key's senders of a record. `origin` is the key that it left upstream, if any.
void hear_sender(const Inlet& inlet, Record& record, Key& key, const Key* origin);
// For a source's record whose time was not believed, or whose key has seen the wall clock stepped.
// Its own time counts if the clock from before would have believed it, and else a guess.
void settle_time(const Inlet& inlet, const Record& from, RecordHeader& header, Key& key);

}  // namespace weir::engine
