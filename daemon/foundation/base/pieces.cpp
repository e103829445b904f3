#include "base/pieces.h"

#include <cstring>

namespace weir {

std::size_t PieceWriter::open(Fingerprint name) {
  ByteWriter writer(out_);
  writer.u64(name.bits());
  writer.u32(0);
  return out_.size();
}

void PieceWriter::close(std::size_t content) {
  const auto size = static_cast<std::uint32_t>(out_.size() - content);
  std::memcpy(&out_[content - sizeof size], &size, sizeof size);
}

PieceReader::PieceReader(std::string_view bytes) {
  ByteReader reader(bytes);
  while (!reader.at_end()) {
    const Fingerprint name(reader.u64());
    pieces_.emplace_back(name, reader.text());
  }
  ok_ = reader.ok();
}

std::optional<std::string_view> PieceReader::find(Fingerprint name) const {
  for (const auto& [fingerprint, content] : pieces_) {
    if (fingerprint == name) {
      return content;
    }
  }
  return std::nullopt;
}

}  // namespace weir
