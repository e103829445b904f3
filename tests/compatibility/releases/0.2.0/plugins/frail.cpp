// A plugin of every kind that fails on the number 666. A test chooses where and how by editing the
// text of `flaw` in the built file, to such as "FLAW lower loop".
#include <unistd.h>
#include <weir/plugin.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>
#include <thread>

namespace {

constexpr double kPoison = 666;

// NOLINTNEXTLINE(modernize-avoid-c-arrays): a volatile std::array cannot be read.
const volatile char flaw[] = "FLAW none.......................";

bool flaw_has(const char* word) {
  std::string text;
  for (const char letter : flaw) {
    text += letter;
  }
  return text.find(word) != std::string::npos;
}

// NOLINTNEXTLINE(misc-no-recursion)
int descend(const volatile char* above) {
  const std::array<volatile char, 1024> frame{};
  return flaw[0] == 'F' ? descend(frame.data()) + *above : 0;
}

void fail_in(const char* place, double value = kPoison) {
  if (value != kPoison || !flaw_has(place)) {
    return;
  }
  while (flaw_has("loop")) {
    ::usleep(1000);
  }
  if (flaw_has("overflow")) {
    descend(flaw);
  } else if (flaw_has("exit")) {
    std::exit(0);  // NOLINT(concurrency-mt-unsafe)
  } else if (flaw_has("thread")) {
    std::thread([] { std::abort(); }).join();
  } else if (flaw_has("throw")) {
    throw std::runtime_error("frail");
  }
  std::abort();
}

[[gnu::constructor]] void load() { fail_in("load"); }

double& sum_in(void* partial) { return *static_cast<double*>(partial); }
double sum_in(const void* partial) { return *static_cast<const double*>(partial); }
WeirValue number(double value) { return {WEIR_DOUBLE, 0, {.real = value}}; }

constexpr WeirFunction kFunction{
    .size = sizeof kFunction,
    .flags = WEIR_NUMERIC,
    .state_version = 1,
    .least_arguments = 1,
    .most_arguments = 1,
    .call = [](const void*, const WeirValue* arguments, std::size_t, const WeirCall*) {
      fail_in("call", arguments[0].as.real);
      if (arguments[0].as.real == kPoison && flaw_has("pointer")) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        return WeirValue{WEIR_TEXT, 8, {.text = reinterpret_cast<const char*>(8)}};
      }
      return arguments[0];
    }};

constexpr WeirAggregate kSum{
    .size = sizeof kSum,
    .flags = WEIR_NUMERIC,
    .state_version = 1,
    .partial_size = sizeof(double),
    .arguments = 1,
    .lift =
        [](const void*, void* partial, const WeirValue* arguments, std::int64_t) {
          fail_in("lift", arguments[0].as.real);
          sum_in(partial) += arguments[0].as.real;
        },
    .combine = [](const void*, void* partial,
                  const void* later) { sum_in(partial) += sum_in(later); },
    .lower =
        [](const void*, const void* partial, const WeirCall*) {
          fail_in("lower", sum_in(partial));
          return number(sum_in(partial));
        },
    .save =
        [](const void*, const void* partial, const WeirWriter* writer) {
          fail_in("save", sum_in(partial));
          writer->write(writer, partial, sizeof(double));
        },
    .restore = [](const void*, void* partial, const void* bytes, std::size_t) -> int {
      std::memcpy(partial, bytes, sizeof(double));
      fail_in("restore", sum_in(partial));
      return WEIR_OK;
    }};

constexpr WeirModelFormat kModel{
    .size = sizeof kModel,
    .open = [](WeirModel* model, const void*, std::size_t, const char*, WeirError*) -> int {
      *model = {model->size, 1, 1, WEIR_DOUBLE, nullptr};
      return WEIR_OK;
    },
    .predict =
        [](const void*, const double* inputs, const WeirCall*) {
          fail_in("predict", inputs[0]);
          return number(inputs[0]);
        },
    .close = [](void*) {}};

constexpr WeirOutput kOutput{
    .size = sizeof kOutput,
    .send = [](void*, const WeirMessage* const*, std::size_t, std::size_t*, WeirError*) -> int {
      fail_in("send");
      return WEIR_OK;
    }};

constexpr WeirInput kInput{
    .size = sizeof kInput, .run = [](const WeirValue*, const WeirInlet* inlet, WeirError*) -> int {
      fail_in("run");
      inlet->set_link(inlet, nullptr);
      const WeirArrival arrival{.size = sizeof arrival, .payload = "1", .payload_size = 1};
      inlet->submit(inlet, &arrival);
      while (inlet->wait(inlet, 1'000'000) != 0) {
      }
      return WEIR_OK;
    }};

}  // namespace

const WeirPlugin weir_plugin{sizeof weir_plugin,
                             WEIR_INTERFACE_VERSION,
                             "1",
                             {{"frail", WEIR_FUNCTION, &kFunction},
                              {"frail_sum", WEIR_AGGREGATE, &kSum},
                              {"frail", WEIR_MODEL_FORMAT, &kModel},
                              {"frail", WEIR_OUTPUT, &kOutput},
                              {"frail", WEIR_INPUT, &kInput}}};
