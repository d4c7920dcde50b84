/* What a client sends: any line gives an error, or the request that it spells. */
#include <assert.h>
#include <inttypes.h>
#include <regex.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "control/protocol.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define BARE(word) "^[[:space:]]*" word "[[:space:]]*$"

/* The grammar in protocol.h. */
static struct {
    const char *pattern;
    struct control_request request;
    regex_t compiled;
} forms[] = {
    {.pattern = BARE("watch"), .request = {CONTROL_WATCH, false, 0}},
    {.pattern = BARE("drain"), .request = {CONTROL_DRAIN, false, 0}},
    {.pattern = BARE("status"), .request = {CONTROL_STATUS, false, 0}},
    {.pattern = BARE("registers"), .request = {CONTROL_REGISTERS, true, 0}},
    {.pattern = BARE("pause"), .request = {CONTROL_PAUSE, true, 0}},
    {.pattern = BARE("resume"), .request = {CONTROL_RESUME, true, 0}},
};

__attribute__((constructor)) static void compile_forms(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
        if (regcomp(&forms[i].compiled, forms[i].pattern, REG_ICASE | REG_NOSUB) != 0)
            abort();
}

/* It must also mean the same once pmuctl has written it out. */
static void check_timed_pause(const struct control_request *request, const char *line)
{
    struct control_request again;
    char written[CONTROL_LINE_SIZE];

    assert(strncasecmp(line + strspn(line, " \t\v\f\r"), "pause", strlen("pause")) == 0);
    assert(request->verb == CONTROL_PAUSE && request->needs_root);
    assert(request->duration_ns >= NS_PER_MS && request->duration_ns <= INT64_MAX);
    snprintf(written, sizeof(written), "pause %" PRIu64 "ns", request->duration_ns);
    assert(control_parse_request(&again, written, &(struct error){""}) == 0);
    assert(again.duration_ns == request->duration_ns);
}

static void check_line(const char *line)
{
    struct control_request request;
    struct error error = {""};
    int result = control_parse_request(&request, line, &error);

    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        if (regexec(&forms[i].compiled, line, 0, nullptr, 0) != 0)
            continue;
        assert(result == 0 && request.verb == forms[i].request.verb);
        assert(request.needs_root == forms[i].request.needs_root && request.duration_ns == 0);
        return;
    }
    if (result == 0)
        check_timed_pause(&request, line);
    else
        assert(result < 0 && error.text[0]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *line = memory_new(size + 1, 1);

    memcpy(line, data, size);
    *strchrnul(line, '\n') = '\0';
    check_line(line);
    free(line);
    return 0;
}
