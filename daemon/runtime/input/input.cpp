#include "input/input.h"

#include <algorithm>
#include <cstddef>
#include <tuple>

#include "base/bytes.h"

namespace weir::input {
namespace {

// Each input's fields, in their stored order.
auto fields_of(MessageInput& input) {
  return std::tie(input.broker, input.topic, input.payload, input.retained, input.duplicate,
                  input.packet_id, input.id);
}
auto fields_of(TickInput& /*input*/) { return std::tie(); }
auto fields_of(ConnectionInput& input) { return std::tie(input.broker, input.connected); }
auto fields_of(NewSessionInput& input) { return std::tie(input.broker); }
auto fields_of(StartInput& /*input*/) { return std::tie(); }
auto fields_of(ReloadInput& input) { return std::tie(input.expanded, input.packed_tables); }
auto fields_of(HealthInput& input) { return std::tie(input.json); }
auto fields_of(DoubtInput& /*input*/) { return std::tie(); }
auto fields_of(DeliveredInput& input) {
  return std::tie(input.sink, input.mark.notices, input.mark.ticket.position,
                  input.mark.ticket.ordinal, input.mark.after);
}
auto fields_of(CommandInput& input) {
  return std::tie(input.verb, input.target, input.key, input.alert_id, input.length, input.who,
                  input.why, input.at, input.cells);
}
auto fields_of(CommandMessageInput& input) { return fields_of(input.message); }
auto fields_of(TableInput& input) { return std::tie(input.name, input.rows); }
auto fields_of(UnheardInput& input) { return std::tie(input.since); }
auto fields_of(FaultInput& input) {
  return std::tie(input.culprit, input.title, input.work, input.cause);
}
auto fields_of(LossInput& input) { return std::tie(input.kind, input.recovered_until); }
auto fields_of(CorrectionInput& input) { return std::tie(input.broker, input.corrections); }
auto fields_of(ProblemInput& input) {
  engine::OwnProblem& problem = input.problem;
  return std::tie(problem.code, problem.subject, problem.level, problem.text, problem.advice);
}
auto fields_of(ContactInput& input) { return std::tie(input.contact, input.failing); }

void write_field(ByteWriter& writer, std::string_view field) { writer.text(field); }
void write_field(ByteWriter& writer, AddedText field) { writer.text(field.text); }
void write_field(ByteWriter& writer, bool field) { writer.flag(field); }
void write_field(ByteWriter& writer, std::uint16_t field) { writer.u16(field); }
void write_field(ByteWriter& writer, std::uint32_t field) { writer.u32(field); }
void write_field(ByteWriter& writer, std::uint64_t field) { writer.u64(field); }
void write_field(ByteWriter& writer, std::int64_t field) { writer.i64(field); }
void write_field(ByteWriter& writer, Loss::Kind field) { writer.choice(field); }
void write_field(ByteWriter& writer, engine::Command::Verb field) { writer.choice(field); }
void write_field(ByteWriter& writer, plugin::Work field) { writer.choice(field); }
void write_field(ByteWriter& writer, const std::optional<std::string_view>& field) {
  writer.flag(field.has_value());
  writer.text(field.value_or(""));
}
void write_field(ByteWriter& writer, const std::optional<Time>& field) {
  writer.i64(field.value_or(kNever));
}
// Each of these two is the last field of its input, and is left out if it has no value.
void write_field(ByteWriter& writer, const std::optional<std::uint64_t>& field) {
  if (field) {
    writer.u64(*field);
  }
}
void write_field(ByteWriter& writer, const std::optional<store::Ticket>& field) {
  if (field) {
    writer.u64(field->position);
    writer.u32(field->ordinal);
  }
}

void read_field(ByteReader& reader, std::string_view& field) { field = reader.text(); }
void read_field(ByteReader& reader, AddedText& field) {
  field.text = reader.at_end() ? std::string_view() : reader.text();
}
void read_field(ByteReader& reader, bool& field) { field = reader.flag(); }
void read_field(ByteReader& reader, std::uint16_t& field) { field = reader.u16(); }
void read_field(ByteReader& reader, std::uint32_t& field) { field = reader.u32(); }
void read_field(ByteReader& reader, std::uint64_t& field) { field = reader.u64(); }
void read_field(ByteReader& reader, std::int64_t& field) { field = reader.i64(); }
void read_field(ByteReader& reader, Loss::Kind& field) { field = reader.choice(Loss::kLastKind); }
void read_field(ByteReader& reader, engine::Command::Verb& field) {
  field = reader.choice(engine::Command::Verb::kResume);
}
void read_field(ByteReader& reader, plugin::Work& field) {
  field = reader.choice(plugin::Work::kInput);
}
void read_field(ByteReader& reader, std::optional<std::string_view>& field) {
  const bool is_given = reader.flag();
  const std::string_view text = reader.text();
  field = is_given ? std::optional(text) : std::nullopt;
}
// An input of format 1 ends before it.
void read_field(ByteReader& reader, std::optional<Time>& field) {
  const Time time = reader.at_end() ? kNever : reader.time();
  field = time == kNever ? std::nullopt : std::optional(time);
}
void read_field(ByteReader& reader, std::optional<std::uint64_t>& field) {
  if (!reader.at_end()) {
    field = reader.u64();
  }
}
void read_field(ByteReader& reader, std::optional<store::Ticket>& field) {
  if (!reader.at_end()) {
    field = store::Ticket{reader.u64(), reader.u32()};
  }
}

template <std::size_t kKind = 0>
std::optional<Input> read_input(std::size_t kind, ByteReader& reader) {
  if constexpr (kKind < std::variant_size_v<Input>) {
    if (kind != kKind) {
      return read_input<kKind + 1>(kind, reader);
    }
    std::variant_alternative_t<kKind, Input> input;
    std::apply([&](auto&... field) { (read_field(reader, field), ...); }, fields_of(input));
    if (reader.ok()) {
      return input;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string ReloadInput::pack(std::span<const TableInput> tables) {
  std::string bytes;
  ByteWriter out(bytes);
  for (const TableInput& table : tables) {
    out.text(table.name);
    out.text(table.rows);
  }
  return bytes;
}

std::vector<TableInput> ReloadInput::tables() const {
  std::vector<TableInput> found;
  for (ByteReader in(packed_tables.text); in.ok() && !in.at_end();) {
    if (const TableInput table{in.text(), in.text()}; in.ok()) {
      found.push_back(table);
    }
  }
  return found;
}

CommandInput CommandInput::of(const engine::Command& command) {
  return {command.verb, command.target, command.key, command.alert_id, command.length,
          command.who,  command.why,    command.at,  {command.cells}};
}

engine::Command CommandInput::command() const {
  return {.verb = verb,
          .target = std::string(target),
          .key = std::optional<std::string>(key),
          .alert_id = std::string(alert_id),
          .length = std::clamp<Duration>(length, 0, kLongestDuration),
          .at = at,
          .who = std::string(who),
          .why = std::string(why),
          .cells = std::string(cells.text)};
}

MessageInput* message_in(Input& input) {
  auto* command = std::get_if<CommandMessageInput>(&input);
  return command != nullptr ? &command->message : std::get_if<MessageInput>(&input);
}

void encode_input(Input input, std::string& out) {
  ByteWriter writer(out);
  writer.u8(static_cast<std::uint8_t>(input.index()));
  std::visit(
      [&](auto& each) {
        std::apply([&](auto&... field) { (write_field(writer, field), ...); }, fields_of(each));
      },
      input);
}

std::optional<FaultInput> take_leading_fault(std::string_view& bytes) {
  constexpr std::size_t kFaultKind = Input(FaultInput()).index();
  if (!bytes.starts_with(static_cast<char>(kFaultKind))) [[likely]] {
    return std::nullopt;
  }
  ByteReader reader(bytes.substr(1));
  const std::optional<Input> input = read_input(kFaultKind, reader);
  if (!input || reader.at_end()) {
    return std::nullopt;
  }
  bytes = reader.rest();
  return std::get<FaultInput>(*input);
}

std::optional<Input> decode_input(std::string_view bytes) {
  while (take_leading_fault(bytes)) {
  }
  ByteReader reader(bytes);
  return read_input(reader.u8(), reader);
}

}  // namespace weir::input
