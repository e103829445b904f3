// From nodes back to YAML, and edits of a text that leave the rest of it as it was written.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.h"
#include "config/node.h"

namespace weir::config {

// Null if the node is no map, or lacks that key.
const Node::Entry* find_entry(const Node& map, std::string_view key);

// Whether they mean the same, however they are laid out.
bool same_meaning(const Node& left, const Node& right);

// The lines of an entry of a block map, whose key is indented by `indent` spaces.
std::string write_entry(const Node::Entry& entry, std::size_t indent);
// The same in its author's own layout, with its comments, if those lines can stand alone.
std::string quote_entry(const Node::Entry& entry, std::size_t indent);

// Adds the content of each section of `addition` to that section of `yaml`, in the layout that it
// has there. `addition` is in block style. Neither text sees the environment.
Result<std::string> add_to_sections(std::string_view yaml, std::string_view addition);

}  // namespace weir::config
