/* The expected bytes are written out by hand, from the description in encoding.h. */
#include <errno.h>

#include "base/cleanup.h"
#include "snapshot/encoding.h"
#include "support.h"

static struct snapshot sent, received;
static struct snapshot_encoder encoder;
static struct bytes bytes;

static int pass_on(void)
{
    bytes.count = 0;
    snapshot_encode(&encoder, &sent, &bytes);
    return snapshot_decode(&received, bytes.items, bytes.count);
}

static bool is_keyframe(void)
{
    return bytes.items[sizeof("PMUS")];
}

static uint64_t any_number(unsigned *seed)
{
    uint64_t bits = 0;

    for (int part = 0; part < 4; part++)
        bits = bits << 16 ^ (uint64_t)rand_r(seed);
    return bits >> rand_r(seed) % 64;
}

static void fill(unsigned *seed)
{
    snapshot_reset(&sent);
    sent.time_ns = any_number(seed);
    sent.wall_ns = any_number(seed);
    sent.lost_ns[rand_r(seed) % LOSS_REASON_COUNT] = any_number(seed);
    *vector_extend(&sent.cpus, 1) =
        (struct snapshot_cpu){3, .columns = any_number(seed), .description.model = "Z80"};
    for (int rows = rand_r(seed) % 5; rows > 0; rows--) {
        struct snapshot_row row = {any_number(seed),
                                   any_number(seed),
                                   any_number(seed),
                                   any_number(seed),
                                   .cpu = 3,
                                   .uid = (uint32_t)any_number(seed),
                                   .cgroup = snapshot_add_string(&sent, "/\u00e9"),
                                   .process_name = "\u00e9"};

        snapshot_add_row(&sent, &row,
                         (uint64_t[COLUMN_LIMIT]){any_number(seed), [COLUMN_FAULTS] = UINT64_MAX});
    }
}

#define assert_same(vector)                                                                        \
    do {                                                                                           \
        assert_int_equal(received.vector.count, sent.vector.count);                                \
        assert_memory_equal(received.vector.items, sent.vector.items,                              \
                            sent.vector.count * sizeof(*sent.vector.items));                       \
    } while (0)

UNIT_TEST(random_snapshots_arrive_as_they_were_sent)
{
    unsigned seed = 1;

    cpu_list_add(&sent.unwatched, CPU_LIMIT - 1);
    for (int round = 0; round < 500; round++) {
        fill(&seed);
        assert_int_equal(pass_on(), 0);
        assert_int_equal(is_keyframe(), round == 0);
        assert_memory_equal(&received, &sent, offsetof(struct snapshot, columns));
        assert_same(counts);
        assert_same(strings);
        assert_int_equal(received.cpus.items[0].columns, sent.cpus.items[0].columns);
        assert_string_equal(received.cpus.items[0].description.model, "Z80");
        for (size_t i = 0; i < sent.rows.count; i++) {
            assert_memory_equal(&received.rows.items[i], &sent.rows.items[i],
                                offsetof(struct snapshot_row, thread_name));
            assert_string_equal(received.rows.items[i].process_name, "\u00e9");
        }
    }
}

UNIT_TEST(a_new_description_makes_a_keyframe_and_reading_begins_at_one)
{
    CLEANUP(snapshot_destroy) struct snapshot late = {};
    unsigned seed = 1;

    for (int round = 0; round < 2; round++) {
        fill(&seed);
        pass_on();
    }
    assert_int_equal(snapshot_decode(&late, bytes.items, bytes.count), -EPROTO);
    *vector_extend(&sent.events, 1) = (struct snapshot_event){"energy", .column = NO_COLUMN};
    assert_int_equal(pass_on(), 0);
    assert_true(is_keyframe());
    assert_int_equal(snapshot_decode(&late, bytes.items, bytes.count), 0);
    assert_int_equal(late.events.items[0].column, NO_COLUMN);
}

UNIT_TEST(what_a_later_build_adds_is_skipped_and_a_later_version_is_refused)
{
    /* clang-format off */
    static const char later[] = {
        'P', 'M', 'U', 'S', 1, 0,
        99, 4, 1, 1, 0, 42,                                /* a new section */
        12, 11, 1, 5, 16, (char)0x81, 1, 2, 3, 4, 2, 'h', 'i', /* the times, and a new text */
        13, 21, 2, 3, 1, 3, 'n', 'e', 'w', 5, 6,           /* a new reason, and a known one */
        9, 't', 'h', 'r', 'o', 't', 't', 'l', 'e', 'd', 7, 8};
    /* clang-format on */
    char copy[sizeof(later)];

    memcpy(copy, later, sizeof(copy));
    assert_int_equal(pass_on(), 0);
    assert_int_equal(snapshot_decode(&received, copy, sizeof(copy)), 0);
    assert_int_equal(received.time_ns, 129);
    assert_int_equal(received.wall_ns, 3);
    assert_int_equal(received.lost[LOSS_THROTTLED], 7);
    assert_int_equal(snapshot_decode(&received, copy, sizeof(copy) - 1), -EPROTO);
    copy[strlen("PMUS")] = 2;
    assert_int_equal(snapshot_decode(&received, copy, sizeof(copy)), -EPROTONOSUPPORT);
}

static int set_up(void **)
{
    snapshot_init(&sent);
    return 0;
}

static int tear_down(void **)
{
    snapshot_destroy(&sent);
    snapshot_destroy(&received);
    snapshot_encoder_reset(&encoder);
    free(bytes.items);
    bytes = (struct bytes){};
    return 0;
}

#define ENCODING_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ENCODING_TEST(random_snapshots_arrive_as_they_were_sent),
        ENCODING_TEST(a_new_description_makes_a_keyframe_and_reading_begins_at_one),
        ENCODING_TEST(what_a_later_build_adds_is_skipped_and_a_later_version_is_refused),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
