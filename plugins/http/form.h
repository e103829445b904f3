// The fields of a form, as a JSON object.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir::http {

// Each name has its values in the order of their arrival.
using Form = std::map<std::string, std::vector<std::string>>;

// Replaces each `%XX`. A `%` that starts no such code stays.
std::string percent_decoded(std::string_view text);

// Nothing if the body is no URL-encoded form. Many clients call every body one, even JSON.
std::optional<Form> read_form(std::string_view body);

// A plain decimal number, `true` and `false` are written bare, and a repeated name gives a list.
// Text that is not UTF-8 is read as Latin-1.
std::string json_of(const Form& form);

}  // namespace weir::http
