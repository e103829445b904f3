// Keeps an alert step's state small while a key is quiet, as nearly all keys always are.
//
// The step's full state, with its reorder buffer, takes half a kilobyte for each alert. A quiet key
// has only a PackedQuiet, which takes each further quiet record itself. For anything else the key
// borrows a full state, fills that in, and lets it do the work. If it is still quiet afterwards it
// gives the state back, and otherwise keeps it.
//
// Which form a key is in shows nowhere: not in its outputs, its saved pieces or its `bytes`. So
// `limits.memory` has room for every key to be raised.
#pragma once

#include <memory>

#include "plan/alert.h"
#include "steps/step.h"

namespace weir::steps {

// `ordered` is the step of `plan` in a reorder buffer of one input. It is given back as it is if an
// alert keeps more of a key than a Quiet holds.
std::unique_ptr<Step> make_quiet(std::unique_ptr<Step> ordered, const plan::Alerts& plan,
                                 const Layout& input);

}  // namespace weir::steps
