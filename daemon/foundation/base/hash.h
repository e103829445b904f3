// Hashes that are stored, and so are the same on every platform and in every release.
//
// Saved state has to survive an edit of the configuration, but only where it still means the same.
// A name or a position cannot tell that: a field may be renamed or a step moved with no effect,
// while a new filter upstream changes what an average holds and leaves its name alone. So each
// piece of state is filed under a fingerprint, a hash of everything that decides its content: its
// expression, the fingerprints of the fields that this reads, the key, and the filters and windows
// before it. A reload keeps the pieces whose fingerprints it still has, and starts the rest empty.
// The parts that go into a fingerprint, and their order, are therefore part of the stored format.
#pragma once

#include <cstdint>
#include <string_view>

namespace weir {

// XXH3, 64 bits.
std::uint64_t stable_hash(std::string_view bytes, std::uint64_t seed = 0);

// A hash of parts, in order. A variable that holds one is usually called `meaning`.
class Fingerprint {
 public:
  constexpr Fingerprint() = default;
  constexpr explicit Fingerprint(std::uint64_t bits) : bits_(bits) {}

  [[nodiscard]] Fingerprint with(std::string_view part) const;
  [[nodiscard]] Fingerprint with(std::int64_t part) const;
  [[nodiscard]] Fingerprint with(Fingerprint part) const;

  constexpr std::uint64_t bits() const { return bits_; }
  constexpr bool operator==(const Fingerprint&) const = default;

 private:
  std::uint64_t bits_ = 0;
};

}  // namespace weir
