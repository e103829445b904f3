#include "store/snapshots.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include "base/hash.h"
#include "store/folder.h"
#include "store/sqlite.h"

namespace weir::store {
namespace {

constexpr std::string_view kDatabaseName = "state.db";
// Takes the snapshots while the database is damaged, so that one of the two always has the state.
constexpr std::string_view kReplacementName = "state.db.new";
constexpr std::string_view kRollbackSuffix = "-journal";
constexpr std::int64_t kApplicationId = 0x57656972;  // "Weir"
constexpr std::int64_t kLastChunkId = std::int64_t{1} << 62;
// A full snapshot keeps the chain before it, to fall back on, unless that is larger than this.
constexpr std::int64_t kLargestSpareChain = std::int64_t{16} << 20;

struct Chunk {
  std::int64_t id = 0;
  std::int64_t base = 0;                 // The first chunk of the full snapshot it builds on.
  std::optional<std::int64_t> position;  // Only in a snapshot's last chunk.
  std::string_view rows;

  std::int64_t checksum() const {
    const Fingerprint place = Fingerprint().with(id).with(base).with(position.value_or(-1));
    return static_cast<std::int64_t>(stable_hash(rows, place.bits()));
  }
};

std::string database_path(const std::string& state_folder) {
  return state_folder + "/" + std::string(kDatabaseName);
}

bool holds_file(const std::vector<FileInfo>& files, std::string_view name) {
  return std::ranges::find(files, name, &FileInfo::name) != files.end();
}

// Renames a database with its rollback journal, as far as they are among `listed`.
Status rename_database(FileSystem& files, const std::string& state_folder,
                       const std::vector<FileInfo>& listed, std::string_view from,
                       std::string_view to) {
  Status status;
  for (const std::string_view suffix : {kRollbackSuffix, std::string_view()}) {
    const std::string file = fmt::format("{}{}", from, suffix);
    if (status && holds_file(listed, file)) {
      status = files.rename(fmt::format("{}/{}", state_folder, file),
                            fmt::format("{}/{}{}", state_folder, to, suffix));
    }
  }
  return status ? files.sync_folder(state_folder) : status;
}

// The outcome of one attempt to read the database.
struct Attempt {
  LoadedSnapshot loaded;
  std::string obstacle;  // A failure that says nothing of the content. `loaded` is then void.
  bool locked = false;
};

// Finds the newest snapshot whose whole chain is sound.
class ChainReader {
 public:
  explicit ChainReader(Database& database)
      : database_(database),
        query_(database, "SELECT base, position, checksum, rows FROM chunks WHERE id = ?1") {}

  Attempt read() {
    std::vector<std::int64_t> ends;
    Statement listing(database_, "SELECT id FROM chunks WHERE position NOT NULL ORDER BY id");
    while (listing.step()) {
      ends.push_back(listing.integer(0).value_or(0));
    }
    if (!database_.ok() || ends.empty()) {
      note_damage(0);
    }
    for (const std::int64_t end : std::views::reverse(ends)) {
      if (!found_.loaded.snapshot && found_.obstacle.empty() && end > 0 && end < reached_) {
        found_.loaded.snapshot = read_chain(end);
      }
    }
    return std::move(found_);
  }

  std::optional<Snapshot> read_oldest(Position from) {
    Statement listing(database_, "SELECT id FROM chunks WHERE position >= ?1 ORDER BY id LIMIT 1");
    const bool found = listing.with(static_cast<std::int64_t>(from)).step();
    return found ? read_chain(listing.integer(0).value_or(0)) : std::nullopt;
  }

 private:
  // Goes from the newest row to the oldest, so that only live rows are kept.
  std::optional<Snapshot> read_chain(std::int64_t end) {
    Snapshot snapshot;
    absl::flat_hash_set<std::pair<Section, std::string>> seen;
    std::int64_t base = end;
    for (reached_ = end; reached_ >= base; --reached_) {
      const std::optional<Chunk> chunk = read_chunk(reached_);
      const auto rows = chunk ? parse_chunk(chunk->rows) : std::nullopt;
      if (!rows) {
        note_damage(reached_);
        return std::nullopt;
      }
      if (reached_ == end) {
        base = chunk->base;
        snapshot.position = static_cast<Position>(chunk->position.value_or(0));
      }
      for (const Row& row : std::views::reverse(*rows)) {
        if (seen.emplace(row.section, std::string(row.name)).second && row.bytes) {
          snapshot.rows.add(row);
        }
      }
    }
    return snapshot;
  }

  std::optional<Chunk> read_chunk(std::int64_t id) {
    if (!query_.with(id).step()) {
      return std::nullopt;
    }
    const Chunk chunk{id, query_.integer(0).value_or(0), query_.integer(1), query_.bytes(3)};
    return query_.integer(2) == chunk.checksum() ? std::optional(chunk) : std::nullopt;
  }

  void note_damage(std::int64_t id) {
    if (!database_.ok() && !database_.corrupt()) {
      found_.obstacle = database_.status().error().message;
      found_.locked = database_.locked();
    } else if (found_.loaded.damage.empty()) {
      found_.loaded.damage = database_.ok() ? fmt::format("chunk {} is missing or wrong", id)
                                            : database_.status().error().message;
    }
    database_.clear_error();
  }

  Database& database_;
  Statement query_;
  Attempt found_;
  std::int64_t reached_ = kLastChunkId;
};

Result<Attempt> read_database(FileSystem& files, const std::string& state_folder,
                              const std::string& path, Database::Mode mode) {
  Database database(files, path, mode);
  database.execute("BEGIN");
  if (database.integer("PRAGMA application_id") == kApplicationId) {
    const std::int64_t version = database.integer("PRAGMA user_version").value_or(0);
    if (const Status readable = check_format(state_folder, version); !readable) {
      return readable.error();
    }
  }
  // A crash in the very first commit leaves an empty database.
  if (database.integer("PRAGMA page_count") == 0) {
    return Attempt();
  }
  return ChainReader(database).read();
}

// For when `read` gave no snapshot. This also gets past a commit that was interrupted, and that
// cannot be rolled back here.
Result<LoadedSnapshot> salvage_database(FileSystem& files, const std::string& state_folder,
                                        const std::string& path, Access access,
                                        const Attempt& read) {
  Result<Attempt> salvaged = read_database(files, state_folder, path, Database::Mode::kSalvage);
  if (!salvaged) {
    return salvaged.error();
  }
  // A file looks damaged until its interrupted commit is rolled back. On a disk that takes writes a
  // later start can do that, so the state is not given up.
  const bool found_only_damage = !salvaged->loaded.snapshot && !salvaged->loaded.damage.empty();
  if (found_only_damage && !read.obstacle.empty() && access == Access::kOwner && files.open(path)) {
    salvaged->obstacle = read.obstacle;
  }
  if (!salvaged->obstacle.empty()) {
    return Error{
        fmt::format("the state database cannot be read, and is left as it is: {}; mend "
                    "its permissions or the disk, or move it away to start without it",
                    salvaged->obstacle)};
  }
  if (read.obstacle.empty()) {
    salvaged->loaded.damage = read.loaded.damage;
  }
  return std::move(salvaged->loaded);
}

// Returns the path that a commit writes to. A commit that follows no other first deals with any
// replacement that a crash or a failure left: it becomes the database if there is none, and
// otherwise is of no use.
Result<std::string> prepare_target(FileSystem& files, const std::string& state_folder,
                                   bool is_damaged, bool is_first) {
  const std::string replacement = fmt::format("{}/{}", state_folder, kReplacementName);
  if (is_first) {
    const Result<std::vector<FileInfo>> listed = files.list(state_folder);
    if (!listed) {
      return listed.error();
    }
    if (holds_file(*listed, kReplacementName)) {
      const Status settled =
          holds_file(*listed, kDatabaseName)
              ? files.remove(replacement)
              : rename_database(files, state_folder, *listed, kReplacementName, kDatabaseName);
      if (!settled) {
        return settled.error();
      }
    }
  }
  return is_damaged ? replacement : database_path(state_folder);
}

void begin_writing(Database& database) {
  // With a rollback journal SQLite writes a new page once; a write-ahead log would write it twice,
  // as would wiping the pages that are freed.
  database.execute(
      "PRAGMA page_size = 4096; PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL;"
      "PRAGMA secure_delete = OFF; BEGIN IMMEDIATE");
  if (database.integer("PRAGMA user_version") != kFormatVersion) {
    database.execute(fmt::format(
        "PRAGMA application_id = {}; PRAGMA user_version = {};"
        "CREATE TABLE IF NOT EXISTS chunks (id INTEGER PRIMARY KEY, base INTEGER NOT NULL,"
        " position INTEGER, checksum INTEGER NOT NULL, rows BLOB)",
        kApplicationId, kFormatVersion));
  }
}

// Returns the id of the last chunk.
std::int64_t insert_chunks(Database& database, const Snapshot& snapshot, Chunk chunk) {
  Statement insert(database, "INSERT INTO chunks VALUES (?1, ?2, ?3, ?4, ?5)");
  const std::size_t count = std::max<std::size_t>(snapshot.rows.chunk_count(), 1);
  for (std::size_t index = 0; index < count; ++index, ++chunk.id) {
    const std::string rows = snapshot.rows.chunk_count() > 0 ? snapshot.rows.chunk(index) : "";
    chunk.rows = rows;
    if (index + 1 == count) {
      chunk.position = static_cast<std::int64_t>(snapshot.position);
    }
    insert.with(chunk.id, chunk.base, chunk.position, chunk.checksum(), chunk.rows).step();
  }
  return chunk.id - 1;
}

// Comes after the insertion: SQLite journals a page that one transaction both frees and reuses.
void delete_old_chains(Database& database, std::int64_t previous_base, std::int64_t base) {
  const std::optional<std::int64_t> spare = database.integer(fmt::format(
      "SELECT sum(length(rows)) FROM chunks WHERE id >= {} AND id < {}", previous_base, base));
  database.execute(fmt::format("DELETE FROM chunks WHERE id < {}",
                               spare.value_or(0) <= kLargestSpareChain ? previous_base : base));
}

}  // namespace

Result<LoadedSnapshot> load_snapshot(FileSystem& files, const std::string& state_folder,
                                     Access access, const std::function<bool()>& keep_waiting) {
  const Result<std::vector<FileInfo>> listed = files.list(state_folder);
  std::string path = database_path(state_folder);
  if (listed && !holds_file(*listed, kDatabaseName)) {
    if (!holds_file(*listed, kReplacementName)) {
      return LoadedSnapshot();
    }
    // The last run ended between setting the database aside and renaming its replacement.
    path = fmt::format("{}/{}", state_folder, kReplacementName);
  }
  const auto mode = access == Access::kOwner ? Database::Mode::kWrite : Database::Mode::kRead;
  Result<Attempt> read = read_database(files, state_folder, path, mode);
  if (read && !read->locked && !(read->obstacle.empty() && read->loaded.damage.empty())) {
    read = read_database(files, state_folder, path, mode);  // A read error may pass.
  }
  while (read && read->locked && keep_waiting && keep_waiting()) {
    read = read_database(files, state_folder, path, mode);
  }
  if (!read) {
    return read.error();
  }
  if (read->locked) {
    return Error{
        fmt::format("another program keeps {} locked, and it is left as it is; end that "
                    "program, and try again",
                    path)};
  }
  if (read->obstacle.empty() && (read->loaded.snapshot || read->loaded.damage.empty())) {
    return std::move(read->loaded);
  }
  return salvage_database(files, state_folder, path, access, *read);
}

std::optional<Snapshot> load_oldest_snapshot(FileSystem& files, const std::string& state_folder,
                                             Position position) {
  Database database(files, database_path(state_folder), Database::Mode::kRead);
  database.execute("BEGIN");
  if (!check_format(state_folder, database.integer("PRAGMA user_version").value_or(0))) {
    return std::nullopt;
  }
  return ChainReader(database).read_oldest(position);
}

Result<std::uint64_t> SnapshotWriter::commit(const Snapshot& snapshot) {
  const std::optional<std::int64_t> expected_last = std::exchange(last_chunk_, std::nullopt);
  const Result<std::string> target =
      prepare_target(files_, state_folder_, damaged_, !expected_last);
  if (!target) {
    return target.error();
  }
  const std::string& path = *target;
  // SQLite would create it readable by everyone.
  if (const auto created = files_.open(path); !created) {
    return created.error();
  }
  Database database(files_, path, Database::Mode::kWrite);
  begin_writing(database);
  const std::int64_t last = database.integer("SELECT max(id) FROM chunks").value_or(0);
  const std::int64_t last_base =
      database.integer("SELECT base FROM chunks ORDER BY id DESC LIMIT 1").value_or(0);
  if (database.ok() && (last < 0 || last >= kLastChunkId)) {
    mark_damaged();
    return Error{path + " is damaged"};
  }
  if (database.ok() && !snapshot.full && expected_last != last) {
    return Error{path + " does not end with the last snapshot"};
  }
  const Chunk first{.id = last + 1, .base = snapshot.full ? last + 1 : last_base};
  const std::int64_t new_last = insert_chunks(database, snapshot, first);
  if (snapshot.full) {
    delete_old_chains(database, last_base, first.base);
  }
  const std::uint64_t written = database.commit();
  Status status = database.status();
  status = status && last == 0 ? files_.sync_folder(state_folder_) : status;
  if (!status) {
    damaged_ = damaged_ || database.corrupt();
    return status.error();
  }
  last_chunk_ = new_last;
  return written;
}

Result<std::string> SnapshotWriter::set_aside() {
  const Result<std::vector<FileInfo>> listed = files_.list(state_folder_);
  if (!listed) {
    last_chunk_.reset();
    return listed.error();
  }
  std::string name;
  for (int number = 1; name.empty() || holds_file(*listed, name); ++number) {
    name = fmt::format("{}.damaged-{}", kDatabaseName, number);
  }
  Status status = rename_database(files_, state_folder_, *listed, kDatabaseName, name);
  if (status) {
    status = rename_database(files_, state_folder_, *listed, kReplacementName, kDatabaseName);
  }
  if (!status) {
    last_chunk_.reset();
    return status.error();
  }
  damaged_ = false;
  return state_folder_ + "/" + name;
}

}  // namespace weir::store
