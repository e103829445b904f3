#include "engine/key.h"

#include "base/value_text.h"

namespace weir::engine {

// NOLINTNEXTLINE(*-member-init): the body picks the member of the union.
KeyValues::KeyValues(std::span<const Value> values, std::string_view id) {
  const Value only = values.size() == 1 ? values.front() : Value::list({});
  const bool is_text = only.is(Type::kText);
  if (id.empty() || id.size() > short_id_.size() || only.type() >= Type::kList ||
      (is_text && !id.starts_with(only.as_text()))) {
    const Value id_text = Value::text(id);
    std::construct_at(&kept_)->assign({&id_text, 1}, values);
    return;
  }
  short_id_size_ = static_cast<std::uint8_t>(id.copy(short_id_.data(), id.size()));
  std::construct_at(&only_,
                    is_text ? Value::text({short_id_.data(), only.as_text().size()}) : only);
}

KeyValues::~KeyValues() {
  if (!is_short()) {
    std::destroy_at(&kept_);
  }
}

Key::Rare& Key::ensure_rare() {
  if (!rare) {
    rare = std::make_unique<Rare>();
  }
  return *rare;
}

void Key::set_senders(std::unique_ptr<Senders> senders) {
  ensure_rare().senders = std::move(senders);
}

void Key::set_stepped(Duration stepped) {
  if (stepped != this->stepped()) {
    ensure_rare().stepped = stepped;
  }
}

void append_key_id(std::string& id, Value value) {
  // Text ends with 0 0 and a 0 in it becomes 0 1, which leaves 0 2 for null.
  if (value.is_null()) {
    id += {'\0', '\2'};
    return;
  }
  const std::size_t start = id.size();
  append_text(id, value);
  if (id.find('\0', start) != std::string::npos) [[unlikely]] {
    id.resize(start);
    for (const char c : value.as_text()) {
      id += c;
      id.append(c == '\0' ? 1 : 0, '\1');
    }
  }
  id.append(2, '\0');
}

std::string key_label(std::span<const Value> values) {
  std::string label;
  for (std::size_t i = 0; i < values.size(); ++i) {
    label += i > 0 ? "/" : "";
    append_text(label, values[i]);
  }
  return label;
}

void describe_key(std::span<const plan::Assignment> fields, std::span<const Value> values,
                  JsonWriter& json) {
  json.begin_object();
  for (std::size_t i = 0; i < fields.size(); ++i) {
    json.key(fields[i].name).value(values[i]);
  }
  json.end_object();
}

bool key_matches(std::span<const plan::Assignment> fields, std::span<const Value> values,
                 std::string_view selector) {
  if (selector == key_label(values)) {
    return true;
  }
  std::string unmatched = ',' + std::string(selector) + ',';
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::string pair = ',' + fields[i].name + '=' + to_text(values[i]) + ',';
    if (const std::size_t at = unmatched.find(pair); at != std::string::npos) {
      unmatched.erase(at, pair.size() - 1);
    }
  }
  return unmatched == ",";
}

}  // namespace weir::engine
