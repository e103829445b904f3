// The outcome of work that bad data or I/O can fail: a value, or a message naming the cause.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "base/check.h"

namespace weir {

struct Error {
  std::string message;
};

template <typename T, typename E = Error>
class [[nodiscard]] Result {
 public:
  Result(T value) : outcome_(std::in_place_index<0>, std::move(value)) {}
  Result(E error) : outcome_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return outcome_.index() == 0; }

  T& operator*() { return *checked(std::get_if<0>(&outcome_)); }
  const T& operator*() const { return *checked(std::get_if<0>(&outcome_)); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  const E& error() const { return *checked(std::get_if<1>(&outcome_)); }

 private:
  template <typename Side>
  static Side* checked(Side* side) {
    check(side != nullptr, "read the wrong side of a Result");
    return side;
  }

  std::variant<T, E> outcome_;
};

// A Result with no value. `return {};` is success.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(Error error) : error_(std::move(error)) {}

  explicit operator bool() const { return !error_; }

  const Error& error() const {
    if (!error_) {
      bug("read the error of a success");
    }
    return *error_;
  }

 private:
  std::optional<Error> error_;
};

}  // namespace weir
