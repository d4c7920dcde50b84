/* Every panel has its one right value at any time range. */
#include "history.h"
#include "recorded.h"
#include "replay.h"

SYSTEM_TEST(every_panel_is_right_from_30_seconds_to_a_day, NEEDS_HOST)
{
    struct span whole = replay_start("whole")->span, poor = replay_start("poor")->span;
    time_t end = time(nullptr) - 3600;
    struct server *server = history_start(whole, poor, end);
    /* None ends on a scrape. */
    const struct time_range ranges[] = {
        {(double)end - 0.4, 30},   {(double)end - 22.7, 90},   {(double)end + 14.2, 437},
        {(double)end - 308, 3600}, {(double)end - 6.5, 86400},
    };

    suite_allow_seconds(300);
    for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
        printf("             %d s\n", ranges[i].seconds);
        check_recorded_panels(server, "day", whole, poor, ranges[i]);
    }
    printf("             an hour, of which five minutes were scraped\n");
    check_recorded_panels(server, "new", whole, poor, (struct time_range){(double)end + 3, 3600});
}
