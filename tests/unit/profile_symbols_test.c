/* Symbol tables and address spaces against plain models, and damaged files. */
#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "symbol/address_space.h"
#include "symbol/allowance.h"
#include "symbol/root.h"

#include <cmocka.h>

constexpr int SPAN = 200;
constexpr int ABSENT_PID = 1 << 30;

static uint64_t below(unsigned *seed, uint64_t limit)
{
    return (uint64_t)rand_r(seed) % limit;
}

static int file_of(const void *bytes, size_t size)
{
    int fd = memfd_create("test", MFD_CLOEXEC);

    assert_int_equal(pwrite(fd, bytes, size, 0), size);
    return fd;
}

static const char *name_at(const struct symbol_table *table, uint64_t address)
{
    const struct symbol *symbol = symbol_table_find(table, address);

    return symbol ? symbol->name : "none";
}

static void the_latest_of_overlapping_symbols_wins(void **)
{
    for (unsigned round = 0, seed = 1; round < 200; round++) {
        CLEANUP(symbol_table_destroy) struct symbol_table table = {};
        uint32_t model[2 * SPAN] = {};

        for (uint32_t rank = 1; rank <= round % 20; rank++) {
            uint64_t start = below(&seed, SPAN), end = start + below(&seed, SPAN / 2);

            symbol_table_add(&table, (struct symbol){.start = start, .end = end, .rank = rank});
            while (start < end)
                model[start++] = rank;
        }
        symbol_table_sort(&table);
        for (uint64_t address = 0; address < ARRAY_SIZE(model); address++) {
            const struct symbol *symbol = symbol_table_find(&table, address);

            assert_int_equal(symbol ? symbol->rank : 0, model[address]);
        }
    }
}

static void a_new_mapping_cuts_away_what_it_covers(void **)
{
    for (unsigned round = 0, seed = 2; round < 100; round++) {
        CLEANUP(address_spaces_destroy) struct address_spaces spaces = {};
        struct {
            uint64_t inode, offset;
        } model[2 * SPAN] = {};

        address_spaces_exec(&spaces, ABSENT_PID);
        for (uint64_t inode = 1; inode <= round % 15; inode++) {
            struct mapped_file file = {below(&seed, SPAN), .offset = below(&seed, 1000),
                                       .inode = inode, .path = "/absent"};

            file.end = file.start + 1 + below(&seed, SPAN / 2);
            address_spaces_map(&spaces, ABSENT_PID, &file);
            for (uint64_t address = file.start; address < file.end; address++) {
                model[address].inode = inode;
                model[address].offset = file.offset + address - file.start;
            }
        }
        /* The child keeps what its parent then gives up. */
        address_spaces_fork(&spaces, ABSENT_PID, ABSENT_PID + 1);
        address_spaces_exec(&spaces, ABSENT_PID);
        for (uint64_t address = 0; address < ARRAY_SIZE(model); address++) {
            struct code_address code = address_spaces_resolve(&spaces, ABSENT_PID + 1, address);

            assert_int_equal(code.module ? code.module->inode : 0, model[address].inode);
            assert_int_equal(code.offset, model[address].offset);
            assert_null(address_spaces_resolve(&spaces, ABSENT_PID, address).module);
        }
    }
}

static void a_jit_map_may_be_untidy(void **)
{
    static const char text[] = "100 10 two words \r\n\nnonsense\n0x200 0x8 prefixed\n300 10\n"
                               "ffffffffffffffff 10 wraps\n400 10 half a li";
    CLEANUP(symbol_table_destroy) struct symbol_table table = {};
    CLEANUP(closep) int fd = file_of(text, strlen(text));

    symbol_table_read_jit_map(&table, fd);
    assert_string_equal(name_at(&table, 0x10f), "two words");
    assert_string_equal(name_at(&table, 0x207), "prefixed");
    for (const uint64_t *at = (const uint64_t[]){1, 0x110, 0x300, 0x400, UINT64_MAX, 0}; *at; at++)
        assert_string_equal(name_at(&table, *at), "none");
}

static void kernel_symbols_end_at_the_next(void **)
{
    static const char text[] =
        "0 T hidden\n1000 T first\n1040 t second\n1080 T _etext\n2000 D data\n"
        "9000 t in_module\t[xfs]\n";
    CLEANUP(symbol_table_destroy) struct symbol_table table = {};
    CLEANUP(closep) int fd = file_of(text, strlen(text));

    symbol_table_read_kallsyms(&table, fd);
    assert_string_equal(name_at(&table, 0x103f), "first");
    assert_string_equal(name_at(&table, 0x1040), "second");
    assert_string_equal(symbol_table_find(&table, 0x9001)->file, "[xfs]");
    for (const uint64_t *at = (const uint64_t[]){1, 0x1080, 0x2000, 0x900000, 0}; *at; at++)
        assert_string_equal(name_at(&table, *at), "none");
}

static void names_are_demangled_and_cleaned(void **)
{
    static const char *const names[][2] = {
        {"_ZNSt6vectorIiSaIiEE9push_backERKi",
         "std::vector<int, std::allocator<int> >::push_back(int const&)"},
        {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"_Znot_mangled", "_Znot_mangled"},
        {"two\nlines\033", "two lines\uFFFD"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        CLEANUP(freep) char *name = name_of_symbol(&(struct symbol){.name = names[i][0]});

        assert_string_equal(name, names[i][1]);
    }
}

static void an_address_of_ours_is_located(void **)
{
    CLEANUP(address_spaces_destroy) struct address_spaces spaces = {};
    struct code_address code =
        address_spaces_resolve(&spaces, getpid(), (uintptr_t)an_address_of_ours_is_located + 5);
    const struct symbol *symbol = module_find(code.module, code.offset);

    assert_string_equal(symbol->name, __func__);
    assert_string_equal(basename(code.module->path), program_invocation_short_name);
    assert_int_equal(code.offset - symbol->start, 5);
    assert_null(address_spaces_resolve(&spaces, getpid(), (uintptr_t)&code).module);
}

/* The headers at both ends are what gets damaged. */
static void a_damaged_file_yields_sound_symbols_or_none(void **)
{
    CLEANUP(closep) int self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    size_t size = (size_t)lseek(self, 0, SEEK_END), with_symbols = 0;
    const char *image = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, self, 0);

    for (unsigned round = 0, seed = 3; round < 300; round++) {
        allowance_bytes_left[ALLOWANCE_ELF] = 64 << 20;

        CLEANUP(closep) int fd = file_of(image, round % 10 ? size : below(&seed, size));
        CLEANUP(elf_file_close) struct elf_file file;
        CLEANUP(symbol_table_destroy) struct symbol_table table = {};

        for (int i = 0; i < 30; i++) {
            uint64_t at = i % 5 ? size - 1 - below(&seed, 2500) : below(&seed, 1000);

            assert_int_equal(pwrite(fd, &(uint8_t){(uint8_t)below(&seed, 256)}, 1, (off_t)at), 1);
        }
        elf_file_open(&file, fd);
        elf_file_find_debug(&file, -1, "/absent");
        elf_file_read_symbols(&file, &table);
        with_symbols += table.count > 0;
        for (size_t i = 0; i < table.count; i++)
            assert_in_range(strlen(table.items[i].name), 1, size);
    }
    munmap((void *)image, size);
    assert_in_range(with_symbols, 100, 299);
}

static void jit_maps_end_at_a_nul_and_share_a_budget(void **)
{
    static const char text[] = "100 10 whole\n200 10 cut\0\n300 10 after\n";
    CLEANUP(closep) int fd = file_of(text, sizeof(text));
    uint64_t usual = allowance_bytes_left[ALLOWANCE_JIT];

    assert_int_equal(ftruncate(fd, 1LL << 40), 0);
    /* The hole starts after one page, which may be a huge one. */
    allowance_bytes_left[ALLOWANCE_JIT] = 2 * (uint64_t)lseek(fd, 0, SEEK_HOLE);
    for (int i = 0; i < 2; i++) {
        CLEANUP(symbol_table_destroy) struct symbol_table table = {};

        symbol_table_read_jit_map(&table, fd);
        assert_int_equal(table.count, i == 0);
    }
    allowance_bytes_left[ALLOWANCE_JIT] = usual;
}

static void a_name_that_doubles_is_cut_short(void **)
{
    /* Each argument is a pair of the one before. */
    char mangled[512] = "_Z1f1A1PIS_S_E", *end = strchr(mangled, '\0');

    for (const char *id = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id; id++)
        end += sprintf(end, "S0_IS%c_S%c_E", *id, *id);

    CLEANUP(freep) char *name = name_of_symbol(&(struct symbol){.name = mangled});

    assert_memory_equal(name, "f(A, P<A, A>, P<P<A, A>, P<A, A> >, ", 36);
    assert_int_equal(strlen(name), 4096);
}

/* A sparse file with one function, in `segments` segments that are all alike. */
static size_t symbols_in_file_with(Elf64_Half segments, uint64_t table_size)
{
    struct image {
        Elf64_Ehdr header;
        Elf64_Phdr segments[100];
        Elf64_Shdr sections[3];
        char names[8];
        Elf64_Sym symbol;
    } image = {
        .header = {{ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_phoff = offsetof(struct image, segments),
                   .e_phnum = segments,
                   .e_shoff = offsetof(struct image, sections),
                   .e_shnum = 3},
        .sections = {{0},
                     {.sh_type = SHT_STRTAB,
                      .sh_offset = offsetof(struct image, names),
                      .sh_size = 8},
                     {.sh_type = SHT_SYMTAB,
                      .sh_offset = offsetof(struct image, symbol),
                      .sh_size = table_size * sizeof(Elf64_Sym),
                      .sh_link = 1}},
        .names = "f",
        .symbol = {.st_info = STT_FUNC, .st_shndx = 1, .st_size = 1},
    };

    for (size_t i = 0; i < segments; i++)
        image.segments[i] = (Elf64_Phdr){PT_LOAD, PF_X, .p_filesz = 1};

    CLEANUP(closep) int fd = file_of(&image, sizeof(image));
    CLEANUP(elf_file_close) struct elf_file file;
    CLEANUP(symbol_table_destroy) struct symbol_table table = {};

    assert_int_equal(ftruncate(fd, 1LL << 40), 0);
    elf_file_open(&file, fd);
    elf_file_read_symbols(&file, &table);
    return table.count;
}

static void a_file_cannot_multiply_its_symbols(void **)
{
    assert_int_equal(symbols_in_file_with(1, 20000000), 0);
    assert_int_equal(symbols_in_file_with(100, 1), 1);
}

static void the_kernels_own_files_are_not_read(void **)
{
    CLEANUP(closep) int root = root_open(0);
    CLEANUP(closep) int plain = root_read(open("/proc/self/exe", O_PATH | O_CLOEXEC));

    assert_true(plain >= 0);
    assert_int_equal(root_read(root_find(root, "/proc/version")), -1);
    assert_int_equal(root_read(root_find(root, "/sys/devices/system/cpu/online")), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_latest_of_overlapping_symbols_wins),
        cmocka_unit_test(a_new_mapping_cuts_away_what_it_covers),
        cmocka_unit_test(a_jit_map_may_be_untidy),
        cmocka_unit_test(kernel_symbols_end_at_the_next),
        cmocka_unit_test(names_are_demangled_and_cleaned),
        cmocka_unit_test(an_address_of_ours_is_located),
        cmocka_unit_test(jit_maps_end_at_a_nul_and_share_a_budget),
        cmocka_unit_test(a_name_that_doubles_is_cut_short),
        cmocka_unit_test(a_file_cannot_multiply_its_symbols),
        cmocka_unit_test(the_kernels_own_files_are_not_read),
        cmocka_unit_test(a_damaged_file_yields_sound_symbols_or_none),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
