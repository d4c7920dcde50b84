/* What the agent sends: any body is refused, or is a snapshot that the exporter and pmu-top can
 * take whole, and that comes through a second encoding unchanged.
 *
 * Random bytes would seldom get past the first count, so an input is a list of edits to a sound
 * message. */
#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "export/metrics.h"
#include "snapshot/encoding.h"
#include "top/print.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct edit {
    uint16_t offset;
    uint8_t value;
    uint8_t length_code; /* see apply */
};

enum {
    MOST_SLOTS =
        1 << 16 /* the exporter's memory follows the highest, which makes larger ones slow */
};

static void encode(struct bytes *bytes, const struct snapshot *snapshot)
{
    CLEANUP(snapshot_encoder_reset) struct snapshot_encoder encoder = {};

    snapshot_encode(&encoder, snapshot, bytes);
}

static void encode_sample(struct bytes *message)
{
    static const struct snapshot_column columns[] = {
        {"cycles", "", 1, .available = true},
        {"instructions", "", 1, .available = true, .core_type = "cpu_core"}};
    CLEANUP(snapshot_destroy) struct snapshot sample;

    snapshot_init(&sample);
    sample.time_ns = sample.span_ns = 1000000000;
    cpu_list_add(&sample.unwatched, 2);
    memcpy(vector_extend(&sample.columns, ARRAY_SIZE(columns)), columns, sizeof(columns));
    *vector_extend(&sample.events, 1) =
        (struct snapshot_event){"energy", .column = NO_COLUMN, .up = true};
    *vector_extend(&sample.events, 1) =
        (struct snapshot_event){"cycles", .column = COLUMN_FIRST_EVENT};
    *vector_extend(&sample.uncore, 1) = (struct snapshot_uncore){.pmu = "power"};
    *vector_extend(&sample.departed, 1) = 2;
    for (uint32_t i = 0; i < 2; i++) {
        struct snapshot_row row = {
            .thread = i + 1,
            .slot = i + 1,
            .cpu = i,
            .pid = 7,
            .tid = 7 + i,
            .cgroup = snapshot_add_string(&sample, i ? "/a" : "/a/b"),
            .thread_name = "thread",
            .process_name = "process",
        };

        *vector_extend(&sample.cpus, 1) =
            (struct snapshot_cpu){.id = i, .active = true, .columns = UINT64_MAX};
        snapshot_add_row(&sample, &row, (const uint64_t[COLUMN_LIMIT]){1, 2, 0, 3, 4, 5, 6});
    }
    encode(message, &sample);
}

/* Half of the codes change one byte, and the last moves the end of the body. */
static void apply(const struct edit *edit, struct bytes *body)
{
    size_t offset = edit->offset % body->capacity;
    size_t length = edit->length_code < 128 ? 1 : (edit->length_code - 127U) * 4;

    if (edit->length_code == UINT8_MAX)
        body->count = offset;
    else
        memset(body->items + offset, edit->value, MIN(length, body->capacity - offset));
}

static total_t busy_faults(const struct totals *totals)
{
    total_t sum = 0;

    for (size_t i = 0; i < totals->latest->cpus.count; i++)
        sum += totals->cpus.items[totals->latest->cpus.items[i].id].busy[COLUMN_FAULTS].value;
    return sum;
}

/* Every row must reach a CPU that is reported. */
static void feed_exporter(const struct snapshot *snapshot, FILE *out)
{
    static const struct export_settings settings = {.max_series = {1, 1, 1, 1}};
    CLEANUP(totals_destroy) struct totals totals;
    total_t faults = 0;

    totals_init(&totals, &settings, snapshot->columns.count);
    for (size_t i = 0; i < snapshot->rows.count; i++) {
        if (snapshot->rows.items[i].slot > MOST_SLOTS)
            return;
        if (!(snapshot->rows.items[i].flags & ROW_IDLE))
            faults += snapshot_counts(snapshot, i)[COLUMN_FAULTS];
    }
    totals_add(&totals, snapshot);
    assert(busy_faults(&totals) == faults);
    totals_publish(&totals);

    struct exposition page = {.out = out, .written_ns = 1};

    metrics_write(&page, &totals, 0);
    free(page.starts.items);
}

/* `variety` chooses the scope and the format. */
static void feed_top(const struct snapshot *snapshot, FILE *out, size_t variety)
{
    const struct top_settings settings = {
        .scope = variety % TOP_SCOPE_COUNT,
        .json = variety % 3 == 1,
        .csv = variety % 3 == 2,
        .tree = variety % 2,
        .limit = NOT_GIVEN,
    };
    CLEANUP(ledger_freep) struct ledger *ledger = ledger_new(&settings.choice, EVERY_SCOPE, true);
    CLEANUP(printer_close) struct printer printer = {.settings = &settings, .out = out};
    struct error error;

    ledger_restart(ledger, snapshot);
    for (int frame = 0; frame < 2; frame++) {
        ledger_add(ledger, snapshot);
        ledger_turn(ledger, snapshot);
    }
    assert(printer_print(&printer, ledger, &error) == 0);
    printer.out = nullptr;
}

static void check_encodes_alike(const struct snapshot *snapshot)
{
    CLEANUP(snapshot_destroy) struct snapshot copy = {};
    struct bytes first = {}, second = {};

    encode(&first, snapshot);
    assert(snapshot_decode(&copy, first.items, first.count) == 0);
    encode(&second, &copy);
    assert(first.count == second.count && memcmp(first.items, second.items, first.count) == 0);
    free(first.items);
    free(second.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct bytes sample;
    CLEANUP(snapshot_destroy) struct snapshot snapshot = {};
    struct edit edit;

    if (!sample.count)
        encode_sample(&sample);

    size_t sound_size = sample.count;
    struct bytes body = {.count = sound_size, .capacity = sound_size + 64};

    body.items = memory_new(body.capacity, 1);
    memcpy(body.items, sample.items, sound_size);
    for (size_t at = 0; at + sizeof(edit) <= size; at += sizeof(edit)) {
        memcpy(&edit, data + at, sizeof(edit));
        apply(&edit, &body);
    }

    /* Of just this size, so that ASan sees a read past its end. */
    CLEANUP(freep) char *exact = memcpy(memory_new(body.count, 1), body.items, body.count);
    int result = snapshot_decode(&snapshot, exact, body.count);

    free(body.items);
    assert(result == 0 ||
           ((result == -EPROTO || result == -EPROTONOSUPPORT) && size >= sizeof(edit)));
    if (result == 0) {
        CLEANUP(fclosep) FILE *out = fopen("/dev/null", "we");

        feed_exporter(&snapshot, out);
        feed_top(&snapshot, out, size);
        check_encodes_alike(&snapshot);
    }
    return 0;
}
