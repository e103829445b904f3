// A plugin's or a model's file, which others may be changing while it is read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "os/descriptor.h"

namespace weir::plugin {

enum class Holds : std::uint8_t { kCode, kData };

// Errors give the cause alone; callers name the file.
class File {
 public:
  // Refuses what is no regular file, and code that other users could change or replace.
  static Result<File> open(const std::string& path, Holds holds = Holds::kCode);
  // Lives in memory, and nobody can change it.
  static Result<File> sealed(const std::string& name, std::string_view bytes);

  std::uint64_t size() const { return size_; }
  bool holds(std::uint64_t offset, std::uint64_t count) const {
    return offset <= size_ && count <= size_ - offset;
  }
  Result<std::string> read(std::uint64_t offset, std::uint64_t count) const;
  // Opens this very file, for as long as it is open here.
  std::string alias() const;
  // Keeps it open until the process ends.
  void abandon() { descriptor_.release(); }

 private:
  File(int descriptor, std::uint64_t size) : descriptor_(descriptor), size_(size) {}

  os::Descriptor descriptor_;
  std::uint64_t size_;
};

// All of the file, unless it changes meanwhile.
Result<std::string> read_settled(const std::string& path, Holds holds);

}  // namespace weir::plugin
