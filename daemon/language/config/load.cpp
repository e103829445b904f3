#include "config/load.h"

#include <algorithm>
#include <map>

#include "base/encoding.h"
#include "config/editor.h"
#include "config/files.h"
#include "config/own_alert.h"
#include "config/plugins.h"
#include "config/queries.h"
#include "config/read_inputs.h"
#include "config/read_plugins.h"
#include "config/step_kind.h"
#include "plan/compile.h"
#include "plan/destinations.h"
#include "plugin/input.h"
#include "plugin/output.h"
#include "plugin/trial.h"

namespace weir::config {
namespace {

constexpr const char* kSavedName = "the saved configuration";

MainFile saved_file(std::string_view expanded) {
  return {.path = kSavedName, .text = expanded, .is_saved = true};
}

void read_draft(const Section& file, plan::draft::Plan& draft, Queries& queries) {
  read_settings(file, draft.settings);
  for (const Section& failover : file.sections("failover")) {
    draft.settings.failover = read_failover(failover, draft);
  }
  for (const Section& source : file.sections("sources")) {
    draft.sources.push_back(read_source(source, draft));
  }
  for (const Section& table : file.sections("tables")) {
    draft.tables.push_back(read_table(table));
  }
  for (const Section& schedule : file.sections("schedules")) {
    draft.schedules.push_back(read_schedule(schedule));
  }
  for (const Section& pipeline : file.sections("pipelines")) {
    queries.read(pipeline, draft.pipelines.size());
    draft.pipelines.push_back(read_pipeline(pipeline, draft));
  }
  draft.contacts = read_contacts(file, draft);
  for (const Section& policy : file.sections("notify")) {
    draft.policies.push_back(read_policy(policy));
  }
  provide_status_topics(draft);
  for (const Section& test : file.sections("tests")) {
    draft.settings.tests.push_back(read_test(test, draft));
  }
}

void list_written_keys(const Node& root, plan::draft::Plan& draft) {
  std::string owner;
  const auto note = [&](const Keys& section, std::string_view name, const Node& at) {
    if (section.find(name) != nullptr) {
      draft.written_keys[owner].push_back({section.name, {std::string(name), at.id}});
    }
    return &section != &kFileSection;
  };
  for_each_key(root, kFileSection, note);
  for (const auto& [name, body] : root.entries) {
    const Keys* keys = kFileSection.find(name->text)->section;
    if (keys != &kSourceSection && keys != &kPipelineSection) {
      continue;
    }
    for (const Node::Entry& entry : body->entries) {
      owner = entry.key->text;
      for_each_key(*entry.value, *keys, note);
    }
  }
}

Registry registry_of(const Plugins& plugins, Place place, Report& report) {
  Registry all;
  for (auto each = plugins.begin(); each != plugins.end(); ++each) {
    const plugin::Plugin& added = **each;
    for (const plugin::PluginPtr& earlier : std::span(plugins.begin(), each)) {
      const Status apart =
          check_apart(added.library->manifest(), earlier->library->manifest(), earlier->path);
      if (!apart) {
        report.error(place, plugin::describe_refusal(added.path, apart.error()));
      }
    }
    all.functions.insert(added.registry.functions.begin(), added.registry.functions.end());
    all.aggregates.insert(added.registry.aggregates.begin(), added.registry.aggregates.end());
  }
  return all;
}

std::shared_ptr<const plan::Plan> own_plan();

// One load, from the files to the plan. What lies between is the choice of plugins.
struct Loading {
  explicit Loading(const MainFile& file, bool from_editor = false)
      : documents(from_editor), gathered(gather_files(file, documents, report)) {}

  Loaded finish(const Plugins& plugins, bool saved, const KnownModels& known = {}) {
    plan::draft::Plan draft{
        .settings = {.plugins = plugins}, .doubtful = !gathered.complete, .saved = saved};
    gathered.root = &read_inputs(*gathered.root, documents, report, draft.settings);
    const Section file(*gathered.root, kFileSection, report);
    Queries queries(documents, report);
    read_draft(file, draft, queries);
    Registry registry = registry_of(plugins, gathered.root->place, report);
    read_models(file, known, draft, registry);
    for (const plan::draft::Schedule& schedule : draft.schedules) {
      registry.schedules.push_back(schedule.settings.name);
    }
    queries.lower(draft, registry);
    if (revise) {
      revise(draft);
    }
    draft.flawed = report.has_errors();
    plan::Compiled compiled = plan::compile(draft, registry, compile_step);
    const auto report_all = [&](std::vector<plan::Problem> problems) {
      for (plan::Problem& problem : problems) {
        queries.locate(problem);
        report.add(problem, documents.node(problem.origin));
      }
    };
    report_all(std::move(compiled.problems));
    if (review && !report.has_errors()) {
      list_written_keys(*gathered.root, draft);
      report_all(review(draft, compiled.plan));
    }
    Loaded loaded{.diagnostics = report.diagnostics()};
    if (!report.has_errors()) {
      compiled.plan.expanded = write_expanded(*gathered.root, compiled.plan);
      compiled.plan.own = is_own ? nullptr : own_plan();
      loaded.plan = std::make_shared<const plan::Plan>(std::move(compiled.plan));
      loaded.expanded_tests = write_expanded_tests(*gathered.root);
    }
    return loaded;
  }

  Documents documents;
  Report report;
  Gathered gathered;
  Review review;
  bool is_own = false;
  Revision revise;
};

std::shared_ptr<const plan::Plan> own_plan() {
  static const std::shared_ptr<const plan::Plan> own = [] {
    Loading loading(saved_file(kOwnAlertYaml));
    loading.is_own = true;
    const Loaded loaded = loading.finish({}, true);
    check(loaded.plan != nullptr, "the built-in alert loads");
    return with_own_names(*loaded.plan);
  }();
  return own;
}

Loaded load(const MainFile& file, std::optional<std::string_view> query = std::nullopt,
            const Review& review = {}) {
  Loading loading(file);
  loading.review = review;
  if (query) {
    const Result<std::string> text = decode_text(*query);
    if (!text) {
      return {.diagnostics = {{.file = "<query>", .message = "it is not UTF-8"}}};
    }
    loading.gathered.root = &with_query(*loading.gathered.root, *text, loading.documents);
  }
  std::vector<std::string> asides;
  const auto finish = [&] {
    return loading.finish(choose_plugins(loading.gathered, loading.report, asides), false);
  };
  if (!file.text && needs_plugins(loading.gathered)) {
    if (const Status tried = plugin::try_in_child(finish); !tried) {
      return {.diagnostics = {{.file = file.path, .message = tried.error().message}}};
    }
  }
  Loaded loaded = finish();
  for (std::size_t i = 0; !loaded.plan && i < asides.size(); ++i) {
    loaded.diagnostics.push_back(
        {.level = Diagnostic::Level::kWarning, .file = file.path, .message = asides[i]});
  }
  return loaded;
}

// The same input on the plugins that `next` has.
Result<plugin::InputUse> carry_input(const plugin::InputUse& running, const plan::Plan& next) {
  for (const plugin::PluginPtr& each : next.plugins) {
    if (const auto found = each->inputs.find(running.kind->name); found != each->inputs.end()) {
      plugin::InputUse use = running;
      use.kind = found->second;
      std::string warning;
      if (const auto problems = use.check(warning); !problems.empty()) {
        return Error{problems.front().message};
      }
      if (use.topic != running.topic) {
        return Error{"the topic " + running.topic + " would change, which takes a reload"};
      }
      return use;
    }
  }
  return Error{"it lacks the input `" + running.kind->name + "`"};
}

// Gives `next` what its saved text left out, and checks the options against the new plugins.
std::vector<Diagnostic> carry_secrets(const plan::Plan& running, plan::Plan& next) {
  next.brokers = running.brokers;
  next.failover = running.failover;
  next.tests = running.tests;
  for (std::size_t i = 0; i < next.tables.size(); ++i) {
    next.tables[i].path = running.tables[i].path;
  }
  std::map<std::string_view, const plugin::Destination*> known;
  plan::for_each_destination(running, [&](const auto& each) { known[each->name] = each.get(); });
  std::vector<Diagnostic> problems;
  plan::for_each_destination(next, [&](auto& each) {
    auto whole = std::make_shared<plugin::Destination>(*known.at(each->name));
    whole->kind = each->kind;
    Arena arena;
    if (const auto options = plugin::prepare_options(*whole, arena); !options) {
      problems.push_back({.file = kSavedName, .message = options.error().front().message});
    }
    each = std::move(whole);
  });
  for (const auto& input : running.inputs) {
    if (Result<plugin::InputUse> use = carry_input(*input, next)) {
      next.inputs.push_back(std::make_shared<const plugin::InputUse>(std::move(*use)));
    } else {
      problems.push_back({.file = kSavedName, .message = use.error().message});
    }
  }
  return problems;
}

Loaded rebuild(const plan::Plan& running, const Plugins& plugins,
               std::span<const plugin::ModelPtr> models) {
  Loaded loaded =
      Loading(saved_file(running.expanded)).finish(plugins, true, {.in_memory = models});
  if (!loaded.plan) {
    return loaded;
  }
  auto whole = std::make_shared<plan::Plan>(*loaded.plan);
  std::vector<Diagnostic> problems = carry_secrets(running, *whole);
  return {problems.empty() ? whole : nullptr, std::move(problems)};
}

}  // namespace

Loaded load_file(const std::filesystem::path& file, const std::string& encoding) {
  return load({.path = file, .encoding = encoding});
}

Loaded load_and_review(const std::filesystem::path& file, const Review& review,
                       const std::string& encoding) {
  return load({.path = file, .encoding = encoding}, std::nullopt, review);
}

Loaded load_text(std::string_view yaml, const std::filesystem::path& file) {
  return load({file, yaml});
}

Loaded load_rewritten(const plan::Plan& running, const Plugins& plugins, const Rewrite& rewrite,
                      const Revision& revise) {
  Loading loading(saved_file(running.expanded), true);
  loading.gathered.root = rewrite(*loading.gathered.root, loading.documents, loading.report);
  if (loading.gathered.root == nullptr) {
    return {.diagnostics = loading.report.diagnostics()};
  }
  loading.revise = revise;
  return loading.finish(plugins, true, {.in_memory = running.models});
}

Loaded load_query(std::string_view query, const std::filesystem::path& file,
                  const std::string& encoding) {
  return load({.path = file, .encoding = encoding}, query);
}

Loaded load_lone_query(std::string_view query, const std::optional<std::string>& time_column) {
  return load({"<sources>", sources_for(query, time_column)}, query);
}

Loaded load_saved(std::string_view expanded, const std::string& copies) {
  Loading loading(saved_file(expanded));
  return loading.finish(load_pinned_plugins(loading.gathered, copies, loading.report), true,
                        {.copies = copies});
}

Loaded load_with_plugins_of(const std::string& file, const std::string& encoding,
                            const plan::Plan& earlier) {
  return Loading({.path = file, .encoding = encoding})
      .finish(earlier.plugins, false, {.in_memory = earlier.models});
}

Loaded load_revised(const plan::Plan& original, const Revision& revise) {
  Loading loading(saved_file(original.expanded));
  Node& root = loading.documents.add_node(Node::Kind::kMap, loading.gathered.root->place);
  root.entries = loading.gathered.root->entries;
  std::erase_if(root.entries, [](const Node::Entry& section) {
    return section.key->text == "contacts" || section.key->text == "notify";
  });
  loading.gathered.root = &root;
  loading.revise = revise;
  return loading.finish(original.plugins, true, {.in_memory = original.models});
}

Loaded swap_plugin(const plan::Plan& running, const plugin::PluginPtr& next) {
  Plugins plugins = running.plugins;
  std::ranges::replace(plugins, next->path, next, &plugin::Plugin::path);
  return rebuild(running, plugins, running.models);
}

Loaded swap_model(const plan::Plan& running, const plugin::ModelPtr& next) {
  std::vector<plugin::ModelPtr> models = running.models;
  std::ranges::replace(models, next->source().name, next,
                       [](const plugin::ModelPtr& each) { return each->source().name; });
  return rebuild(running, running.plugins, models);
}

Result<std::vector<std::string>> listed_plugins(const std::string& file,
                                                const std::string& encoding) {
  Loading loading({.path = file, .encoding = encoding});
  std::vector<std::string> places = plugin_places(loading.gathered.plugins, loading.report);
  if (loading.report.has_errors()) {
    return Error{format_diagnostics(loading.report.diagnostics())};
  }
  return places;
}

}  // namespace weir::config
