#include "top/live/terminal.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <term.h>

#include "base/cleanup.h"

constexpr int ESCAPE_DELAY_MS = 25;
constexpr int REDRAW_KEY = 'L' - '@';

static SCREEN *screen;
static attr_t attributes[STYLE_COUNT];
static short pairs[STYLE_COUNT];
static int real_stderr = -1;
static volatile sig_atomic_t ending_signal;

int terminal_check(struct error *error)
{
    int found;

    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return error_set(error, ENOTTY,
                         "--live needs a terminal; for a stream of tables, use --frames 0");
    if (setupterm(nullptr, STDOUT_FILENO, &found) == OK) {
        bool moves_cursor = cursor_address;

        del_curterm(cur_term);
        if (moves_cursor)
            return 0;
    }
    return error_set(error, ENOTTY, "--live cannot draw on terminal type '%s'; try TERM=xterm",
                     getenv("TERM") ?: "");
}

static void note_ending(int number)
{
    ending_signal = number;
}

static void restore_and_die(int number)
{
    /* Not safe in a handler, but there is nothing left to lose. */
    endwin(); /* NOLINT(bugprone-signal-handler) */
    raise(number);
}

static void catch_signals(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM};
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

    for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
        sigaction(endings[i], &(struct sigaction){.sa_handler = note_ending}, nullptr);
    for (size_t i = 0; i < ARRAY_SIZE(crashes); i++)
        sigaction(crashes[i],
                  &(struct sigaction){.sa_handler = restore_and_die, .sa_flags = (int)SA_RESETHAND},
                  nullptr);
}

static void choose_styles(void)
{
    static const struct {
        attr_t plain, coloured;
        short foreground, background;
    } styles[STYLE_COUNT] = {
        [STYLE_PLAIN] = {A_NORMAL, A_NORMAL, -1, -1},
        [STYLE_STRONG] = {A_BOLD, A_BOLD, -1, -1},
        [STYLE_FAINT] = {A_DIM, A_DIM, -1, -1},
        [STYLE_WARNING] = {A_BOLD, A_NORMAL, COLOR_YELLOW, -1},
        [STYLE_GRAPH] = {A_NORMAL, A_NORMAL, COLOR_GREEN, -1},
        [STYLE_HEADING] = {A_BOLD | A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_GREEN},
        [STYLE_CHOSEN] = {A_REVERSE, A_NORMAL, COLOR_BLACK, COLOR_CYAN},
    };
    const char *no_color = getenv("NO_COLOR");
    bool coloured = !(no_color && *no_color) && has_colors() && start_color() == OK &&
                    use_default_colors() == OK;

    for (int i = 0; i < STYLE_COUNT; i++) {
        attributes[i] = coloured ? styles[i].coloured : styles[i].plain;
        pairs[i] = (short)(coloured && styles[i].foreground >= 0 ? i : 0);
        if (pairs[i])
            init_pair(pairs[i], styles[i].foreground, styles[i].background);
    }
}

/* A message would land in the middle of the screen, and be gone with the next frame. */
static void hold_back_messages(void)
{
    CLEANUP(closep) int held = isatty(STDERR_FILENO) ? memfd_create("messages", MFD_CLOEXEC) : -1;

    if (held >= 0 && (real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3)) >= 0)
        dup2(held, STDERR_FILENO);
}

static void release_messages(void)
{
    char text[4096];
    ssize_t size;

    if (real_stderr < 0)
        return;
    lseek(STDERR_FILENO, 0, SEEK_SET);
    while ((size = read(STDERR_FILENO, text, sizeof(text))) > 0 &&
           write(real_stderr, text, (size_t)size) == size)
        continue;
    dup2(real_stderr, STDERR_FILENO);
    closep(&real_stderr);
}

int terminal_open(struct error *error)
{
    /* ncurses adds its own for a change of size and for Ctrl-Z. */
    catch_signals();
    /* Exported, they would pin the size. */
    unsetenv("LINES");
    unsetenv("COLUMNS");
    if (!(screen = newterm(nullptr, stdout, stdin)))
        return error_set(error, ENOTTY, "cannot set up the terminal; try TERM=xterm");
    atexit(terminal_close);
    hold_back_messages();
    cbreak();
    noecho();
    nodelay(stdscr, TRUE);
    keypad(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    choose_styles();
    return 0;
}

void terminal_close(void)
{
    if (!screen)
        return;
    endwin();
    delscreen(TAKE_PTR(screen));
    release_messages();
}

int terminal_ending_signal(void)
{
    struct pollfd input = {STDIN_FILENO, 0, 0};

    /* A terminal that is not our controlling one hangs up without a signal. */
    return ending_signal ?: poll(&input, 1, 0) > 0 ? SIGHUP : 0;
}

int terminal_read_key(void)
{
    static const int keys[][2] = {
        {ERR, PRESS_NONE},
        {KEY_UP, PRESS_UP},
        {KEY_DOWN, PRESS_DOWN},
        {KEY_LEFT, PRESS_LEFT},
        {KEY_RIGHT, PRESS_RIGHT},
        {KEY_PPAGE, PRESS_PAGE_UP},
        {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_HOME, PRESS_HOME},
        {KEY_END, PRESS_END},
        {KEY_BTAB, PRESS_BACK_TAB},
        {KEY_BACKSPACE, PRESS_ERASE},
        {'\b', PRESS_ERASE},
        {0x7f, PRESS_ERASE},
        {KEY_ENTER, '\n'},
        {KEY_F(1), '?'},
        {0, PRESS_OTHER},
    };
    int key = getch();

    if (key == REDRAW_KEY)
        clearok(curscr, TRUE);
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        if (keys[i][0] == key)
            return keys[i][1];
    return key < KEY_MIN ? key : PRESS_OTHER;
}

int terminal_width(void)
{
    return COLS;
}

int terminal_height(void)
{
    return LINES;
}

void terminal_begin_drawing(void)
{
    erase();
}

void terminal_draw(int y, struct line *line, enum style style)
{
    line_trim(line, COLS);
    mvaddstr(y, 0, line->text);
    if (style != STYLE_PLAIN)
        terminal_restyle(y, 0, COLS, style);
}

void terminal_restyle(int y, int x, int width, enum style style)
{
    mvchgat(y, x, width, attributes[style], pairs[style], nullptr);
}

void terminal_end_drawing(void)
{
    refresh();
}
