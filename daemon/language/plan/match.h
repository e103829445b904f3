// A pattern's `match` as written: a regular expression over symbols.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "expr/syntax.h"
#include "expr/token_stream.h"

namespace weir::plan {

struct Match {
  enum class Kind : std::uint8_t {
    kSymbol,    // `symbol`
    kAbsence,   // `no(symbol, wait)`
    kSequence,  // `parts[0] parts[1] ...`
    kChoice,    // `parts[0] | parts[1] | ...`
    kRepeat,    // `parts[0]{least,most}`
  };

  Kind kind = Kind::kSymbol;
  std::string symbol;
  Duration wait = 0;
  std::vector<Match> parts;
  std::size_t least = 0;
  std::optional<std::size_t> most;
  bool reluctant = false;
  std::size_t offset = 0;
};

// Reads up to the end, or to a `)` that it did not open. The result means nothing if `tokens` has
// an error afterwards.
Match read_match(expr::TokenStream& tokens);
Result<Match, expr::SyntaxError> parse_match(std::string_view text);

// One spelling, which parses back to the same tree. Fingerprints are made from it.
std::string to_text(const Match& match);

}  // namespace weir::plan
