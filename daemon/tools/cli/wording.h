// The values of an answer, as people read them. One that is missing or null gives empty text, so a
// command copes with a daemon of another release.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/value.h"
#include "cli/terminal.h"
#include "explain/words.h"

namespace weir::cli {

using explain::count_text;
using explain::items_of;
using explain::key_text;
using explain::members_of;
using explain::text_in;

double number_in(Value object, std::string_view name);

std::string size_text(Value bytes);    // 1.5 MiB
std::string rate_text(Value rate);     // 0.03, 12.5, 2000
std::string span_text(Value seconds);  // 2h5m
std::string time_text(Value time);     // Without its fraction.
std::string pairs_text(Value map);     // late=3 memory=1

std::string who_and_why(Value action);  // by ann (on it)
Tone severity_tone(Value alarm);

}  // namespace weir::cli
