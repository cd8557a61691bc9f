// An OMPT tool in the program itself, which the runtime prefers to the agent.
#include <stdint.h>

static int initialize(void)
{
    return 1;
}

static void finalize(void)
{
}

void *ompt_start_tool(void)
{
    static struct {
        int (*initialize)(void);
        void (*finalize)(void);
        uint64_t data;
    } tool = {initialize, finalize, 0};
    return &tool;
}
