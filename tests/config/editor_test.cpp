#include "config/editor.h"

#include <absl/strings/str_replace.h>
#include <doctest/doctest.h>

#include <string>

#include "config/keys.h"
#include "config/yaml_text.h"
#include "plan/table_rows.h"

namespace weir::config {
namespace {

constexpr std::string_view kRunningForDrafts = R"(
brokers: {local: {url: 'mqtt://gateway', username: me, password: hush}}
sources: {s: {topic: 'in/{device}'}}
tables:
  t:
    key: id
    rows: [{id: 1, a: true, b: 'true', c: '007', d: 'x, y', e: null, f: '$${NAME}'}]
    columns: {wait: {type: duration, min: 1m, choices: [5m, 1h], default: 1h, editable: true}}
pipelines:
  p: {from: s, steps: [alert: {when: x > 1, repeat: 1h}], to: {topic: out, retain: false}}
  q:
    sql: |
      SELECT device, x
        FROM s
)";

TEST_CASE("an unedited draft changes nothing, and holds nothing of the brokers") {
  const Loaded running = load_text(kRunningForDrafts);
  REQUIRE_MESSAGE(running.plan, format_diagnostics(running.diagnostics));
  const std::string text = text_for_editor(*running.plan);
  CHECK(text.find("brokers") == std::string::npos);
  CHECK(text.find("sql: |\n      SELECT device, x\n        FROM s\n") != std::string::npos);

  const LoadedDraft draft = load_draft(text, *running.plan);
  REQUIRE_MESSAGE(draft.loaded.plan, format_diagnostics(draft.loaded.diagnostics));
  CHECK(draft.changes.empty());
  CHECK(draft.drop_in.empty());
  CHECK(draft.loaded.plan->brokers.at(0).name == "local");
  const plan::Table& table = draft.loaded.plan->tables.at(0);
  CHECK(table.rows->bytes() == running.plan->tables.at(0).rows->bytes());
  CHECK(table.columns.at(0).editable);
  CHECK(table.columns.at(0).fallback->get() == Value::integer(3600));
}

TEST_CASE("a draft's file amends only the keys that changed, and keeps comments") {
  const Loaded running = load_text(kRunningForDrafts);
  std::string text = absl::StrReplaceAll(text_for_editor(*running.plan), {{"x > 1", "x > 2 # Up"}});
  text = text.substr(0, text.find("  q:")) + "  # New\n  r: {from: s, to: copy}\n";
  const LoadedDraft draft = load_draft(text, *running.plan);
  CHECK(draft.drop_in.substr(draft.drop_in.find('\n')) == R"(

pipelines:
  # New
  r: {from: s, to: copy}

amend:
  pipelines:
    p:
      steps:
        - alert:
            when: x > 2 # Up
            repeat: 1h
    q: null
)");
}

TEST_CASE("the editor takes the keys that are marked safe, and no others") {
  const Loaded running = load_text("");
  for (const char* text :
       {"include: more.yaml", "failover: {topic: pair}", "brokers: {b: {username: me}}",
        "tables: {t: {key: id, file: t.csv}}", "amend: {tables: {t: {file: t.csv}}}"}) {
    const std::string said = format_diagnostics(load_draft(text, *running.plan).loaded.diagnostics);
    CHECK_MESSAGE(said.find("cannot be used in the editor") != std::string::npos, said);
  }
}

TEST_CASE("no key that names a file is marked safe") {
  for (const Keys* section : all_sections()) {
    for (const Key& key : section->keys) {
      CHECK_MESSAGE((!key.safe || key.takes != Takes::kFile), std::string(key.name));
    }
  }
}

TEST_CASE("an addition takes the layout of its section, and leaves the rest alone") {
  for (const auto& [before, after] : std::to_array<std::pair<std::string, std::string>>({
           {"", "tests:\n  - a: 1\n    b: 2\n"},
           {"# tests:", "# tests:\n\ntests:\n  - a: 1\n    b: 2\n"},
           {"tests: # None\nx: 1\n", "tests: # None\n  - a: 1\n    b: 2\nx: 1\n"},
           {"tests: [] # None\n", "tests: # None\n  - a: 1\n    b: 2\n"},
           {"'tests': ~", "'tests':\n  - a: 1\n    b: 2\n"},
           {"tests:\n- c: 3\n\n# X\nx: 1\n", "tests:\n- c: 3\n- a: 1\n  b: 2\n\n# X\nx: 1\n"},
           {"tests:\n    - c: 3\n", "tests:\n    - c: 3\n    - a: 1\n      b: 2\n"},
           {" x: 1\n", " x: 1\n\n tests:\n   - a: 1\n     b: 2\n"},
           {"tests: [c]\n", "tests: [{a: 1, b: 2}, c]\n"},
           {"{x: 1}\n", "{tests: [{a: 1, b: 2}], x: 1}\n"},
       })) {
    const Result<std::string> added = add_to_sections(before, "tests:\n  - a: 1\n    b: 2\n");
    CHECK((added ? *added : added.error().message) == after);
  }
  CHECK_FALSE(add_to_sections("tests: text\n", "tests:\n  - a\n"));
  CHECK_FALSE(add_to_sections("tests: [\n", "tests:\n  - a\n"));
  CHECK_FALSE(add_to_sections("sources:\n  a: 1\n", "sources:\n  a: 2\n"));
}

}  // namespace
}  // namespace weir::config
