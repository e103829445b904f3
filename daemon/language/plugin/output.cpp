#include "plugin/output.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "os/fatal_signals.h"
#include "plugin/bridge.h"
#include "plugin/library.h"

namespace weir::plugin {
namespace {

// Blanking a header's `5` would hide the 503 in a message, and guard nothing.
constexpr std::size_t kShortestSecret = 4;

void blank_secret(std::string& text, Value secret, bool text_is_cut) {
  if (secret.is(Type::kList)) {
    for (const Value& item : secret.as_list()) {
      blank_secret(text, item, text_is_cut);
    }
  } else if (secret.is(Type::kMap)) {
    for (const Member& member : secret.as_map()) {
      blank_secret(text, member.value, text_is_cut);
    }
  } else if (secret.is(Type::kText) && secret.as_text().size() >= kShortestSecret) {
    const std::string_view word = secret.as_text();
    for (std::size_t at = 0; at < text.size(); ++at) {
      const std::string_view rest = std::string_view(text).substr(at);
      if (rest.starts_with(word) || (text_is_cut && word.starts_with(rest))) {
        text.replace(at, word.size(), "***");
        at += 2;
      }
    }
  }
}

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

const WeirOption* OutputKind::find_option(std::string_view option) const {
  const auto found = std::ranges::find(options, option, &WeirOption::name);
  return found == options.end() ? nullptr : &*found;
}

std::string Destination::without_secrets(const WeirError& error) const {
  std::string text(text_of(error));
  const bool is_cut = text.size() + 1 >= sizeof error.text;
  for (const WeirOption& option : kind->options) {
    if ((option.flags & WEIR_OPTION_SECRET) != 0) {
      blank_secret(text, options.get().member(option.name), is_cut);
    }
  }
  return printable(text, sizeof error.text);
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
    lent.push_back({sizeof(WeirMessage), message.notice ? std::uint32_t{WEIR_MESSAGE_NOTICE} : 0,
                    message.id.c_str(), message.topic.c_str(), message.payload.c_str(),
                    message.payload.size(), message.key.c_str(), message.key.size(), message.time});
    pointers.push_back(&lent.back());
  }
  WeirError error{};
  std::size_t sent = 0;
  const int outcome =
      guard().call_despite_ban(Work::kOutput, destination_->kind->table.send, instance_,
                               pointers.data(), pointers.size(), &sent, &error);
  if (outcome == WEIR_OK) {
    return {messages.size()};
  }
  const Sent::End end = end_of(outcome, sent < messages.size());
  if (end == Sent::End::kFailed) {
    close();
  }
  return {std::min(sent, messages.size()), end, destination_->without_secrets(error),
          std::clamp<Duration>(error.retry_after, 0, kHour)};
}

}  // namespace weir::plugin
