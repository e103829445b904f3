#include "cli/configuration.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "cli/output.h"
#include "config/plugins.h"
#include "table/read.h"

namespace weir::cli {
namespace {

bool tests_need(const plan::Plan& plan, const std::string& table) {
  return std::ranges::any_of(plan.tests, [&](const plan::TestCase& test) {
    return std::ranges::none_of(test.tables, [&](const plan::TestCase::Rows& given) {
      return plan.tables[given.table].name == table;
    });
  });
}

config::Loaded with_tables(config::Loaded loaded, const std::string& file, BrokenTables broken) {
  if (!loaded.plan) {
    return loaded;
  }
  std::vector<table::Problem> problems;
  std::vector<table::Problem> warnings;
  loaded.plan = table::read_all(loaded.plan, problems, warnings);
  for (const table::Problem& warning : warnings) {
    loaded.diagnostics.push_back(
        {.level = config::Diagnostic::Level::kWarning,
         .file = file,
         .message = "the table `" + warning.table + "`: " + warning.message});
  }
  if (broken == BrokenTables::kRefuseIfTested) {
    std::erase_if(problems, [&](const table::Problem& each) {
      return !tests_need(*loaded.plan, each.table);
    });
  }
  if (broken != BrokenTables::kLeaveUnread) {
    for (const table::Problem& problem : problems) {
      loaded.plan = nullptr;
      loaded.diagnostics.push_back(
          {.file = file,
           .message = "the table `" + problem.table + "` cannot be read: " + problem.message});
    }
  }
  return loaded;
}

config::Loaded load_named(const Arguments& arguments) {
  const std::string file = arguments.value(kConfigOption);
  config::Loaded loaded = config::load_file(file, arguments.value(kEncodingOption));
  std::error_code failure;
  if (!loaded.diagnostics.empty() && !arguments.has(kConfigOption) &&
      !std::filesystem::exists(file, failure) && !failure) {
    loaded.diagnostics.front().mend = "name your configuration with -c FILE";
  }
  return loaded;
}

}  // namespace

config::Loaded load_with_tables(const Arguments& arguments, BrokenTables broken,
                                const plan::Plan* earlier) {
  const std::string file = arguments.value(kConfigOption);
  return with_tables(earlier != nullptr ? config::load_with_plugins_of(
                                              file, arguments.value(kEncodingOption), *earlier)
                                        : load_named(arguments),
                     file, broken);
}

std::shared_ptr<const plan::Plan> load_configuration(const Arguments& arguments,
                                                     BrokenTables broken) {
  return complete_configuration(load_named(arguments), arguments, broken);
}

std::shared_ptr<const plan::Plan> complete_configuration(config::Loaded loaded,
                                                         const Arguments& arguments,
                                                         BrokenTables broken) {
  loaded = with_tables(std::move(loaded), arguments.value(kConfigOption), broken);
  if (!loaded.diagnostics.empty()) {
    print_aside(config::format_diagnostics(loaded.diagnostics));
  }
  return loaded.plan;
}

}  // namespace weir::cli
