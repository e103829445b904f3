// What a daemon notes as it crashes, and what the next start makes of that.
//
// Only a note blames anything, so a `kill -9` or a power cut never does. If it names a plugin, the
// start puts a FaultInput into the very record of the journal that was being applied, ahead of its
// input. Every later replay then stops the plugin's pipelines just before that input, and all other
// pipelines still get it. If it names no plugin, and Weir has crashed in that input twice, the
// fault that is put there has the input skipped.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "plugin/guard.h"
#include "service/host.h"
#include "service/input.h"
#include "store/folder.h"
#include "store/segment.h"

namespace weir::service {

inline constexpr std::string_view kCrashFile = "crash";

// Where a thread's machine is. The stamp and the size tell an input from any other that has had its
// position, and from itself once a fault has been put into it.
struct Whereabouts {
  // The numbers are part of the stored format.
  enum class Phase : std::uint8_t { kElsewhere, kRestoring, kApplying };

  static Whereabouts of(const store::JournalRecord& record) {
    return {record.position, record.stamp.steady, static_cast<std::uint32_t>(record.body.size()),
            Phase::kApplying};
  }
  bool operator==(const Whereabouts&) const = default;

  store::Position position = 0;
  Time steady = 0;
  std::uint32_t size = 0;
  Phase phase = Phase::kElsewhere;
};

inline constinit thread_local Whereabouts whereabouts;

class WhereaboutsScope {
 public:
  explicit WhereaboutsScope(const Whereabouts& where) { whereabouts = where; }
  WhereaboutsScope(const WhereaboutsScope&) = delete;
  WhereaboutsScope& operator=(const WhereaboutsScope&) = delete;
  ~WhereaboutsScope() { whereabouts.phase = Whereabouts::Phase::kElsewhere; }
};

// All zero while there is no crash to tell of.
using CrashBytes = std::array<char, 512>;

// The guard is null for a crash in Weir's own code. `ending` is as plugin/trial.h has it, and
// `count` says how often the process has ended there. Safe in a signal handler.
CrashBytes encode_crash(const Whereabouts& where, const plugin::Guard* guard, plugin::Work work,
                        int ending, std::uint8_t count);

struct Crash {
  // Nothing if the folder has no sound note.
  static std::optional<Crash> read(store::FileSystem& files, const std::string& state_folder);

  // One crash in Weir's own code may be chance.
  bool is_conclusive() const { return !culprit.empty() || count >= 2; }
  FaultInput fault() const { return {culprit, title, work, cause}; }
  // The body of the record in which it happened, with the fault put in.
  std::string amended(std::string_view body) const;

  Whereabouts where;
  std::uint8_t count = 0;
  plugin::Work work = plugin::Work::kCompute;
  std::string culprit;
  std::string title;
  std::string cause;
};

// Puts a conclusive crash into its record of the journal, and logs it. The note is wiped unless the
// disk refuses that. Returns false if the journal holds no such record: a plugin's fault must then
// be submitted as an input of its own.
bool enter_in_journal(const Crash& crash, const store::Folder& folder, Log& log);

}  // namespace weir::service
