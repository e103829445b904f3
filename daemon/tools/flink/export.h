// A plan as a Flink SQL job. Whatever Flink cannot do is an error, and whatever it does differently
// a warning, each at its place in the file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "flink/schema.h"
#include "plan/compile.h"

namespace weir::flink {

enum class Connector : std::uint8_t { kKafka, kFilesystem };

struct Options {
  Connector connector = Connector::kKafka;
  std::string brokers;
  std::string folder;
  std::vector<std::string> pipelines;  // If empty, all that have outputs.
  std::vector<Schema> schemas;         // One for each source, or none.
};

struct Exported {
  std::string sql;  // Fit to run only if all problems are warnings.
  std::vector<plan::Problem> problems;
};

Exported export_job(const plan::draft::Plan& draft, const plan::Plan& plan, Options options);

}  // namespace weir::flink
