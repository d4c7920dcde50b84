#include "event/resolve.h"

#include <errno.h>
#include <string.h>

#include "event/generic.h"
#include "event/modifier.h"
#include "event/name.h"
#include "event/text.h"

int event_resolve(struct event *event, const struct event_spec *spec, const struct pmu_set *pmus,
                  struct error *error)
{
    char text[EVENT_SPEC_SIZE], modifiers[EVENT_SPEC_SIZE] = "", *rest = text;
    struct generic_event generic = {.type = PERF_TYPE_RAW};
    struct pmu pmu = {.name = "cpu"};

    (void)pmus;
    memcpy(text, spec->text, sizeof(text));
    memcpy(event->spec, spec->text, sizeof(text));
    strsep(&rest, ":");
    text_append(modifiers, sizeof(modifiers), "%s%s", rest ?: "", spec->inherited_modifiers);
    if (!generic_find(text, &generic) && !generic_parse_raw(text, &generic.config))
        return error_set(error, EINVAL, "unknown name");

    struct name_source source = {.text = generic.name[0] ? generic.name : text};

    event->scale = 1;
    if (generic.type == PERF_TYPE_SOFTWARE) {
        pmu = (struct pmu){.name = "software"};
        event->kind = generic.config <= PERF_COUNT_SW_TASK_CLOCK ? EVENT_CLOCK : EVENT_SOFTWARE;
    }
    if (event->kind == EVENT_CLOCK) {
        event->scale = 1e-9;
        source.unit = "seconds";
    }
    pmu.type = generic.type;
    memset(&pmu.cpus, 0xff, sizeof(pmu.cpus));
    if (!pmu_add_encoding(&pmu, event))
        return error_set(error, ENOMEM, "out of memory");
    event->encodings[0].config = generic.config;
    return modifiers_apply(event, modifiers, error) ?: name_assign(event, &source, error);
}
