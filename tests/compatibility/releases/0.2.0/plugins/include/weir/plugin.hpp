// Weir's plugin interface for C++20: each aggregate, function, output or input is a plain struct
// with a `static constexpr weir::About about`, and one line exports them all:
//
//   WEIR_PLUGIN("1.0", Spread, DewPoint);
//
// A constructor, `check`, `send`, `run` and `probe` report a failure by throwing. Nothing else may
// throw.
#pragma once

#include <weir/plugin.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <initializer_list>
#include <new>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

// Or the dynamic linker would hand a swapped-in plugin the tables of the one before.
#pragma GCC visibility push(hidden)

namespace weir::inline sdk {

using Values = std::span<const WeirValue>;
using Messages = std::span<const WeirMessage* const>;

struct About {
  const char* name = "";
  const char* help = "";
  std::uint32_t state_version = 1;
  std::uint32_t flags = 0;
  std::uint32_t arguments = 1;  // Only where they are taken as Values.
  std::uint32_t least_constants = 0;
  std::uint32_t most_constants = 0;
  const WeirOption* options = nullptr;
};

// Thrown by an output's `send` to drop a message that can never arrive.
struct Refused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Thrown by an output's `send` when the far side refuses a message, and a wrong setting could be
// the cause. The message is dropped only if it is declined again after another has arrived.
struct Declined : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Thrown by an output's `send` to be given the messages again without being closed, and by a
// `check` to warn.
struct Later : std::runtime_error {
  explicit Later(const std::string& cause, std::int64_t microseconds = 0)
      : std::runtime_error(cause), retry_after(microseconds) {}

  std::int64_t retry_after;
};

// Empty unless the value is of that type.
inline std::string_view text_of(const WeirValue& value) {
  return value.type == WEIR_TEXT ? std::string_view(value.as.text, value.count) : "";
}
inline Values items_of(const WeirValue& value) {
  return value.type == WEIR_LIST ? Values(value.as.items, value.count) : Values();
}
inline std::span<const WeirMember> members_of(const WeirValue& value) {
  return {value.as.members, value.type == WEIR_MAP ? value.count : 0};
}

// Null unless `map` has it.
inline WeirValue member_of(const WeirValue& map, std::string_view name) {
  for (const WeirMember& member : members_of(map)) {
    if (text_of(member.name) == name) {
      return member.value;
    }
  }
  return {};
}

// A result from a bool, a number, text, an optional of those, or a WeirValue.
template <typename T>
WeirValue to_value(const T& result, const WeirCall& call) {
  if constexpr (std::is_same_v<T, WeirValue>) {
    return result;
  } else if constexpr (std::is_integral_v<T>) {
    return {std::is_same_v<T, bool> ? WEIR_BOOLEAN : WEIR_INTEGER,
            0,
            {.integer = static_cast<std::int64_t>(result)}};
  } else if constexpr (std::is_floating_point_v<T>) {
    return {WEIR_DOUBLE, 0, {.real = result}};
  } else if constexpr (requires { result.has_value(); }) {
    return result.has_value() ? to_value(*result, call) : WeirValue{};
  } else {
    const std::string_view text = result;
    auto* copy = static_cast<char*>(call.allocate(&call, text.size()));
    return {WEIR_TEXT, static_cast<std::uint32_t>(text.copy(copy, text.size())), {.text = copy}};
  }
}

// What an input's `check` answers through. WeirChecker has the rules.
class Checker {
 public:
  explicit Checker(const WeirChecker& checker) : checker_(&checker) {}

  void set_levels(const std::string& filter) const {
    checker_->set_levels(checker_, filter.c_str());
  }
  void refuse(std::initializer_list<std::string> path, const std::string& message) const {
    std::vector<const char*> names(path.size());
    std::ranges::transform(path, names.begin(),
                           [](const std::string& name) { return name.c_str(); });
    checker_->refuse(checker_, names.data(), names.size(), message.c_str());
  }

 private:
  const WeirChecker* checker_;
};

// An input's way into Weir. WeirInlet has the rules.
class Inlet {
 public:
  explicit Inlet(const WeirInlet& inlet) : inlet_(&inlet) {}

  std::string_view source() const { return inlet_->source; }
  int submit(std::string_view levels, std::string_view payload, std::string_view id = "") const {
    const WeirArrival arrival{sizeof(WeirArrival), levels.data(), levels.size(), payload.data(),
                              payload.size(),      id.data(),     id.size()};
    return inlet_->submit(inlet_, &arrival);
  }
  std::size_t largest_payload() const { return inlet_->largest_payload(inlet_); }
  std::uint64_t mark() const { return inlet_->mark(inlet_); }
  bool is_safe(std::uint64_t mark) const { return inlet_->is_safe(inlet_, mark) != 0; }
  void link_up() const { inlet_->set_link(inlet_, nullptr); }
  void link_down(const std::string& cause) const { inlet_->set_link(inlet_, cause.c_str()); }
  void warn(const std::string& text) const { inlet_->warn(inlet_, text.c_str()); }

  // These three are false as soon as the input is to stop.
  bool wait(std::chrono::microseconds length) const {
    return inlet_->wait(inlet_, length.count()) != 0;
  }
  bool wait_until(std::chrono::steady_clock::time_point time) const {
    return wait(
        std::chrono::ceil<std::chrono::microseconds>(time - std::chrono::steady_clock::now()));
  }
  bool is_wanted() const { return wait({}); }

 private:
  const WeirInlet* inlet_;
};

namespace detail {

inline void put_text(std::string_view text, WeirError* error) {
  error->text[text.copy(error->text, sizeof error->text - 1)] = '\0';
}

template <typename Work>
int guarded(WeirError* error, const Work& work) noexcept {
  try {
    work();
    return WEIR_OK;
  } catch (const std::exception& failure) {
    put_text(failure.what(), error);
    if (const auto* later = dynamic_cast<const Later*>(&failure)) {
      error->retry_after = later->retry_after;
      return WEIR_LATER;
    }
    if (dynamic_cast<const Declined*>(&failure) != nullptr) {
      return WEIR_DECLINED;
    }
    return dynamic_cast<const Refused*>(&failure) != nullptr ? WEIR_REFUSED : WEIR_FAILED;
  }
}

// How many doubles a function takes; 0 if it takes anything else.
template <typename R, typename... Parameters>
constexpr std::uint32_t doubles_taken(R (* /*function*/)(Parameters...)) {
  return (std::is_same_v<Parameters, double> && ...) ? sizeof...(Parameters) : 0;
}
template <typename T, typename... Parameters>
constexpr std::uint32_t doubles_taken(void (T::* /*method*/)(Parameters...)) {
  return doubles_taken(static_cast<void (*)(Parameters...)>(nullptr));
}

// Calls `take` with the arguments as doubles, if they all are.
template <std::size_t... kIndex, typename Take>
void with_doubles(const WeirValue* arguments, std::index_sequence<kIndex...> /*indices*/,
                  const Take& take) {
  if (((arguments[kIndex].type == WEIR_DOUBLE) && ...)) {
    take(arguments[kIndex].as.real...);
  }
}

template <typename T>
struct Function {
  static constexpr std::uint32_t kDoubles = doubles_taken(&T::call);

  static WeirValue call(const void* /*context*/, const WeirValue* arguments, std::size_t count,
                        const WeirCall* call) noexcept {
    if constexpr (kDoubles > 0) {
      WeirValue result{};
      with_doubles(arguments, std::make_index_sequence<kDoubles>(),
                   [&](auto... numbers) { result = to_value(T::call(numbers...), *call); });
      return result;
    } else {
      return to_value(T::call(Values(arguments, count)), *call);
    }
  }

  static constexpr WeirFunction kTable{
      .size = sizeof(WeirFunction),
      .flags = T::about.flags | (kDoubles > 0 ? WEIR_NUMERIC : 0),
      .help = T::about.help,
      .state_version = T::about.state_version,
      .least_arguments = kDoubles > 0 ? kDoubles : T::about.arguments,
      .most_arguments = kDoubles > 0 ? kDoubles : T::about.arguments,
      .context = nullptr,
      .call = call};
};

// The context is an empty T, made from the constants.
template <typename T>
struct Aggregate {
  static constexpr std::uint32_t kDoubles = doubles_taken(&T::lift);
  // Any other T lives on the heap, where Weir never moves it.
  static constexpr bool kInline = std::is_trivially_copyable_v<T> && alignof(T) <= 8;
  static constexpr bool kSaves = requires(T state) { state.restore(state.save()); };
  static_assert(kInline || kSaves, "an aggregate that owns memory needs `save` and `restore`");

  static T& state(void* partial) {
    return const_cast<T&>(state(static_cast<const void*>(partial)));
  }
  static const T& state(const void* partial) {
    if constexpr (kInline) {
      return *static_cast<const T*>(partial);
    } else {
      return **static_cast<T* const*>(partial);
    }
  }

  static int bind(WeirBinding* binding, const WeirValue* constants, std::size_t count,
                  WeirError* error) noexcept {
    return guarded(error, [&] {
      if constexpr (T::about.most_constants > 0) {
        binding->context = new T(Values(constants, count));
      } else {
        binding->context = new T();
      }
    });
  }

  static void create(const void* context, void* partial) {
    const T& empty = *static_cast<const T*>(context);
    if constexpr (kInline) {
      new (partial) T(empty);
    } else {
      *static_cast<T**>(partial) = new T(empty);
    }
  }

  static void lift(const void* /*context*/, void* partial, const WeirValue* arguments,
                   std::int64_t time) noexcept {
    if constexpr (kDoubles > 0) {
      with_doubles(arguments, std::make_index_sequence<kDoubles>(),
                   [&](auto... numbers) { state(partial).lift(numbers...); });
    } else {
      state(partial).lift(Values(arguments, T::about.arguments), time);
    }
  }

  static void combine(const void* /*context*/, void* partial, const void* later) noexcept {
    state(partial).combine(state(later));
  }

  static void combine_all(const void* /*context*/, void* partial, const void* later,
                          std::size_t count, std::size_t stride) noexcept {
    T total = state(partial);  // A local can stay in registers.
    for (std::size_t i = 0; i < count; ++i) {
      total.combine(state(static_cast<const char*>(later) + (i * stride)));
    }
    new (partial) T(total);
  }

  static WeirValue lower(const void* /*context*/, const void* partial,
                         const WeirCall* call) noexcept {
    if constexpr (requires { state(partial).lower(*call); }) {
      return to_value(state(partial).lower(*call), *call);
    } else {
      return to_value(state(partial).lower(), *call);
    }
  }

  static constexpr WeirAggregate kTable = [] {
    WeirAggregate table{};
    table.size = sizeof table;
    table.flags = T::about.flags | (kDoubles > 0 ? WEIR_NUMERIC : 0);
    table.help = T::about.help;
    table.state_version = T::about.state_version;
    table.partial_size = kInline ? sizeof(T) : sizeof(void*);
    table.arguments = kDoubles > 0 ? kDoubles : T::about.arguments;
    table.least_constants = T::about.least_constants;
    table.most_constants = T::about.most_constants;
    table.bind = bind;
    table.unbind = [](void* context) { delete static_cast<T*>(context); };
    table.create = create;
    table.lift = lift;
    table.combine = combine;
    table.lower = lower;
    if constexpr (kInline) {
      table.combine_all = combine_all;
    } else {
      table.destroy = [](const void*, void* partial) { delete &state(partial); };
      table.owned_bytes = [](const void*, const void* partial) {
        return sizeof(T) + state(partial).owned_bytes();
      };
    }
    if constexpr (requires(T whole) { whole.invert(whole); }) {
      table.invert = [](const void*, void* partial, const void* earliest) {
        state(partial).invert(state(earliest));
      };
    }
    if constexpr (kSaves) {
      table.save = [](const void*, const void* partial, const WeirWriter* writer) {
        const auto bytes = state(partial).save();
        writer->write(writer, bytes.data(), bytes.size());
      };
      table.restore = [](const void*, void* partial, const void* bytes, std::size_t count) -> int {
        const std::string_view saved(static_cast<const char*>(bytes), count);
        return state(partial).restore(saved) ? WEIR_OK : WEIR_FAILED;
      };
    }
    return table;
  }();
};

template <typename T>
struct Output {
  // T takes either one message or, to share the cost of a round trip, several at once.
  static constexpr bool kBatches =
      requires(T output, std::size_t sent) { output.send(Messages(), sent); };

  static int check([[maybe_unused]] const WeirValue* options,
                   [[maybe_unused]] WeirError* error) noexcept {
    if constexpr (requires { T::check(*options); }) {
      return guarded(error, [&] { T::check(*options); });
    }
    return WEIR_OK;
  }

  static int open(void** instance, const WeirValue* options, WeirError* error) noexcept {
    return guarded(error, [&] { *instance = new T(*options); });
  }

  static int send(void* instance, const WeirMessage* const* messages, std::size_t count,
                  std::size_t* sent, WeirError* error) noexcept {
    T& output = *static_cast<T*>(instance);
    return guarded(error, [&] {
      if constexpr (kBatches) {
        output.send(Messages(messages, count), *sent);
      } else {
        for (; *sent < count; ++*sent) {
          if constexpr (std::is_same_v<decltype(output.send(**messages)), std::string>) {
            put_text(output.send(*messages[*sent]), error);  // The far side's answer.
          } else {
            output.send(*messages[*sent]);
          }
        }
      }
    });
  }

  static void close(void* instance) noexcept { delete static_cast<T*>(instance); }

  static constexpr WeirOutput kTable{
      sizeof(WeirOutput), T::about.flags, T::about.help, T::about.options, check, open, send, close,
      kBatches ? 0U : 1U};
};

template <typename T>
struct Input {
  static constexpr WeirInput kTable = [] {
    WeirInput table{};
    table.size = sizeof table;
    table.flags = T::about.flags;
    table.help = T::about.help;
    table.options = T::about.options;
    table.run = [](const WeirValue* options, const WeirInlet* inlet, WeirError* error) {
      return guarded(error, [&] { T::run(*options, Inlet(*inlet)); });
    };
    if constexpr (requires { &T::check; }) {
      table.check = [](const WeirValue* options, const WeirChecker* checker, WeirError* error) {
        return guarded(error, [&] { T::check(*options, Checker(*checker)); });
      };
    }
    if constexpr (requires { &T::probe; }) {
      table.probe = [](const WeirValue* arguments, const WeirWriter* writer, WeirError* error) {
        return guarded(error, [&] {
          const std::string text = T::probe(*arguments);
          writer->write(writer, text.data(), text.size());
        });
      };
    }
    return table;
  }();
};

template <typename T>
constexpr WeirExport export_of() {
  WeirExport entry{};
  constexpr std::string_view kName = T::about.name;
  static_assert(kName.size() < sizeof entry.name, "the name is too long");
  kName.copy(entry.name, kName.size());
  if constexpr (requires { &T::lift; }) {
    entry.kind = WEIR_AGGREGATE;
    entry.definition = &Aggregate<T>::kTable;
  } else if constexpr (requires { &T::call; }) {
    entry.kind = WEIR_FUNCTION;
    entry.definition = &Function<T>::kTable;
  } else if constexpr (requires(WeirValue options, Inlet inlet) { T::run(options, inlet); }) {
    entry.kind = WEIR_INPUT;
    entry.definition = &Input<T>::kTable;
  } else {
    entry.kind = WEIR_OUTPUT;
    entry.definition = &Output<T>::kTable;
  }
  return entry;
}

template <typename... Exports>
constexpr WeirPlugin plugin_of(std::string_view version) {
  WeirPlugin plugin{sizeof(WeirPlugin), WEIR_INTERFACE_VERSION, {}, {export_of<Exports>()...}};
  std::copy_n(version.begin(), std::min(version.size(), sizeof plugin.version - 1), plugin.version);
  return plugin;
}

}  // namespace detail
}  // namespace weir::inline sdk

#pragma GCC visibility pop

#define WEIR_PLUGIN(version, ...) \
  constinit const WeirPlugin weir_plugin = ::weir::sdk::detail::plugin_of<__VA_ARGS__>(version)
