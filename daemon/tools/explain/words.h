// Values as people read them in a sentence. Nothing here is made printable: a terminal needs that.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/value.h"

namespace weir::explain {

// Of JSON from the engine. What is missing or of another type counts as empty.
std::span<const Value> items_of(Value list);
std::span<const Member> members_of(Value map);
std::string text_in(Value object, std::string_view name);
std::string key_text(Value key);  // As the commands take it: a/f1

// `1 key`, `2 keys`.
std::string count_text(double count, std::string_view noun);
std::string instant_text(Time time);  // To the millisecond.
std::string length_text(Duration length);

// Cut between two characters, with `...` for the rest.
std::string shortened(std::string text, std::size_t limit);
// A double to six digits, text in quotes, and nothing very long.
std::string value_text(Value value);
// `temp = -18.5, door = "open"`
std::string fields_text(std::span<const Member> fields);

struct Leaf {
  std::string path;  // Such as `ENERGY.Power`.
  Value value;
};

// The members of a map and of the maps in it, those maps included, up to a limit.
std::vector<Leaf> paths_of(Value map);

}  // namespace weir::explain
