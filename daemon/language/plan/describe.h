// Parts of a plan in words, for people.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plan/plan.h"

namespace weir::plan {

// `name = expression`, or just the name of a field that is passed on.
std::string describe(const Assignment& assignment);
std::string describe(const Path& path);
std::string_view describe(Retained retained);
// Such as `64MiB`.
std::string describe_size(std::uint64_t bytes);

const std::string& name_of(const Input& input, const Plan& plan);
// The fields that are decoded from the source's payloads.
std::vector<std::string> wanted_fields(const Source& source);

// Such as `manager after 20m, during day`.
std::string describe(const Route& route, const Policy& policy, const Plan& plan);

}  // namespace weir::plan
