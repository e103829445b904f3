// The simulator's plugin: an aggregate, and a function and an output that the simulator plays.
#include <weir/plugin.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>

#include "calls.h"

namespace {

struct Extremes {
  std::int64_t count;
  double least;
  double greatest;
};

void combine(const void* /*context*/, void* partial, const void* other) {
  Extremes& all = *static_cast<Extremes*>(partial);
  const Extremes& later = *static_cast<const Extremes*>(other);
  if (all.count == 0) {
    all = later;
  } else if (later.count > 0) {
    all = {all.count + later.count, std::min(all.least, later.least),
           std::max(all.greatest, later.greatest)};
  }
}

void lift(const void* context, void* partial, const WeirValue* arguments, int64_t /*time*/) {
  const Extremes one{1, arguments->as.real, arguments->as.real};
  combine(context, partial, &one);
}

WeirValue lower(const void* /*context*/, const void* partial, const WeirCall* /*call*/) {
  const Extremes& all = *static_cast<const Extremes*>(partial);
  return {.type = WEIR_DOUBLE, .count = 0, .as = {.real = all.greatest - all.least}};
}

WeirValue witness(const void* /*context*/, const WeirValue* arguments, size_t /*count*/,
                  const WeirCall* /*call*/) {
  weir_simulated_witness(arguments[0].as.real, arguments[1].as.real);
  return {.type = WEIR_INTEGER, .count = 0, .as = {.integer = 0}};
}

int send(void* /*instance*/, const WeirMessage* const* messages, size_t count, size_t* sent,
         WeirError* error) {
  for (*sent = 0; *sent < count; ++*sent) {
    if (const int outcome = weir_simulated_send(messages[*sent]); outcome != WEIR_OK) {
      std::snprintf(error->text, sizeof error->text, "as the simulator wishes");
      return outcome;
    }
  }
  return WEIR_OK;
}

constexpr WeirAggregate kSpread{.size = sizeof(WeirAggregate),
                                .flags = WEIR_NUMERIC,
                                .state_version = 1,
                                .partial_size = sizeof(Extremes),
                                .arguments = 1,
                                .lift = lift,
                                .combine = combine,
                                .lower = lower};

constexpr WeirFunction kWitness{.size = sizeof(WeirFunction),
                                .flags = WEIR_NUMERIC,
                                .state_version = 1,
                                .least_arguments = 2,
                                .most_arguments = 2,
                                .call = witness};

constexpr std::array<WeirOption, 2> kPagerOptions{{{"desk", WEIR_OPTION_TEXT, 0}, {}}};
constexpr WeirOutput kPager{
    .size = sizeof(WeirOutput), .options = kPagerOptions.data(), .send = send};

}  // namespace

const WeirPlugin weir_plugin{sizeof(WeirPlugin),
                             WEIR_INTERFACE_VERSION,
                             "1.0",
                             {{"spread", WEIR_AGGREGATE, &kSpread},
                              {"witness", WEIR_FUNCTION, &kWitness},
                              {"pager", WEIR_OUTPUT, &kPager}}};
