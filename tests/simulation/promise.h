// How the simulator says that the daemon has failed.
#pragma once

#include <string>

namespace weir::test {

struct Broken {
  std::string promise;
};

inline void require(bool kept, const std::string& promise) {
  if (!kept) {
    throw Broken{promise};
  }
}

}  // namespace weir::test
