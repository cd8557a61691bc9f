/* Gathers the agent's code in one section, by which profiles tell it from the program's. */
SECTIONS {
    ompscope_agent : { *(.text .text.*) }
}
