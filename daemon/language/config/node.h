// YAML as the readers see it: aliases, `<<` and `${NAME}` are resolved, and each node knows its
// place. An alias shares its anchor's node, so a tree takes no more memory than its text suggests.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "config/environment.h"

namespace weir::config {

struct File;

struct Place {
  const File* file = nullptr;
  std::size_t offset = std::string::npos;  // `npos` for the file as a whole.
};

// One reading of a file. A file that is included with different values is read once for each.
struct File {
  std::string path;
  std::string text;       // With no byte order mark, and only `\n` between lines.
  std::size_t order = 0;  // In which the files were read.
  Variables variables;
  Place included_at;  // Only if it has variables.

  // Such as `sites.yaml:3:5 from weir.yaml:9:5`, or empty. It names no value, as one may be secret.
  std::string inclusion_text() const;
};

struct Node {
  // A broken node has been reported already, so readers pass over it in silence.
  enum class Kind : std::uint8_t { kNull, kScalar, kList, kMap, kBroken };

  struct Entry {
    const Node* key = nullptr;  // A scalar, unique in its map.
    const Node* value = nullptr;
  };

  Kind kind = Kind::kNull;
  std::size_t id = 0;
  Place place;       // Past any anchor.
  std::string text;  // A scalar's; `null` for a null that is spelt out.
  bool quoted = false;
  std::vector<Splice> splices;
  std::vector<const Node*> items;
  std::vector<Entry> entries;

  bool is(Kind wanted) const { return kind == wanted; }
  // Where the byte at `offset` of a scalar's text was written.
  Place place_of(std::size_t offset) const;
};

// Owns every file and node of one configuration.
class Documents {
 public:
  // A configuration from the editor (see editor.h) sees no environment and holds only safe keys.
  explicit Documents(bool from_editor = false) : from_editor_(from_editor) {}

  bool from_editor() const { return from_editor_; }
  const File& add_file(std::string path, std::string text, Variables variables = {},
                       Place included_at = {});
  Node& add_node(Node::Kind kind, Place place);
  const Node& node(std::size_t id) const { return nodes_.at(id); }
  std::size_t size() const { return nodes_.size(); }

 private:
  bool from_editor_;
  std::deque<File> files_;
  std::deque<Node> nodes_;
};

}  // namespace weir::config
