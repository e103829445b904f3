#include "config/yaml.h"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/node/node.h>  // Or the linter takes its forward declaration for our Node.
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "config/yaml_hints.h"

namespace weir::config {
namespace {

constexpr std::size_t kMostAliased = 4 * plan::kMiB;
constexpr std::size_t kNodeWeight = 8;

// Thrown through yaml-cpp, which has no other way to be stopped.
struct Refusal : std::exception {
  explicit Refusal(expr::SyntaxError why) : problem(std::move(why)) {}

  expr::SyntaxError problem;
};

// A node, and how large it would be with its aliases written out.
struct Built {
  Node* node = nullptr;
  std::size_t weight = kNodeWeight;
  std::size_t height = 1;
};

class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(const File& file, Documents& documents, Report& report, std::size_t& aliased)
      : file_(file), documents_(documents), report_(report), aliased_(aliased) {}

  const Node* root() const { return root_; }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // The mark of an empty value is that of whatever follows it.
    const std::size_t at = past_anchor(mark);
    const std::string_view word = source(at).substr(0, source(at).find_first_of(" \t\n,]}"));
    const bool spelt = word == "~" || word == "null" || word == "Null" || word == "NULL" ||
                       (expects_key() && word.starts_with("null:"));
    const Node* key = open_.empty() ? nullptr : open_.back().key;
    Node& node = documents_.add_node(Node::Kind::kNull,
                                     !spelt && key != nullptr ? key->place : Place{&file_, at});
    node.text = spelt ? "null" : "";
    attach({&node}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto at = static_cast<std::size_t>(mark.pos);
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw Refusal({at, "this alias is inside its own anchor"});
    }
    aliased_ += found->second.weight;
    if (aliased_ > kMostAliased) {
      throw Refusal({at, "the aliases stand for more than 4 MiB of YAML", "repeat less"});
    }
    check_depth(at, found->second.height);
    attach(found->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node& node = begin(Node::Kind::kScalar, mark, tag);
    node.quoted = tag == "!";
    node.text = value;
    const std::string_view written = source(node.place.offset);
    if ((written.starts_with('"') || written.starts_with('\'')) && !quote_is_closed(written)) {
      throw Refusal({node.place.offset, "this quote is never closed"});
    }
    if (auto substituted = substitute(value, file_.variables, !documents_.from_editor())) {
      node.text = std::move(substituted->text);
      node.splices = std::move(substituted->splices);
    } else {
      report_.error(node, substituted.error());
      node.kind = Node::Kind::kBroken;
    }
    if (!file_.variables.empty() && node.text.size() > value.size()) {
      aliased_ += node.text.size() - value.size();
      if (aliased_ > kMostAliased) {
        throw Refusal({node.place.offset, "`with` and aliases stand for more than 4 MiB of YAML"});
      }
    }
    attach({&node, kNodeWeight + node.text.size()}, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({.built = {&begin(Node::Kind::kList, mark, tag)}, .anchor = anchor});
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back(
        {.built = {&begin(Node::Kind::kMap, mark, tag)}, .anchor = anchor, .map = true});
  }

  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  // A list or map that has not ended yet.
  struct Open {
    Built built;
    YAML::anchor_t anchor = YAML::NullAnchor;
    bool map = false;
    const Node* key = nullptr;  // In a map, the key whose value comes next.
    std::set<std::string_view> names;
    std::vector<Node::Entry> merged;
  };

  std::string_view source(std::size_t offset) const {
    return std::string_view(file_.text).substr(std::min(offset, file_.text.size()));
  }

  bool expects_key() const {
    return !open_.empty() && open_.back().map && open_.back().key == nullptr;
  }

  std::size_t past_anchor(const YAML::Mark& mark) const {
    const std::string& text = file_.text;
    auto at = static_cast<std::size_t>(mark.pos);
    if (source(at).starts_with('&')) {
      at = text.find_first_not_of(" \t\n", text.find_first_of(" \t\n,]}", at));
    }
    return std::min(at, text.size());
  }

  void check_depth(std::size_t offset, std::size_t height) const {
    if (open_.size() + height > kDeepestNesting) {
      throw Refusal({offset, "the file is nested too deeply"});
    }
  }

  Node& begin(Node::Kind kind, const YAML::Mark& mark, const std::string& tag) {
    Node& node = documents_.add_node(kind, {&file_, past_anchor(mark)});
    check_depth(node.place.offset, 1);
    if (tag != "?" && source(node.place.offset).starts_with('!')) {
      report_.error(node, "YAML reads ! as the start of a tag, and Weir has no tags",
                    "write `not` to negate a condition, or put the value in quotes");
      node.kind = Node::Kind::kBroken;
    }
    return node;
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    // Merged entries come first, as they are written; the map's own win.
    std::vector<Node::Entry>& entries = done.built.node->entries;
    std::erase_if(done.merged, [&](const Node::Entry& entry) {
      return !done.names.insert(entry.key->text).second;
    });
    entries.insert(entries.begin(), done.merged.begin(), done.merged.end());
    attach(done.built, done.anchor);
  }

  void attach(const Built& built, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      anchors_[anchor] = built;
    }
    if (open_.empty()) {
      root_ = built.node;
      return;
    }
    Open& parent = open_.back();
    parent.built.weight += built.weight;
    parent.built.height = std::max(parent.built.height, built.height + 1);
    if (!parent.map) {
      parent.built.node->items.push_back(built.node);
    } else if (parent.key == nullptr) {
      parent.key = built.node;
    } else {
      add_entry(parent, *std::exchange(parent.key, nullptr), *built.node);
    }
  }

  void add_entry(Open& map, const Node& key, const Node& value) {
    if (key.is(Node::Kind::kBroken)) {
      return;
    }
    if (key.text.empty()) {
      // An unquoted template gets here: `{{x}}`, or `{x} y` in a list.
      const bool brace = key.is(Node::Kind::kMap);
      report_.error(key, std::string(brace ? kUnquotedBrace : "a key must be a name"),
                    std::string(brace ? kQuoteIt : ""));
      map.built.node->kind = Node::Kind::kBroken;
    } else if (key.text == "<<" && !key.quoted && key.splices.empty()) {
      merge(map, key, value);
    } else if (map.names.insert(key.text).second) {
      map.built.node->entries.push_back({&key, &value});
    } else {
      report_.error(key, fmt::format("the key `{}` is repeated", key.text),
                    "remove or rename one of the two");
    }
  }

  void merge(Open& map, const Node& key, const Node& value) {
    for (const Node* other : value.is(Node::Kind::kList) ? value.items : std::vector{&value}) {
      if (other->is(Node::Kind::kMap)) {
        map.merged.insert(map.merged.end(), other->entries.begin(), other->entries.end());
      } else {
        report_.error(key, "`<<` takes a map, or a list of maps", "write `<<: *anchor`");
      }
    }
  }

  const File& file_;
  Documents& documents_;
  Report& report_;
  std::size_t& aliased_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Built> anchors_;
  const Node* root_ = nullptr;
};

Result<const Node*, expr::SyntaxError> build_tree(const std::string& text, TreeBuilder& builder) {
  if (std::optional<expr::SyntaxError> problem = screen_yaml(text)) {
    return *problem;
  }
  try {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    parser.HandleNextDocument(builder);
    const Node* root = builder.root();
    // A closing `---` is harmless.
    if (parser.HandleNextDocument(builder) && (parser || !builder.root()->is(Node::Kind::kNull))) {
      return expr::SyntaxError{builder.root()->place.offset, "a second YAML document starts here",
                               "check the indentation, and remove any `---` between sections"};
    }
    return root;
  } catch (const Refusal& refusal) {
    return refusal.problem;
  } catch (const YAML::Exception& error) {
    return explain_yaml_error(text, static_cast<std::size_t>(error.mark.pos), error.msg);
  }
}

}  // namespace

const Node* YamlParser::parse(const File& file) {
  TreeBuilder builder(file, documents_, report_, aliased_);
  const auto root = build_tree(file.text, builder);
  if (!root) {
    report_.error(Place{&file, root.error().offset}, root.error().message, root.error().mend);
    return nullptr;
  }
  return *root != nullptr ? *root : &documents_.add_node(Node::Kind::kNull, {&file, 0});
}

}  // namespace weir::config
