// Finds a sheet's header below whatever title stands above it, and its separator with it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "codec/csv.h"
#include "textfile/line_reader.h"

namespace weir::textfile {

struct HeaderPlace {
  std::uint64_t line = 0;  // Where it starts; 0 if there is nothing but blank lines and comments.
  char separator = ',';
};

// Of the first lines under each separator, the one that names the most of `wanted`; failing that,
// the first that is all words and as wide as the rows below.
HeaderPlace find_header(LineReader lines, std::span<const std::string> wanted);

// Loggers put rows of units, methods and the like under the header, but no more than this many.
inline constexpr std::size_t kMostRowsOfUnits = 4;

// The header's names. One that differs from a wanted name only in letter case, spaces, `_`, `-` or
// a unit in brackets is spelt as that name, unless another column has a better claim.
std::vector<std::string> match_names(codec::Cells header, std::span<const std::string> wanted);

}  // namespace weir::textfile
