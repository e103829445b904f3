#include "plan/pattern_notes.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "expr/calls.h"
#include "expr/trees.h"
#include "plan/aggregate_calls.h"

namespace weir::plan {
namespace {

using expr::Node;

constexpr std::int64_t kDeepestPick = 100;

bool applies(const Node& node, std::string_view name) {
  return expr::is_call(node, name) && !node.operands.empty();
}

bool is_pick(const Node& node) {
  return (applies(node, "first") || applies(node, "last")) && node.operands.size() <= 2;
}

// `symbol.a.b` as `a.b`, and `symbol.$time` as `$time`.
Node without_root(const Node& path) {
  const Node& whole = path.operands.front();
  if (whole.kind != Node::Kind::kField) {
    Node member = path;
    member.operands.front() = without_root(whole);
    return member;
  }
  const bool property = path.name.starts_with('$');
  return {.kind = property ? Node::Kind::kProperty : Node::Kind::kField,
          .name = path.name.substr(property ? 1 : 0),
          .offset = path.offset};
}

}  // namespace

PatternNotes::PatternNotes(PatternProgram& program, const Stream& input, bool sql,
                           Compiler& compiler)
    : program_(program),
      input_(input),
      view_{.layout = program.view},
      sql_(sql),
      compiler_(compiler),
      aggregates_(aggregate_names(compiler.registry())) {}

PatternProgram::Symbol PatternNotes::condition(const draft::Code& code, Automaton::Index symbol) {
  origin_ = code.origin;
  defining_ = symbol;
  draft::Code rest = code;
  standardise(rest.tree);
  reads_own_ = false;
  const bool reads_notes = reads_attempt(rest.tree);
  if (reads_notes) {
    extract(rest.tree);
  } else {
    share_inputs(rest.tree);
  }
  expr::MemoryPlan none;
  return {compiler_.condition(rest, view_, none), reads_notes, sql_ && reads_own_};
}

expr::Expression PatternNotes::field(const draft::Code& code) {
  origin_ = code.origin;
  defining_.reset();
  draft::Code rest = code;
  standardise(rest.tree);
  extract(rest.tree);
  return compiler_.expression(rest, view_);
}

PatternNotes::Owner PatternNotes::symbol_named(const Node& node) const {
  const std::vector<std::string>& symbols = program_.automaton.symbols;
  const auto found = std::ranges::find(symbols, node.name);
  return node.kind == Node::Kind::kField && found != symbols.end()
             ? Owner(static_cast<Automaton::Index>(found - symbols.begin()))
             : std::nullopt;
}

PatternNotes::Owner PatternNotes::owner_of_path(const Node& node) const {
  if (node.kind != Node::Kind::kMember) {
    return std::nullopt;
  }
  const Node& whole = node.operands.front();
  return whole.kind == Node::Kind::kField ? symbol_named(whole) : owner_of_path(whole);
}

bool PatternNotes::is_aggregate(const Node& node) const {
  const Node& call = node.kind == Node::Kind::kFilter ? node.operands.front() : node;
  return call.kind == Node::Kind::kCall && std::ranges::count(aggregates_, call.name) > 0;
}

bool PatternNotes::is_remembering(const Node& node) const {
  if (node.kind != Node::Kind::kCall) {
    return false;
  }
  const std::optional<expr::Callee> callee = expr::find_function(node.name, compiler_.registry());
  return callee && callee->remembering != nullptr;
}

bool PatternNotes::reads_attempt(const Node& node) const {
  const bool is_bound = !defining_ && node.kind == Node::Kind::kField &&
                        (node.name == "match_start" || node.name == "match_end");
  return is_bound || owner_of_path(node) || is_aggregate(node) ||
         std::ranges::any_of(node.operands, [&](const Node& part) { return reads_attempt(part); });
}

bool PatternNotes::reads_record(const Node& node) const {
  return node.kind == Node::Kind::kField || node.kind == Node::Kind::kProperty ||
         is_remembering(node) ||
         std::ranges::any_of(node.operands, [&](const Node& part) { return reads_record(part); });
}

// Leaves SQL's navigation as `first` or `last` around an expression over one record.
void PatternNotes::standardise(Node& node) {
  if (!sql_) {
    return;
  }
  if (applies(node, "prev") && is_pick(node.operands.front())) {
    Node outer = std::move(node.operands.front());
    node.operands.front() = std::move(outer.operands.front());
    outer.operands.front() = std::move(node);
    node = std::move(outer);
  } else if (applies(node, "prev") || owner_of_path(node)) {
    node = expr::make_node(Node::Kind::kCall, "last", {node});
  }
  if (is_pick(node) && node.name == "last" && node.operands.size() == 1 && defining_) {
    Node value = node.operands.front();
    Owner owner;
    take_out_symbols(value, owner);
    if (!owner || owner == defining_) {
      node = std::move(value);
      return;
    }
  }
  if (!is_aggregate(node)) {
    for (Node& operand : node.operands) {
      standardise(operand);
    }
  }
}

// Equal inputs are shared, so that a `prev(x)` in several conditions is computed and kept once.
void PatternNotes::share_inputs(Node& node) {
  if (node.kind == Node::Kind::kField || node.kind == Node::Kind::kMember ||
      node.kind == Node::Kind::kProperty || is_remembering(node)) {
    node = {.kind = Node::Kind::kField, .name = input_name(node), .offset = node.offset};
    return;
  }
  for (Node& operand : node.operands) {
    share_inputs(operand);
  }
}

void PatternNotes::extract(Node& node) {
  std::string name;
  if (!reads_attempt(node)) {
    if (!reads_record(node)) {
      return;
    }
    name = defining_ ? input_name(node) : add(pick(Note::Kind::kLast, node, nullptr), node);
  } else if (owner_of_path(node)) {
    name = add(pick(Note::Kind::kLast, node, nullptr), node);
  } else if (sql_ && is_pick(node)) {
    name = add(pick(node.name == "first" ? Note::Kind::kFirst : Note::Kind::kLast,
                    node.operands.front(), node.operands.size() > 1 ? &node.operands[1] : nullptr),
               node);
  } else if (is_aggregate(node)) {
    name = add(aggregate(node), node);
  } else if (is_remembering(node)) {
    fail(node,
         fmt::format("`{}` runs over all the key's records, not over an attempt's", node.name),
         "give it a bare field; `symbol.field` is already the last record that the symbol took");
    node = {};
    return;
  } else {
    for (Node& operand : node.operands) {
      extract(operand);
    }
    return;
  }
  node = {.kind = Node::Kind::kField, .name = std::move(name), .offset = node.offset};
}

// Rewrites the node to read one record, and says which symbol took that record.
void PatternNotes::take_out_symbols(Node& node, Owner& owner) {
  std::vector<Owner> owners;
  strip_symbols(node, owners);
  owner = owners.empty() ? std::nullopt : owners.front();
  if (std::ranges::count(owners, owner) != std::ssize(owners)) {
    fail(node, "this reads the records of more than one symbol at once",
         "name the same symbol before every field in it");
  }
}

void PatternNotes::strip_symbols(Node& node, std::vector<Owner>& owners) {
  if (const Owner owner = owner_of_path(node)) {
    owners.push_back(owner);
    node = without_root(node);
    return;
  }
  for (Node& operand : node.operands) {
    strip_symbols(operand, owners);
  }
  // SQL's PREV is the record before, even if its value is null; a list of a null is not null.
  if (sql_ && applies(node, "prev") && node.operands.front().kind != Node::Kind::kProperty) {
    Node& value = node.operands.front();
    value = expr::make_node(Node::Kind::kOperator, "list", {value});
    node = expr::make_node(Node::Kind::kIndex, "", {node, {.value = KeptValue(Value::integer(0))}});
  }
}

PatternNotes::Note PatternNotes::pick(Note::Kind kind, Node value, const Node* depth) {
  Note note{.kind = kind};
  take_out_symbols(value, note.symbol);
  note.arguments.push_back(input(value));
  note.is_clock =
      value.kind == Node::Kind::kProperty && (value.name == "time" || value.name == "arrival");
  if (depth != nullptr) {
    const Value count = depth->value.get();
    if (count.is(Type::kInt) && count.as_int() >= 0 && count.as_int() <= kDeepestPick) {
      note.depth = static_cast<std::size_t>(count.as_int());
    } else {
      fail(*depth, fmt::format("this must be a whole number from 0 to {}", kDeepestPick), "");
    }
  }
  note.meaning = Fingerprint()
                     .with(kind == Note::Kind::kFirst ? "first" : "last")
                     .with(static_cast<std::int64_t>(note.depth))
                     .with(program_.view->fields()[note.arguments.front()].meaning);
  return note;
}

PatternNotes::Note PatternNotes::aggregate(Node call) {
  Note note{.kind = Note::Kind::kAggregate};
  Node& plain = call.kind == Node::Kind::kFilter ? call.operands.front() : call;
  if (applies(plain, "count") && symbol_named(plain.operands.front())) {
    plain.operands.front() =
        expr::make_node(Node::Kind::kMember, "$time", {plain.operands.front()});
  }
  take_out_symbols(call, note.symbol);
  const std::string text = expr::to_text(call);

  const AggregateSpec spec{.hold = kNever};
  const expr::Scope scope{input_, compiler_.registry(), &program_.memory, aggregates_};
  Layout unused(Layout::Kind::kClosed);
  AggregateProgram compiled;
  AggregateCalls calls(spec, scope, unused, compiled);
  if (const std::optional<expr::SyntaxError> error = calls.extract(call)) {
    compiler_.error(origin_, *error);
    return note;
  }
  note.column = calls.functions().front();
  note.output = calls.outputs().front().function;
  note.owns_memory = note.column->properties().storage != AggregateProperties::Storage::kInline;
  if (note.column->properties().holds) {
    fail(call, "this aggregate weighs values by the time of a window, and a match has none",
         "use it in an `aggregate` step");
  }
  const AggregateProgram::Column& column = compiled.columns.front();
  for (const expr::Expression& argument : column.arguments) {
    note.arguments.push_back(input(argument));
  }
  if (column.filter) {
    note.filter = input(*column.filter);
  }
  note.meaning = column.piece.fingerprint.with(text);
  return note;
}

std::string PatternNotes::input_name(const Node& value) {
  const Slot slot = input(value);
  return program_.view->fields()[slot].name;
}

Slot PatternNotes::input(const Node& value) {
  if (const std::optional<Slot> known = program_.view->find("input " + expr::to_text(value))) {
    return *known;
  }
  return input(compiler_.expression({value, origin_}, input_, &program_.memory));
}

Slot PatternNotes::input(const expr::Expression& value) {
  const std::string name = "input " + value.text();
  if (const std::optional<Slot> known = program_.view->find(name)) {
    return *known;
  }
  program_.inputs.push_back({value, value.as_slot(), program_.view->write(name, value.meaning())});
  return program_.inputs.back().slot;
}

// Returns the name of its slot.
std::string PatternNotes::add(Note note, const Node& written) {
  const Automaton& automaton = program_.automaton;
  note.text = expr::to_text(written);
  reads_own_ = reads_own_ || !note.symbol || note.symbol == defining_;
  if (note.symbol) {
    const std::string& symbol = automaton.symbols[*note.symbol];
    note.meaning = note.meaning.with(symbol);
    if (!sql_ && defining_ && !automaton.may_precede(*note.symbol, *defining_)) {
      fail(written,
           fmt::format("`{}` has never taken a record when `{}` is tested", symbol,
                       automaton.symbols[*defining_]),
           "for the record at hand, write the field with no symbol before it");
    }
  }
  auto known = std::ranges::find(program_.notes, note.meaning, &Note::meaning);
  if (known == program_.notes.end()) {
    note.slot = program_.view->write("note " + note.text, note.meaning);
    known = program_.notes.insert(known, std::move(note));
  }
  known->steers = known->steers || defining_.has_value();
  return program_.view->fields()[known->slot].name;
}

void PatternNotes::fail(const Node& node, std::string message, std::string mend) {
  compiler_.error(origin_, expr::SyntaxError{node.offset, std::move(message), std::move(mend)});
}

}  // namespace weir::plan
