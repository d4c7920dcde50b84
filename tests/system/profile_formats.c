/* The flame graph and pprof's format, against known work. */
#include "support/profile.h"
#include "support/test.h"

struct frame {
    double x, y, width, samples;
};

static struct frame frame_of(const char *graph, const char *name)
{
    const char *line = strstr(graph, format("<title>%s (", name));
    struct frame frame;

    check(line, "no frame for %s in:\n%s", name, graph);
    while (line[-1] != '\n')
        line--;
    check_equal(sscanf(line,
                       "<svg class=\"frame\" x=\"%lf%%\" y=\"%lf\" width=\"%lf%%\" %*[^(](%lf",
                       &frame.x, &frame.y, &frame.width, &frame.samples),
                4);
    return frame;
}

SYSTEM_TEST(profile_draws_callees_on_their_caller, NEEDS_HOST)
{
    const char *path = scratch_path("flame.SVG");

    write_text(path, format("%100000s", "longer"));
    command_run(0, "pmuctl", "profile", "-e", "faults", "-o", path, "hotspots", "faults", "10");

    const char *graph = read_text(path);
    struct frame all = frame_of(graph, "all"), caller = frame_of(graph, "faults");
    struct frame heavy = frame_of(graph, "heavy_faults"), light = frame_of(graph, "light_faults");

    check_equal(all.width, 100);
    check_range(heavy.samples, 3000, 3002);
    check_close(heavy.width, 100 * heavy.samples / all.samples, 0.001);
    check_range(heavy.x, caller.x, caller.x + 0.1);
    check_close(light.x, heavy.x + heavy.width, 0.001);
    check_close(light.x + light.width, caller.x + caller.width, 0.001);
    check(heavy.y == light.y && heavy.y < caller.y && caller.y < all.y,
          "the rows are out of order");
    assert_string_equal(graph + strlen(graph) - strlen("</svg>\n"), "</svg>\n");
    check_equal(count_lines(graph, "href") + count_lines(graph, "src="), 0);
}

/* The nth top-level field with that number, as protoc prints it without a schema. */
static const char *field_of(const char *decoded, int number, int nth)
{
    const char *opening = format(number == 6 ? "\n%d: " : "\n%d {", number), *at = decoded;

    while ((at = strstr(at, opening)) && nth-- > 0)
        at++;
    if (!at)
        return nullptr;
    at += strlen(opening);
    return format("%.*s", (int)(strstr(at, number == 6 ? "\n" : "\n}") - at), at);
}

static int member_of(const char *message, const char *key)
{
    const char *at = strstr(message, key);

    return at ? (int)strtol(at + strlen(key), nullptr, 10) : 0;
}

/* The field numbers here are those that pprof reads. */
SYSTEM_TEST(profile_writes_what_pprof_reads, NEEDS_HOST)
{
    const char *path = scratch_path("profile.pb.gz");

    command_run(0, "pmuctl", "profile", "-e", "faults", "-c", "1", "--with", "cpu-clock",
                "--no-stacks", "-o", path, "hotspots-pie", "cart", "100");

    const char *decoded = command_output(
        command_run(0, "sh", "-c", format("echo; zcat %s | protoc-c --decode_raw", path)));
    const char *const types[][2] = {
        {"samples", "count"}, {"faults", "count"}, {"cpu-clock", "nanoseconds"}};
    const char *message;
    int function = 0, location = 0, samples = 0;

    assert_string_equal(field_of(decoded, 6, 0), "\"\"");
    for (int i = 0; i < 3; i++) {
        check_contains(field_of(decoded, 6, member_of(field_of(decoded, 1, i), "1: ")),
                       types[i][0]);
        check_contains(field_of(decoded, 6, member_of(field_of(decoded, 1, i), "2: ")),
                       types[i][1]);
    }
    check_contains(field_of(decoded, 6, member_of(field_of(decoded, 3, 0), " 5: ")),
                   "/hotspots-pie");
    for (int i = 0; (message = field_of(decoded, 5, i)); i++)
        if (strstr(field_of(decoded, 6, member_of(message, "2: ")), "shop::Cart<int>::total"))
            function = member_of(message, "1: ");
    for (int i = 0; (message = field_of(decoded, 4, i)); i++)
        if (member_of(message, "4 {\n    1: ") == function)
            location = member_of(message, "1: ");
    check(function && location, "no function or location in:\n%s", decoded);

    /* Packed lists are legible only with a schema. */
    write_text(scratch_path("samples.proto"),
               "syntax = \"proto3\"; message P { repeated S s = 2; }"
               "message S { repeated uint64 location_ids = 1; repeated int64 values = 2; }");
    decoded = command_output(command_run(
        0, "sh", "-c",
        format("zcat %s | protoc-c -I %s --decode=P samples.proto", path, scratch_path(""))));
    for (const char *at = decoded; (at = strstr(at, format("location_ids: %d\n", location))); at++)
        samples += member_of(at, "values: ");
    check_equal(samples, 100);
}
