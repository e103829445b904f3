// What an alert keeps of a record. It keeps one for every key, so a thousand devices that each send
// a picture beside their reading must not cost a thousand pictures.
//
// A record of up to kWholeRecordBytes stays as it is. Of a larger one, the parts that some
// expression needs stay whole, and so do the smallest of the others, up to that many bytes. A map
// that lost members says how many in the member kOmittedMember.
#pragma once

#include <cstddef>
#include <string_view>

#include "base/arena.h"
#include "base/layout.h"
#include "base/record.h"
#include "plan/field_paths.h"

namespace weir::steps {

// Sizes are about those of JSON text.
inline constexpr std::size_t kWholeRecordBytes = 4096;
inline constexpr std::string_view kOmittedMember = "$omitted";

// The result borrows from `record` and `arena`.
Record excerpt_of(const Record& record, const Layout& layout, const plan::FieldPaths& needed,
                  Arena& arena);

}  // namespace weir::steps
