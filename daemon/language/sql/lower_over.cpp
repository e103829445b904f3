// OVER: for each frame an `aggregate` step with a window at every record. LAG needs only `prev`.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sql/builder.h"

namespace weir::sql {
namespace {

// The calls over one partition and frame.
struct Pass {
  Over over;
  std::vector<Item> aggregates;
  std::vector<Item> lags;
};

bool same_over(const Over& left, const Over& right) {
  return left.frame.size == right.frame.size && left.frame.count == right.frame.count &&
         std::ranges::equal(left.partition, right.partition, same_tree);
}

// `prev` passes over nulls and LAG does not, so the value is remembered inside a list.
Node lag_of(Node call, Builder& builder) {
  std::vector<Node>& operands = call.operands;
  if (operands.empty() || operands.size() > 3) {
    builder.fail({call.offset, "LAG takes 1 to 3 arguments", "write LAG(x, rows, default)"});
    return {};
  }
  std::optional<Node> fallback;
  if (operands.size() == 3) {
    fallback = std::move(operands.back());
    operands.pop_back();
  }
  call.name = "prev";
  operands.front() = operator_node("list", {operands.front()});
  Node row = fallback ? make_node(Node::Kind::kCall, "coalesce",
                                  {call, operator_node("list", {std::move(*fallback)})})
                      : call;
  return make_node(Node::Kind::kIndex, "",
                   {std::move(row), literal_node(Value::integer(0), call.offset)});
}

// Returns the field that will hold the call's value.
Node add_to_passes(Node call, Over over, std::vector<Pass>& passes, Stage& stage,
                   Builder& builder) {
  builder.require_time(stage, over.order);
  const Word name{fmt::format("{} over {}", expr::to_text(call), stage.scratch.size() + 1),
                  start_of(call)};
  stage.scratch.push_back(name.text);
  if (is_call(call, "row_number") && call.operands.empty()) {
    call.name = "count";
    over.frame = {};
  }
  auto pass =
      std::ranges::find_if(passes, [&](const Pass& known) { return same_over(known.over, over); });
  if (pass == passes.end()) {
    pass = passes.insert(pass, {std::move(over)});
  }
  if (is_call(call, "lag")) {
    pass->lags.push_back({lag_of(std::move(call), builder), name});
  } else if (builder.is_aggregate(call)) {
    pass->aggregates.push_back({std::move(call), name});
  } else {
    builder.fail({name.offset, "OVER can only follow an aggregate, LAG or ROW_NUMBER()", ""});
  }
  return field_node(name.text, name.offset);
}

}  // namespace

void lower_overs(Select& select, Stage& stage, Builder& builder) {
  std::vector<Pass> passes;
  for (Item& item : select.items) {
    walk(item.value, [&](Node& node) {
      const bool found = is_call(node, kOverCall);
      if (found) {
        const auto index = static_cast<std::size_t>(node.operands[1].value.get().as_int());
        node = add_to_passes(node.operands[0], select.overs.at(index), passes, stage, builder);
      }
      return found;
    });
  }
  for (const Pass& pass : passes) {
    const std::size_t offset = pass.over.offset;
    builder.rekey(stage, builder.key(pass.over.partition), select.where);
    if (!pass.lags.empty()) {
      builder.add(stage, draft::Set{builder.fields(pass.lags)}, offset);
    }
    if (!pass.aggregates.empty()) {
      draft::Aggregate step{
          .settings = {.windows = {{.shape = pass.over.frame}}, .gives_bounds = false},
          .fields = builder.fields(pass.aggregates),
          .windows = {builder.at(offset)}};
      builder.add(stage, std::move(step), offset);
    }
  }
  builder.filter(stage, select.where);
}

}  // namespace weir::sql
