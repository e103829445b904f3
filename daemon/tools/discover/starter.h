// A first configuration, with what was seen as its comments.
#pragma once

#include <string>
#include <string_view>

#include "discover/survey.h"

namespace weir::discover {

// `broker_url` may be empty. The survey must have a topic.
std::string starter_configuration(const Survey& survey, std::string_view broker_url);

}  // namespace weir::discover
