// Collects the problems of one load.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "config/load.h"
#include "config/node.h"
#include "expr/syntax.h"
#include "plan/compile.h"

namespace weir::config {

class Report {
 public:
  void error(Place place, std::string message, std::string mend = {});
  void error(const Node& node, std::string message, std::string mend = {});
  void error(const Node& scalar, const expr::SyntaxError& problem);
  void warn(const Node& node, std::string message, std::string mend);
  // Ignores the problem if a reader has reported `origin`, as it then concerns only a stand-in.
  void add(const plan::Problem& problem, const Node& origin);

  // Blanks the line from here on, for a secret that cannot be told by its key.
  void hide(Place place) { hidden_.push_back(place); }

  bool has_errors() const { return has_errors_; }
  // In the order of the files and their lines, each once, however often its file was included.
  std::vector<Diagnostic> diagnostics() const;

 private:
  struct Item {
    Diagnostic::Level level = Diagnostic::Level::kError;
    const File* file = nullptr;
    std::string mend;
  };

  void add(Diagnostic::Level level, Place place, std::string message, std::string mend);
  void locate(Place place, Diagnostic& diagnostic) const;

  // By the file's order, the offset and the message.
  std::map<std::tuple<std::size_t, std::size_t, std::string>, Item> items_;
  std::set<std::size_t> faulty_nodes_;
  std::vector<Place> hidden_;
  bool has_errors_ = false;
  bool overflowed_ = false;
};

}  // namespace weir::config
