// Owns a file descriptor, or none.
#pragma once

#include <unistd.h>

#include <utility>

namespace weir::os {

class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (valid()) {
      ::close(fd_);
    }
  }

  int fd() const { return fd_; }
  bool valid() const { return fd_ >= 0; }
  // Leaves it open.
  int release() { return std::exchange(fd_, -1); }

 private:
  int fd_;
};

}  // namespace weir::os
