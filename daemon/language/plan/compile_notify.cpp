// Contacts and policies: their names resolved, and their conditions and templates compiled.
#include <fmt/format.h>

#include <algorithm>

#include "base/suggest.h"
#include "plan/compiler.h"
#include "plan/search.h"

namespace weir::plan {
namespace {

std::vector<std::size_t> find_schedules(std::span<const draft::Name> names, Compiler& compiler) {
  std::vector<std::size_t> found;
  for (const draft::Name& name : names) {
    if (const std::optional<std::size_t> schedule = find_schedule(name, compiler)) {
      found.push_back(*schedule);
    }
  }
  return found;
}

class PolicyCompiler {
 public:
  PolicyCompiler(const draft::Policy& written, Plan& plan, Compiler& compiler)
      : written_(written), plan_(plan), compiler_(compiler), policy_(written.settings) {
    policy_.notice = std::make_shared<Layout>(Layout::Kind::kOpen);
  }

  Policy run() && {
    for (const draft::Name& alert : written_.alerts) {
      add_alert(alert);
    }
    for (const Pipeline& pipeline : plan_.pipelines) {
      for (const Assignment& field : pipeline.key) {
        known_fields_.emplace_back(field.name);
      }
    }
    policy_.where = condition(written_.where);
    if (written_.group_by) {
      policy_.group_by.clear();
      for (const draft::Name& field : *written_.group_by) {
        add_group_field(field);
      }
    }
    for (const draft::Route& route : written_.routes) {
      add_route(route);
    }
    tell_alerts_what_is_read();
    return std::move(policy_);
  }

 private:
  void add_alert(const draft::Name& name) {
    policy_.alerts.push_back(name.text);
    policy_.conditions = policy_.conditions.with(name.text);
    std::vector<std::string_view> known = {kOwnAlert};
    for (const Pipeline& pipeline : plan_.pipelines) {
      for (const Step& step : pipeline.steps) {
        for (const Alert& alert : alerts_of(step)) {
          known.emplace_back(alert.name);
          if (alert.name == name.text && alert.internal) {
            compiler_.error(name.origin,
                            fmt::format("`{}` is internal, and gives no notice", name.text),
                            "take it from this list, or take `internal` from it");
          }
        }
      }
    }
    if (std::ranges::count(known, name.text) == 0 && !compiler_.draft().doubtful) {
      compiler_.error(name.origin, fmt::format("unknown alert `{}`", name.text),
                      suggest_among(name.text, known));
    }
  }

  // Any name may be a field of `data`, but one that is nearly a notice's is more likely a slip,
  // and a condition on it would tell nobody.
  void check_spelling(const std::string& field, draft::Origin origin) {
    const std::optional<std::string_view> meant = closest_word(field, known_fields_);
    if (meant && std::ranges::count(known_fields_, field) == 0) {
      compiler_.warn(
          origin, fmt::format("a notice has no field `{}`", field),
          fmt::format("did you mean `{}`? If it is the reading's, write `data.{}`", *meant, field));
    }
  }

  std::optional<expr::Expression> condition(const std::optional<draft::Code>& code) {
    if (!code) {
      policy_.conditions = policy_.conditions.with(0);
      return std::nullopt;
    }
    expr::Expression compiled = compiler_.expression(*code, Stream{.layout = policy_.notice});
    policy_.conditions = policy_.conditions.with(compiled.meaning());
    for (FieldPath& path : compiler_.take_reads()) {
      if (path.size() == 1 && path.front().find('.') == std::string::npos) {
        check_spelling(path.front(), code->origin);
      }
      note_read(std::move(path));
    }
    return compiled;
  }

  void add_group_field(const draft::Name& field) {
    if (std::ranges::count(policy_.group_by, field.text) > 0) {
      compiler_.error(field.origin, fmt::format("`{}` is listed twice", field.text));
    }
    policy_.group_by.push_back(field.text);
    check_spelling(field.text, field.origin);
    FieldPath path(1);
    for (const char c : field.text) {
      if (c == '.') {
        path.emplace_back();
      } else {
        path.back() += c;
      }
    }
    note_read(std::move(path));
  }

  void add_route(const draft::Route& written) {
    Route route{.after = written.after,
                .where = condition(written.where),
                .during = find_schedules(written.during, compiler_),
                .except = find_schedules(written.except, compiler_)};
    std::vector<std::string_view> known(plan_.contacts.size());
    std::ranges::transform(plan_.contacts, known.begin(), &Contact::name);
    const draft::Name& name = written.contact;
    const auto contact =
        static_cast<std::size_t>(std::ranges::find(known, name.text) - known.begin());
    if (contact == known.size()) {
      if (!compiler_.draft().doubtful) {
        compiler_.error(
            name.origin, fmt::format("unknown contact `{}`", name.text),
            known.empty() ? "define it under `contacts`" : suggest_among(name.text, known));
      }
      return;
    }
    std::vector<std::size_t>& contacts = policy_.contacts;
    route.addressee =
        static_cast<std::size_t>(std::ranges::find(contacts, contact) - contacts.begin());
    if (route.addressee == contacts.size()) {
      contacts.push_back(contact);
    }
    policy_.routes.push_back(std::move(route));
  }

  void note_read(FieldPath path) {
    if (path.size() > 1 && path.front() == "data") {
      path.erase(path.begin());
    }
    read_of_data_.insert(std::move(path));
  }

  // Of a large record, a notice's `data` is sure to have only the fields that are named.
  void tell_alerts_what_is_read() {
    for (Pipeline& pipeline : plan_.pipelines) {
      for (Step& step : pipeline.steps) {
        if (auto* alerts = std::get_if<Alerts>(&step.work)) {
          alerts->needed.insert(read_of_data_.begin(), read_of_data_.end());
        }
      }
    }
  }

  const draft::Policy& written_;
  Plan& plan_;
  Compiler& compiler_;
  Policy policy_;
  std::vector<std::string_view> known_fields_{kNoticeFields.begin(), kNoticeFields.end()};
  FieldPaths read_of_data_;
};

}  // namespace

void compile_notify(Plan& plan, Compiler& compiler) {
  Flow flow;
  flow.stream.layout = plan.message_layout = std::make_shared<Layout>(Layout::Kind::kClosed);
  for (const std::string_view name : kMessageFields) {
    flow.stream.layout->write(name, {});
  }
  for (const draft::Contact& contact : compiler.draft().contacts) {
    plan.contacts.push_back({contact.name.text, compiler.outputs(contact.outputs, flow)});
  }
  compiler.take_reads();
  for (const draft::Policy& policy : compiler.draft().policies) {
    plan.policies.push_back(PolicyCompiler(policy, plan, compiler).run());
  }
}

}  // namespace weir::plan
