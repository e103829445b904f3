#include "expr/compiler.h"

#include <algorithm>
#include <utility>

#include "expr/calls.h"
#include "expr/during.h"
#include "expr/grammar.h"
#include "expr/name_errors.h"
#include "expr/operations.h"
#include "expr/recall.h"
#include "expr/trees.h"

namespace weir::expr {
namespace {

const Node& first_leaf(const Node& node) {
  return node.operands.empty() ? node : first_leaf(node.operands.front());
}

// Whether the node gives the record's own time, if anything: `$time`, or `if(open, $time)`.
bool gives_clock(const Node& node) {
  if (node.kind == Node::Kind::kProperty) {
    return node.name == "time" || node.name == "arrival";
  }
  const bool chooses = is_operator(node, "case") || (node.kind == Node::Kind::kCall &&
                                                     node.name == "if" && node.operands.size() > 1);
  return chooses && gives_clock(node.operands[1]);
}

// Keeps its first error and carries on with null, so that only `run` has to look.
class Compiler {
 public:
  explicit Compiler(const Scope& scope) : scope_(scope) {}

  Result<Expression, SyntaxError> run(const Node& node, bool is_condition = false) {
    Operand root = operand(node);
    if (error_) {
      return *error_;
    }
    root = after_lifted_calls(std::move(root));
    const std::string text = to_text(node);
    Expression::Program program{std::move(root), meaning_since(0, text), text, fields_read(node)};
    if (reads_index_) {
      program.fields.emplace_back(kIndexField);
    }
    program.evidence = is_condition ? evidence(node) : nullptr;
    return Expression(std::make_shared<const Expression::Program>(std::move(program)));
  }

 private:
  Operand after_lifted_calls(Operand body) {
    return lifted_.empty() ? std::move(body)
                           : make_remembering(std::exchange(lifted_, {}), std::move(body));
  }

  std::unique_ptr<Evidence> evidence(const Node& condition) {
    Node list{.kind = Node::Kind::kOperator, .name = "list"};
    collect_terms(condition, list.operands);
    Operand values = after_lifted_calls(operand(list));
    return std::make_unique<Evidence>(
        Evidence{condition, std::move(list.operands), std::move(values)});
  }

  void collect_terms(const Node& node, std::vector<Node>& terms) const {
    const std::optional<Callee> callee =
        node.kind == Node::Kind::kCall ? find_function(node.name, scope_.registry) : std::nullopt;
    if (node.kind == Node::Kind::kOperator || (callee && callee->builtin != nullptr)) {
      for (const Node& inner : node.operands) {
        collect_terms(inner, terms);
      }
    } else if (node.kind != Node::Kind::kLiteral) {
      terms.push_back(node);
    }
  }

  // A call that is compiled again, as evidence, gets the cell that it had.
  std::size_t cell_of(const CallSite& site) {
    const auto known = std::ranges::find(cells_, site.meaning, &KnownCell::first);
    return known != cells_.end()
               ? known->second
               : cells_.emplace_back(site.meaning, scope_.memory->add(site)).second;
  }

  Operand operand(const Node& node) {
    if (const std::optional<std::string> name = path_of(node)) {
      std::optional<Operand> found = path(node, *name);
      return found ? std::move(*found)
                   : fail(unknown_field(first_leaf(node), *name, *scope_.stream.layout));
    }
    switch (node.kind) {
      case Node::Kind::kLiteral:
        return Operand(node.value.get());
      case Node::Kind::kProperty:
        return property(node);
      case Node::Kind::kMember:
        return member(node);
      case Node::Kind::kCall:
        return call(node, node.name, node.operands);
      case Node::Kind::kFilter:
        operand(node.operands.front());
        return fail({node.offset, "`filter` can only follow an aggregate",
                     "write `if(condition, x, null)`"});
      default:
        return operation(node);
    }
  }

  Operands operands(std::span<const Node> all) {
    Operands compiled;
    for (const Node& node : all) {
      compiled.push_back(operand(node));
    }
    return compiled;
  }

  // A field whose own name is the whole path comes before the member.
  std::optional<Operand> path(const Node& node, std::string_view name) {
    std::optional<Operand> whole;
    if (node.kind == Node::Kind::kMember) {
      whole = path(node.operands.front(), name.substr(0, name.size() - node.name.size() - 1));
    }
    Layout& layout = *scope_.stream.layout;
    const std::optional<Slot> flat = layout.read(name);
    if (flat) {
      influences_.push_back(layout.meaning(name));
    }
    if (whole) {
      return make_member(std::move(*whole), node.name, flat);
    }
    return flat ? std::optional(Operand(*flat)) : std::nullopt;
  }

  Operand property(const Node& node) {
    if (node.name == "index") {
      reads_index_ = true;
      const std::optional<Slot> slot = scope_.stream.layout->read(kIndexField);
      return slot
                 ? Operand(*slot)
                 : fail({node.offset, "these records were made by a step, so they have no `$index`",
                         "give it a name in the source, as in `fields: {place: $index}`"});
    }
    std::optional<Operand> found = make_property(node.name);
    return found ? std::move(*found) : fail(unknown_property(node));
  }

  Operand member(const Node& node) {
    Operand whole = operand(node.operands.front());
    const bool constant = whole.constant().has_value();
    return fold_if(constant, make_member(std::move(whole), node.name, std::nullopt));
  }

  Operand operation(const Node& node) {
    if (node.name == "cast") {
      return call(node, node.operands[1].value.get().as_text(), std::span(node.operands).first(1));
    }
    Operands compiled = operands(node.operands);
    const bool constant = all_constant(compiled);
    if (std::optional<Operand> made = make_operator(node.name, compiled)) {
      return fold_if(constant, std::move(*made));
    }
    const std::string_view name = node.name;
    const std::span<const Builtin> table = operator_functions();
    const auto found =
        std::ranges::find(table, node.kind == Node::Kind::kIndex ? "[]" : name, &Builtin::name);
    check(found != table.end(), "a syntax tree holds an unknown operator");
    return builtin_call(node, *found, std::move(compiled));
  }

  Operand call(const Node& node, std::string_view name, std::span<const Node> arguments) {
    if (name == kPredict) {
      return prediction(node);
    }
    if (is_during(node, scope_.registry)) {
      return schedule_test(node);
    }
    const std::optional<Callee> callee = find_function(name, scope_.registry);
    if (!callee) {
      return fail(unknown_function(node, scope_));
    }
    if (arguments.size() < callee->arity.least || arguments.size() > callee->arity.most) {
      return fail(wrong_argument_count(node, callee->arity));
    }
    if (callee->remembering != nullptr) {
      return lift(node, *callee->remembering);
    }
    Operands compiled = operands(arguments);
    if (callee->builtin != nullptr) {
      return builtin_call(node, *callee->builtin, std::move(compiled));
    }
    influences_.push_back(Fingerprint().with(std::int64_t{callee->plugin->version()}));
    const bool constant = all_constant(compiled);
    return fold_if(constant, make_call(callee->plugin, std::move(compiled)));
  }

  // Which model has the name is no influence, so that swapping it keeps all state.
  Operand prediction(const Node& node) {
    const Value name = node.operands.empty() ? Value() : node.operands.front().value.get();
    const auto& models = scope_.registry.models;
    const auto found = name.is(Type::kText) ? models.find(name.as_text()) : models.end();
    if (found == models.end()) {
      return fail(unknown_model(node, scope_.registry));
    }
    Operands inputs = operands(std::span(node.operands).subspan(1));
    if (!found->second) {
      return {};
    }
    if (const std::size_t wanted = found->second->arity().least; inputs.size() != wanted) {
      return fail(wrong_input_count(node, wanted));
    }
    return make_call(found->second, std::move(inputs));
  }

  // A schedule's times are no influence, so that editing them keeps all state.
  Operand schedule_test(const Node& node) {
    if (node.operands.size() != 1) {
      return fail(wrong_argument_count(node, {1, 1}));
    }
    Operand schedule = operand(node.operands.front());
    const Value name = schedule.constant().value_or(Value());
    const std::vector<std::string>& known = scope_.registry.schedules;
    const bool exists = name.is(Type::kText) && std::ranges::count(known, name.as_text()) > 0;
    if (known.empty() || (!name.is_null() && !exists)) {
      return fail(unknown_schedule(node.operands.front(), name, scope_.registry));
    }
    // A field that no record has would quietly give false for ever.
    if (const Node& field = node.operands.front();
        field.kind == Node::Kind::kField && std::ranges::count(known, field.name) > 0) {
      return fail({field.offset, "this reads a field, which has the name of a schedule",
                   "write `during('" + field.name + "')` for the schedule, or rename the field"});
    }
    return make_during(std::move(schedule));
  }

  Operand builtin_call(const Node& node, const Builtin& builtin, Operands arguments) {
    const bool constant = all_constant(arguments);
    Result<Operand, BadArgument> made = make_call(builtin, std::move(arguments));
    if (!made) {
      return fail({node.operands[made.error().index].offset, made.error().message, ""});
    }
    return fold_if(constant, std::move(*made));
  }

  Operand lift(const Node& node, const Remembering& function) {
    if (scope_.memory == nullptr) {
      return fail({node.offset,
                   "`" + node.name + "` remembers earlier records, which it cannot here",
                   "compute it in a `set` step, and use that field"});
    }
    const std::size_t first_influence = influences_.size();
    Operands arguments = operands(node.operands);
    for (std::size_t i = 1; i < arguments.size(); ++i) {
      if (const Status status = function.check_setting(i, arguments[i].constant()); !status) {
        return fail({node.operands[i].offset,
                     "this argument of `" + node.name + "` " + status.error().message, ""});
      }
    }
    influences_.push_back(scope_.stream.meaning);
    const std::string text = to_text(node);
    const Fingerprint meaning = meaning_since(first_influence, text);
    const auto index = static_cast<std::size_t>(
        std::ranges::find(lifted_, meaning, &LiftedCall::meaning) - lifted_.begin());
    if (index == lifted_.size()) {
      const CallSite site{&function, arguments.size(), text, meaning,
                          gives_clock(node.operands.front())};
      lifted_.push_back({meaning, cell_of(site), std::move(arguments)});
    }
    return make_recall(index);
  }

  Fingerprint meaning_since(std::size_t first_influence, std::string_view text) const {
    Fingerprint meaning = Fingerprint().with(text);
    for (const Fingerprint influence : std::span(influences_).subspan(first_influence)) {
      meaning = meaning.with(influence);
    }
    return meaning;
  }

  static bool all_constant(const Operands& all) {
    return std::ranges::all_of(all, [](const Operand& one) { return one.constant().has_value(); });
  }

  Operand fold_if(bool constant, Operand made) {
    if (!constant || error_) {
      return made;
    }
    const Arena::Scope scratch(arena_);
    return Operand(made.evaluate({Record(), arena_}));
  }

  Operand fail(SyntaxError error) {
    if (!error_) {
      error_ = std::move(error);
    }
    return {};
  }

  const Scope& scope_;
  // All besides the text that decides the result: what fields mean, the versions of plugins, and
  // which records a remembering call sees.
  std::vector<Fingerprint> influences_;
  std::vector<LiftedCall> lifted_;
  using KnownCell = std::pair<Fingerprint, std::size_t>;
  std::vector<KnownCell> cells_;
  bool reads_index_ = false;
  std::optional<SyntaxError> error_;
  Arena arena_;
};

}  // namespace

Result<Expression, SyntaxError> compile(const Node& node, const Scope& scope) {
  return Compiler(scope).run(node);
}

Result<Expression, SyntaxError> compile_condition(const Node& node, const Scope& scope) {
  if (is_operator(node, "||")) {
    return misused_bars(node);
  }
  Result<Expression, SyntaxError> compiled = Compiler(scope).run(node, true);
  if (!compiled) {
    return compiled;
  }
  const Value constant = compiled->as_constant().value_or(Value());
  if (constant.is(Type::kText)) {
    return SyntaxError{node.offset, "this is text, not a condition", "take away the inner quotes"};
  }
  const Precedence precedence = precedence_of(node);
  if (constant.is_number() || (precedence >= Precedence::kSum && precedence <= Precedence::kSign)) {
    return SyntaxError{node.offset, "this is a number, not a condition",
                       "compare it, as in `" + compiled->text() + " > 0`"};
  }
  return compiled;
}

}  // namespace weir::expr
