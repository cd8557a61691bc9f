#include "cli/progress.h"

#include "base/macros.h"
#include "cli/console.h"
#include "protocol/ticks.h"

#include <unistd.h>

enum { BAR_CELLS = 24, REDRAW_NS = 50000000 };

static uint64_t drawn_at;
static int drawn_length;

void progress_clear(void)
{
    if (drawn_length > 0)
        fprintf(stderr, "\r%*s\r", drawn_length, "");
    drawn_length = 0;
}

void progress_show(const char *step, size_t done, size_t total)
{
    uint64_t now = clock_nanoseconds(CLOCK_MONOTONIC);
    if ((done < total && now - drawn_at < REDRAW_NS) || !isatty(STDERR_FILENO))
        return;
    drawn_at = now;
    char bar[BAR_CELLS + 1] = "", line[128];
    for (size_t cell = 0; cell < BAR_CELLS; cell++)
        bar[cell] = cell * total < done * BAR_CELLS ? '#' : '.';
    int length = total ? snprintf(line, sizeof line, "%s [%s] %zu/%zu", step, bar, done, total)
                       : snprintf(line, sizeof line, "%s...", step);
    // A carriage return could not erase a line that has wrapped.
    int width = console_output(stderr).width;
    length = LESSER(length, width > 0 ? width - 1 : length);
    fprintf(stderr, "\r%-*.*s", drawn_length, length, line);
    drawn_length = GREATER(drawn_length, length);
}
