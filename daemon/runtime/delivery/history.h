// The output `table`: its rows wait in the outbox like any others, and go to the history file.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "delivery/recipient.h"
#include "plan/plan.h"
#include "store/folder.h"
#include "store/history_table.h"

namespace weir::delivery {

// One for each table. Where several outputs share one, the longest `keep` counts.
std::vector<store::HistoryRules> history_rules(const plan::Plan& plan);

// Nothing if the plan has no table.
std::optional<Recipient> history_recipient(const plan::Plan& plan, const store::Folder& folder);

}  // namespace weir::delivery
