// Task graphs that measure their own work and span. With an argument, a swarm of tiny tasks.
#include "truth.h"

#include <omp.h>

// Every span has eight units, so that 5% of it outlasts a brief stall.
static const double unit = 0.03;
static double work;

static double larger(double a, double b)
{
    return a > b ? a : b;
}

static double rest(double units)
{
    double slept = sleep_s(units * unit);
#pragma omp atomic
    work += slept;
    return slept;
}

// The heavy path turns at each level, so it is neither always the first child nor the last.
static double descend(int depth, double units)
{
    double spans[2] = {0, 0};
    for (int side = 0; side < 2 && depth > 0; side++) {
#pragma omp task shared(spans) // tree
        {
            double own = side == depth % 2 ? units : units / 4;
            spans[side] = rest(own);
            spans[side] += descend(depth - 1, own);
        }
    }
#pragma omp taskwait
    return larger(spans[0], spans[1]);
}

NOINLINE static double tree(void)
{
    double span;
#pragma omp parallel
#pragma omp single
    span = descend(3, 8.0 / 3);
    return span;
}

NOINLINE static double diamond(void)
{
    double top, sides[2], bottom;
#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out : top)
        top = rest(2);
        for (int side = 0; side < 2; side++) {
#pragma omp task depend(in : top) depend(out : sides[side])
            sides[side] = top + rest(2 + 2 * side);
        }
#pragma omp task depend(in : sides[0], sides[1])
        bottom = larger(sides[0], sides[1]) + rest(2);
#pragma omp task
        rest(3);
    }
    return bottom;
}

NOINLINE static double groups(void)
{
    double first[6], second[2], span = 0;
#pragma omp parallel
    {
#pragma omp single
        {
#pragma omp taskloop grainsize(1) // taskloop
            for (int at = 0; at < 6; at++)
                first[at] = rest(at == 2 ? 3 : 1);
#pragma omp taskgroup
            {
#pragma omp task
                {
#pragma omp task // grandchild
                    second[0] = rest(3);
                }
            }
        }
#pragma omp single
        second[1] = rest(2);
    }
    for (int at = 0; at < 6; at++)
        span = larger(span, first[at]);
    return span + second[0] + second[1];
}

NOINLINE static double untied(void)
{
    double span = 0;
#pragma omp parallel
#pragma omp single
#pragma omp task untied // untied
    for (int part = 0; part < 3; part++) {
        span += rest(8.0 / 3);
#pragma omp taskyield
    }
    return span;
}

NOINLINE static double detached(void)
{
    double span;
#pragma omp parallel
#pragma omp single
    {
        omp_event_handle_t event;
#pragma omp task detach(event) // detached
        {
            span = rest(8);
            omp_fulfill_event(event);
        }
#pragma omp taskwait
    }
    return span;
}

// So many and so small that the agent does not time each.
NOINLINE static void swarm(void)
{
    static volatile int sink;
#pragma omp parallel
#pragma omp single
    {
        for (int at = 0; at < 200000; at++) {
#pragma omp task // swarm
            sink = 1;
        }
#pragma omp taskloop num_tasks(3000) // split
        for (int at = 0; at < 3000; at++)
            sink = at;
    }
}

static void measure(const char *name, double (*graph)(void))
{
    work = 0;
    double span = graph();
    truth_list(name, (double[]){work, span}, 2);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) {
        swarm();
        return 0;
    }
    measure("tree", tree);
    measure("diamond", diamond);
    measure("groups", groups);
    measure("untied", untied);
    measure("detached", detached);
    return 0;
}
