#include "base/hash.h"

#include <xxhash.h>

namespace weir {

std::uint64_t stable_hash(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Fingerprint Fingerprint::with(std::string_view part) const {
  return Fingerprint(stable_hash(part, bits_));
}

Fingerprint Fingerprint::with(std::int64_t part) const {
  // The other seed keeps a number apart from text of the same bytes.
  return Fingerprint(XXH3_64bits_withSeed(&part, sizeof part, ~bits_));
}

Fingerprint Fingerprint::with(Fingerprint part) const {
  return with(static_cast<std::int64_t>(part.bits_));
}

}  // namespace weir
