#include "plugin/model.h"

#include <fmt/core.h>

#include <utility>

#include "base/plural.h"
#include "base/text.h"
#include "base/value_text.h"
#include "plugin/bridge.h"
#include "plugin/file.h"
#include "plugin/library.h"

namespace weir::plugin {

Result<ModelPtr> Model::open(ModelSource source, std::shared_ptr<const ModelFormat> format,
                             std::string bytes) {
  if (bytes.empty()) {
    return Error{"it is empty"};
  }
  WeirModel opened{.size = sizeof opened};
  WeirError error{};
  std::shared_ptr<const Guard> guard =
      Guard::of(Library::hash_of(bytes) + format->library->hash(), "model " + source.path);
  if (guard->call(Work::kLoad, format->table.open, &opened, bytes.data(), bytes.size(),
                  source.output.c_str(), &error) != WEIR_OK) {
    return Error{printable(text_of(error), sizeof error.text)};
  }
  return ModelPtr(
      new Model(std::move(source), std::move(format), std::move(bytes), std::move(guard), opened));
}

Model::Model(ModelSource source, std::shared_ptr<const ModelFormat> format, std::string bytes,
             std::shared_ptr<const Guard> guard, const WeirModel& opened)
    : source_(std::move(source)),
      format_(std::move(format)),
      bytes_(std::move(bytes)),
      hash_(Library::hash_of(bytes_)),
      guard_(std::move(guard)),
      opened_(opened) {}

Model::~Model() { guard_->call(Work::kLoad, format_->table.close, opened_.context); }

Result<ModelPtr> Model::successor() const {
  Result<std::string> bytes = read_settled(source_.path, Holds::kData);
  if (!bytes) {
    return bytes.error();
  }
  if (*bytes == bytes_) {
    return {nullptr};
  }
  Result<ModelPtr> next = open(source_, format_, std::move(*bytes));
  if (next && (*next)->shape() != shape()) {
    return Error{fmt::format("it has the wrong shape: it maps {}, and the old one {}",
                             (*next)->shape(), shape())};
  }
  return next;
}

std::string Model::shape() const {
  const std::string_view unless_text = opened_.result_type == WEIR_BOOLEAN ? "boolean" : "number";
  return counted(opened_.inputs, "number") + " to " +
         counted(opened_.results, opened_.result_type == WEIR_TEXT ? "text" : unless_text);
}

Value Model::call(std::span<const Value> arguments, Arena& arena) const {
  const std::span<double> inputs = arena.allocate<double>(arguments.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Value number = to_number(arguments[i]);
    if (number.is_null()) {
      return {};
    }
    inputs[i] = number.number();
  }
  const Call lent(arena);
  return guarded_result(*guard_, arena, format_->table.predict, opened_.context, inputs.data(),
                        &lent.table);
}

std::string model_copy_name(std::string_view hash) {
  return fmt::format("{}{}", kModelCopyPrefix, hash);
}

std::string describe_refusal(const ModelSource& source, const Error& cause) {
  return fmt::format("the model `{}` in {} is refused: {}", printable(source.name),
                     printable(source.path), cause.message);
}

}  // namespace weir::plugin
