// A model format that needs no runtime: a file of numbers, by which it weighs and sums its inputs.
#include <weir/plugin.h>

#include <cstring>
#include <iterator>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

namespace {

using Weights = std::vector<double>;

int open_weights(WeirModel* model, const void* bytes, std::size_t count, const char* /*output*/,
                 WeirError* error) {
  std::istringstream text(std::string(static_cast<const char*>(bytes), count));
  const Weights weights(std::istream_iterator<double>{text}, {});
  if (!text.eof()) {
    std::strcpy(error->text, "it holds more than numbers");
    return WEIR_FAILED;
  }
  *model = {model->size, static_cast<std::uint32_t>(weights.size()), 1, WEIR_DOUBLE,
            new Weights(weights)};
  return WEIR_OK;
}

WeirValue weigh(const void* context, const double* inputs, const WeirCall* /*call*/) {
  const auto& weights = *static_cast<const Weights*>(context);
  return {
      WEIR_DOUBLE, 0, {.real = std::inner_product(weights.begin(), weights.end(), inputs, 0.0)}};
}

void close_weights(void* context) { delete static_cast<Weights*>(context); }

constexpr WeirModelFormat kWeights{sizeof kWeights, 0, "", open_weights, weigh, close_weights};

}  // namespace

const WeirPlugin weir_plugin{
    sizeof weir_plugin, WEIR_INTERFACE_VERSION, "1", {{"weights", WEIR_MODEL_FORMAT, &kWeights}}};
