// Bytes compressed with zstd, behind a checksum. The only code that sees zstd.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace weir::store {

// The checksum covers `place`, so the result is valid in one place only. Fails for lack of memory.
Result<std::string> compress(std::string_view bytes, std::uint64_t place);
// Nothing if the bytes are damaged, or from another place.
std::optional<std::string> decompress(std::string_view compressed, std::uint64_t place);

}  // namespace weir::store
