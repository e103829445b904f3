#include "modbus/read_register.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "output_support.h"

namespace weir::shipped::modbus {
namespace {

constexpr std::uint64_t kAddresses = 65'536;

void demand(bool holds, std::string_view key, const std::string& otherwise) {
  if (!holds) {
    throw Mistake(key, "`" + std::string(key) + "` " + otherwise);
  }
}

template <typename Choice, std::size_t kCount>
Choice read_choice(const Cells& cells, std::string_view key,
                   const std::array<Choice, kCount>& choices) {
  const auto given = cells.find(key);
  std::string names;
  for (const Choice& choice : choices) {
    if (given == cells.end() || lower_case(given->second) == lower_case(choice.name)) {
      return choice;
    }
    names.append(names.empty() ? "" : ", ").append(choice.name);
  }
  throw Mistake(key, "`" + std::string(key) + "` must be one of " + names);
}

double read_factor(const Cells& cells, std::string_view key, double otherwise) {
  const auto given = cells.find(key);
  const std::optional<double> number =
      given == cells.end() ? otherwise : read_finite(given->second);
  demand(number.has_value(), key, "must be a number");
  return *number;
}

void read_place(const Cells& cells, Register& reg) {
  const auto is_given = [&](std::string_view key) { return cells.contains(key); };
  if (std::ranges::count_if(kTableNames, is_given) != 1) {
    throw Mistake("", "give its address as one of `holding`, `input`, `coil` and `discrete`");
  }
  const auto key = std::ranges::find_if(kTableNames, is_given);
  reg.table = static_cast<Table>(key - kTableNames.begin());
  const std::optional<std::uint64_t> address = read_unsigned(cells.find(*key)->second);
  const std::string hint = numbering_hint(reg.table, address.value_or(0));
  const std::uint64_t last = kAddresses - reg.type.words;
  demand(
      address && *address <= last, *key,
      "must be an address from 0 to " + std::to_string(last) + (hint.empty() ? "" : "; ") + hint);
  reg.address = static_cast<unsigned>(*address);
}

void read_bit(const Cells& cells, Register& reg) {
  if (const auto given = cells.find("bit"); given != cells.end()) {
    const std::optional<std::uint64_t> bit = read_unsigned(given->second);
    const unsigned last = (16 * reg.type.words) - 1;
    demand(bit && *bit <= last, "bit", "must be from 0 to " + std::to_string(last));
    demand(reg.type.kind != Type::Kind::kFloat && reg.scale == 1 && reg.offset == 0, "bit",
           "gives true or false, so it takes no float, `scale` or `offset`");
    reg.bit = static_cast<unsigned>(*bit);
  }
}

// Manuals give such a marker with or without a sign, whatever the type.
void read_invalid(const Cells& cells, Register& reg) {
  const auto given = cells.find("invalid");
  Type other = reg.type;
  if (other.kind != Type::Kind::kFloat) {
    other.kind = other.kind == Type::Kind::kSigned ? Type::Kind::kUnsigned : Type::Kind::kSigned;
  }
  std::istringstream words(given == cells.end() ? "" : given->second);
  for (std::string word; words >> word;) {
    const std::optional<std::uint64_t> bits =
        bits_of(bits_of(reg.type, word) ? reg.type : other, word);
    demand(bits.has_value(), "invalid",
           "must be a " + std::string(reg.type.name) + " as the device sends it, before `scale`");
    reg.invalid.push_back(*bits);
  }
}

}  // namespace

Register read_register(std::string name, const Cells& cells) {
  for (const auto& [key, text] : cells) {
    demand(std::ranges::count(kRegisterKeys, key) > 0, key,
           "is no key of a register; it takes holding, input, coil, discrete, type, order, bit, "
           "scale, offset, invalid");
  }
  Register reg{.name = std::move(name),
               .type = read_choice(cells, "type", kTypes),
               .order = read_choice(cells, "order", kOrders),
               .scale = read_factor(cells, "scale", 1),
               .offset = read_factor(cells, "offset", 0)};
  demand(reg.scale != 0, "scale", "cannot be 0");
  read_place(cells, reg);
  for (const std::string_view key : std::span(kRegisterKeys).subspan(kTableNames.size())) {
    demand(!holds_bits(reg.table) || !cells.contains(key), key,
           "is not for a coil or a discrete input, which is true or false");
  }
  read_bit(cells, reg);
  read_invalid(cells, reg);
  return reg;
}

std::string numbering_hint(Table table, std::uint64_t address) {
  constexpr auto kLeadingDigits = std::to_array<std::uint64_t>({4, 3, 0, 1});
  const std::uint64_t digit = kLeadingDigits.at(static_cast<std::size_t>(table));
  const std::uint64_t first = (digit * (address < 100'000 ? 10'000 : 100'000)) + 1;
  const std::uint64_t count = address < 100'000 ? 9'999 : kAddresses;
  if (digit == 0 || address < first || address - first >= count) {
    return "";
  }
  return "addresses count from 0, so a manual's " + std::to_string(address) + " is usually " +
         describe({table, static_cast<unsigned>(address - first)});
}

std::string numbering_warning(const Register& reg, const Cells& cells) {
  const std::string hint = numbering_hint(reg.table, reg.address);
  const auto written = cells.find(kTableNames.at(static_cast<std::size_t>(reg.table)));
  if (hint.empty() || written->second.find_first_of("xX") != std::string::npos) {
    return "";
  }
  std::ostringstream meant;
  meant << std::hex << std::uppercase << reg.address;
  return hint + "; if it is meant as it stands, write 0x" + meant.str();
}

}  // namespace weir::shipped::modbus
