/* pprof's format: a gzipped protocol buffer. Packed messages that follow one another read as one,
 * so each item is packed as soon as it is known, as a profile that has nothing else. */
#include <libdeflate.h>

#include "base/cleanup.h"
#include "base/vector.h"
#include "pprof.pb-c.h"
#include "profile/report.h"

constexpr int COMPRESSION_LEVEL = 3;

#define BASE_OF(type) PROTOBUF_C_MESSAGE_INIT(&pprof__##type##__descriptor)

/* Adds an item to one of the profile's repeated fields. */
#define ADD_ITEM(part, field, item)                                                                \
    pack(part, &(Pprof__Profile){BASE_OF(profile), .n_##field = 1, .field = (typeof(item)[]){item}})

struct text {
    int64_t index;
    UT_hash_handle hh;
    char characters[];
};

struct module_mapping {
    const struct module *module;
    Pprof__Mapping message;
    UT_hash_handle hh;
};

struct builder {
    struct bytes head, middle, tail; /* joined at the end, which puts the fields in their order */
    struct text *texts;
    struct module_mapping *mappings;
};

static void pack(struct bytes *part, const Pprof__Profile *message)
{
    size_t size = pprof__profile__get_packed_size(message);

    pprof__profile__pack(message, (uint8_t *)vector_extend(part, size));
}

static int64_t text_index(struct builder *builder, const char *characters)
{
    struct text *text;

    HASH_FIND_STR(builder->texts, characters, text);
    if (!text) {
        size_t size = strlen(characters) + 1;

        text = memory_new(1, sizeof(*text) + size);
        text->index = HASH_COUNT(builder->texts);
        memcpy(text->characters, characters, size);
        HASH_ADD_STR(builder->texts, characters, text);
        ADD_ITEM(&builder->tail, strings, &text->characters[0]);
    }
    return text->index;
}

static Pprof__ValueType add_type(struct builder *builder, const char *name, const char *unit)
{
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

    type.type = text_index(builder, name);
    type.unit = text_index(builder, unit);
    ADD_ITEM(&builder->head, sample_types, &type);
    return type;
}

static Pprof__Mapping *mapping_of(struct builder *builder, const struct module *module)
{
    struct module_mapping *mapping;

    HASH_FIND_PTR(builder->mappings, &module, mapping);
    if (!mapping) {
        CLEANUP(freep) char *path = name_clean(module->path);

        mapping = memory_new(1, sizeof(*mapping));
        mapping->module = module;
        HASH_ADD_PTR(builder->mappings, module, mapping);
        mapping->message =
            (Pprof__Mapping){BASE_OF(mapping), .id = HASH_COUNT(builder->mappings),
                             .file = text_index(builder, path), .has_functions = true};
        mapping->message.build_id = text_index(builder, module->elf.build_id);
    }
    return &mapping->message;
}

/* Each file is as if mapped at 0. A profile gets passed around, so it has no kernel address. */
static void add_location(struct builder *builder, const struct place *place)
{
    Pprof__Line line = {BASE_OF(line), .function_id = place->function->index + 1};
    Pprof__Location location = {BASE_OF(location), .id = place->index + 1, .n_lines = 1,
                                .lines = (Pprof__Line *[]){&line}};

    if (place->code.module) {
        Pprof__Mapping *mapping = mapping_of(builder, place->code.module);

        location.mapping_id = mapping->id;
        location.address = place->function->kernel ? 0 : place->code.offset;
        mapping->memory_limit = MAX(mapping->memory_limit, location.address + 1);
    }
    ADD_ITEM(&builder->middle, locations, &location);
}

static void add_function(struct builder *builder, const struct function *source)
{
    Pprof__Function function = {BASE_OF(function), .id = source->index + 1,
                                .name = text_index(builder, source->name)};

    ADD_ITEM(&builder->middle, functions, &function);
}

static void add_sample(struct builder *builder, const struct stack *stack, uint32_t event_count)
{
    uint64_t ids[2 * (STACK_DEPTH_LIMIT + 1)]; /* each of the two stacks may add [truncated] */
    int64_t values[2 + WITH_LIMIT] = {(int64_t)stack->counts.samples};
    Pprof__Label comm = {BASE_OF(label), .key = text_index(builder, "comm")};

    comm.text = text_index(builder, stack->process);

    Pprof__Label pid = {BASE_OF(label), .key = text_index(builder, "pid"), .number = stack->pid};
    Pprof__Sample sample = {BASE_OF(sample),
                            .n_location_ids = stack->depth,
                            .location_ids = ids,
                            .n_values = 1 + event_count,
                            .values = values,
                            .n_labels = 2,
                            .labels = (Pprof__Label *[]){&comm, &pid}};

    for (uint32_t i = 0; i < stack->depth; i++)
        ids[i] = stack->places[i]->index + 1;
    for (uint32_t i = 0; i < event_count; i++)
        values[1 + i] = (int64_t)count_of(&stack->counts, i);
    ADD_ITEM(&builder->head, samples, &sample);
}

static void add_profile(struct builder *builder, const struct profile *profile,
                        uint32_t event_count)
{
    /* pprof takes the first mapping for the program. */
    for (const struct place *place = profile->places; place && !builder->mappings;
         place = place->hh.next)
        if (place->code.module && place->code.module->kind == MODULE_FILE &&
            !strstr(basename(place->code.module->path), ".so"))
            mapping_of(builder, place->code.module);
    for (const struct place *place = profile->places; place; place = place->hh.next)
        add_location(builder, place);
    for (const struct function *item = profile->functions; item; item = item->hh.next)
        add_function(builder, item);
    for (const struct stack *stack = profile->stacks; stack; stack = stack->hh.next)
        add_sample(builder, stack, event_count);
    for (struct module_mapping *item = builder->mappings; item; item = item->hh.next)
        ADD_ITEM(&builder->head, mappings, &item->message);
}

static void write_compressed(const struct bytes *packed, FILE *out)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);

    if (!compressor)
        memory_exhausted();

    size_t room = libdeflate_gzip_compress_bound(compressor, packed->count);
    CLEANUP(freep) uint8_t *compressed = memory_new(room, 1);

    fwrite(compressed, 1,
           libdeflate_gzip_compress(compressor, packed->items, packed->count, compressed, room),
           out);
    libdeflate_free_compressor(compressor);
}

void profile_write_pprof(const struct profile_report *report, FILE *out)
{
    const struct profile_plan *plan = report->plan;
    struct builder builder = {};
    Pprof__ValueType types[1 + WITH_LIMIT] = {};

    text_index(&builder, ""); /* the format wants it first */

    int64_t title = text_index(&builder, report->title);

    add_type(&builder, "samples", "count");
    for (uint32_t i = 0; i < plan->event_count; i++)
        types[i] = add_type(&builder, plan->events[i]->spec,
                            plan->events[i]->kind == EVENT_CLOCK ? "nanoseconds" : "count");
    add_profile(&builder, report->profile, plan->event_count);
    pack(&builder.tail,
         &(Pprof__Profile){BASE_OF(profile), .time_ns = (int64_t)report->wall_ns,
                           .duration_ns = (int64_t)report->elapsed_ns, .period_type = &types[0],
                           .period = (int64_t)plan->period, .n_comments = 1, .comments = &title,
                           .default_sample_type = types[0].type});
    bytes_add(&builder.head, builder.middle.items, builder.middle.count);
    bytes_add(&builder.head, builder.tail.items, builder.tail.count);
    write_compressed(&builder.head, out);
    hash_destroy(builder.texts, free);
    hash_destroy(builder.mappings, free);
    free(builder.head.items);
    free(builder.middle.items);
    free(builder.tail.items);
}
