#include "plugin/output.h"

#include <algorithm>
#include <utility>

#include "os/fatal_signals.h"
#include "plugin/bridge.h"
#include "plugin/library.h"

namespace weir::plugin {
namespace {

Sent::End end_of(int outcome, bool has_next) {
  if (outcome == WEIR_REFUSED && has_next) {
    return Sent::End::kRefused;
  }
  if (outcome == WEIR_DECLINED && has_next) {
    return Sent::End::kDeclined;
  }
  return outcome == WEIR_LATER ? Sent::End::kLater : Sent::End::kFailed;
}

}  // namespace

std::string Destination::without_secrets(const WeirError& error) const {
  return blank_secrets(text_of(error), kind->options, options.get());
}

Result<WeirValue, std::vector<OptionProblem>> prepare_options(const Destination& destination,
                                                              Arena& arena, std::string* warning) {
  const OutputKind& kind = *destination.kind;
  const auto converted = convert_options("the output `" + kind.name + "`", kind.options,
                                         destination.options.get(), destination.folder, arena);
  if (!converted) {
    return converted.error();
  }
  const WeirValue options = to_plugin(*converted, false, arena);
  WeirError error{};
  const int verdict =
      kind.table.check != nullptr
          ? kind.library->guard().call(Work::kLoad, kind.table.check, &options, &error)
          : WEIR_OK;
  if (verdict == WEIR_LATER && warning != nullptr) {
    *warning = destination.without_secrets(error);
  } else if (verdict != WEIR_OK && verdict != WEIR_LATER) {
    return std::vector<OptionProblem>{{{}, destination.without_secrets(error)}};
  }
  return options;
}

const Guard& Channel::guard() const { return destination_->kind->library->guard(); }

Status Channel::open() {
  Arena arena;
  const auto options = prepare_options(*destination_, arena);
  if (!options) {
    return Error{options.error().front().message};
  }
  const WeirOutput& table = destination_->kind->table;
  WeirError error{};
  is_open_ =
      table.open == nullptr ||
      guard().call_despite_ban(Work::kOutput, table.open, &instance_, &*options, &error) == WEIR_OK;
  return is_open_ ? Status() : Error{destination_->without_secrets(error)};
}

void Channel::close() {
  const WeirOutput& table = destination_->kind->table;
  if (std::exchange(is_open_, false) && table.close != nullptr) {
    guard().call(Work::kOutput, table.close, std::exchange(instance_, nullptr));
  }
}

Sent Channel::send(std::span<const Message> messages) {
  if (!guard().allows(Work::kOutput)) {
    return {0, Sent::End::kFailed, "its plugin is quarantined"};
  }
  os::provide_signal_stack();
  if (const Status opened = is_open_ ? Status() : open(); !opened) {
    return {0, Sent::End::kFailed, opened.error().message};
  }
  if (messages.empty()) {
    return {};
  }
  std::vector<WeirMessage> lent;
  std::vector<const WeirMessage*> pointers;
  lent.reserve(messages.size());
  for (const Message& message : messages) {
    const std::uint32_t flags = (message.notice ? std::uint32_t{WEIR_MESSAGE_NOTICE} : 0) |
                                (message.test ? std::uint32_t{WEIR_MESSAGE_TEST} : 0);
    lent.push_back({sizeof(WeirMessage), flags, message.id.c_str(), message.topic.c_str(),
                    message.payload.c_str(), message.payload.size(), message.key.c_str(),
                    message.key.size(), message.time});
    pointers.push_back(&lent.back());
  }
  WeirError error{};
  std::size_t sent = 0;
  const int outcome =
      guard().call_despite_ban(Work::kOutput, destination_->kind->table.send, instance_,
                               pointers.data(), pointers.size(), &sent, &error);
  if (outcome == WEIR_OK) {
    const bool has_answer = messages.back().test && error.text[0] != '\0';
    return {messages.size(), Sent::End::kDone,
            has_answer ? destination_->without_secrets(error) : ""};
  }
  const Sent::End end = end_of(outcome, sent < messages.size());
  if (end == Sent::End::kFailed) {
    close();
  }
  return {std::min(sent, messages.size()), end, destination_->without_secrets(error),
          std::clamp<Duration>(error.retry_after, 0, kHour)};
}

}  // namespace weir::plugin
