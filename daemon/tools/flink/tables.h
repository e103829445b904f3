// The tables that the job reads and writes. For flink/ only.
#pragma once

#include <string>

#include "flink/export.h"
#include "flink/relation.h"

namespace weir::flink {

struct Table {
  std::string declaration;
  Relation records;
};

// `delay` is how far the watermark stays behind.
Table source_table(const draft::Source& source, Schema& schema, Duration delay,
                   const Options& options, Job& job);
std::string sink_table(const std::string& name, const Relation& results, const Options& options);
std::string insert_into(const std::string& name, const Relation& results, const Job& job);

}  // namespace weir::flink
