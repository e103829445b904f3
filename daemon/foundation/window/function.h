// Makes an AggregateFunction of a plain struct, which has `lift`, `combine`, `save` and `restore`,
// and whichever it needs of `invert`, `follow`, `held_until`, and `clear` with `owned_bytes`.
#pragma once

#include <functional>
#include <memory>
#include <new>
#include <string>
#include <type_traits>
#include <utility>

#include "base/aggregate.h"
#include "base/registry.h"

namespace weir::window {

using Functions = Registry::ByName<AggregateFunction>;
using Arguments = std::span<const Value>;
using Binder = std::function<AggregateFunction::Bound(Arguments constants, Duration hold)>;

template <typename State>
concept Inverts = requires(State state) { state.invert(state); };
template <typename State>
concept Follows = requires(State state) { state.follow(state); };
template <typename State>
concept Holds = requires(State state) { state.held_until(); };
template <typename State>
concept Owns = requires(State state) { state.owned_bytes(); };

// `Lower` takes the state, and if it likes the extent and the arena. `Make` gives an empty state.
template <typename State, typename Lower, typename Make>
class StateFunction final : public AggregateFunction {
 public:
  StateFunction(AggregateProperties declared, Lower lowering, Make make, Binder binder)
      : properties_(std::move(declared)),
        lower_(lowering),
        make_(make),
        binder_(std::move(binder)) {
    static_assert(Owns<State> || std::is_trivially_copyable_v<State>);
    properties_.partial_bytes = sizeof(State);
    properties_.alignment = alignof(State);
    properties_.invertible = Inverts<State>;
    properties_.continues = Follows<State>;
    properties_.holds = Holds<State>;
    properties_.commutative = properties_.commutative && !Follows<State>;
  }

  AggregateProperties properties() const override { return properties_; }

  Bound bind(Arguments constants, Duration hold) const override {
    return binder_ ? binder_(constants, hold) : Bound(nullptr);
  }

  void create(void* partial) const override { new (partial) State(make_()); }
  void destroy(void* partial) const override { state(partial).~State(); }

  void clear(void* partial) const override {
    if constexpr (Owns<State>) {
      state(partial).clear();
    } else {
      state(partial) = make_();
    }
  }

  std::size_t owned_bytes([[maybe_unused]] const void* partial) const override {
    if constexpr (Owns<State>) {
      return state(partial).owned_bytes();
    }
    return 0;
  }

  void lift(void* partial, Arguments arguments, Moment moment) const override {
    state(partial).lift(arguments, moment);
  }

  void combine(void* partial, const void* later) const override {
    state(partial).combine(state(later));
  }

  void combine_all(void* partial, const void* later, std::size_t count,
                   std::size_t stride) const override {
    const auto add_all = [&](State& total) {
      for (std::size_t i = 0; i < count; ++i) {
        total.combine(state(static_cast<const std::byte*>(later) + (i * stride)));
      }
    };
    if constexpr (Owns<State>) {
      add_all(state(partial));
    } else {
      State total = state(partial);  // A local can stay in registers.
      add_all(total);
      state(partial) = total;
    }
  }

  void join(void* partial, const void* earlier, const void* later) const override {
    if constexpr (Owns<State>) {
      AggregateFunction::join(partial, earlier, later);
    } else {
      State total = state(earlier);
      total.combine(state(later));
      state(partial) = total;
    }
  }

  void invert([[maybe_unused]] void* partial,
              [[maybe_unused]] const void* earliest) const override {
    if constexpr (Inverts<State>) {
      state(partial).invert(state(earliest));
    }
  }

  Value lower(const void* partial, const Extent& extent, Arena& arena) const override {
    if constexpr (std::is_invocable_v<Lower, const State&>) {
      return std::invoke(lower_, state(partial));
    } else {
      return std::invoke(lower_, state(partial), extent, arena);
    }
  }

  void follow([[maybe_unused]] void* partial,
              [[maybe_unused]] const void* previous) const override {
    if constexpr (Follows<State>) {
      state(partial).follow(state(previous));
    }
  }

  Time held_until([[maybe_unused]] const void* partial) const override {
    if constexpr (Holds<State>) {
      return state(partial).held_until();
    }
    return kFirstTime;
  }

  void save(const void* partial, ByteWriter& out) const override { state(partial).save(out); }
  void restore(void* partial, ByteReader& in) const override { state(partial).restore(in); }

 private:
  static State& state(void* partial) { return *static_cast<State*>(partial); }
  static const State& state(const void* partial) { return *static_cast<const State*>(partial); }

  AggregateProperties properties_;
  Lower lower_;
  Make make_;
  Binder binder_;
};

template <typename State>
struct MakeDefault {
  State operator()() const { return {}; }
};

template <typename State, typename Lower, typename Make = MakeDefault<State>>
std::shared_ptr<const AggregateFunction> make_function(const AggregateProperties& properties,
                                                       Lower lower, Binder binder = {},
                                                       Make make = {}) {
  return std::make_shared<StateFunction<State, Lower, Make>>(properties, lower, make,
                                                             std::move(binder));
}

// For a state that has `lower`, and a member `hold` for that of the step.
template <typename State>
std::shared_ptr<const AggregateFunction> make_holding_function(
    const AggregateProperties& properties, Duration hold = kNever) {
  AggregateProperties named = properties;
  named.state += " for " + std::to_string(hold);
  return make_function<State>(
      named, &State::lower,
      [properties](Arguments /*constants*/, Duration given) -> AggregateFunction::Bound {
        return make_holding_function<State>(properties, given);
      },
      [hold] {
        State state;
        state.hold = hold;
        return state;
      });
}

// Each adds one family of functions.
void add_totals(Functions& functions);
void add_statistics(Functions& functions);
void add_picks(Functions& functions);
void add_ranks(Functions& functions);
void add_distinct(Functions& functions);
void add_held(Functions& functions);
void add_increase(Functions& functions);

}  // namespace weir::window
