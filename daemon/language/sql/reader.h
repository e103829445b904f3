// What the parts of the parser share. For sql/ only.
//
// The first error ends the tokens, so each part carries on to its own end without looking.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "expr/parser.h"
#include "sql/syntax.h"
#include "sql/trees.h"

namespace weir::sql {

// Something that SQL has and Weir does not.
struct Lacking {
  std::string_view phrase;  // The tokens that begin it, with spaces between them.
  std::string_view name;
  std::string_view mend;
};

class Reader final : public expr::Dialect {
 public:
  Reader(expr::TokenStream& tokens, Statement& statement)
      : tokens_(tokens), statement_(statement) {}

  expr::TokenStream& tokens() const { return tokens_; }
  Statement& statement() const { return statement_; }
  std::size_t offset() const { return tokens_.peek().offset; }

  // Each `phrase` is words and symbols, with spaces between them.
  bool at(std::string_view phrase) const;
  bool accept(std::string_view phrase);
  void expect(std::string_view phrase);
  // Fails if one of them is next.
  void refuse(std::span<const Lacking> all);
  void refuse(const Lacking& one) { refuse({&one, 1}); }

  bool at_name() const;
  Word name(std::string_view wanted);
  // With or without AS. The text is empty if there is none.
  Word alias();
  Duration duration();
  Duration period();  // Above 0.
  Node expression();
  std::vector<Node> expressions();
  std::vector<Node> partition_by();
  Node order_by();
  // The brackets after OVER.
  Over over();

  // Where OVER goes from here on; null where it has no place. Returns the place before.
  std::vector<Over>* collect_overs(std::vector<Over>* overs);
  // Brackets around queries are counted, so that recursion has a limit.
  void descend();
  void ascend() { --depth_; }

  void before_value() override;
  Node after_call(Node call) override;

 private:
  plan::PerRecordWindow frame();

  expr::TokenStream& tokens_;
  Statement& statement_;
  std::vector<Over>* overs_ = nullptr;
  std::size_t depth_ = 0;
};

Query read_query(Reader& reader);
void read_from(Reader& reader, Select& select);
Recognize read_recognize(Reader& reader);

}  // namespace weir::sql
