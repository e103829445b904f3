// Sorts topics into families that one pattern, and so one source, can stand for.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "discover/survey.h"

namespace weir::discover {

struct Family {
  struct Topic {
    std::string_view name;
    const TopicFacts* facts;
  };

  std::string name;  // Unique, and fit to name a source.
  std::string pattern;
  std::vector<std::string> levels;   // The pattern's named ones.
  std::vector<std::string> exclude;  // Patterns of other families that this one's also matches.
  plan::Format format = plan::Format::kAuto;
  std::vector<Topic> topics;
  Fields fields;
};

// The busiest first. They borrow from the survey.
std::vector<Family> find_families(const Survey& survey);

}  // namespace weir::discover
