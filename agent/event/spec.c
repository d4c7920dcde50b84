#include "event/spec.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "event/modifier.h"
#include "event/preset.h"
#include "event/tracepoint.h"

#define SEPARATORS "," TEXT_SPACES

static int add_list(struct spec_list *list, const char *text, struct error *error);

/* Commas between a pair of slashes separate terms, not events. */
static size_t item_length(const char *text)
{
    size_t length = strcspn(text, ",{}/");

    if (text[length] != '/')
        return length;
    length += 1 + text_span_unquoted(text + length + 1, "/");
    return length + strcspn(text + length, ",{}");
}

static int add_event(struct spec_list *list, const char *text, struct error *error)
{
    if (list->count == EVENT_LIST_LIMIT)
        return error_set(error, E2BIG, "the list has more than %d events, which is the limit",
                         EVENT_LIST_LIMIT);

    struct event_spec *spec = &list->items[list->count];

    *spec = (struct event_spec){.group = (uint32_t)list->count++};
    text_copy(spec->text, sizeof(spec->text), text);
    return 0;
}

/* Hands `modifiers` to the events from `first` on. */
static int inherit(struct spec_list *list, size_t first, const char *modifiers, struct error *error)
{
    for (size_t i = first; i < list->count; i++) {
        char *inherited = list->items[i].inherited_modifiers;

        if (strlen(inherited) + strlen(modifiers) >= SPEC_MODIFIERS_SIZE)
            return error_set(error, EINVAL, "'%s' is too long to be modifiers", modifiers);
        text_append(inherited, SPEC_MODIFIERS_SIZE, "%s", modifiers);
    }
    return 0;
}

static int add_preset(struct spec_list *list, char *text, struct error *error)
{
    const struct preset *preset;
    size_t first = list->count;
    int result = preset_find(text_trim(strsep(&text, ":")), &preset, error);

    if (result == 0)
        result = add_list(list, preset->events, error);
    for (size_t i = first; i < list->count; i++)
        list->items[i].optional = true;
    return result < 0 || !text ? result : inherit(list, first, text_trim(text), error);
}

struct expansion {
    struct spec_list *list;
    struct error *error;
    int result;
};

static void add_match(const struct event_entry *entry, void *context)
{
    struct expansion *expansion = context;

    expansion->result =
        expansion->result ?: add_event(expansion->list, entry->name, expansion->error);
}

/* A wildcard that matches no tracepoint stays as it is, and is judged like any other name. */
static int add_wildcard(struct spec_list *list, const char *text, struct error *error)
{
    char pattern[EVENT_SPEC_SIZE], modifiers[EVENT_SPEC_SIZE] = "";
    struct expansion expansion = {list, error, 0};
    size_t first = list->count;

    text_copy(pattern, sizeof(pattern), text);
    modifiers_detach(pattern, MODIFIER_LETTERS, modifiers);
    tracepoint_visit(list->sysfs, pattern, add_match, &expansion);
    if (list->count == first)
        return add_event(list, text, error);
    return expansion.result ?: inherit(list, first, modifiers, error);
}

/* Copies the item at `*at` and moves past it. */
static int take_item(const char **at, char item[EVENT_SPEC_SIZE], struct error *error)
{
    size_t length = item_length(*at);
    const char *start = *at;

    *at += length;
    while (length > 0 && strchr(TEXT_SPACES, start[length - 1]))
        length--;
    if (length >= EVENT_SPEC_SIZE)
        return error_set(error, ENAMETOOLONG, "event '%.40s...' is longer than %d characters",
                         start, EVENT_SPEC_SIZE - 1);
    snprintf(item, EVENT_SPEC_SIZE, "%.*s", (int)length, start);
    return 0;
}

static int add_item(struct spec_list *list, char *item, struct error *error)
{
    if (item[0] == '@')
        return add_preset(list, item, error);
    if (strpbrk(item, "*?["))
        return add_wildcard(list, item, error);
    return item[0] ? add_event(list, item, error) : 0;
}

/* `*at` is the opening brace. */
static int add_group(struct spec_list *list, const char **at, struct error *error)
{
    const char *start = (*at)++;
    char item[EVENT_SPEC_SIZE];
    size_t first = list->count;
    int result;

    while (*(*at += strspn(*at, SEPARATORS)) != '}') {
        if (**at == '{')
            return error_set(error, EINVAL, "group '%.80s': groups do not nest", start);
        if (!**at)
            return error_set(error, EINVAL, "group '%.80s' has no closing '}'", start);
        if ((result = take_item(at, item, error)) < 0 || (result = add_item(list, item, error)) < 0)
            return result;
    }
    for (size_t i = first; i < list->count; i++) {
        list->items[i].group = (uint32_t)first;
        list->items[i].braced = true;
    }

    *at += 1 + strspn(*at + 1, TEXT_SPACES);
    if (!**at || **at == ',')
        return 0;
    if ((result = take_item(at, item, error)) < 0)
        return result;
    if (item[0] != ':')
        return error_set(error, EINVAL, "group '%.80s': expected ',' or ':' after its '}'", start);
    return inherit(list, first, text_trim(item + 1), error);
}

static int add_list(struct spec_list *list, const char *text, struct error *error)
{
    for (const char *at = text; *(at += strspn(at, SEPARATORS));) {
        char item[EVENT_SPEC_SIZE];
        int result = take_item(&at, item, error);

        if (result < 0)
            return result;
        if (*at == '}')
            return error_set(error, EINVAL, "the '}' in '%.80s' closes no group", text);
        if (*at == '{' && item[0])
            return error_set(error, EINVAL, "expected ',' between '%s' and '{'", item);
        result = *at == '{' ? add_group(list, &at, error) : add_item(list, item, error);
        if (result < 0)
            return result;
    }
    return 0;
}

int spec_list_parse(struct spec_list **list, const char *const *texts, size_t count,
                    const char *sysfs, struct error *error)
{
    int result = 0;

    if (!(*list = calloc(1, sizeof(**list))))
        return error_set(error, ENOMEM, "out of memory");
    (*list)->sysfs = sysfs;
    for (size_t i = 0; result == 0 && i < count; i++)
        result = add_list(*list, texts[i], error);
    return result;
}
