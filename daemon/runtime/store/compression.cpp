#include "store/compression.h"

#include <zstd.h>

#include <cstring>

#include "base/bytes.h"
#include "base/hash.h"

namespace weir::store {

Result<std::string> compress(std::string_view bytes, std::uint64_t place) {
  // On sensors' messages the fastest level is also the best: higher ones chase short, far matches.
  constexpr int kLevel = 1;
  constexpr std::size_t kFrameAt = sizeof(std::uint64_t);
  std::string out(kFrameAt + ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size =
      ZSTD_compress(&out[kFrameAt], out.size() - kFrameAt, bytes.data(), bytes.size(), kLevel);
  if (ZSTD_isError(size) != 0) {
    return Error{std::string("cannot compress: ") + ZSTD_getErrorName(size)};
  }
  out.resize(kFrameAt + size);
  const std::uint64_t checksum = stable_hash(std::string_view(out).substr(kFrameAt), place);
  std::memcpy(out.data(), &checksum, sizeof checksum);
  return out;
}

std::optional<std::string> decompress(std::string_view compressed, std::uint64_t place) {
  constexpr std::uint64_t kLargestContent = INT32_MAX;
  ByteReader reader(compressed);
  const std::uint64_t checksum = reader.u64();
  const std::string_view frame = reader.rest();
  if (!reader.ok() || checksum != stable_hash(frame, place)) {
    return std::nullopt;
  }
  // The values that stand for an error are above the bound.
  const std::uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > kLargestContent) {
    return std::nullopt;
  }
  std::string bytes(static_cast<std::size_t>(size), '\0');
  if (ZSTD_decompress(bytes.data(), bytes.size(), frame.data(), frame.size()) != bytes.size()) {
    return std::nullopt;
  }
  return bytes;
}

}  // namespace weir::store
