#include "base/value_size.h"

#include <span>

namespace weir {
namespace {

constexpr std::size_t kScalarSize = 8;
constexpr std::size_t kPunctuationSize = 4;

template <typename Part>
std::size_t size_of_parts(std::span<const Part> parts, std::size_t enough) {
  std::size_t size = kScalarSize;
  for (auto part = parts.begin(); part != parts.end() && size <= enough; ++part) {
    size += size_as_json(*part, enough - size);
  }
  return size;
}

}  // namespace

std::size_t size_as_json(Value value, std::size_t enough) {
  switch (value.type()) {
    case Type::kText:
      return value.as_text().size() + kPunctuationSize;
    case Type::kList:
      return size_of_parts(value.as_list(), enough);
    case Type::kMap:
      return size_of_parts(value.as_map(), enough);
    default:
      return kScalarSize;
  }
}

std::size_t size_as_json(const Member& member, std::size_t enough) {
  return member.name.size() + kPunctuationSize + size_as_json(member.value, enough);
}

}  // namespace weir
