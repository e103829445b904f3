#include "steps/aggregate_results.h"

#include <algorithm>

namespace weir::steps {

Record ResultEmitter::begin_record(const window::WindowResult& result) const {
  Record record = context_.make_record(result.moment, result.flags, program_.output.layout->size());
  // A window that a record ends is known only then, perhaps too late to sort before its time.
  if (record_ != nullptr && record_->header.moment == Moment::at(result.end) &&
      result.moment <= context_.settled) {
    record.header.moment = record_->header.moment;
  }
  if (result.of_record) {
    std::ranges::copy(record_->slots, record.slots.begin());
    record.header.arrival = record_->header.arrival;
    record.header.input = record_->header.input;
    record.header.flags |= record_->header.flags & (kRetained | kEmpty);
    record.topic = record_->topic;
    record.source = record_->source;
    record.rest = record_->rest;
  }
  return record;
}

void ResultEmitter::write_frame(const plan::AggregateProgram::Frame& frame,
                                const window::WindowResult& result, Record& record) const {
  for (std::size_t i = 0; i < frame.key.size(); ++i) {
    if (record.slots[frame.key[i]].is_absent()) {
      record.slots[frame.key[i]] = context_.key[i];
    }
  }
  if (frame.window) {
    record.slots[*frame.window] = Value::text(program_.window_names[result.window]);
  }
  if (frame.bounds) {
    record.slots[frame.bounds->start] = Value::time(result.start);
    record.slots[frame.bounds->end] = Value::time(result.end);
  }
}

void ResultEmitter::emit(const window::WindowResult& result) {
  Record record = begin_record(result);

  Record scratch = record;
  scratch.slots = arena.allocate<Value>(program_.scratch.layout->size());
  std::ranges::fill(scratch.slots, Value::absent());
  write_frame(program_.scratch, result, scratch);
  for (std::size_t i = 0; i < program_.calls.size(); ++i) {
    scratch.slots[program_.calls[i].slot] = result.values[i];
  }
  for (const plan::AggregateProgram::Passed& passed : program_.passed) {
    scratch.slots[passed.to] = record.slots[passed.from];
  }

  write_frame(program_.output, result, record);
  const expr::Frame frame{scratch, arena, &memory_, record.header.has(kProvisional)};
  for (const plan::Assignment& field : program_.fields) {
    record.slots[field.slot] = field.value.evaluate(frame);
  }
  if (program_.revision && program_.partial) {
    record.slots[*program_.revision] =
        record.header.has(kRevision) ? Value::integer(result.revision) : Value::absent();
    record.slots[*program_.partial] =
        record.header.has(kPartial) ? Value::boolean(true) : Value::absent();
  }
  context_.emit(record);
}

void WindowPreviewer::emit(const window::WindowResult& result) {
  if (!result.of_record) {
    window::WindowResult partial = result;
    partial.flags = kResult | kPartial;
    results_.emit(partial);
  }
}

void WindowDescriber::emit(const window::WindowResult& result) {
  json_.begin_object();
  if (program_.output.window) {
    json_.key("window").text(program_.window_names[result.window]);
  }
  json_.key("window_start").time(result.start);
  json_.key("window_end").time(result.end);
  for (std::size_t i = 0; i < program_.calls.size(); ++i) {
    json_.key(program_.calls[i].text).value(result.values[i]);
  }
  json_.end_object();
}

}  // namespace weir::steps
