// A plugin's aggregate as an AggregateFunction, which the slicer runs like any other.
#include <fmt/core.h>

#include <utility>
#include <vector>

#include "base/json_writer.h"
#include "base/text.h"
#include "plugin/bridge.h"
#include "plugin/library.h"

namespace weir::plugin {
namespace {

using Word = std::uint64_t;

constexpr std::uint32_t kLargestPartial = 65'536;
constexpr std::uint32_t kMostArguments = 16;
// Stored for a partial whose plugin may not be asked to save it, and restored as an empty one.
constexpr std::string_view kUnsavedPartial = "weir: the plugin could not save this";

bool is_partial_size(std::uint32_t size) { return size > 0 && size <= kLargestPartial; }

struct Writer {
  static void write(const WeirWriter* writer, const void* bytes, std::size_t count) {
    reinterpret_cast<const Writer*>(writer)->out->append(static_cast<const char*>(bytes), count);
  }

  WeirWriter table;  // First, so that its address is this object's.
  std::string* out;
};

// As registered it has no context, and only gives its properties and binds.
class PluginAggregate final : public AggregateFunction {
 public:
  PluginAggregate(const WeirAggregate& table, std::string state,
                  std::shared_ptr<const Library> library)
      : table_(table),
        numeric_((table.flags & WEIR_NUMERIC) != 0),
        owns_(table.destroy != nullptr),
        words_((table.partial_size + sizeof(Word) - 1) / sizeof(Word)),
        state_(std::move(state)),
        library_(std::move(library)),
        guard_(library_->guard()) {}

  ~PluginAggregate() override {
    if (bound_ && table_.unbind != nullptr) {
      guard_.call(Work::kLoad, table_.unbind, context_);
    }
  }

  AggregateProperties properties() const override {
    using Storage = AggregateProperties::Storage;
    const Storage owned = (table_.flags & WEIR_GROWS) != 0 ? Storage::kGrowing : Storage::kBounded;
    return {.state = state_,
            .state_version = table_.state_version,
            .arguments = table_.arguments,
            .least_constants = table_.least_constants,
            .most_constants = table_.most_constants,
            .partial_bytes = words_ * sizeof(Word),
            .storage = owns_ ? owned : Storage::kInline,
            .commutative = (table_.flags & WEIR_ORDERED) == 0,
            .invertible = table_.invert != nullptr};
  }

  Bound bind(std::span<const Value> constants, Duration /*hold*/) const override {
    WeirBinding binding{sizeof binding, table_.partial_size, nullptr};
    if (table_.bind != nullptr) {
      Arena arena;
      WeirError error{};
      const std::span given = to_plugin(constants, numeric_, arena);
      if (guard_.call(Work::kLoad, table_.bind, &binding, given.data(), given.size(), &error) !=
          WEIR_OK) {
        return Error{printable(text_of(error), sizeof error.text)};
      }
    }
    WeirAggregate table = table_;
    table.partial_size = binding.partial_size;
    // Saved as they are, bytes of another size cannot mean the same, whatever the version says.
    const std::string state = fmt::format("{} {} {}", state_, to_json(Value::list(constants)),
                                          table.save == nullptr ? table.partial_size : 0);
    const auto bound = std::make_shared<PluginAggregate>(table, state, library_);
    bound->context_ = binding.context;
    bound->bound_ = table.bind != nullptr;
    if (!is_partial_size(table.partial_size)) {
      return Error{"the plugin asks for a partial of an impossible size"};
    }
    if (!owns_) {
      bound->empty_.resize(bound->words_);
      bound->create(bound->empty_.data());
    }
    return {bound};
  }

  void create(void* partial) const override {
    std::memset(partial, 0, words_ * sizeof(Word));
    // No work that is still allowed may meet a partial that was not made.
    if (table_.create != nullptr &&
        (guard_.allows(Work::kCompute) || guard_.allows(Work::kUpkeep))) {
      guard_.call_despite_ban(Work::kUpkeep, table_.create, context_, partial);
    }
  }

  void destroy(void* partial) const override {
    if (owns_) {
      guard_.call(Work::kUpkeep, table_.destroy, context_, partial);
    }
  }

  void clear(void* partial) const override {
    if (owns_) {
      AggregateFunction::clear(partial);
    } else {
      copy(partial, empty_.data());
    }
  }

  std::size_t owned_bytes(const void* partial) const override {
    return table_.owned_bytes != nullptr
               ? guard_.call(Work::kUpkeep, table_.owned_bytes, context_, partial)
               : 0;
  }

  void lift(void* partial, std::span<const Value> arguments, Moment moment) const override {
    const Value& first = arguments[0];
    if (arguments.size() == 1 && (first.is(Type::kDouble) || (numeric_ && first.is(Type::kInt))))
        [[likely]] {
      const WeirValue number{WEIR_DOUBLE, 0, {.real = first.number()}};
      guard_.call(Work::kCompute, table_.lift, context_, partial, &number, moment.time());
    } else {
      lift_any(partial, arguments, moment);
    }
  }

  void combine(void* partial, const void* later) const override {
    guard_.call(Work::kCompute, table_.combine, context_, partial, later);
  }

  void combine_all(void* partial, const void* later, std::size_t count,
                   std::size_t stride) const override {
    if (table_.combine_all != nullptr) {
      guard_.call(Work::kCompute, table_.combine_all, context_, partial, later, count, stride);
    } else {
      AggregateFunction::combine_all(partial, later, count, stride);
    }
  }

  void join(void* partial, const void* earlier, const void* later) const override {
    if (owns_) {
      AggregateFunction::join(partial, earlier, later);
    } else {
      copy(partial, earlier);
      combine(partial, later);
    }
  }

  void invert(void* partial, const void* earliest) const override {
    guard_.call(Work::kCompute, table_.invert, context_, partial, earliest);
  }

  Value lower(const void* partial, const Extent& extent, Arena& arena) const override {
    const Call lent(arena, extent);
    return guarded_result(guard_, arena, table_.lower, context_, partial, &lent.table);
  }

  void save(const void* partial, ByteWriter& out) const override {
    if (table_.save == nullptr) {
      out.text({static_cast<const char*>(partial), table_.partial_size});
      return;
    }
    std::string bytes(guard_.allows(Work::kUpkeep) ? "" : kUnsavedPartial);
    const Writer writer{{sizeof(WeirWriter), Writer::write}, &bytes};
    guard_.call(Work::kUpkeep, table_.save, context_, partial, &writer.table);
    out.text(bytes);
  }

  void restore(void* partial, ByteReader& in) const override {
    const std::string_view bytes = in.text();
    if (!in.ok() || bytes == kUnsavedPartial) {
      return;
    }
    if (table_.restore == nullptr && bytes.size() == table_.partial_size) {
      std::ranges::copy(bytes, static_cast<char*>(partial));
    } else if (table_.restore == nullptr ||
               guard_.call(Work::kUpkeep, table_.restore, context_, partial, bytes.data(),
                           bytes.size()) != WEIR_OK) {
      in.fail();
    }
  }

 private:
  // Word by word: partials are small, and a call of memcpy would cost more than the copy.
  void copy(void* to, const void* from) const {
    for (std::size_t at = 0; at < words_ * sizeof(Word); at += sizeof(Word)) {
      std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, sizeof(Word));
    }
  }

  [[gnu::noinline]] void lift_any(void* partial, std::span<const Value> arguments,
                                  Moment moment) const {
    thread_local Arena scratch;
    const Arena::Scope scope(scratch);
    guard_.call(Work::kCompute, table_.lift, context_, partial,
                to_plugin(arguments, numeric_, scratch).data(), moment.time());
  }

  WeirAggregate table_;
  void* context_ = nullptr;
  bool bound_ = false;
  bool numeric_;
  bool owns_;
  std::size_t words_;
  std::vector<Word> empty_;  // Unless partials own memory.
  std::string state_;
  std::shared_ptr<const Library> library_;
  const Guard& guard_;
};

Status check_aggregate(const WeirAggregate& table) {
  if (table.lift == nullptr || table.combine == nullptr || table.lower == nullptr) {
    return Error{"lacks `lift`, `combine` or `lower`"};
  }
  if ((table.save == nullptr) != (table.restore == nullptr) ||
      (table.destroy != nullptr && table.save == nullptr)) {
    return Error{"needs both `save` and `restore`"};
  }
  if (!is_partial_size(table.partial_size)) {
    return Error{fmt::format("needs a `partial_size` from 1 to {}", kLargestPartial)};
  }
  if (table.arguments == 0 || table.arguments > kMostArguments ||
      table.least_constants > table.most_constants || table.most_constants > UINT16_MAX) {
    return Error{"takes an impossible number of arguments or constants"};
  }
  return {};
}

}  // namespace

Result<std::shared_ptr<const AggregateFunction>> adapt(const WeirAggregate& table,
                                                       const std::string& name,
                                                       std::shared_ptr<const Library> library) {
  if (const Status sound = check_aggregate(table); !sound) {
    return sound.error();
  }
  return {std::make_shared<const PluginAggregate>(table, name, std::move(library))};
}

}  // namespace weir::plugin
