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

#include "host/host.h"
#include "input/crash.h"
#include "plugin/guard.h"
#include "store/folder.h"
#include "store/segment.h"

namespace weir::durability {

inline constexpr std::string_view kCrashFile = "crash";

// All zero while there is no crash to tell of.
using CrashBytes = std::array<char, 512>;

// The guard is null for a crash in Weir's own code. `ending` is as plugin/trial.h has it, and
// `count` says how often the process has ended there. Safe in a signal handler.
CrashBytes encode_crash(const input::Whereabouts& where, const plugin::Guard* guard,
                        plugin::Work work, int ending, std::uint8_t count);

// Nothing if the folder has no sound note.
std::optional<input::Crash> read_crash(store::FileSystem& files, const std::string& state_folder);

// Puts a conclusive crash into its record of the journal, and logs it. The note is wiped unless the
// disk refuses that. Returns false if the journal holds no such record: a plugin's fault must then
// be submitted as an input of its own.
bool enter_in_journal(const input::Crash& crash, const store::Folder& folder, host::Log& log);

}  // namespace weir::durability
