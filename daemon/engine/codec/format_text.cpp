// The payload as it is, whatever it looks like.
#include "codec/formats.h"

namespace weir::codec {

Read read_text(std::string_view payload, Reading& /*reading*/) { return Value::text(payload); }

}  // namespace weir::codec
