#include "engine/corrections.h"

#include "base/bytes.h"
#include "base/topic.h"

namespace weir::engine {

std::string Corrections::encode() const {
  std::string bytes;
  ByteWriter out(bytes);
  out.choice(reading);
  out.count(topics.size());
  for (const Correction& correction : topics) {
    out.text(correction.topic);
    out.u64(correction.wanted);
    out.flag(correction.only_if_known);
  }
  return bytes;
}

std::optional<Corrections> Corrections::decode(std::string_view bytes) {
  ByteReader in(bytes);
  Corrections corrections{.reading = in.choice(Reading::kBlind)};
  for (std::size_t left = in.count(); left > 0; --left) {
    const Correction correction{std::string(in.text()), in.u64(), in.flag()};
    if (check_topic(correction.topic)) {
      corrections.topics.push_back(correction);
    }
  }
  return in.ok() ? std::optional(corrections) : std::nullopt;
}

}  // namespace weir::engine
