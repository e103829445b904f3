#include "modbus/probe.h"

#include <algorithm>
#include <bitset>
#include <iomanip>
#include <sstream>
#include <vector>

#include "modbus/client.h"
#include "modbus/read_register.h"
#include "output_support.h"

namespace weir::shipped::modbus {
namespace {

// As many as the device gives. It may end at this address, or refuse half of a 32-bit value.
Words read_widest(Client& client, int unit, Range range) {
  Words widest;
  Answer answer;
  for (; range.count <= (holds_bits(range.table) ? 1U : 4U) && range.end() <= 65'536;
       range.count *= 2) {
    answer = client.ask({unit, range});
    if (answer.outcome == Outcome::kAnswered) {
      widest = answer.words;
    } else if (answer.outcome != Outcome::kRefused) {
      break;
    }
  }
  if (!widest.empty()) {
    return widest;
  }
  const std::string device = "unit " + std::to_string(unit);
  if (answer.outcome == Outcome::kRefused) {
    throw std::runtime_error(device + " refuses " + describe(range) + ": " + answer.cause);
  }
  throw std::runtime_error(
      answer.outcome == Outcome::kLinkDown ? answer.cause : device + " is silent: " + answer.cause);
}

std::string aligned(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    text.append(row.front()).append(widths.front() - row.front().size(), ' ');
    for (std::size_t column = 1; column < row.size(); ++column) {
      text.append(widths[column] + 2 - row[column].size(), ' ').append(row[column]);
    }
    text += '\n';
  }
  return text;
}

std::string readings_of(Register reg, const Words& words) {
  std::ostringstream text;
  text << describe(reg.range()) << ":" << std::hex << std::uppercase << std::setfill('0');
  for (const std::uint16_t word : words) {
    text << " 0x" << std::setw(4) << word;
  }
  text << "\nbits 15 to 0: " << std::bitset<16>(words.front()) << "\n\n";
  std::vector<std::vector<std::string>> rows{{"type"}};
  for (const Order& order : kOrders) {
    rows.front().emplace_back(order.name);
  }
  for (const Type& type : kTypes) {
    if (type.words <= words.size()) {
      rows.push_back({std::string(type.name)});
      reg.type = type;
      for (const Order& order : kOrders) {
        reg.order = order;
        rows.back().push_back(decode(reg, std::span(words).first(type.words)));
      }
    }
  }
  return text.str() + aligned(rows);
}

}  // namespace

std::string probe_address(const WeirValue& arguments) {
  Cells cells;
  for (const std::string_view table : kTableNames) {
    if (member_of(arguments, table).type == WEIR_TEXT) {
      cells.emplace(table, text_option(arguments, table));
    }
  }
  const Register reg = read_register("", cells);
  LineSettings settings{.address = read_address(text_option(arguments, "url"))};
  settings.timeout = duration_of(read_finite(text_option(arguments, "timeout")).value_or(1));
  const int unit = read_unit(text_option(arguments, "unit"), settings.address);
  const std::string hint = numbering_hint(reg.table, reg.address);
  require_library();
  Client client(settings);
  Words words;
  try {
    words = read_widest(client, unit, reg.range());
  } catch (const std::runtime_error& failure) {
    throw std::runtime_error(failure.what() + (hint.empty() ? "" : "; " + hint));
  }
  if (holds_bits(reg.table)) {
    return describe(reg.range()) + ": " + decode(reg, words) + "\n";
  }
  return readings_of(reg, words) + (hint.empty() ? "" : "\nnote: " + hint + "\n");
}

}  // namespace weir::shipped::modbus
