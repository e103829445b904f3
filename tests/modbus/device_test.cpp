// Batching and splitting, against a reader that asks for each register by itself.
#include "modbus/device.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <set>

namespace weir::shipped::modbus {
namespace {

using Place = std::pair<Table, unsigned>;

struct FakeDevice {
  Answer answer(const Range& range) const {
    Answer result;
    for (unsigned address = range.address; address < range.end(); ++address) {
      if (bad.contains({range.table, address})) {
        return {on_bad, "bad"};
      }
      const unsigned word = (address * 40'503U) + static_cast<unsigned>(range.table);
      result.words.push_back(
          static_cast<std::uint16_t>(holds_bits(range.table) ? word % 3 % 2 : word));
    }
    return range.count > longest ? Answer{Outcome::kRefused, "too long"} : result;
  }

  Device::Turn be_read_by(Device& device) {
    asked.clear();
    return device.read([&](const Range& range) { return answer(asked.emplace_back(range)); });
  }

  std::string one_by_one(const RegisterMap& map) const {
    std::string payload;
    for (const Register& reg : map.registers) {
      const Answer own = answer(reg.range());
      payload.append(payload.empty() ? "{\"" : ",\"").append(reg.name).append("\":");
      payload += own.outcome == Outcome::kAnswered ? decode(reg, own.words) : "null";
    }
    return payload + "}";
  }

  std::set<Place> bad;
  Outcome on_bad = Outcome::kRefused;
  unsigned longest = 2000;
  std::vector<Range> asked;
};

RegisterMap run_of(unsigned count, Table table = Table::kHolding) {
  std::vector<Register> registers;
  registers.reserve(count);
  for (unsigned address = 0; address < count; ++address) {
    registers.push_back({.name = std::to_string(address), .table = table, .address = address});
  }
  return RegisterMap(registers);
}

// With runs, gaps, overlaps and repeats, in any order.
RegisterMap random_map(std::mt19937& random) {
  std::vector<Register> registers(1 + (random() % 120));
  Register next;
  for (Register& reg : registers) {
    next.table = random() % 60 == 0 ? static_cast<Table>(random() % 4) : next.table;
    next.type = kTypes.at(holds_bits(next.table) ? 0 : random() % kTypes.size());
    next.name = std::to_string(&reg - registers.data());
    reg = next;
    next.address += random() % 12 == 0 ? static_cast<unsigned>(random() % 4) : next.type.words;
  }
  std::ranges::shuffle(registers, random);
  return RegisterMap(registers);
}

void require_sound_requests(const FakeDevice& fake, const RegisterMap& map) {
  std::set<Place> wanted;
  for (const Range& range : map.ranges) {
    for (unsigned address = range.address; address < range.end(); ++address) {
      wanted.emplace(range.table, address);
    }
  }
  for (const Range& range : fake.asked) {
    REQUIRE(range.count <= (holds_bits(range.table) ? 2000 : 125));
    const auto first = wanted.lower_bound({range.table, range.address});
    REQUIRE(std::distance(first, wanted.lower_bound({range.table, range.end()})) == range.count);
  }
}

TEST_CASE("a bad register costs no other, and is forgotten once it heals") {
  for (unsigned seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const RegisterMap map = random_map(random);
    Device device(map);
    FakeDevice fake{.longest = seed % 3 == 0 ? 16U : 2000U};
    REQUIRE(fake.be_read_by(device).payload == fake.one_by_one(map));
    require_sound_requests(fake, map);
    const std::vector<Range> when_sound = fake.asked;

    for (auto left = 1 + (random() % 3); left > 0; --left) {
      const Range& range = map.ranges.at(random() % map.ranges.size());
      fake.bad.emplace(range.table, range.end() - 1);
    }
    const Device::Turn first = fake.be_read_by(device);
    REQUIRE(first.payload == fake.one_by_one(map));
    REQUIRE(!first.warnings.empty());
    require_sound_requests(fake, map);
    const Device::Turn second = fake.be_read_by(device);
    REQUIRE(second.payload == first.payload);
    REQUIRE(second.warnings.empty());

    fake.bad.clear();
    REQUIRE(fake.be_read_by(device).payload == fake.one_by_one(map));
    fake.be_read_by(device);
    REQUIRE(fake.asked == when_sound);
  }
}

TEST_CASE("neighbours share a request, up to the protocol's limit") {
  FakeDevice fake;
  const RegisterMap words = run_of(251);
  const RegisterMap coils = run_of(2001, Table::kCoil);
  for (const auto& [map, requests] : {std::pair(&words, 3U), std::pair(&coils, 2U)}) {
    Device device(*map);
    fake.be_read_by(device);
    CHECK(fake.asked.size() == requests);
  }
}

TEST_CASE("the halves around a bad register are remembered") {
  const RegisterMap map = run_of(100);
  Device device(map);
  FakeDevice fake{.bad = {{Table::kHolding, 37}}};
  fake.be_read_by(device);
  CHECK(fake.asked.size() <= 15);
  fake.be_read_by(device);
  CHECK(fake.asked.size() <= 8);
}

TEST_CASE("a register that is ignored ends up alone too, and each turn costs one silence") {
  for (unsigned address = 0; address < 40; ++address) {
    std::vector<Register> registers = run_of(40).registers;
    registers.push_back({.name = "other", .table = Table::kInput});
    const RegisterMap map(registers);
    Device device(map);
    FakeDevice fake{.bad = {{Table::kHolding, address}}, .on_bad = Outcome::kSilent};
    for (int turn = 0; turn < 20; ++turn) {
      const std::string payload = fake.be_read_by(device).payload;
      REQUIRE(std::ranges::count_if(fake.asked, [&](const Range& range) {
                return fake.answer(range).outcome == Outcome::kSilent;
              }) == 1);
      REQUIRE((turn < 16 || payload == fake.one_by_one(map)));
    }
  }
}

TEST_CASE("a device that is busy for one request is still asked for the others") {
  const RegisterMap map = run_of(300);
  const Answer busy{.outcome = Outcome::kBusy, .cause = "busy", .exception = 6};
  for (const unsigned address : {0U, 125U, 250U}) {
    CAPTURE(address);
    Device device(map);
    FakeDevice fake;
    const Device::Turn turn = device.read(
        [&](const Range& range) { return range.address == address ? busy : fake.answer(range); });
    FakeDevice lacking;
    for (unsigned each = address; each < address + 125; ++each) {
      lacking.bad.emplace(Table::kHolding, each);
    }
    CHECK(turn.payload == lacking.one_by_one(map));
    CHECK(turn.warnings.empty());
    CHECK(fake.be_read_by(device).payload == fake.one_by_one(map));
    CHECK(fake.asked.size() == 3);
    CHECK(device.read([&](const Range& /*range*/) { return Answer(busy); }).payload.empty());
  }
}

TEST_CASE("a device that does not answer gives no payload, and its requests stay whole") {
  const RegisterMap map = run_of(300);
  Device device(map);
  for (const Outcome outcome :
       {Outcome::kSilent, Outcome::kBusy, Outcome::kHungUp, Outcome::kLinkDown}) {
    int requests = 0;
    for (int turn = 0; turn < 10; ++turn) {
      const Device::Turn result = device.read([&](const Range& /*range*/) {
        ++requests;
        return Answer{outcome};
      });
      CHECK((result.outcome == outcome && result.payload.empty()));
    }
    CHECK(requests == 10);
  }
  FakeDevice fake;
  CHECK(fake.be_read_by(device).payload == fake.one_by_one(map));
  CHECK(fake.asked.size() == 3);
}

}  // namespace
}  // namespace weir::shipped::modbus
