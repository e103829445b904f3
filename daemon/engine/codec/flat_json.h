// A quick way through the JSON that most devices send: one short object of plain scalars.
//
// A general parser builds a document, converts every number and copies every name, which for 80
// bytes costs more than all the rest of a record's way. This checks the text in one pass and makes
// values only of the picked members. It refuses nothing: whatever it is not sure of, be it valid or
// not, is left to the general parser.
#pragma once

#include <span>
#include <string_view>

#include "base/json_parser.h"

namespace weir::codec {

// If it returns true, it has done what JsonParser::pick does, and text values borrow from `object`.
// Otherwise it may have filled the slots of some members. `object` must start with `{`.
bool pick_flat(std::string_view object, std::span<const Pick> picks, std::span<Value> slots);

}  // namespace weir::codec
