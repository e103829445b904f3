#include "modbus/connection.h"

#include <sys/select.h>

#include <cerrno>
#include <cstdint>
#include <system_error>
#include <vector>

#include "output_support.h"

namespace weir::shipped::modbus {
namespace {

struct Libmodbus {
  SystemLibrary library{"libmodbus.so.5", "libmodbus5"};
  WEIR_IMPORT(modbus_new_tcp);
  WEIR_IMPORT(modbus_new_rtu);
  WEIR_IMPORT(modbus_connect);
  WEIR_IMPORT(modbus_close);
  WEIR_IMPORT(modbus_free);
  WEIR_IMPORT(modbus_set_socket);
  WEIR_IMPORT(modbus_get_socket);
  WEIR_IMPORT(modbus_set_slave);
  WEIR_IMPORT(modbus_set_response_timeout);
  WEIR_IMPORT(modbus_set_byte_timeout);
  WEIR_IMPORT(modbus_strerror);
  WEIR_IMPORT(modbus_read_bits);
  WEIR_IMPORT(modbus_read_input_bits);
  WEIR_IMPORT(modbus_read_registers);
  WEIR_IMPORT(modbus_read_input_registers);
  WEIR_IMPORT(modbus_write_bit);
  WEIR_IMPORT(modbus_write_register);
  WEIR_IMPORT(modbus_write_registers);
};

const Libmodbus& lib() {
  static const Libmodbus loaded;
  return loaded;
}

void close_and_free(modbus_t* context) {
  lib().modbus_close(context);
  lib().modbus_free(context);
}

// Sockets are connected by Weir, since libmodbus cannot do so for RTU. So the places that it is
// given for them are never used.
modbus_t* new_context(const Address& address) {
  return address.is_rtu() ? lib().modbus_new_rtu(address.place.c_str(), address.baud,
                                                 address.parity, 8, address.stop_bits)
                          : lib().modbus_new_tcp("0.0.0.0", address.port);
}

int failure_of(int result) { return result < 0 ? errno : 0; }

bool is_garbled(int failure) { return failure >= EMBBADCRC && failure <= EMBBADSLAVE; }

}  // namespace

void require_library() { lib(); }

Connection::Connection(const Address& address, Clock::duration timeout)
    : address_(address),
      descriptor_(address.is_serial() ? Descriptor::lock_serial_port(address)
                                      : Descriptor::connect(address, timeout)),
      context_(new_context(address), address.is_serial() ? close_and_free : lib().modbus_free) {
  require(context_ != nullptr, "libmodbus cannot start");
  if (!address.is_serial()) {
    lib().modbus_set_socket(context_.get(), descriptor_.number());
  } else if (const int failure = failure_of(lib().modbus_connect(context_.get())); failure != 0) {
    throw std::system_error(failure, std::generic_category(), "cannot set up " + address.place);
  }
  // libmodbus waits with `select`, which would write past its set.
  require(lib().modbus_get_socket(context_.get()) < FD_SETSIZE, "too many files are open");
}

int Connection::read(const Range& range, Words& words) {
  const auto address = static_cast<int>(range.address);
  const auto count = static_cast<int>(range.count);
  if (!holds_bits(range.table)) {
    words.resize(range.count);
    const auto call = range.table == Table::kHolding ? lib().modbus_read_registers
                                                     : lib().modbus_read_input_registers;
    return failure_of(call(context_.get(), address, count, words.data()));
  }
  std::vector<std::uint8_t> bits(range.count);
  const auto call =
      range.table == Table::kCoil ? lib().modbus_read_bits : lib().modbus_read_input_bits;
  const int failure = failure_of(call(context_.get(), address, count, bits.data()));
  words.assign(bits.begin(), bits.end());
  return failure;
}

int Connection::write(const Range& range, const Words& words) {
  const auto address = static_cast<int>(range.address);
  if (range.table == Table::kCoil) {
    return failure_of(lib().modbus_write_bit(context_.get(), address, words.front()));
  }
  // Some devices know only the function for one register, and others only that for several.
  if (words.size() == 1) {
    const int failure = failure_of(lib().modbus_write_register(context_.get(), address, words[0]));
    if (failure != EMBXILFUN) {
      return failure;
    }
  }
  return failure_of(lib().modbus_write_registers(context_.get(), address,
                                                 static_cast<int>(words.size()), words.data()));
}

int Connection::attempt(const Request& request, Clock::duration timeout, Words& words) {
  const Clock::time_point start = Clock::now();
  if (!descriptor_.discard_until(start)) {
    return ECONNRESET;
  }
  const int failure =
      request.written.empty() ? read(request.range, words) : write(request.range, request.written);
  // The true answer, or the rest of it, may still be on its way.
  if (is_garbled(failure) && address_.is_rtu() && !descriptor_.discard_until(start + timeout)) {
    return ECONNRESET;
  }
  return failure;
}

Answer Connection::ask(const Request& request, Clock::duration timeout) {
  const auto microseconds = std::chrono::ceil<std::chrono::microseconds>(timeout).count();
  for (const auto set : {lib().modbus_set_response_timeout, lib().modbus_set_byte_timeout}) {
    set(context_.get(), static_cast<std::uint32_t>(microseconds / 1'000'000),
        static_cast<std::uint32_t>(microseconds % 1'000'000));
  }
  lib().modbus_set_slave(context_.get(), request.unit);
  Answer answer;
  int failure = attempt(request, timeout, answer.words);
  // Another device's late answer is not this one's fault.
  if (failure == EMBBADSLAVE && address_.is_rtu()) {
    failure = attempt(request, timeout, answer.words);
  }
  return failure == 0 ? answer : failed(failure);
}

Answer Connection::failed(int failure) {
  if (failure == ETIMEDOUT || is_garbled(failure)) {
    // Over TCP, a new connection is the sure way to be rid of a late answer.
    is_spent_ = !address_.is_rtu();
    return {Outcome::kSilent,
            failure == ETIMEDOUT
                ? "no answer came in time"
                : "its answer is garbled: " + lower_case(lib().modbus_strerror(failure))};
  }
  if (failure < MODBUS_ENOBASE) {
    is_spent_ = true;
    return {Outcome::kHungUp,
            address_.is_serial() ? "the serial port failed" : "the far side closed the connection"};
  }
  Answer answer{.outcome = Outcome::kRefused,
                .cause = lower_case(lib().modbus_strerror(failure)),
                .exception = failure - MODBUS_ENOBASE};
  if (failure == EMBXGPATH || failure == EMBXGTAR) {
    answer.outcome = Outcome::kSilent;
    answer.cause = "the gateway says: " + answer.cause;
  } else if (failure == EMBXACK || failure == EMBXSBUSY) {
    answer.outcome = Outcome::kBusy;
  }
  return answer;
}

}  // namespace weir::shipped::modbus
