#include "control/recording.h"

#include <map>

#include "codec/capture.h"
#include "input/first_deliveries.h"
#include "store/journal_reader.h"

namespace weir::control {
namespace {

// Judges redeliveries as the machine did.
void follow_record(const store::JournalRecord& record, input::FirstDeliveries& deliveries,
                   input::FirstDeliveries::Take take) {
  deliveries.release(record.stamp.steady, take);
  std::optional<input::Input> input = input::decode_input(record.body);
  if (!input) {
    return;
  }
  if (const auto* session = std::get_if<input::NewSessionInput>(&*input)) {
    deliveries.forget_session(session->broker, take);
  } else if (const input::MessageInput* message = input::message_in(*input)) {
    deliveries.offer(*message, std::holds_alternative<input::CommandMessageInput>(*input),
                     record.stamp.steady, take);
  }
}

Status check_journal(const std::string& state_folder) {
  const auto segments = store::list_segments(store::real_files(), state_folder);
  if (!segments) {
    return segments.error();
  }
  if (segments->empty()) {
    return Error{"there is no journal in " + state_folder +
                 "; check --state-dir, and that state.journal is not false"};
  }
  const auto newest =
      store::real_files().read(store::segment_path(state_folder, segments->back().first));
  return newest ? Status() : newest.error();
}

}  // namespace

std::string capture_line(Stamp now, const input::MessageInput& message) {
  std::string line;
  codec::append_capture(line, {now.wall, message.topic, message.payload, message.retained},
                        {.qos = message.packet_id != 0 ? 1 : 0});
  line.pop_back();
  return line;
}

Result<Excerpt> record_journal(const std::string& state_folder, Time since,
                               const std::function<bool(std::string_view)>& take) {
  if (const Status readable = check_journal(state_folder); !readable) {
    return readable.error();
  }
  // From the very beginning, as a redelivery may repeat a message from before `since`.
  store::JournalReader reader(store::real_files(), state_folder);
  input::FirstDeliveries deliveries;
  Excerpt excerpt;
  std::optional<store::Position> expected;
  bool has_begun = false;
  while (const std::optional<store::JournalRecord> record = reader.next()) {
    has_begun = has_begun || record->stamp.wall >= since;
    if (has_begun && expected) {
      excerpt.missing += record->position - *expected;
    } else if (has_begun && record->position > 0) {
      excerpt.trimmed_to = record->stamp.wall;
    }
    expected = record->position + 1;
    bool wants_more = true;
    follow_record(*record, deliveries, [&](const input::MessageInput& message, bool is_command) {
      if (wants_more && has_begun && !is_command) {
        wants_more = take(capture_line(record->stamp, message));
      }
    });
    if (!wants_more) {
      break;
    }
  }
  return excerpt;
}

}  // namespace weir::control
