// Weir's plugin interface, for C99 and C++. A plugin is a shared object that defines one constant,
// `weir_plugin`, at the end of this file. It links with nothing of Weir's.
//
// Whatever is here stays as it is. A struct that starts with `size` may gain members at its end:
// set `size` to its `sizeof`, and before reading a later member check that `size` covers it. Zero
// or NULL always means "not given". The other structs never change.
//
// Pointers that Weir passes are good until the call returns. No call may throw or jump out.
#ifndef WEIR_PLUGIN_H
#define WEIR_PLUGIN_H

// NOLINTBEGIN(modernize-*): this is C.
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Weir reads a plugin's version from the file, and runs none of its code unless it speaks it.
#define WEIR_INTERFACE_VERSION 1

// ---- Values

enum {
  WEIR_NULL = 0,
  WEIR_BOOLEAN = 1,  // `as.integer` is 0 or 1.
  WEIR_INTEGER = 2,
  WEIR_DOUBLE = 3,  // Always finite; a result that is not becomes null.
  WEIR_TEXT = 4,    // With no NUL at its end.
  WEIR_TIME = 5,    // `as.integer` is microseconds since 1970.
  WEIR_LIST = 6,
  WEIR_MAP = 7
};

typedef struct WeirValue {
  uint32_t type;   // Treat one that you do not know as null.
  uint32_t count;  // The bytes of a text, the items of a list, or the members of a map.
  union {
    int64_t integer;
    double real;
    const char* text;
    const struct WeirValue* items;
    const struct WeirMember* members;
  } as;
} WeirValue;

typedef struct WeirMember {
  WeirValue name;  // Text.
  WeirValue value;
} WeirMember;

// What a call that can fail returns. Unless it is WEIR_OK, say why in the WeirError.
enum {
  WEIR_OK = 0,
  WEIR_FAILED = 1,
  WEIR_REFUSED = 2,  // Only from an output's `send`, and an inlet's `submit`.
  WEIR_LATER = 3,    // Only from `check`, an output's `send`, and an inlet's `submit`.
  WEIR_DECLINED = 4  // Only from an output's `send`.
};

typedef struct WeirError {
  char text[256];  // One line, ended by NUL.
  // From an output's `send`: the least microseconds to wait before the next. An hour at most.
  int64_t retry_after;
} WeirError;

// For making a result. Weir copies the result as soon as the call returns, so it may point into the
// arguments, the partial, constants, or memory from `allocate`.
typedef struct WeirCall {
  uint32_t size;
  // Aligned to 8 bytes, and never NULL. Weir frees it.
  void* (*allocate)(const struct WeirCall* call, size_t bytes);
  // In `lower`, the window's bounds on the clock that `lift` gets. Else 0.
  int64_t window_start;
  int64_t window_end;
} WeirCall;

// Flags. Weir refuses a plugin that sets one it does not know.
enum {
  // Integers, and text that spells a number, arrive as doubles; also within lists and maps.
  WEIR_NUMERIC = 1,
  // The aggregate depends on the order of records, so Weir sorts them by time first.
  WEIR_ORDERED = 2,
  // The memory that the aggregate's partials own grows with their records.
  WEIR_GROWS = 4
};

// ---- Functions and aggregates
//
// Both are pure: the same calls give the same results, whenever and on whichever thread they are
// made. Weir may leave a call out, or make it again when it recovers.

typedef struct WeirFunction {
  uint32_t size;
  uint32_t flags;
  const char* help;  // One line, for `weir plugins`.
  // Change it to discard the state that was built from this function's earlier results.
  uint32_t state_version;
  uint32_t least_arguments;
  uint32_t most_arguments;
  const void* context;  // Passed to `call`.
  // Gets nulls too.
  WeirValue (*call)(const void* context, const WeirValue* arguments, size_t count,
                    const WeirCall* call);
} WeirFunction;

// One use of an aggregate in a configuration.
typedef struct WeirBinding {
  uint32_t size;
  uint32_t partial_size;  // The aggregate's, unless `bind` changes it.
  void* context;          // For `bind` to set. Passed to every other call.
} WeirBinding;

typedef struct WeirWriter {
  uint32_t size;
  void (*write)(const struct WeirWriter* writer, const void* bytes, size_t count);
} WeirWriter;

// A window is cut into slices, and each slice has a *partial*: a few bytes that sum up its records.
// Weir aligns a partial to 8 bytes and moves it by copying them, so it may not point into itself.
// Only `lift`, `combine` and `lower` are required.
typedef struct WeirAggregate {
  uint32_t size;
  uint32_t flags;
  const char* help;
  // Open windows survive a new plugin exactly if this stays the same.
  uint32_t state_version;
  uint32_t partial_size;  // From 1 to 65536.
  uint32_t arguments;     // Evaluated for each record; from 1 to 16.
  // How many constants may follow them. Other constants mean other state.
  uint32_t least_constants;
  uint32_t most_constants;

  // Checks the constants when the configuration is read. `unbind` follows each success.
  int (*bind)(WeirBinding* binding, const WeirValue* constants, size_t count, WeirError* error);
  void (*unbind)(void* context);

  // Makes zeroed bytes the partial of no records.
  void (*create)(const void* context, void* partial);
  // For a partial that owns memory, which then also needs `save` and `restore`.
  void (*destroy)(const void* context, void* partial);
  // Counts against `limits.memory`. It must be cheap, and not count spare capacity.
  size_t (*owned_bytes)(const void* context, const void* partial);

  // Adds a record whose first argument is not null. `time` is in microseconds, on a clock that is
  // never stepped: differences are exact, but it need not be the wall's.
  void (*lift)(const void* context, void* partial, const WeirValue* arguments, int64_t time);
  // Adds the records of a later slice. It must be associative, and either side may be empty.
  void (*combine)(const void* context, void* partial, const void* later);
  // A faster `combine` for `count` partials that lie `stride` bytes apart.
  void (*combine_all)(const void* context, void* partial, const void* later, size_t count,
                      size_t stride);
  // Takes out the earliest slice combined. It must be exact, which subtracting doubles is not.
  void (*invert)(const void* context, void* partial, const void* earliest);
  // The window's value. The partial may be empty.
  WeirValue (*lower)(const void* context, const void* partial, const WeirCall* call);

  // Without these two, the partial's own bytes are saved. State moves between 32-bit and 64-bit
  // machines, so save only members of a fixed width.
  void (*save)(const void* context, const void* partial, const WeirWriter* writer);
  // Into an empty partial. If the bytes make no sense: WEIR_FAILED, and leave it fit to destroy.
  int (*restore)(const void* context, void* partial, const void* bytes, size_t count);
} WeirAggregate;

// ---- Outputs

// What an option takes, and how it arrives.
enum {
  WEIR_OPTION_TEXT = 0,
  WEIR_OPTION_PATH = 1,        // Text: an absolute path, though the user's may be relative.
  WEIR_OPTION_NUMBER = 2,      // A double.
  WEIR_OPTION_BOOLEAN = 3,     // A boolean.
  WEIR_OPTION_DURATION = 4,    // A double: seconds.
  WEIR_OPTION_ANY = 5,         // Text, or lists and maps of it.
  WEIR_OPTION_PATH_OR_ANY = 6  // A lone text as WEIR_OPTION_PATH, and else as WEIR_OPTION_ANY.
};

enum {
  WEIR_OPTION_REQUIRED = 1,
  WEIR_OPTION_SECRET = 2,  // Weir blanks its value in every message, also in the plugin's own.
  // For one option of an output, which is no secret. If it lists several recipients, each gets its
  // own queue and instance, in whose options the list has only that one. A lone recipient is never
  // given as a list. `check` also sees the option as it was written.
  WEIR_OPTION_RECIPIENTS = 4
};

typedef struct WeirOption {
  const char* name;
  uint32_t takes;
  uint32_t flags;
} WeirOption;

enum {
  WEIR_MESSAGE_NOTICE = 1,  // From an alert.
  // From `weir notify test`. A person reads the error's text, also after WEIR_OK, and it reaches no
  // log. So it may quote the far side's answer.
  WEIR_MESSAGE_TEST = 2
};

typedef struct WeirMessage {
  uint32_t size;
  uint32_t flags;     // Ignore those that you do not know.
  const char* id;     // The same each time that this message is sent.
  const char* topic;  // Messages come in order within one topic.
  const char* payload;
  size_t payload_size;
  const char* key;  // The values of the pipeline's key, joined by `/`.
  size_t key_size;
  int64_t time;  // The record's, in microseconds since 1970.
} WeirMessage;

// Each use of an output has a thread to itself, on which `open`, `send` and `close` are called.
// They may block, but should give up within 10 seconds. Only `send` is required.
typedef struct WeirOutput {
  uint32_t size;
  uint32_t flags;
  const char* help;
  // Ended by one with no name. A lone value in the configuration stands for the first.
  const WeirOption* options;

  // `options` is a map of those given. This checks them further, and may have no effect.
  // WEIR_LATER makes the error a warning: they are sound, but the machine lacks something.
  int (*check)(const WeirValue* options, WeirError* error);
  // After a failure, Weir waits and tries again.
  int (*open)(void** instance, const WeirValue* options, WeirError* error);
  // Returns WEIR_OK once all the messages, of which there is at least one, have safely arrived.
  // Otherwise it sets `*sent` to how many from the start have, and returns
  // - WEIR_FAILED: Weir closes the output, waits, opens it, and sends the rest again;
  // - WEIR_LATER: likewise, but the output stays open;
  // - WEIR_REFUSED: the next message can never arrive, so Weir drops and counts that one; or
  // - WEIR_DECLINED: the far side has refused the next message, for a fault of that message or of a
  //   setting. It waits, and is dropped only if it is declined again after another has arrived.
  int (*send)(void* instance, const WeirMessage* const* messages, size_t count, size_t* sent,
              WeirError* error);
  // Must end any thread that the instance began, since the plugin may be unloaded next.
  void (*close)(void* instance);
  // The most messages for one `send`; 256 by default. A notice waits for the call under way.
  uint32_t largest_batch;
} WeirOutput;

// ---- Inputs
//
// A source may name an input in place of `topic`. Its messages have the topic `$KIND/SOURCE`, and
// below that whatever levels the input adds. They are journalled and decoded like a broker's.

// For an input's `check` to answer through.
typedef struct WeirChecker {
  uint32_t size;
  // The levels that the input adds, as a topic filter whose named levels become the source's key,
  // such as `{device}`. Without this call it adds none.
  void (*set_levels)(const struct WeirChecker* checker, const char* filter);
  // Refuses the configuration, and may be called for each mistake. `path` has `depth` names, such
  // as "registers", "temp" and "type", and leads through the options to what the message points at.
  // An item of a list is named by its place, from "0".
  void (*refuse)(const struct WeirChecker* checker, const char* const* path, size_t depth,
                 const char* message);
} WeirChecker;

typedef struct WeirArrival {
  uint32_t size;
  const char* levels;  // Of the topic, joined by `/`. They must match the filter of `set_levels`.
  size_t levels_size;
  const char* payload;
  size_t payload_size;
  // If it is given, a later arrival with the same id and levels is accepted and left out, for a
  // day, and also after a restart.
  const char* id;
  size_t id_size;
} WeirArrival;

// An input's way into Weir. Any thread may use it until `run` returns.
typedef struct WeirInlet {
  uint32_t size;
  const char* source;  // Its name.
  // Never waits for the pipelines. Returns
  // - WEIR_OK: the message is journalled, and survives the end of the process;
  // - WEIR_LATER: it is not taken, since Weir is behind or this node is no longer the active one;
  // - WEIR_REFUSED: it is not taken, since it is too large or its levels make no fitting topic; or
  // - WEIR_FAILED: it is taken, but the disk is failing, so a crash would lose it.
  int (*submit)(const struct WeirInlet* inlet, const WeirArrival* arrival);
  // The bytes of `limits.payload`, which a reload may change.
  size_t (*largest_payload)(const struct WeirInlet* inlet);
  // Says that the link is up, with NULL, or why it is down, which is a problem in `weir status`.
  // It is down at first. Only changes are logged, so call it as often as you like.
  void (*set_link)(const struct WeirInlet* inlet, const char* problem);
  // Logs a line about something less than the link, such as one device. Weir rations these.
  void (*warn)(const struct WeirInlet* inlet, const char* text);
  // Sleeps for that long, which may be 0, and returns 1. Returns 0 as soon as the input is to stop.
  int (*wait)(const struct WeirInlet* inlet, int64_t microseconds);
  // For an input that acknowledges to its senders. `mark` stands for all that it has submitted so
  // far, and `is_safe` returns 1 once a takeover would keep that too. Outside a pair it always
  // does.
  uint64_t (*mark)(const struct WeirInlet* inlet);
  int (*is_safe)(const struct WeirInlet* inlet, uint64_t mark);
} WeirInlet;

// Each source that uses an input has a thread to itself. An input is stopped when a reload changes
// its options or a file that they name, and has returned before its successor starts. Only `run` is
// required.
typedef struct WeirInput {
  uint32_t size;
  uint32_t flags;
  const char* help;
  // As an output's. `status` shows the first as the address, unless it is secret.
  const WeirOption* options;

  // As an output's. It may read the files that the options name.
  int (*check)(const WeirValue* options, const WeirChecker* checker, WeirError* error);
  // Submits messages until `wait` returns 0, and should then return within a second, having ended
  // any thread that it began. If it returns sooner, the link is down for the reason in `error`, and
  // Weir waits and calls it again.
  int (*run)(const WeirValue* options, const WeirInlet* inlet, WeirError* error);
  // Looks at the equipment once, for a command such as `weir modbus`, and writes what to print.
  // `arguments` is a map of texts.
  int (*probe)(const WeirValue* arguments, const WeirWriter* writer, WeirError* error);
} WeirInput;

// ---- Model formats

// One model in memory, for `open` to fill in.
typedef struct WeirModel {
  uint32_t size;
  uint32_t inputs;       // How many numbers it takes.
  uint32_t results;      // How many values it gives.
  uint32_t result_type;  // Theirs, such as WEIR_DOUBLE.
  void* context;         // Passed to `predict` and `close`.
} WeirModel;

// Runs the files under `models` whose names end in a dot and this export's name. All three calls
// are required.
typedef struct WeirModelFormat {
  uint32_t size;
  uint32_t flags;
  const char* help;
  // `bytes` are the file's. `output` is the key of that name, or empty.
  int (*open)(WeirModel* model, const void* bytes, size_t count, const char* output,
              WeirError* error);
  // Pure, as a function is. Gives one value, a list of several, or null.
  WeirValue (*predict)(const void* context, const double* inputs, const WeirCall* call);
  void (*close)(void* context);
} WeirModelFormat;

// ---- The plugin

// Weir passes over a kind that it does not know.
enum {
  WEIR_FUNCTION = 1,
  WEIR_AGGREGATE = 2,
  WEIR_OUTPUT = 3,
  WEIR_MODEL_FORMAT = 4,
  WEIR_INPUT = 5
};

typedef struct WeirExport {
  char name[44];  // A lower-case letter, then those, digits and `_`.
  uint32_t kind;
  const void* definition;  // The struct of that kind, such as a WeirFunction.
} WeirExport;

// The names are part of the constant, so that Weir can read them from the file and load only the
// plugins that a configuration uses.
typedef struct WeirPlugin {
  uint32_t size;
  uint32_t interface_version;
  char version[32];        // The plugin's own, for people.
  WeirExport exports[64];  // Ended by one with no name, unless all are used.
} WeirPlugin;

extern __attribute__((visibility("default"))) const WeirPlugin weir_plugin;

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*)

#endif
