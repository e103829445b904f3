// Text to tokens. No word is a keyword here: that is for a parser to say, by where it stands.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/value.h"
#include "expr/syntax.h"

namespace weir::expr {

struct Token {
  enum class Kind : std::uint8_t {
    kEnd,
    kWord,
    kQuotedName,  // In backticks.
    kProperty,    // `$name`; the text is the name.
    kText,
    kNumber,  // Also a duration, as its seconds.
    kSymbol,
  };

  Kind kind = Kind::kEnd;
  std::string text;  // Without quotes.
  Value number;
  std::size_t offset = 0;

  // Whether this is that symbol, or that word in any letter case.
  bool is(std::string_view spelling) const;
};

// Reads from the offset `from` to the end of `text`, or to the first character of `stops` outside
// quotes. The last token is a kEnd at that place.
Result<std::vector<Token>, SyntaxError> tokenize(std::string_view text, std::size_t from = 0,
                                                 std::string_view stops = {});

// Whether `text` would be read as one kWord.
bool is_word(std::string_view text);

}  // namespace weir::expr
