#include "base/stream.h"

namespace weir {

void Stream::reshape() {
  auto closed = std::make_shared<Layout>(Layout::Kind::kClosed);
  for (const std::string& name : key) {
    closed->write(name, layout->meaning(name));
  }
  layout = std::move(closed);
}

}  // namespace weir
