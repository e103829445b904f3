#include "control/candidate.h"

#include <absl/strings/escaping.h>

#include <utility>

#include "base/json_writer.h"
#include "base/value_text.h"
#include "config/plugins.h"
#include "plan/table_rows.h"

namespace weir::control {
namespace {

Status take_candidate_rows(Value encoded, plan::Table& table) {
  std::string bytes;
  if (!absl::Base64Unescape(to_text(encoded), &bytes)) {
    return Error{"the rows of the table `" + table.name + "` are damaged"};
  }
  Result<plan::TableRows> rows = plan::TableRows::decode(bytes, table.key);
  if (!rows) {
    return rows.error();
  }
  table.rows = std::make_shared<const plan::TableRows>(std::move(*rows));
  return {};
}

void name_candidate_tests(Value tests, plan::Plan& plan) {
  if (!tests.is(Type::kList) || tests.as_list().size() != plan.tests.size()) {
    return;
  }
  for (std::size_t i = 0; i < plan.tests.size(); ++i) {
    plan.tests[i].name = to_text(tests.as_list()[i].member("name"));
    plan.tests[i].place = to_text(tests.as_list()[i].member("place"));
  }
}

}  // namespace

std::string candidate_json(const config::Loaded& loaded) {
  const plan::Plan& plan = *loaded.plan;
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("configuration").text(plan.expanded + loaded.expanded_tests);
  json.key("command_topics").begin_object();
  for (const plan::Broker& broker : plan.brokers) {
    json.key(broker.name).text(broker.command_topic);
  }
  json.end_object();
  json.key("tables").begin_object();
  for (const plan::Table& table : plan.tables) {
    if (table.kind != plan::Table::Kind::kRows && table.rows) {
      json.key(table.name).text(absl::Base64Escape(std::string(table.rows->bytes())));
    }
  }
  json.end_object();
  json.key("tests").begin_list();
  for (const plan::TestCase& test : plan.tests) {
    json.begin_object();
    json.key("name").text(test.name);
    json.key("place").text(test.place);
    json.end_object();
  }
  json.end_list();
  json.end_object();
  return text;
}

Result<std::shared_ptr<const plan::Plan>> read_candidate(Value candidate,
                                                         const std::string& state_folder) {
  if (!candidate.member("configuration").is(Type::kText)) {
    return Error{"the daemon is of an earlier release; restart it"};
  }
  const config::Loaded loaded =
      config::load_saved(candidate.member("configuration").as_text(), state_folder);
  if (!loaded.plan) {
    return Error{loaded.diagnostics.front().message};
  }
  auto plan = std::make_shared<plan::Plan>(*loaded.plan);
  for (plan::Broker& broker : plan->brokers) {
    const Value topic = candidate.member("command_topics").member(broker.name);
    broker.command_topic = topic.is_null() ? "" : to_text(topic);
  }
  for (plan::Table& table : plan->tables) {
    const Value rows = candidate.member("tables").member(table.name);
    if (const Status taken = rows.is_null() ? Status() : take_candidate_rows(rows, table); !taken) {
      return taken.error();
    }
  }
  name_candidate_tests(candidate.member("tests"), *plan);
  return std::shared_ptr<const plan::Plan>(std::move(plan));
}

}  // namespace weir::control
