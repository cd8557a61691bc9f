#include "agent/thread.h"

__thread struct agent_thread *agent_thread;
