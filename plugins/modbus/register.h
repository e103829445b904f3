// A value in a device: where it lies, and how its words become a number.
//
// Weir orders the words itself, since libmodbus's helpers give other results in other versions.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weir::shipped::modbus {

enum class Table : std::uint8_t { kHolding, kInput, kCoil, kDiscrete };
inline constexpr auto kTableNames =
    std::to_array<std::string_view>({"holding", "input", "coil", "discrete"});

inline bool holds_bits(Table table) { return table == Table::kCoil || table == Table::kDiscrete; }

// Neighbouring addresses of one table.
struct Range {
  Table table = Table::kHolding;
  unsigned address = 0;
  unsigned count = 1;

  unsigned end() const { return address + count; }
  auto operator<=>(const Range&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Such as `holding 100`, for the first address.
std::string describe(const Range& range);

struct Type {
  enum class Kind : std::uint8_t { kUnsigned, kSigned, kFloat };

  std::string_view name;
  Kind kind;
  unsigned words;
};
inline constexpr auto kTypes = std::to_array<Type>({{"uint16", Type::Kind::kUnsigned, 1},
                                                    {"int16", Type::Kind::kSigned, 1},
                                                    {"uint32", Type::Kind::kUnsigned, 2},
                                                    {"int32", Type::Kind::kSigned, 2},
                                                    {"float32", Type::Kind::kFloat, 2},
                                                    {"uint64", Type::Kind::kUnsigned, 4},
                                                    {"int64", Type::Kind::kSigned, 4},
                                                    {"float64", Type::Kind::kFloat, 4}});

// The name spells a 32-bit value's bytes as they come on the wire, A being the most significant.
struct Order {
  std::string_view name;
  bool low_word_first;
  bool low_byte_first;
};
inline constexpr auto kOrders = std::to_array<Order>(
    {{"ABCD", false, false}, {"CDAB", true, false}, {"BADC", false, true}, {"DCBA", true, true}});

// One for each address. A coil or a discrete input is 0 or 1.
using Words = std::vector<std::uint16_t>;

struct Register {
  std::string name;  // It needs no escaping in JSON.
  Table table = Table::kHolding;
  unsigned address = 0;
  Type type = kTypes.front();
  Order order = kOrders.front();
  std::optional<unsigned> bit;
  double scale = 1;
  double offset = 0;
  std::vector<std::uint64_t> invalid;  // As `bits_of` gives them.

  Range range() const { return {table, address, type.words}; }
};

// The value as JSON: a number, a boolean, or null if it is invalid or not finite.
std::string decode(const Register& reg, std::span<const std::uint16_t> words);

// The words that stand for a number, or for true, false, on or off. None if the text is something
// else, or the type cannot hold it.
std::optional<Words> encode(const Register& reg, std::string_view text);

// The bits of an unscaled value of the type, from decimal text, or from hexadecimal that spells the
// bits themselves. None if the type cannot hold it.
std::optional<std::uint64_t> bits_of(const Type& type, std::string_view text);

// These two take the whole text or nothing. The first is decimal, or hexadecimal after `0x`.
std::optional<std::uint64_t> read_unsigned(std::string_view text);
std::optional<double> read_finite(std::string_view text);

}  // namespace weir::shipped::modbus
