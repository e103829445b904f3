#include "explain/missing_fields.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/plural.h"
#include "base/suggest.h"

namespace weir::explain {
namespace {

bool must_arrive(const Layout::Field& field, const Layout& layout) {
  // `limits.most` need not, if a step makes `limits`.
  const std::optional<Slot> whole = layout.find(field.name.substr(0, field.name.find('.')));
  return field.wanted && (!whole || layout.fields()[*whole].wanted) && field.name != "revision" &&
         field.name != "partial";
}

}  // namespace

void MissingFields::count(const std::string& pipeline, const Layout& layout,
                          std::span<const Value> slots, std::span<const Leaf> fields) {
  constexpr std::size_t kMostNames = 512;
  Tally& tally = pipelines_[pipeline];
  ++tally.records;
  for (std::size_t slot = 0; slot < layout.size(); ++slot) {
    const Layout::Field& field = layout.fields()[slot];
    if (must_arrive(field, layout)) {
      tally.wanted.insert(field.name);
      if (!slots[slot].is_absent()) {
        tally.seen.insert(field.name);
      }
    }
  }
  for (const Leaf& field : fields) {
    if (tally.seen.size() < kMostNames || tally.wanted.contains(field.path)) {
      tally.seen.insert(field.path);
    }
  }
}

std::vector<std::string> MissingFields::findings() const {
  constexpr std::size_t kLongestList = 400;
  std::vector<std::string> sentences;
  for (const auto& [pipeline, tally] : pipelines_) {
    const std::vector<std::string_view> seen(tally.seen.begin(), tally.seen.end());
    for (const std::string& name : tally.wanted) {
      // Reading `a.b` asks for both `a` and a field of that whole name.
      const auto is_part = [&](const std::string& other) { return other.starts_with(name + "."); };
      if (tally.seen.contains(name) || std::ranges::any_of(tally.wanted, is_part)) {
        continue;
      }
      const std::optional<std::string_view> near = closest_word(name, seen);
      sentences.push_back(fmt::format(
          "The field `{}` never arrives: {} has had {} without it. Those that do arrive are {}.{}",
          name, pipeline, counted(tally.records, "record"),
          seen.empty() ? "none" : shortened(fmt::format("{}", fmt::join(seen, ", ")), kLongestList),
          near ? fmt::format(" Did you mean `{}`?", *near) : ""));
    }
  }
  return sentences;
}

}  // namespace weir::explain
