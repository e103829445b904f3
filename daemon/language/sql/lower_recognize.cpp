// MATCH_RECOGNIZE: a strict `pattern` step, which gives SQL's meaning to its expressions itself.
#include <fmt/format.h>

#include <utility>

#include "sql/raw_times.h"
#include "sql/scope.h"

namespace weir::sql {

void lower_recognize(Recognize& recognize, const Word& input, Stage& stage, Builder& builder) {
  for (Node& value : recognize.partition) {
    unqualify(value, input.text);
  }
  unqualify(recognize.order, input.text);
  builder.require_time(stage, recognize.order);
  std::optional<Node> none;
  builder.rekey(stage, builder.key(recognize.partition), none);

  Names defined;
  for (Item& symbol : recognize.define) {
    if (among(defined, symbol.name.text)) {
      builder.fail({symbol.name.offset, fmt::format("`{}` is defined twice", symbol.name.text),
                    "join the conditions with AND"});
    }
    defined.push_back(symbol.name.text);
    match_units(symbol.value, stage.raw_times, builder);
  }
  Names columns = *stage.key;
  stage.times.clear();
  for (Item& measure : recognize.measures) {
    if (among(columns, measure.name.text)) {
      builder.fail({measure.name.offset,
                    fmt::format("there are two columns `{}`", measure.name.text),
                    "give this one another name"});
    }
    columns.push_back(measure.name.text);
    match_units(measure.value, stage.raw_times, builder);
    if (is_call(measure.value, "match_rowtime") || is_field(measure.value, "match_end")) {
      stage.times.push_back(expr::to_text(Node::field(measure.name.text)));
    }
    walk(measure.value, [](Node& node) {
      if (is_call(node, "match_rowtime")) {
        node = field_node("match_end", node.offset);
      }
      return false;
    });
  }
  stage.columns = std::move(columns);
  stage.raw_times = raw_times_among(recognize.measures, stage.raw_times);
  builder.add(stage,
              draft::Pattern{.rules = recognize.rules,
                             .match = std::move(recognize.match),
                             .match_origin = builder.at(recognize.offset),
                             .define = builder.fields(recognize.define),
                             .fields = builder.fields(recognize.measures),
                             .skip_to = builder.name(recognize.skip_to),
                             .sql = true},
              recognize.offset);
}

}  // namespace weir::sql
