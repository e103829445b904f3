// What an alert keeps of a record. It keeps one for every key, so a thousand devices that each send
// a picture beside their reading must not cost a thousand pictures.
//
// A record of up to kWholeRecordBytes stays as it is. Of a larger one, the parts that some
// expression needs stay whole, and so do the smallest of the others, up to that many bytes. A map
// that lost members says how many in the member kOmittedMember.
//
// When memory is short less is kept, in the end only the small parts that are needed. The alert has
// judged the whole record by then, so it still raises and clears. An excerpt that lacks a needed
// part has the flag kAbridged.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/arena.h"
#include "base/layout.h"
#include "base/record.h"
#include "plan/field_paths.h"

namespace weir::steps {

// Sizes are about those of JSON text.
inline constexpr std::size_t kWholeRecordBytes = 4096;
inline constexpr std::string_view kOmittedMember = "$omitted";

// The result borrows from `record` and `arena`. `allowance` is the most that the key may hold.
Record excerpt_of(const Record& record, const Layout& layout, const plan::FieldPaths& needed,
                  Arena& arena, std::size_t allowance = SIZE_MAX);

}  // namespace weir::steps
