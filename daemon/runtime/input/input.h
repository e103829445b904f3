// Everything that can change the daemon's state, as the journal stores it. Text is borrowed.
//
// To add an input, put it at the end of `Input`, list its fields in input.cpp, and give Machine a
// `handle` for it. A reader ignores fields beyond those it knows, and reports an unknown input.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/time.h"
#include "engine/command.h"
#include "engine/own_problem.h"
#include "input/losses.h"
#include "plugin/guard.h"
#include "store/outbox.h"

namespace weir::input {

// A message as it was received. Redeliveries are journalled too, and the machine leaves them out.
struct MessageInput {
  std::string_view broker;
  std::string_view topic;
  std::string_view payload;
  bool retained = false;
  bool duplicate = false;
  std::uint16_t packet_id = 0;
  std::optional<std::uint64_t>
      id;  // From a plugin's input: the same for each repeat of the message.
};

// Something is due, or the wall clock was stepped.
struct TickInput {};

// A broker has confirmed its subscriptions, or its connection is gone.
struct ConnectionInput {
  std::string_view broker;
  bool connected = false;
};

// A broker has no session for us, so its packet ids start afresh.
struct NewSessionInput {
  std::string_view broker;
};

// The daemon has started. It bears the stamp of the input before it, and disconnects every broker.
struct StartInput {};

// A field at the end of an input, which records of an earlier release lack.
struct AddedText {
  std::string_view text;
};

// The rows of a table that is a file or a database, as plan::TableRows stores them.
struct TableInput {
  std::string_view name;
  std::string_view rows;
};

// It carries the rows that were read for the new plan. A condition and a table may have been edited
// together, and neither must meet the other's earlier version.
struct ReloadInput {
  std::string_view expanded;
  AddedText packed_tables;

  static std::string pack(std::span<const TableInput> tables);
  std::vector<TableInput> tables() const;
};

struct HealthInput {
  std::string_view json;
};

// Input may have been lost, so the brokers may retain notices that the state does not know of.
struct DoubtInput {};

struct DeliveredInput {
  std::string_view sink;
  store::DeliveryMark mark;
};

// An operator's command from the control socket.
struct CommandInput {
  engine::Command::Verb verb = engine::Command::Verb::kAcknowledge;
  std::string_view target;
  std::optional<std::string_view> key;
  std::string_view alert_id;
  Duration length = 0;
  std::string_view who;
  std::string_view why;
  std::optional<Time> at;
  AddedText cells;

  static CommandInput of(const engine::Command& command);
  engine::Command command() const;
};

// A message on a broker's `command_topic`. A saved configuration does not say which topic that is.
struct CommandMessageInput {
  MessageInput message;
};

// No message could come in from this steady time until the input's own, so the engine does not
// count that time as silence.
struct UnheardInput {
  Time since = 0;
};

// A plugin or model has crashed or hung; or, with no culprit, Weir itself. If that was in an input,
// the fault stands in that input's record, ahead of it (see crash_note.h).
struct FaultInput {
  std::string_view culprit;  // The id of a plugin::Guard,
  std::string_view title;    // and its title.
  plugin::Work work = plugin::Work::kCompute;
  std::string_view cause;
};

// State has been lost. As after a DoubtInput, the retained notices are checked.
struct LossInput {
  Loss::Kind kind = Loss::Kind::kDatabaseDamaged;
  Time recovered_until = kNever;
};

// What a broker's retained notices need, as engine::Corrections encodes it.
struct CorrectionInput {
  std::string_view broker;
  std::string_view corrections;
};

// One of the daemon's own problems has lasted, changed or ended.
struct ProblemInput {
  engine::OwnProblem problem;
};

// All the outputs of a contact have begun to fail, or one works again.
struct ContactInput {
  std::string_view contact;
  bool failing = false;
};

// The order is part of the stored format.
using Input = std::variant<MessageInput, TickInput, ConnectionInput, NewSessionInput, StartInput,
                           ReloadInput, HealthInput, DoubtInput, DeliveredInput, CommandInput,
                           CommandMessageInput, TableInput, UnheardInput, FaultInput, LossInput,
                           CorrectionInput, ProblemInput, ContactInput>;

// What a broker sent, of either kind; else null.
MessageInput* message_in(Input& input);

void encode_input(Input input, std::string& out);
// Takes a fault off the front of a record's body, if it stands ahead of another input.
std::optional<FaultInput> take_leading_fault(std::string_view& bytes);
// Passes over leading faults. Nothing if the bytes are damaged, or of a kind this release does not
// know.
std::optional<Input> decode_input(std::string_view bytes);

}  // namespace weir::input
