// Keeps passwords out of diagnostics. It goes by the text alone, since the file may not parse and
// the key may be misspelt, and it would rather blank too much than too little.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace weir::config {

// The line of `text` that begins at `start`, with a `*` for each byte that may be secret.
std::string line_without_secrets(std::string_view text, std::size_t start);

}  // namespace weir::config
