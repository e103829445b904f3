#include "modbus/source_settings.h"

#include <simdjson.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "modbus/read_register.h"
#include "modbus/register_sheet.h"
#include "output_support.h"

namespace weir::shipped::modbus {
namespace {

std::string read_file(const std::string& path) {
  constexpr std::uintmax_t kLargest = std::uintmax_t{4} << 20U;
  std::error_code failure;
  const std::uintmax_t size = std::filesystem::file_size(path, failure);
  require(!failure, failure.message());
  require(size <= kLargest, "it is larger than 4 MiB");
  const std::ifstream file(path, std::ios::binary);
  require(file.is_open(), std::generic_category().message(errno));
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

Cells cells_of(const WeirValue& map) {
  Cells cells;
  for (const WeirMember& member : members_of(map)) {
    std::string& cell = cells[std::string(text_of(member.name))];
    cell = text_of(member.value);
    for (const WeirValue& item : items_of(member.value)) {
      cell.append(" ").append(text_of(item));
    }
  }
  return cells;
}

class SettingsReader {
 public:
  explicit SettingsReader(const Refuse& refuse) : refuse_(refuse) {}

  SourceSettings read(const WeirValue& options) {
    try {
      settings_.line = read_line_settings(options);
    } catch (const Mistake& mistake) {
      refuse_({mistake.key}, mistake.what());
    }
    constexpr double kDay = 86'400;
    if (const double every = number_option(options, "every", 10); every >= 0.01 && every <= kDay) {
      settings_.every = duration_of(every);
    } else {
      refuse_({"every"}, "`every` must be from 10ms to 1d");
    }
    read_devices(member_of(options, "devices"));
    if (const WeirValue registers = member_of(options, "registers"); registers.type == WEIR_TEXT) {
      read_sheet(std::string(text_of(registers)));
    } else {
      read_map(registers);
    }
    return std::move(settings_);
  }

 private:
  void read_devices(const WeirValue& devices) {
    if (members_of(devices).empty()) {
      refuse_({"devices"}, "`devices` must be a map of names to unit ids, such as {pack_a: 1}");
    }
    std::set<int> units;
    for (const WeirMember& device : members_of(devices)) {
      const std::string name(text_of(device.name));
      try {
        require(
            !name.empty() && name.find_first_of("/+#") == std::string::npos && !has_controls(name),
            "a device's name is a level of a topic, so it cannot hold `/`, `+` or `#`");
        const int unit = read_unit(text_of(device.value), settings_.line.address);
        require(units.insert(unit).second, "an earlier device has this unit id");
        settings_.devices.push_back({name, unit});
      } catch (const std::invalid_argument& wrong) {
        refuse_({"devices", name}, wrong.what());
      }
    }
  }

  void read_map(const WeirValue& registers) {
    if (members_of(registers).empty()) {
      refuse_(
          {"registers"},
          "`registers` must be a map such as {temp: {holding: 100}}, or the path of a CSV file");
    }
    for (const WeirMember& member : members_of(registers)) {
      const std::string name(text_of(member.name));
      try {
        add(name, cells_of(member.value));
      } catch (const Mistake& mistake) {
        const std::string message = "the register `" + name + "`: " + mistake.what();
        if (mistake.key.empty()) {
          refuse_({"registers", name}, message);
        } else {
          refuse_({"registers", name, mistake.key}, message);
        }
      }
    }
  }

  void read_sheet(const std::string& path) {
    RegisterSheet sheet;
    try {
      sheet = read_register_sheet(read_file(path));
      require(!sheet.rows.empty(), "it lists no register");
    } catch (const std::invalid_argument& wrong) {
      refuse_({"registers"}, path + ": " + wrong.what());
    }
    if (!sheet.unknown_columns.empty()) {
      settings_.warning = "the column `" + sheet.unknown_columns.front() +
                          "` is not read; if it is a note, start its name with `#`: " + path;
    }
    for (const RegisterSheet::Row& row : sheet.rows) {
      try {
        add(row.name, row.cells);
      } catch (const Mistake& mistake) {
        refuse_({"registers"}, path + ": line " + std::to_string(row.line) + ": " + mistake.what());
      }
    }
  }

  void add(const std::string& name, const Cells& cells) {
    if (!simdjson::validate_utf8(name)) {
      throw Mistake("", "its name is not UTF-8; save the file as that");
    }
    if (name.empty() || has_controls(name) || name.find_first_of("\"\\") != std::string::npos) {
      throw Mistake("", "it needs a name, with no quote, backslash or control character");
    }
    if (name == "device") {
      throw Mistake("", "`device` is the source's key, so it needs another name");
    }
    if (!names_.insert(name).second) {
      throw Mistake("", "an earlier register has this name");
    }
    const Register& reg = settings_.registers.emplace_back(read_register(name, cells));
    if (const std::string warning = numbering_warning(reg, cells);
        !warning.empty() && settings_.warning.empty()) {
      settings_.warning = "the register `" + name + "`: " + warning;
    }
  }

  const Refuse& refuse_;
  SourceSettings settings_;
  std::set<std::string> names_;
};

}  // namespace

SourceSettings read_source_settings(const WeirValue& options, const Refuse& refuse) {
  return SettingsReader(refuse).read(options);
}

}  // namespace weir::shipped::modbus
