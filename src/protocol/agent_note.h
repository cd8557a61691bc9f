// How to tell that the static agent is linked into a program, and which code is the agent's.
#pragma once

// An ELF note of this owner and type, with no content.
#define AGENT_NOTE_OWNER "ompscope"
enum { AGENT_NOTE_TYPE = 1 };

// The section that holds all of its code.
#define AGENT_CODE_SECTION "ompscope_agent"
