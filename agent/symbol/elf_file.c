#include "symbol/elf_file.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "symbol/allowance.h"
#include "symbol/root.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

constexpr int SEGMENT_LIMIT = 16; /* executable ones; linkers make one or two */
constexpr int HEADER_COST = 512;  /* libelf's memory for a section or a segment, at most */

/* Only object files need the extended counts, for which libelf would allocate at once. */
static bool has_extended_counts(int fd)
{
    union {
        Elf32_Ehdr narrow;
        Elf64_Ehdr wide;
    } header = {};

    if (pread(fd, &header, sizeof(header), 0) < 0)
        return true;
    return header.wide.e_ident[EI_CLASS] == ELFCLASS32
               ? (header.narrow.e_shoff && !header.narrow.e_shnum) ||
                     header.narrow.e_phnum == PN_XNUM
               : (header.wide.e_shoff && !header.wide.e_shnum) || header.wide.e_phnum == PN_XNUM;
}

/* Pays for all that libelf may be asked to read, since it reads a section whole. */
static bool afford(Elf *elf)
{
    uint64_t cost = 0;
    size_t names = 0;
    GElf_Shdr header;
    GElf_Phdr segment;

    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        cost += HEADER_COST + (segment.p_type == PT_NOTE ? MIN(segment.p_filesz, UINT32_MAX) : 0);
    for (Elf_Scn *at = nullptr; (at = elf_nextscn(elf, at)) && gelf_getshdr(at, &header);) {
        uint64_t size = MIN(header.sh_size, UINT32_MAX);

        cost += HEADER_COST;
        if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
            cost += size + size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT) * sizeof(struct symbol);
        else if (header.sh_type == SHT_STRTAB || header.sh_type == SHT_NOTE)
            cost += header.sh_flags & SHF_COMPRESSED ? UINT32_MAX : size;
    }
    if (!allowance_take(ALLOWANCE_ELF, cost))
        return false;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *at = nullptr; (at = elf_nextscn(elf, at)) && gelf_getshdr(at, &header);)
        if (strcmp(elf_strptr(elf, names, header.sh_name) ?: "", ".gnu_debuglink") == 0)
            return allowance_take(ALLOWANCE_ELF, header.sh_size);
    return true;
}

static void read_build_id(struct elf_file *file)
{
    const void *bytes;
    ssize_t length = file->elf ? dwelf_elf_gnu_build_id(file->elf, &bytes) : 0;

    for (ssize_t i = 0; i < MIN(length, BUILD_ID_SIZE / 2); i++)
        snprintf(file->build_id + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
}

/* Read, not mapped: a file that is cut short under a mapping would kill us. */
void elf_file_open(struct elf_file *file, int fd)
{
    elf_version(EV_CURRENT);

    Elf *elf = has_extended_counts(fd) ? nullptr : elf_begin(fd, ELF_C_READ, nullptr);

    *file = (struct elf_file){.too_large = elf_kind(elf) == ELF_K_ELF && !afford(elf)};
    if (elf_kind(elf) == ELF_K_ELF && !file->too_large)
        file->elf = elf;
    else
        elf_end(elf);
    read_build_id(file);
}

void elf_file_open_vdso(struct elf_file *file)
{
    Elf64_Ehdr *image = (Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

    *file = (struct elf_file){};
    elf_version(EV_CURRENT);
    if (image)
        file->elf = elf_memory((char *)image, image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr));
    read_build_id(file);
}

void elf_file_close(struct elf_file *file)
{
    if (file->debug) {
        elf_end(file->debug);
        close(file->debug_fd);
    }
    elf_end(file->elf);
    *file = (struct elf_file){};
}

static Elf_Scn *find_section(Elf *elf, GElf_Word type)
{
    GElf_Shdr header;

    for (Elf_Scn *section = nullptr; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return section;
    return nullptr;
}

static bool has_checksum(int fd, uint32_t expected)
{
    char block[65536];
    struct stat status;
    uint32_t sum = 0;

    if (fstat(fd, &status) < 0 || !allowance_take(ALLOWANCE_CHECKSUMS, (uint64_t)status.st_size))
        return false;
    for (ssize_t got, left = status.st_size; left > 0 && (got = read(fd, block, sizeof(block))) > 0;
         left -= got)
        sum = libdeflate_crc32(sum, block, (size_t)got);
    return sum == expected;
}

/* The debug file of another build would give wrong names. */
static void adopt_debug(struct elf_file *file, int found, GElf_Word link_checksum)
{
    CLEANUP(closep) int fd = root_read(found);
    CLEANUP(elf_file_close) struct elf_file debug = {};

    if (fd >= 0)
        elf_file_open(&debug, fd);
    if (find_section(debug.elf, SHT_SYMTAB) && strcmp(debug.build_id, file->build_id) == 0 &&
        (debug.build_id[0] || has_checksum(fd, link_checksum))) {
        file->debug = TAKE_PTR(debug.elf);
        file->debug_fd = take_fd(&fd);
    }
}

void elf_file_find_debug(struct elf_file *file, int root, const char *path)
{
    static const char *const places[][2] = {{"", ""}, {"", "/.debug"}, {DEBUG_DIRECTORY, ""}};
    const char *id = file->build_id, *slash = strrchr(path, '/');
    GElf_Word sum = 0;

    if (!file->elf || file->debug || find_section(file->elf, SHT_SYMTAB))
        return;
    if (id[0])
        adopt_debug(file, root_find(root, DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", id, id + 2),
                    0);

    const char *link = file->debug ? nullptr : dwelf_elf_gnu_debuglink(file->elf, &sum);

    for (size_t i = 0; link && slash && !file->debug && i < ARRAY_SIZE(places); i++)
        adopt_debug(file,
                    root_find(root, "%s%.*s%s/%s", places[i][0], (int)(slash - path), path,
                              places[i][1], link),
                    sum);
}

/* Of several names for one function, people know the global one with the fewest underscores. */
static uint32_t rank_of(const GElf_Sym *symbol, const char *name)
{
    if (!symbol->st_size)
        return SYMBOL_UNSIZED;
    return (GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? 4U : 8U) -
           (uint32_t)MIN(strspn(name, "_"), 3);
}

static bool is_code(const GElf_Sym *symbol, const char *name)
{
    int type = GELF_ST_TYPE(symbol->st_info);

    /* Assembly has labels without a type; Arm marks its code and data with $x and $d. */
    return symbol->st_shndx != SHN_UNDEF && name && name[0] &&
           (type == STT_FUNC || type == STT_GNU_IFUNC ||
            (type == STT_NOTYPE && name[0] != '$' && name[0] != '.' &&
             GELF_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT));
}

static void add_functions(struct symbol_table *table, Elf *elf, const GElf_Phdr *segments,
                          const GElf_Phdr *end)
{
    Elf_Scn *section = find_section(elf, SHT_SYMTAB) ?: find_section(elf, SHT_DYNSYM);
    GElf_Shdr header, home;
    Elf_Data *data = gelf_getshdr(section, &header) ? elf_getdata(section, nullptr) : nullptr;
    GElf_Sym symbol;

    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        const GElf_Phdr *segment = segments;

        while (segment < end && symbol.st_value - segment->p_vaddr >= segment->p_filesz)
            segment++;
        if (segment == end || !is_code(&symbol, name))
            continue;

        uint64_t size = symbol.st_size, into = symbol.st_value - segment->p_vaddr;

        /* Among exported symbols alone, the next one is no sign of where this one ends. */
        if (!size && header.sh_type == SHT_SYMTAB &&
            gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) &&
            symbol.st_value - home.sh_addr < home.sh_size)
            size = home.sh_addr + home.sh_size - symbol.st_value;
        if (size)
            symbol_table_add(table, (struct symbol){.start = segment->p_offset + into,
                                                    .end = segment->p_offset + into + size,
                                                    .name = name,
                                                    .rank = rank_of(&symbol, name)});
    }
}

static void add_linkage_stubs(struct symbol_table *table, Elf *elf)
{
    size_t names = 0;
    GElf_Shdr header;

    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            strncmp(elf_strptr(elf, names, header.sh_name) ?: "", ".plt", 4) == 0)
            symbol_table_add(table, (struct symbol){.start = header.sh_offset,
                                                    .end = header.sh_offset + header.sh_size,
                                                    .name = "[plt]"});
}

void elf_file_read_symbols(const struct elf_file *file, struct symbol_table *table)
{
    GElf_Phdr segments[SEGMENT_LIMIT], *end = segments;

    if (!file->elf)
        return;
    for (int i = 0; end < segments + SEGMENT_LIMIT && gelf_getphdr(file->elf, i, end); i++)
        end += end->p_type == PT_LOAD && end->p_flags & PF_X;
    add_functions(table, file->debug ?: file->elf, segments, end);
    add_linkage_stubs(table, file->elf);
    symbol_table_sort(table);
}
