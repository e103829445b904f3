// A query given outside any file, as the pipeline `query`, which has no output.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "config/load.h"

namespace weir::config {

inline constexpr std::string_view kQueryName = "query";

// Beside all that `file` defines.
Loaded load_query(std::string_view query, const std::filesystem::path& file,
                  const std::string& encoding = {});
// With a source for each name that the query reads. Their time is the column that the query orders
// by, or else `time_column`, or else the arrival.
Loaded load_lone_query(std::string_view query, const std::optional<std::string>& time_column);

}  // namespace weir::config
