#include "agent/sampling/skipping.h"

#include "base/hash.h"
#include "base/macros.h"

enum {
    // Skipping ends when more than one tick in so many is in the kernel. Nor does one skip cover
    // more than that part of the thread's time so far, which bounds what can stay unplaced.
    RARE = 48,
    SCORE_TO_SKIP = 2 * RARE,
    MOST_USER_SCORE = 4 * RARE,
    MOST_STRAY_TICKS = 2, // More in one skip are a phase of their own.
    LEAST_SKIP = 3,
    MOST_SKIP = 16,
};

static unsigned choose_skip(const struct skipper *skipper)
{
    uint64_t most = LESSER(skipper->ticks_seen / RARE, MOST_SKIP);
    if (skipper->user_score < SCORE_TO_SKIP || most < LEAST_SKIP)
        return 0;
    // The random part keeps a periodic program from hiding.
    return (unsigned)(most - hash_mix(skipper->ticks_seen) % (most / 2 + 1));
}

static uint64_t end_skip(struct skipper *skipper, uint64_t user_ticks, uint64_t kernel_ticks,
                         uint64_t kernel_weight)
{
    // A signal that is late has waited for a long system call, whose stack it now shows.
    bool late = user_ticks + kernel_ticks > skipper->skip + 2;
    skipper->skip = 0;
    skipper->after_skip = !late;
    if (late)
        return kernel_weight;
    *(kernel_ticks > MOST_STRAY_TICKS ? &skipper->onset : &skipper->unplaced) += kernel_weight;
    return 0;
}

uint64_t skipper_on_signal(struct skipper *skipper, uint64_t user_ticks, uint64_t kernel_ticks,
                           uint64_t kernel_weight)
{
    int64_t user_score = skipper->user_score + (int64_t)user_ticks - RARE * (int64_t)kernel_ticks;
    skipper->user_score = LESSER(GREATER(user_score, 0), MOST_USER_SCORE);
    skipper->ticks_seen += user_ticks + kernel_ticks;
    if (skipper->skip > 0)
        return end_skip(skipper, user_ticks, kernel_ticks, kernel_weight);
    if (skipper->after_skip && kernel_weight > 0) {
        uint64_t *taken = skipper->onset ? &skipper->onset : &skipper->unplaced;
        kernel_weight += *taken;
        *taken = 0;
    }
    skipper->onset = 0;
    skipper->after_skip = false;
    skipper->skip = choose_skip(skipper);
    return kernel_weight;
}
