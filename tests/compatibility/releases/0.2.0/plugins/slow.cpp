// A plugin for the tests. `slow(x, milliseconds)` is x, after that long.
#include <chrono>
#include <thread>
#include <weir/plugin.hpp>

namespace {

struct Slow {
  static constexpr weir::About about{.name = "slow"};
  static double call(double value, double milliseconds) {
    std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(milliseconds));
    return value;
  }
};

}  // namespace

WEIR_PLUGIN("1", Slow);
