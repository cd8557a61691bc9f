// How many threads of one process the agent samples at once.
#pragma once

// A sampled thread takes four of the 65,530 mappings that a process may have by default.
enum { MOST_SAMPLED_THREADS = 4096 };
