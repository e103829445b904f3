#include "plugin/elf.h"

#include <fmt/core.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <vector>

// The program's own header, from the linker.
extern "C" const ElfW(Ehdr) __ehdr_start;

namespace weir::plugin {
namespace {

using ElfHeader = ElfW(Ehdr);
using ElfSection = ElfW(Shdr);
using ElfSegment = ElfW(Phdr);
using ElfSymbol = ElfW(Sym);

template <typename T>
Result<std::vector<T>> read_table(const File& file, std::uint64_t offset, std::uint64_t count) {
  const Result<std::string> bytes = file.read(offset, count * sizeof(T));
  if (!bytes) {
    return bytes.error();
  }
  std::vector<T> table(static_cast<std::size_t>(count));
  std::ranges::copy(*bytes, reinterpret_cast<char*>(table.data()));
  return table;
}

std::string architecture_of(const ElfHeader& header) {
  const bool wide = header.e_ident[EI_CLASS] == ELFCLASS64;
  if (header.e_machine == (wide ? EM_X86_64 : EM_386)) {
    return wide ? "amd64" : "i386";
  }
  if (header.e_machine == (wide ? EM_AARCH64 : EM_ARM)) {
    return wide ? "arm64" : "armhf";
  }
  return fmt::format("{}-bit ELF machine {}", wide ? 64 : 32, header.e_machine);
}

Result<ElfHeader> read_header(const File& file) {
  const Result<std::string> magic = file.read(0, SELFMAG);
  if (magic && *magic != ELFMAG) {
    return Error{"it is not a shared object"};
  }
  const auto headers = read_table<ElfHeader>(file, 0, 1);
  if (!headers) {
    return headers.error();
  }
  const ElfHeader& header = headers->front();
  if (architecture_of(header) != architecture_of(__ehdr_start)) {
    return Error{fmt::format("it is built for the architecture {}, and this Weir for {}",
                             architecture_of(header), architecture_of(__ehdr_start))};
  }
  if (header.e_type != ET_DYN) {
    return Error{"it is not a shared object"};
  }
  const auto segments = read_table<ElfSegment>(file, header.e_phoff, header.e_phnum);
  if (!segments || !std::ranges::all_of(*segments, [&](const ElfSegment& segment) {
        return file.holds(segment.p_offset, segment.p_filesz);
      })) {
    return Error{"it is cut short"};
  }
  return header;
}

Result<ElfSymbol> find_symbol(const File& file, const std::vector<ElfSection>& sections,
                              std::string_view name) {
  const auto table = std::ranges::find(sections, ElfW(Word){SHT_DYNSYM}, &ElfSection::sh_type);
  if (table == sections.end() || table->sh_link >= sections.size()) {
    return Error{"its table of sections is missing or damaged"};
  }
  const ElfSection& strings = sections[table->sh_link];
  const Result<std::string> names = file.read(strings.sh_offset, strings.sh_size);
  const auto symbols =
      read_table<ElfSymbol>(file, table->sh_offset, table->sh_size / sizeof(ElfSymbol));
  if (!names || !symbols) {
    return Error{"its table of symbols is damaged"};
  }
  const auto found = std::ranges::find_if(*symbols, [&](const ElfSymbol& symbol) {
    return symbol.st_shndx != SHN_UNDEF && symbol.st_shndx < sections.size() &&
           symbol.st_name < names->size() && names->c_str() + symbol.st_name == name;
  });
  if (found == symbols->end()) {
    return Error{fmt::format("it does not export `{}`", name)};
  }
  return *found;
}

}  // namespace

Result<std::string> read_exported_constant(const File& file, std::string_view symbol) {
  const Result<ElfHeader> header = read_header(file);
  if (!header) {
    return header.error();
  }
  const auto sections = read_table<ElfSection>(file, header->e_shoff, header->e_shnum);
  if (!sections) {
    return sections.error();
  }
  const Result<ElfSymbol> found = find_symbol(file, *sections, symbol);
  if (!found) {
    return found.error();
  }
  const ElfSection& home = (*sections)[found->st_shndx];
  if (home.sh_type != SHT_PROGBITS || (home.sh_flags & SHF_EXECINSTR) != 0) {
    return Error{fmt::format("its `{}` is not a constant", symbol)};
  }
  return file.read(home.sh_offset + (found->st_value - home.sh_addr), found->st_size);
}

}  // namespace weir::plugin
