// Looks into a payload or an answer that may be a JSON object.
#pragma once

#include <simdjson.h>

#include <optional>
#include <string>
#include <string_view>

namespace weir::shipped {

class JsonObject {
 public:
  explicit JsonObject(std::string_view text)
      : is_object_(parser_.parse(simdjson::padded_string(text)).get(root_) == simdjson::SUCCESS) {}
  JsonObject(const JsonObject&) = delete;
  JsonObject& operator=(const JsonObject&) = delete;
  ~JsonObject() = default;

  // If not, it has no members.
  bool is_object() const { return is_object_; }

  // `pointer` is a JSON pointer, such as `/result/ok`. Text comes as it is, and any other value as
  // JSON. Null counts as missing.
  std::optional<std::string> at(std::string_view pointer) const {
    simdjson::dom::element found;
    if (!is_object_ || root_.at_pointer(pointer).get(found) != simdjson::SUCCESS ||
        found.is_null()) {
      return std::nullopt;
    }
    std::string_view text;
    return found.get(text) == simdjson::SUCCESS ? std::string(text) : simdjson::minify(found);
  }

 private:
  simdjson::dom::parser parser_;
  simdjson::dom::object root_;
  bool is_object_;
};

}  // namespace weir::shipped
