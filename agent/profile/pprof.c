/* pprof's format: a gzipped protocol buffer. */
#include <libdeflate.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "pprof.pb-c.h"
#include "profile/report.h"

constexpr int COMPRESSION_LEVEL = 3;

/* The index of a text or of a module's mapping, by its bytes. */
struct entry {
    size_t index;
    UT_hash_handle hh;
};

struct builder {
    Pprof__Profile message;
    void **blocks; /* all that the message points to */
    size_t block_count, block_capacity;
    struct entry *texts, *modules;
    size_t text_capacity;
};

static void *allocate(struct builder *builder, size_t count, size_t size)
{
    builder->blocks = memory_grow(builder->blocks, &builder->block_capacity,
                                  builder->block_count + 1, sizeof(void *));
    return builder->blocks[builder->block_count++] = memory_new(count, size);
}

#define NEW_ARRAY(builder, type, count) allocate(builder, count, sizeof(type))
#define NEW_MESSAGE(builder, type, initial)                                                        \
    memcpy(NEW_ARRAY(builder, type, 1), (typeof(type)[]){initial}, sizeof(type))

static struct entry *enter(struct builder *builder, struct entry **table, const void *key,
                           size_t length, size_t index)
{
    struct entry *entry;

    HASH_FIND(hh, *table, key, length, entry);
    if (!entry) {
        const void *kept = memcpy(NEW_ARRAY(builder, char, length + 1), key, length);

        entry = NEW_ARRAY(builder, struct entry, 1);
        entry->index = index;
        HASH_ADD_KEYPTR(hh, *table, kept, length, entry);
    }
    return entry;
}

static int64_t text_index(struct builder *builder, const char *text)
{
    Pprof__Profile *message = &builder->message;
    struct entry *entry = enter(builder, &builder->texts, text, strlen(text), message->n_strings);

    if (entry->index == message->n_strings) {
        message->strings = memory_grow(message->strings, &builder->text_capacity,
                                       message->n_strings + 1, sizeof(char *));
        message->strings[message->n_strings++] = (char *)entry->hh.key;
    }
    return (int64_t)entry->index;
}

static Pprof__ValueType *add_type(struct builder *builder, const char *name, const char *unit)
{
    Pprof__ValueType *type = NEW_MESSAGE(builder, Pprof__ValueType, PPROF__VALUE_TYPE__INIT);

    type->type = text_index(builder, name);
    type->unit = text_index(builder, unit);
    return builder->message.sample_types[builder->message.n_sample_types++] = type;
}

static void add_types(struct builder *builder, const struct profile_plan *plan)
{
    Pprof__Profile *message = &builder->message;

    message->sample_types = NEW_ARRAY(builder, Pprof__ValueType *, 1 + plan->event_count);
    add_type(builder, "samples", "count");
    for (uint32_t i = 0; i < plan->event_count; i++)
        add_type(builder, plan->events[i]->spec,
                 plan->events[i]->kind == EVENT_CLOCK ? "nanoseconds" : "count");
    message->period_type = message->sample_types[1];
    message->default_sample_type = message->period_type->type;
    message->period = (int64_t)plan->period;
}

static Pprof__Mapping *mapping_of(struct builder *builder, const struct module *module)
{
    Pprof__Profile *message = &builder->message;
    size_t index =
        enter(builder, &builder->modules, &module, sizeof(module), message->n_mappings)->index;

    if (index < message->n_mappings)
        return message->mappings[index];

    Pprof__Mapping *mapping = NEW_MESSAGE(builder, Pprof__Mapping, PPROF__MAPPING__INIT);
    CLEANUP(freep) char *path = name_clean(module->path);

    mapping->id = index + 1;
    mapping->file = text_index(builder, path);
    mapping->build_id = text_index(builder, module->elf.build_id);
    mapping->has_functions = true;
    return message->mappings[message->n_mappings++] = mapping;
}

/* Each file is as if mapped at 0. A profile gets passed around, so it has no kernel address. */
static void add_location(struct builder *builder, const struct place *place)
{
    Pprof__Location *location = NEW_MESSAGE(builder, Pprof__Location, PPROF__LOCATION__INIT);

    location->id = place->index + 1;
    location->lines = NEW_ARRAY(builder, Pprof__Line *, location->n_lines = 1);
    location->lines[0] = NEW_MESSAGE(builder, Pprof__Line, PPROF__LINE__INIT);
    location->lines[0]->function_id = place->function->index + 1;
    if (place->code.module) {
        Pprof__Mapping *mapping = mapping_of(builder, place->code.module);

        location->mapping_id = mapping->id;
        location->address = place->function->kernel ? 0 : place->code.offset;
        mapping->memory_limit = MAX(mapping->memory_limit, location->address + 1);
    }
    builder->message.locations[builder->message.n_locations++] = location;
}

static void add_function(struct builder *builder, const struct function *source)
{
    Pprof__Function *function = NEW_MESSAGE(builder, Pprof__Function, PPROF__FUNCTION__INIT);

    function->id = source->index + 1;
    function->name = text_index(builder, source->name);
    builder->message.functions[builder->message.n_functions++] = function;
}

static Pprof__Label *add_label(struct builder *builder, Pprof__Sample *sample, const char *key)
{
    Pprof__Label *label = NEW_MESSAGE(builder, Pprof__Label, PPROF__LABEL__INIT);

    label->key = text_index(builder, key);
    return sample->labels[sample->n_labels++] = label;
}

static void add_sample(struct builder *builder, const struct stack *stack)
{
    Pprof__Sample *sample = NEW_MESSAGE(builder, Pprof__Sample, PPROF__SAMPLE__INIT);

    sample->location_ids = NEW_ARRAY(builder, uint64_t, sample->n_location_ids = stack->depth);
    for (uint32_t i = 0; i < stack->depth; i++)
        sample->location_ids[i] = stack->places[i]->index + 1;
    sample->values =
        NEW_ARRAY(builder, int64_t, sample->n_values = builder->message.n_sample_types);
    sample->values[0] = (int64_t)stack->counts.samples;
    sample->values[1] = (int64_t)stack->counts.weight;
    for (size_t i = 2; i < sample->n_values; i++)
        sample->values[i] = (int64_t)stack->counts.window.events[i - 1];
    sample->labels = NEW_ARRAY(builder, Pprof__Label *, 2);
    add_label(builder, sample, "comm")->text = text_index(builder, stack->process);
    add_label(builder, sample, "pid")->number = stack->pid;
    builder->message.samples[builder->message.n_samples++] = sample;
}

static void add_profile(struct builder *builder, const struct profile *profile)
{
    Pprof__Profile *message = &builder->message;

    message->mappings = NEW_ARRAY(builder, Pprof__Mapping *, HASH_COUNT(profile->places));
    message->locations = NEW_ARRAY(builder, Pprof__Location *, HASH_COUNT(profile->places));
    message->functions = NEW_ARRAY(builder, Pprof__Function *, HASH_COUNT(profile->functions));
    message->samples = NEW_ARRAY(builder, Pprof__Sample *, HASH_COUNT(profile->stacks));
    /* pprof takes the first mapping for the program. */
    for (const struct place *place = profile->places; place && !message->n_mappings;
         place = place->hh.next)
        if (place->code.module && place->code.module->kind == MODULE_FILE &&
            !strstr(basename(place->code.module->path), ".so"))
            mapping_of(builder, place->code.module);
    for (const struct place *place = profile->places; place; place = place->hh.next)
        add_location(builder, place);
    for (const struct function *item = profile->functions; item; item = item->hh.next)
        add_function(builder, item);
    for (const struct stack *stack = profile->stacks; stack; stack = stack->hh.next)
        add_sample(builder, stack);
}

static void write_compressed(const Pprof__Profile *message, FILE *out)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);

    if (!compressor)
        memory_exhausted();

    size_t size = pprof__profile__get_packed_size(message);
    size_t room = libdeflate_gzip_compress_bound(compressor, size);
    CLEANUP(freep) uint8_t *packed = memory_new(size, 1);
    CLEANUP(freep) uint8_t *compressed = memory_new(room, 1);

    pprof__profile__pack(message, packed);
    fwrite(compressed, 1, libdeflate_gzip_compress(compressor, packed, size, compressed, room),
           out);
    libdeflate_free_compressor(compressor);
}

void profile_write_pprof(const struct profile_report *report, FILE *out)
{
    struct builder builder = {.message = PPROF__PROFILE__INIT};
    Pprof__Profile *message = &builder.message;

    text_index(&builder, ""); /* the format wants it first */

    int64_t title = text_index(&builder, report->title);

    message->comments = &title;
    message->n_comments = 1;
    message->time_ns = (int64_t)report->wall_ns;
    message->duration_ns = (int64_t)report->elapsed_ns;
    add_types(&builder, report->plan);
    add_profile(&builder, report->profile);
    write_compressed(message, out);
    HASH_CLEAR(hh, builder.texts);
    HASH_CLEAR(hh, builder.modules);
    free(message->strings);
    while (builder.block_count)
        free(builder.blocks[--builder.block_count]);
    free(builder.blocks);
}
