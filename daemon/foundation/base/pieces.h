// A key's state is saved as pieces named by fingerprint. After an edit of the configuration a step
// finds the pieces that still mean the same, and starts the others empty.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/hash.h"

namespace weir {

// A piece, and what to call it when telling a user that a reload keeps or loses it.
struct PieceName {
  Fingerprint fingerprint;
  std::string label;
};

class PieceWriter {
 public:
  explicit PieceWriter(std::string& out) : out_(out) {}

  // Calls `write` with a ByteWriter for the piece's content.
  template <typename Write>
  void piece(Fingerprint name, const Write& write) {
    const std::size_t content = open(name);
    ByteWriter writer(out_);
    write(writer);
    close(content);
  }

 private:
  std::size_t open(Fingerprint name);
  void close(std::size_t content);

  std::string& out_;
};

class PieceReader {
 public:
  explicit PieceReader(std::string_view bytes);

  // Calls `read` with a ByteReader on the piece, and returns whether there is one.
  template <typename Read>
  bool piece(Fingerprint name, const Read& read) {
    const std::optional<std::string_view> content = find(name);
    if (content) {
      ByteReader reader(*content);
      read(reader);
      ok_ = ok_ && reader.ok();
    }
    return content.has_value();
  }

  // False once the framing or any piece read has proved damaged. The caller then discards
  // whatever it restored.
  bool ok() const { return ok_; }

 private:
  std::optional<std::string_view> find(Fingerprint name) const;

  std::vector<std::pair<Fingerprint, std::string_view>> pieces_;
  bool ok_ = true;
};

}  // namespace weir
