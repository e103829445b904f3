// What the journal's recent messages hold, from which the editor fills in its starters.
#pragma once

#include <string>

#include "base/result.h"
#include "base/value.h"

namespace weir::console {

// A job. Gives `{groups}`: one for each running source, with its key and the fields that it has
// been sent. A source that does not tell its topics apart gives a group for each family of them
// instead, with the `pattern` for a new source.
Result<std::string> heard_topics(Value request, const std::string& state_folder);

}  // namespace weir::console
