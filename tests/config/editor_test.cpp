#include "config/editor.h"

#include <doctest/doctest.h>

#include <string>

#include "config/keys.h"
#include "plan/table_rows.h"

namespace weir::config {
namespace {

TEST_CASE("the editor takes the keys that are marked safe, and no others") {
  const std::string safe_text =
      "sources: {s: {topic: 'in/{device}'}}\n"
      "pipelines: {p: {from: s, steps: [alert: {when: x > 1, repeat: 1h}], to: out}}\n";
  const Loaded loaded = load_from_editor(safe_text);
  REQUIRE(loaded.plan);
  CHECK(load_from_editor(text_for_editor(*loaded.plan)).plan);

  for (const char* text :
       {"include: more.yaml", "failover: {topic: pair}", "brokers: {b: {username: me}}",
        "tables: {t: {key: id, file: t.csv}}", "pipelines: {p: {from: s, to: [out, file: f]}}"}) {
    const std::string said = format_diagnostics(load_from_editor(text).diagnostics);
    CHECK_MESSAGE(said.find("cannot be used in the editor") != std::string::npos, said);
  }
}

TEST_CASE("a table's columns and booleans come back from the saved configuration and a draft") {
  const Loaded loaded = load_text(
      "tables: {t: {key: id, rows: [{id: 1, a: true, b: 'true'}], columns: {wait: "
      "{type: duration, min: 1m, choices: [5m, 1h], default: 1h, editable: true}}}}");
  REQUIRE(loaded.plan);
  const plan::Table& table = loaded.plan->tables.at(0);
  for (const Loaded& again :
       {load_text(loaded.plan->expanded), load_from_editor(text_for_editor(*loaded.plan))}) {
    REQUIRE_MESSAGE(again.plan, format_diagnostics(again.diagnostics));
    CHECK(again.plan->tables.at(0).rows->bytes() == table.rows->bytes());
    const plan::Column& column = again.plan->tables.at(0).columns.at(0);
    CHECK(column.editable);
    CHECK(column.choices.size() == 2);
    CHECK(column.fallback->get() == Value::integer(3600));
  }
}

TEST_CASE("no key that names a file is marked safe") {
  for (const Keys* section : all_sections()) {
    for (const Key& key : section->keys) {
      CHECK_MESSAGE((!key.safe || key.takes != Takes::kFile), std::string(key.name));
    }
  }
}

}  // namespace
}  // namespace weir::config
