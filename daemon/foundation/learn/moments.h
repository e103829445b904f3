// The means and covariances of several inputs, over their recent rows.
//
// Two overlapping sums take turns, and the older one answers. So it covers between a half and the
// whole of the horizon, and a wild row is forgotten altogether, where a decaying weight would take
// many horizons. The first turns are short, which soon drops a sensor's start-up.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace weir::learn {

inline constexpr std::size_t kMostInputs = 16;
using Row = std::array<double, kMostInputs>;

class Moments {
 public:
  // `horizon` is a power of two.
  Moments(std::size_t inputs, std::uint64_t horizon);

  void learn(std::span<const double> row);

  std::size_t inputs() const { return older_.means.size(); }
  // How many rows were ever learned.
  std::uint64_t rows() const { return rows_; }
  // How many are remembered.
  double count() const { return older_.count; }
  double mean(std::size_t input) const { return older_.means[input]; }
  // Needs `column <= row`.
  double covariance(std::size_t row, std::size_t column) const;
  std::size_t owned_bytes() const;

  static void members(auto& self, auto& archive) { archive(self.rows_, self.older_, self.newer_); }

 private:
  struct Sums {
    explicit Sums(std::size_t inputs) : means(inputs), products(inputs * (inputs + 1) / 2) {}
    void add(std::span<const double> row);
    void clear();

    static void members(auto& self, auto& archive) {
      archive(self.count, self.means, self.products);
    }

    double count = 0;
    std::vector<double> means;
    std::vector<double> products;  // Of deviations from the means: the lower triangle, by rows.
  };

  std::uint64_t horizon_;
  std::uint64_t rows_ = 0;
  Sums older_;
  Sums newer_;
};

// The Cholesky factor of the covariances. It explains each input by those before it, as a linear
// regression would, and copes with inputs that are constant or that repeat each other.
class Factor {
 public:
  struct Measure {
    double squared_distance = 0;  // Mahalanobis's.
    double next = 0;              // What to expect of the input after them, if there is one.
  };

  // Borrows `moments`.
  explicit Factor(const Moments& moments);

  // `values` are of the first inputs, or of all.
  Measure measure(std::span<const double> values) const;

 private:
  const Moments& moments_;
  std::array<Row, kMostInputs> lower_;
};

}  // namespace weir::learn
