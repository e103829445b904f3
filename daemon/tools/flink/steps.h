// Each step as sub-queries over its input. For flink/ only.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "flink/expression.h"

namespace weir::flink {

Relation export_where(const draft::Where& step, Relation input, Job& job);
Relation export_set(const draft::Fields& fields, Relation input, Job& job);
Relation export_select(const draft::Select& step, Relation input, Job& job);
// `other` is keyed as the pipeline is, with its key's fields in the same order.
Relation export_join(const draft::Join& step, draft::Origin origin, Relation input, Relation other,
                     Job& job);
Relation export_aggregate(const draft::Aggregate& step, draft::Origin origin, Relation input,
                          Job& job);
Relation export_pattern(draft::Pattern step, draft::Origin origin, Relation input, Job& job);
Relation export_alerts(const draft::Alerts& step, const Relation& input, Job& job);

// The OVER clause of all of a key's records so far, or of a frame of them.
std::string over(const Relation& input, std::string_view frame = {});
// Turns each `prev(x)` and `latest(x)` of `code` into a column of `input`, which reads all records.
// Its name is added to `added`.
void remember(draft::Code& code, Relation& input, std::vector<std::string>& added, Job& job);
// One of Weir's aggregates, or nothing if `call` is another kind of thing. `argument` translates
// what is inside it.
std::optional<Sql> translate_aggregate(const Node& call, const Scope& argument,
                                       std::string_view suffix = {});

}  // namespace weir::flink
