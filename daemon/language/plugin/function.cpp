// A plugin's function as a ScalarFunction.
#include <utility>

#include "plugin/bridge.h"
#include "plugin/library.h"

namespace weir::plugin {
namespace {

class PluginFunction final : public ScalarFunction {
 public:
  PluginFunction(const WeirFunction& table, std::shared_ptr<const Library> library)
      : table_(table), library_(std::move(library)) {}

  Arity arity() const override {
    return {table_.least_arguments,
            table_.most_arguments == UINT32_MAX ? Arity::kAny : table_.most_arguments};
  }

  std::uint32_t version() const override { return table_.state_version; }

  Value call(std::span<const Value> arguments, Arena& arena) const override {
    const std::span given = to_plugin(arguments, (table_.flags & WEIR_NUMERIC) != 0, arena);
    const Call lent(arena);
    return guarded_result(library_->guard(), arena, table_.call, table_.context, given.data(),
                          given.size(), &lent.table);
  }

 private:
  WeirFunction table_;
  std::shared_ptr<const Library> library_;
};

}  // namespace

Result<std::shared_ptr<const ScalarFunction>> adapt(const WeirFunction& table,
                                                    std::shared_ptr<const Library> library) {
  if (table.call == nullptr) {
    return Error{"lacks `call`"};
  }
  if (table.least_arguments > table.most_arguments) {
    return Error{"has more `least_arguments` than `most_arguments`"};
  }
  return {std::make_shared<const PluginFunction>(table, std::move(library))};
}

}  // namespace weir::plugin
