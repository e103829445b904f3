// A file and those that it includes, as one tree.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/node.h"
#include "config/report.h"

namespace weir::config {

struct Gathered {
  const Node* root = nullptr;        // A map of known keys, with no `include` or `plugins`.
  bool complete = true;              // False if a part that may define names was unreadable.
  std::vector<const Node*> plugins;  // What the files list there.
};

struct MainFile {
  std::string path;
  std::optional<std::string_view> text;  // Stands for its content.
  std::string encoding;                  // As for `load_file`.
  // The text is a Plan::expanded. That is taken as it is, since the environment may have put any
  // bytes into it.
  bool is_saved = false;
};

// A file's own sections come before those of the files that it includes, and a file is read only
// once for each set of values that it is included `with`.
Gathered gather_files(const MainFile& main, Documents& documents, Report& report);

}  // namespace weir::config
