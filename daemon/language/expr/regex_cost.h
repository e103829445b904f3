// One search by RE2 reads the text once. Finding every match may read it once for each match:
// `a.*z|a` must go to the end of "aaaa" to learn that there is no `z`, before it settles for one
// `a`.
//
// That takes a loop which can run on without the match growing, so one that something must follow.
// It also takes a choice, by `|` or a repeated group: without one, a search that runs on through a
// later match could have ended as that match does. Most patterns lack one or the other.
#pragma once

#include <string_view>

namespace weir::expr {

// For a pattern that RE2 has accepted. In doubt the answer is yes.
bool may_read_far_past_match(std::string_view pattern);

}  // namespace weir::expr
