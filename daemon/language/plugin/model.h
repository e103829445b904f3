// A trained model, read from a file and run by the plugin that knows the file's format.
#pragma once

#include <weir/plugin.h>

#include <memory>
#include <string>
#include <string_view>

#include "base/function.h"
#include "base/result.h"
#include "plugin/guard.h"

namespace weir::plugin {

class Library;
class Model;
using ModelPtr = std::shared_ptr<const Model>;

struct ModelFormat {
  WeirModelFormat table;
  std::shared_ptr<const Library> library;
};

// What the configuration says.
struct ModelSource {
  std::string name;
  std::string path;  // Absolute. The file there may have changed since.
  std::string output;
};

// Its arguments are the model's inputs. Errors give the cause alone.
class Model final : public ScalarFunction {
 public:
  static Result<ModelPtr> open(ModelSource source, std::shared_ptr<const ModelFormat> format,
                               std::string bytes);
  ~Model() override;

  // The model that is in the file now, or null if that is this one. Fails unless it takes and gives
  // the same as this one.
  Result<ModelPtr> successor() const;

  const ModelSource& source() const { return source_; }
  const ModelFormat& format() const { return *format_; }
  const std::string& bytes() const { return bytes_; }
  const std::string& hash() const { return hash_; }
  // Stands for these bytes in this plugin, so that a change of either ends a quarantine.
  const Guard& guard() const { return *guard_; }
  // Such as "2 numbers to 1 text".
  std::string shape() const;

  Arity arity() const override { return {opened_.inputs, opened_.inputs}; }
  std::uint32_t version() const override { return 0; }
  // Null unless every argument is a number.
  Value call(std::span<const Value> arguments, Arena& arena) const override;

 private:
  Model(ModelSource source, std::shared_ptr<const ModelFormat> format, std::string bytes,
        std::shared_ptr<const Guard> guard, const WeirModel& opened);

  ModelSource source_;
  std::shared_ptr<const ModelFormat> format_;
  std::string bytes_;
  std::string hash_;
  std::shared_ptr<const Guard> guard_;
  WeirModel opened_;
};

// Of a model's copy in the state folder.
inline constexpr std::string_view kModelCopyPrefix = "model-";
std::string model_copy_name(std::string_view hash);

// "the model `NAME` in PATH is refused: CAUSE"
std::string describe_refusal(const ModelSource& source, const Error& cause);

}  // namespace weir::plugin
