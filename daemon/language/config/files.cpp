#include "config/files.h"

#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <system_error>

#include "base/encoding.h"
#include "config/amend.h"
#include "config/readers.h"
#include "config/section.h"
#include "config/values.h"
#include "config/yaml.h"
#include "config/yaml_text.h"

namespace weir::config {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestFile = 4 * plan::kMiB;
constexpr std::size_t kDeepestInclude = 32;
// Files that are included `with` values can be read any number of times, so their sum is bounded.
constexpr std::size_t kMostIncludedBytes = 16 * plan::kMiB;
constexpr std::size_t kInclusionWeight = 1024;

constexpr auto kIncludeKeys = std::to_array<Key>({
    {"file", kText, "", "A file, a folder or a glob"},
    {"with", kFields, "", "Values for `${name}` in that file, ahead of the environment"},
});

// None after an error. Any of the values may be a secret under a harmless name.
std::optional<Variables> read_variables(const Section& entry) {
  const Section::Given* with = entry.find("with");
  if (with == nullptr) {
    return Variables();
  }
  Report& report = entry.report();
  if (!with->value->is(Node::Kind::kMap)) {
    report.hide(with->value->place);
    report_mismatch(*with->value, "a map of names to values", report);
    return std::nullopt;
  }
  Variables variables;
  for (const auto& [name, value] : with->value->entries) {
    report.hide(value->place);
    if (!is_variable_name(name->text)) {
      report.error(*name, "a variable's name has only letters, digits and _, and no digit first");
    } else if (expect_scalar(*value, fmt::format("text for `{}`", name->text), report)) {
      variables.emplace(name->text, value->text);
    }
  }
  return variables.size() == with->value->entries.size() ? std::optional(variables) : std::nullopt;
}

bool mentions_variable(std::string_view text, const std::string& name) {
  return text.find("${" + name + "}") != std::string_view::npos ||
         text.find("${" + name + ":-") != std::string_view::npos;
}

// A misspelt name would silently leave the file with its default.
void warn_of_unused_variables(const Section& entry, std::span<const File* const> files) {
  const Section::Given* with = entry.find("with");
  if (with == nullptr || files.empty()) {
    return;
  }
  for (const Node::Entry& variable : with->value->entries) {
    const std::string& name = variable.key->text;
    if (std::ranges::none_of(
            files, [&](const File* file) { return mentions_variable(file->text, name); })) {
      entry.report().warn(*variable.key, fmt::format("the included file has no ${{{}}}", name),
                          "mend the name, or remove it");
    }
  }
}

Result<std::string> read_whole_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 4096> block{};
  while (file && text.size() <= kLargestFile) {
    file.read(block.data(), block.size());
    text.append(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (text.size() > kLargestFile) {
    return Error{"it is larger than 4 MiB"};
  }
  if (!file.eof()) {
    return Error{std::generic_category().message(errno)};
  }
  return text;
}

Result<std::vector<std::string>> expand_glob(const fs::path& folder, const std::string& pattern) {
  if (pattern.find_first_of("*?[") == std::string::npos) {
    return std::vector{(folder / pattern).string()};
  }
  std::string literal_folder;
  for (const char c : folder.string()) {
    if (std::string_view("*?[\\").find(c) != std::string_view::npos) {
      literal_folder += '\\';
    }
    literal_folder += c;
  }
  const auto must_stop = [](const char* /*path*/, int error) {
    return error == ENOENT || error == ENOTDIR ? 0 : 1;
  };
  glob_t found{};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only with GLOB_TILDE, or while the locale changes.
  const int outcome = glob((fs::path(literal_folder) / pattern).c_str(), GLOB_NOSORT | GLOB_MARK,
                           must_stop, &found);
  const std::span matches(found.gl_pathv, found.gl_pathc);
  std::vector<std::string> paths(matches.begin(), matches.end());
  globfree(&found);
  if (outcome != 0 && outcome != GLOB_NOMATCH) {
    return Error{fmt::format("cannot list the files for `{}`: a folder is unreadable", pattern)};
  }
  std::erase_if(paths, [](const std::string& path) { return path.ends_with('/'); });
  return paths;
}

// A folder, `*.yaml` and `*.yml` each name the files of both endings, since a skipped file's rules
// would never run. They are sorted by bytes, so that the locale does not decide the order.
Result<std::vector<std::string>> files_named(const fs::path& folder, const std::string& pattern) {
  std::vector<std::string> patterns{pattern};
  std::error_code unknown;
  const bool is_folder = !pattern.empty() && fs::is_directory(folder / pattern, unknown);
  if (is_folder || pattern.ends_with("/*.yaml") || pattern.ends_with("/*.yml")) {
    const fs::path inner = is_folder ? fs::path(pattern) : fs::path(pattern).parent_path();
    patterns = {(inner / "*.yaml").string(), (inner / "*.yml").string()};
  }
  std::vector<std::string> paths;
  for (const std::string& each : patterns) {
    const auto found = expand_glob(folder, each);
    if (!found) {
      return found.error();
    }
    paths.insert(paths.end(), found->begin(), found->end());
  }
  std::ranges::sort(paths);
  return paths;
}

class Gatherer {
 public:
  Gatherer(const MainFile& main, Documents& documents, Report& report)
      : main_(main), documents_(documents), report_(report), parser_(documents, report) {}

  Gathered run() {
    const Result<std::string> content = read_main();
    const File& file = documents_.add_file(main_.path, content ? *content : "");
    root_ = &documents_.add_node(Node::Kind::kMap, {&file, 0});
    if (content) {
      is_new(main_.path, {});
      add(file, 0);
    } else {
      report_.error(Place{&file}, "cannot read the file: " + content.error().message);
    }
    return {root_, complete_, plugins_};
  }

 private:
  Result<std::string> read_main() const {
    if (!main_.text) {
      return read(main_.path);
    }
    return main_.is_saved ? std::string(*main_.text) : decode_text(*main_.text);
  }

  // One option serves all the files and a replay's inputs, so it leaves alone a file in UTF-8.
  Result<std::string> read(const std::string& path) const {
    const Result<std::string> bytes = read_whole_file(path);
    if (!bytes) {
      return bytes.error();
    }
    const Result<std::string> text = decode_text(*bytes);
    return text ? text : decode_text(*bytes, {main_.encoding});
  }

  bool is_new(const std::string& path, const Variables& variables) {
    std::error_code failure;
    const fs::path real = fs::weakly_canonical(path, failure);
    return seen_.emplace(failure ? path : real.string(), variables).second;
  }

  void fail(const Node& node, std::string message) {
    report_.error(node, std::move(message));
    complete_ = false;
  }

  void add(const File& file, std::size_t depth) {
    const Node* top = parser_.parse(file);
    if (top == nullptr) {
      complete_ = false;
      return;
    }
    const Section section(*top, kFileSection, report_);
    complete_ = complete_ && section.understood();
    for (const Section& amendments : section.sections("amend")) {
      for (const Section::Given& given : amendments.given()) {
        amend_section(given);
      }
    }
    for (const Section::Given& given : section.given()) {
      if (given.key->section != nullptr && given.key->section != &kIncludeSection &&
          given.key->section != &kAmendSection && !given.value->is(Node::Kind::kNull)) {
        join(given);
      }
    }
    std::ranges::copy_if(section.items("plugins"), std::back_inserter(plugins_),
                         [](const Node* place) { return !place->is(Node::Kind::kNull); });
    for (const Node* entry : section.items("include")) {
      if (!entry->is(Node::Kind::kNull)) {
        include(Section(*entry, kIncludeSection, report_), depth);
      }
    }
  }

  void include(const Section& entry, std::size_t depth) {
    const std::optional<Variables> variables = read_variables(entry);
    const Section::Given* given = entry.find("file");
    if (!entry.understood() || !variables || given == nullptr ||
        !expect_scalar(*given->value, "a file or a glob", report_)) {
      complete_ = false;
      return;
    }
    const Node& pattern = *given->value;
    const auto paths = files_named(fs::path(pattern.place.file->path).parent_path(), pattern.text);
    if (!paths || depth >= kDeepestInclude) {
      fail(pattern, paths ? "includes are nested too deeply" : paths.error().message);
      return;
    }
    std::vector<const File*> files;
    for (const std::string& path : *paths) {
      if (const File* file = open(path, pattern, *variables, entry.title().place)) {
        files.push_back(file);
        add(*file, depth + 1);
      }
    }
    warn_of_unused_variables(entry, files);
  }

  // Null if it has been read before, or cannot be.
  const File* open(const std::string& path, const Node& pattern, const Variables& variables,
                   Place entry) {
    if (!is_new(path, variables)) {
      if (!variables.empty() && entry.file->variables.empty()) {
        report_.warn(pattern, "this file has been included with the same values, and is read once",
                     "change the values, or remove this entry");
      }
      return nullptr;
    }
    const Result<std::string> content = read(path);
    if (!content) {
      fail(pattern, fmt::format("cannot read {}: {}", path, content.error().message));
      return nullptr;
    }
    if (variables.empty()) {
      return &documents_.add_file(path, *content);
    }
    if (included_bytes_ + kInclusionWeight + content->size() > kMostIncludedBytes) {
      fail(pattern, "the files that are included `with` values come to more than 16 MiB");
      return nullptr;
    }
    included_bytes_ += kInclusionWeight + content->size();
    return &documents_.add_file(path, *content, variables, entry);
  }

  void amend_section(const Section::Given& given) {
    if (!given.value->is(Node::Kind::kMap) && !given.value->is(Node::Kind::kNull)) {
      report_mismatch(*given.value, "a map of names", report_);
    }
    const auto found = sections_.find(given.key->name);
    Node& whole = found != sections_.end()
                      ? *found->second
                      : documents_.add_node(Node::Kind::kMap, given.value->place);
    for (const Node::Entry& entry : given.value->entries) {
      amend(whole, given.key->name, entry, documents_, report_);
      if (find_entry(whole, entry.key->text) == nullptr) {
        names_.erase({whole.id, entry.key->text});
      }
    }
  }

  // Adds one file's part of a top-level section to the whole.
  void join(const Section::Given& given) {
    const Node& part = *given.value;
    const bool is_list = given.key->takes == Takes::kList;
    if (!part.is(is_list ? Node::Kind::kList : Node::Kind::kMap)) {
      report_mismatch(part, is_list ? "a list" : "a map", report_,
                      given.key->takes == Takes::kNamed
                          ? "give each one a name: `NAME:` on a line of its own, with no `- `"
                          : "");
      complete_ = false;
      return;
    }
    Node*& whole = sections_[given.key->name];
    if (whole == nullptr) {
      Node& name = documents_.add_node(Node::Kind::kScalar, given.name->place);
      name.text = given.key->name;
      whole = &documents_.add_node(part.kind, part.place);
      root_->entries.push_back({&name, whole});
    }
    whole->items.insert(whole->items.end(), part.items.begin(), part.items.end());
    for (const Node::Entry& entry : part.entries) {
      const auto [first, added] = names_.try_emplace({whole->id, entry.key->text}, entry.key);
      if (added) {
        whole->entries.push_back(entry);
      } else {
        report_repeat(*entry.key, *first->second->place.file, given.key->name);
      }
    }
  }

  void report_repeat(const Node& name, const File& earlier, std::string_view section) {
    const std::string inclusion = earlier.inclusion_text();
    report_.error(
        name,
        fmt::format("`{}` is repeated: {}{} has it under `{}` too", name.text, earlier.path,
                    inclusion.empty() ? "" : ", as included at " + inclusion + ",", section),
        earlier.path == name.place.file->path
            ? "put a variable into the name, or move it to a file that is read once"
            : "remove or rename one of the two");
  }

  const MainFile& main_;
  Documents& documents_;
  Report& report_;
  YamlParser parser_;
  Node* root_ = nullptr;
  std::map<std::string_view, Node*> sections_;
  std::map<std::pair<std::size_t, std::string_view>, const Node*> names_;  // By their section's id.
  std::set<std::pair<std::string, Variables>> seen_;
  std::size_t included_bytes_ = 0;
  std::vector<const Node*> plugins_;
  bool complete_ = true;
};

}  // namespace

constexpr Keys kIncludeSection{"include", "an `include`", kIncludeKeys, "file", "file"};

Gathered gather_files(const MainFile& main, Documents& documents, Report& report) {
  return Gatherer(main, documents, report).run();
}

}  // namespace weir::config
