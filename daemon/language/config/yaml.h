// A file's text to nodes. The only part that sees yaml-cpp.
#pragma once

#include <cstddef>

#include "config/node.h"
#include "config/report.h"

namespace weir::config {

class YamlParser {
 public:
  YamlParser(Documents& documents, Report& report) : documents_(documents), report_(report) {}

  // Null, after reporting why, if the file is not YAML or is beyond the limits.
  const Node* parse(const File& file);

 private:
  Documents& documents_;
  Report& report_;
  std::size_t aliased_ = 0;  // Roughly the bytes that aliases and `with` have added, in all files.
};

}  // namespace weir::config
