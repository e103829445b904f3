#include "store/archive.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/bytes.h"
#include "store/compression.h"
#include "store/segment_columns.h"

namespace weir::store {
namespace {

constexpr std::string_view kArchivedSuffix = ".inputs";
constexpr std::string_view kCheckpointSuffix = ".state";
constexpr std::string_view kArchivedHeader = "WEIRJNZ1";
constexpr std::string_view kCheckpointHeader = "WEIRCHK1";

Result<std::uint64_t> write_to_archive(FileSystem& files, const std::string& state_folder,
                                       const std::string& path, std::string_view bytes) {
  if (const Status written = write_whole_file(files, archive_folder(state_folder), path, bytes);
      !written) {
    std::ignore = files.remove(path);  // If the disk is full, this is the last thing it needs.
    return written.error();
  }
  return std::uint64_t{bytes.size()};
}

}  // namespace

std::string archive_folder(const std::string& state_folder) {
  return journal_folder(state_folder) + "/archive";
}

std::string archived_segment_path(const std::string& state_folder, Position first) {
  return fmt::format("{}/{:016x}{}", archive_folder(state_folder), first, kArchivedSuffix);
}

std::string checkpoint_path(const std::string& state_folder, Position position) {
  return fmt::format("{}/{:016x}{}", archive_folder(state_folder), position, kCheckpointSuffix);
}

Result<JournalFiles> list_journal(FileSystem& files, const std::string& state_folder) {
  // Segments move from the first of these folders to the second, so this order sees them all.
  Result<std::vector<Segment>> recent = list_segments(files, state_folder);
  if (!recent) {
    return recent.error();
  }
  const Result<std::vector<FileInfo>> archived = files.list(archive_folder(state_folder));
  if (!archived) {
    return archived.error();
  }
  JournalFiles found{std::move(*recent)};
  for (const FileInfo& file : *archived) {
    if (const std::optional<Position> first = position_in_name(file.name, kArchivedSuffix)) {
      found.segments.push_back({*first, file.size, true});
    } else if (const std::optional<Position> at = position_in_name(file.name, kCheckpointSuffix)) {
      found.checkpoints.push_back({*at, file.size});
    }
  }
  std::ranges::sort(found.segments, {},
                    [](const Segment& each) { return std::pair(each.first, each.archived); });
  const auto copies = std::ranges::unique(found.segments, {}, &Segment::first);
  found.segments.erase(copies.begin(), copies.end());
  return found;
}

Result<std::uint64_t> write_archived_segment(FileSystem& files, const std::string& state_folder,
                                             Position first, std::string_view segment) {
  Result<std::string> bytes = compress(to_columns(segment, first), first);
  if (!bytes) {
    return bytes.error();
  }
  bytes->insert(0, kArchivedHeader);
  return write_to_archive(files, state_folder, archived_segment_path(state_folder, first), *bytes);
}

Result<std::uint64_t> archive_segment(FileSystem& files, const std::string& state_folder,
                                      Position first) {
  const std::string original = segment_path(state_folder, first);
  const Result<std::optional<std::string>> bytes = files.read(original);
  if (!bytes) {
    return bytes.error();
  }
  if (!*bytes) {
    return std::uint64_t{0};  // Somebody has removed it, and there is nothing to keep.
  }
  Result<std::uint64_t> size = write_archived_segment(files, state_folder, first, **bytes);
  if (!size) {
    return size;
  }
  // If a power cut undoes this, the segment is only archived again.
  const Status removed = files.remove(original);
  return removed ? size : Result<std::uint64_t>(removed.error());
}

// Chunk by chunk, so that a large state needs no second copy in memory.
Result<std::uint64_t> write_checkpoint(FileSystem& files, const std::string& state_folder,
                                       const Snapshot& snapshot) {
  std::string bytes(kCheckpointHeader);
  ByteWriter writer(bytes);
  writer.count(snapshot.rows.chunk_count());
  for (std::size_t index = 0; index < snapshot.rows.chunk_count(); ++index) {
    const Result<std::string> compressed = compress(snapshot.rows.chunk(index), snapshot.position);
    if (!compressed) {
      return compressed.error();
    }
    writer.text(*compressed);
  }
  return write_to_archive(files, state_folder, checkpoint_path(state_folder, snapshot.position),
                          bytes);
}

std::optional<std::string> columns_of(std::string_view file, Position first) {
  return file.starts_with(kArchivedHeader) ? decompress(file.substr(kArchivedHeader.size()), first)
                                           : std::nullopt;
}

std::optional<Snapshot> read_checkpoint(FileSystem& files, const std::string& state_folder,
                                        Position position) {
  const auto bytes = files.read(checkpoint_path(state_folder, position));
  if (!bytes || !*bytes || !(*bytes)->starts_with(kCheckpointHeader)) {
    return std::nullopt;
  }
  Snapshot snapshot{.position = position};
  ByteReader reader(std::string_view(**bytes).substr(kCheckpointHeader.size()));
  for (std::size_t left = reader.count(); left > 0; --left) {
    const std::optional<std::string> chunk = decompress(reader.text(), position);
    const auto rows = chunk ? parse_chunk(*chunk) : std::nullopt;
    if (!rows) {
      return std::nullopt;
    }
    for (const Row& row : *rows) {
      snapshot.rows.add(row);
    }
  }
  if (!reader.ok() || !reader.at_end() || snapshot.rows.size() == 0) {
    return std::nullopt;
  }
  return snapshot;
}

}  // namespace weir::store
