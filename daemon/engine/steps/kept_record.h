// A record that outlives its input: an explicit copy, into storage that the next copy reuses.
#pragma once

#include <cstddef>

#include "base/arena.h"
#include "base/bytes.h"
#include "base/kept.h"
#include "base/layout.h"
#include "base/record.h"

namespace weir::steps {

class KeptRecord {
 public:
  bool empty() const { return values_.values().empty(); }
  const RecordHeader& header() const { return header_; }

  // `record` may not borrow from this object.
  void assign(const Record& record);
  void assign(const KeptRecord& other) {
    header_ = other.header_;
    values_.assign(other.values_.values());
  }
  // Keeps its storage.
  void clear() { values_.assign({}); }
  // Borrows from this object, except for its slots, which are in `arena` and may be written.
  Record view(Arena& arena) const;
  bool equals(const Record& record) const;
  // For one that is done with, and stays only to lend its storage.
  void release_if_large();
  void shift(Duration step) { header_.moment = header_.moment.shifted(step); }

  // Fields are stored by name, so the layout may differ between the two.
  void save(ByteWriter& out, const Layout& layout) const;
  void restore(ByteReader& in, const Layout& layout, Arena& arena);
  std::size_t bytes() const { return sizeof(*this) + values_.bytes(); }

 private:
  RecordHeader header_;
  KeptValues values_;  // The topic, the source, the rest, then the slots.
};

}  // namespace weir::steps
