// The last notice of each alarm on each retained output, found by alarm or by topic. Such a *use*
// is saved with the alarm's key and ends with it, which also bounds their number.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/pieces.h"
#include "engine/key.h"
#include "plan/plan.h"

namespace weir::engine {

class AlertHandle;

class RetainedUses {
 public:
  // An output that retains notices. Those with the same broker and topic template are one.
  struct Place {
    const plan::Pipeline* pipeline = nullptr;
    const plan::Output* output = nullptr;
    std::uint64_t meaning = 0;

    bool insists() const { return output->retain().value_or(false); }
  };

  struct Owner {
    const AlertHandle* handle = nullptr;
    Key* key = nullptr;
    bool raised = false;
  };

  struct Use {
    Owner owner;
    const Place* place = nullptr;
    std::string topic;
    std::string payload;  // Empty if it is large, and the alarm can make it again.
    std::uint64_t hash = 0;
    Time at = 0;              // Steady.
    std::uint64_t order = 0;  // Among all that was published.
  };

  // Gives a restored use its alert and its output, by their meanings. False if either is gone.
  using Resolve = std::function<bool(std::uint64_t alert, std::uint64_t place, Use& use)>;

  // Null if there is none.
  Use* find(const Owner& owner, const Place& place);
  std::vector<const Use*> all() const;
  void insert(Use use);
  void remove(const Use& use);
  void forget(const Key& key);

  bool is_used(std::size_t broker, std::string_view topic) const;
  // Whether more than one alarm uses the topic.
  bool is_shared(std::size_t broker, std::string_view topic) const;
  // The use whose notice the topic retains, if any.
  const Use* standing(std::size_t broker, std::string_view topic) const;
  // Shows each used topic once, in order.
  void for_each_topic(std::size_t broker, const std::function<void(std::string_view)>& visit) const;

  void save(const Key& key, PieceWriter& pieces) const;
  void restore(Key& key, PieceReader& pieces, const Resolve& resolve);
  std::size_t bytes(const Key& key) const;

 private:
  struct UseId {
    std::uint64_t key = 0;    // Its number.
    std::uint64_t alert = 0;  // Its meaning.
    std::uint64_t place = 0;

    bool same_alarm(const UseId& other) const { return key == other.key && alert == other.alert; }
    std::strong_ordering operator<=>(const UseId&) const = default;
  };

  using Uses = std::map<UseId, Use>;
  using TopicIndex = std::set<std::tuple<std::size_t, std::string_view, UseId>>;
  struct Users {
    TopicIndex::const_iterator first;
    TopicIndex::const_iterator last;

    auto begin() const { return first; }
    auto end() const { return last; }
    bool empty() const { return first == last; }
  };

  static UseId id_of(const Owner& owner, const Place& place);
  Users users_of(std::size_t broker, std::string_view topic) const;

  Uses uses_;
  TopicIndex by_topic_;  // Borrows the topics of `uses_`.
};

}  // namespace weir::engine
