#include "model/loops/estimates.h"

#include "base/macros.h"

#include <math.h>

enum { FEWEST_POSITIONS = 16 }; // From which trips and spans are estimated.

// Of the mean distance from an end over the median one. A triangle has 1.14.
static const double MOST_SKEW = 2;
// Of the upper quartile of the runs that samples fall in, over the mean run. A triangle has 1.73.
static const double MOST_LENGTH_BIAS = 3;
// A quarter of the distances between random points of a range are below this share of its length.
static const double LOWER_QUARTILE_SHARE = 0.134;

void add_if_known(measurements *list, double value)
{
    if (isfinite(value))
        VECTOR_PUSH(list, value);
}

static int compare_doubles(const void *left, const void *right)
{
    return ORDER(*(const double *)left, *(const double *)right);
}

double median_of(measurements *list)
{
    VECTOR_SORT(list, compare_doubles);
    return list->count ? list->items[list->count / 2] : NAN;
}

// A sample falls into a run of the loop in proportion to its length, which this mean undoes.
double mean_passes(const measurements *seen)
{
    double runs = 0;
    VECTOR_EACH (passes, seen)
        runs += 1 / fmax(*passes, 1);
    return (double)seen->count / runs;
}

bool has_far_longer_runs(measurements *seen)
{
    VECTOR_SORT(seen, compare_doubles);
    return seen->count && seen->items[seen->count * 3 / 4] > MOST_LENGTH_BIAS * mean_passes(seen);
}

// Samples are spread evenly over a run, so on average they are half of it from an end. If all runs
// seem equally long, the farthest one is a better guide.
double estimate_passes(measurements *distances, bool *ret_even)
{
    double count = (double)distances->count, sum = 0, farthest = 0;
    VECTOR_EACH (distance, distances) {
        sum += *distance;
        farthest = fmax(farthest, *distance);
    }
    if (count < FEWEST_POSITIONS)
        return NAN;
    double at_farthest = 0, in_last_fifth = 0;
    VECTOR_EACH (distance, distances) {
        at_farthest += *distance == farthest;
        in_last_fifth += *distance > 0.8 * farthest;
    }
    // In a short loop, the samples gather in the passes that wait for memory.
    if (at_farthest > 2 && 3 * farthest * at_farthest >= count)
        return farthest;
    // Where a few runs are far longer than most, as at the hubs of a graph, they hold most samples.
    if (sum / count > MOST_SKEW * median_of(distances))
        return NAN;
    double from_mean = 2 * sum / count - 1, from_farthest = farthest + floor(farthest / count);
    *ret_even = from_farthest <= MOST_EVEN_SPREAD * from_mean;
    if (from_farthest < 1.3 * from_mean)
        return from_farthest;
    // Runs of all lengths, as in a triangle, leave few samples near the farthest. Between that and
    // runs that are alike, the estimate moves gradually, so that one sample cannot flip it.
    double if_mixed = count / 25, if_alike = fmax(4, count / 10);
    double likeness = fmin(fmax((in_last_fifth - if_mixed) / (if_alike - if_mixed), 0), 1);
    return from_mean + likeness * (from_farthest - from_mean);
}

// Samples leave one gap more than they have between them.
double estimate_span(measurements *addresses)
{
    double count = (double)addresses->count;
    if (count < FEWEST_POSITIONS)
        return NAN;
    VECTOR_SORT(addresses, compare_doubles);
    return (addresses->items[addresses->count - 1] - addresses->items[0]) * (count + 1) /
           (count - 1);
}

// Distances are taken within each thread, which may have data of its own anywhere. The lower
// quartile passes over the long jumps of a function that is called on two or three arrays in turn.
double estimate_range(const thread_addresses *seen)
{
    SCOPED(vector_deinit) measurements jumps = {0};
    VECTOR_EACH (later, seen) {
        const struct thread_address *earlier = later;
        while (earlier > seen->items && (--earlier)->thread != later->thread) {
        }
        if (earlier != later && earlier->thread == later->thread)
            add_if_known(&jumps, fabs(later->address - earlier->address));
    }
    if (jumps.count < FEWEST_POSITIONS)
        return NAN;
    VECTOR_SORT(&jumps, compare_doubles);
    return jumps.items[jumps.count / 4] / LOWER_QUARTILE_SHARE;
}
