// The input and the output `modbus`. They are one plugin so that they can share a line.
#include <array>
#include <optional>
#include <string>

#include "json_object.h"
#include "modbus/client.h"
#include "modbus/poller.h"
#include "modbus/probe.h"
#include "modbus/read_register.h"
#include "modbus/source_settings.h"
#include "output_support.h"

namespace weir::shipped::modbus {
namespace {

constexpr std::array<WeirOption, 7> kInputOptions{
    {{"url", WEIR_OPTION_TEXT, WEIR_OPTION_REQUIRED},
     {"devices", WEIR_OPTION_ANY, WEIR_OPTION_REQUIRED},
     {"registers", WEIR_OPTION_PATH_OR_ANY, WEIR_OPTION_REQUIRED},
     {"every", WEIR_OPTION_DURATION},
     {"timeout", WEIR_OPTION_DURATION},
     {"pause", WEIR_OPTION_DURATION},
     {}}};

struct ModbusInput {
  static constexpr About about{.name = "modbus",
                               .help = "Reads the registers of Modbus devices",
                               .options = kInputOptions.data()};

  static void check(const WeirValue& options, Checker checker) {
    checker.set_levels("{device}");
    const SourceSettings settings = read_source_settings(
        options, [&](auto path, const std::string& message) { checker.refuse(path, message); });
    require_library();
    if (!settings.warning.empty()) {
      throw Later(settings.warning);
    }
  }

  static void run(const WeirValue& options, Inlet inlet) {
    require_library();
    const auto give_up = [](auto /*path*/, const std::string& message) {
      throw std::invalid_argument(message);
    };
    poll_devices(read_source_settings(options, give_up), inlet);
  }

  static std::string probe(const WeirValue& arguments) { return probe_address(arguments); }
};

constexpr std::array<WeirOption, 11> kOutputOptions{
    {{"url", WEIR_OPTION_TEXT, WEIR_OPTION_REQUIRED},
     {"unit", WEIR_OPTION_TEXT, WEIR_OPTION_REQUIRED},
     {"coil", WEIR_OPTION_TEXT},
     {"holding", WEIR_OPTION_TEXT},
     {"type", WEIR_OPTION_TEXT},
     {"order", WEIR_OPTION_TEXT},
     {"scale", WEIR_OPTION_TEXT},
     {"offset", WEIR_OPTION_TEXT},
     {"timeout", WEIR_OPTION_DURATION},
     {"pause", WEIR_OPTION_DURATION},
     {}}};

class ModbusOutput {
 public:
  static constexpr About about{.name = "modbus",
                               .help = "Writes each payload to a coil or a holding register",
                               .options = kOutputOptions.data()};

  static void check(const WeirValue& options) {
    const ModbusOutput output(options);
    if (const std::string warning = numbering_warning(output.target_, target_cells(options));
        !warning.empty()) {
      throw Later(warning);
    }
  }

  explicit ModbusOutput(const WeirValue& options)
      : client_(read_line_settings(options)),
        unit_(read_unit(text_option(options, "unit"), read_address(text_option(options, "url")))),
        target_(read_register("", target_cells(options))) {
    require_library();
  }

  std::string send(const WeirMessage& message) {
    const std::string_view payload(message.payload, message.payload_size);
    const JsonObject record(payload);
    const std::optional<Words> words = encode(
        target_, record.at("/value").value_or(record.at("/state").value_or(std::string(payload))));
    const std::string place = describe(target_.range()) + " of unit " + std::to_string(unit_);
    if (!words) {
      throw Refused(place + " takes " +
                    (holds_bits(target_.table)
                         ? "on, off, true, false, 1 or 0"
                         : "a number that fits " + std::string(target_.type.name)) +
                    ", as the payload or as its `value` or `state`");
    }
    const Answer answer = client_.ask({unit_, target_.range(), *words});
    if (answer.outcome == Outcome::kAnswered) {
      return "wrote " + place;
    }
    const std::string cause = "cannot write " + place + ": " + answer.cause;
    if (answer.exception == MODBUS_EXCEPTION_ILLEGAL_DATA_VALUE) {
      throw Declined(cause);
    }
    // Nothing may go round a write that waits, or the device could end on the older value.
    throw std::runtime_error(cause);
  }

 private:
  static Cells target_cells(const WeirValue& options) {
    Cells cells;
    for (const std::string_view key : kRegisterKeys) {
      if (member_of(options, key).type == WEIR_TEXT) {
        cells.emplace(key, text_option(options, key));
      }
    }
    require(cells.contains("coil") != cells.contains("holding"),
            "give one of `coil` and `holding`");
    return cells;
  }

  Client client_;
  int unit_;
  Register target_;
};

}  // namespace
}  // namespace weir::shipped::modbus

WEIR_PLUGIN(WEIR_VERSION, weir::shipped::modbus::ModbusInput, weir::shipped::modbus::ModbusOutput);
