// All that the engine knows of other systems: it asks here for the parts that a plan needs.
#pragma once

#include "codec/stateful_decoder.h"
#include "integrations/key_observer.h"

namespace weir::integrations {

KeyObservers make_observers(const plan::Plan& plan, const plan::Pipeline& pipeline);
// Null for a format without state.
std::unique_ptr<codec::StatefulDecoder> make_decoder(const plan::Plan& plan,
                                                     const plan::Source& source);
// A hash that is the same for the topics whose times come from one clock.
std::uint64_t sender_of(std::string_view topic);

}  // namespace weir::integrations
