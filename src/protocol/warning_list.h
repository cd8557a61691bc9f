// Every warning and notice, in the order of their list in docs/trust.md, which is made from this.
// Define WARNING(identifier, code, severity, culprit, meaning, remedy) and then include this file.
//
// Scripts test for the codes, so a code never changes. The meaning and the remedy are Markdown, and
// give any threshold. A run's own message is written where the trouble is found, and has the
// figures.

// clang-format off

// The machine.
WARNING(TOO_MANY_THREADS, "too_many_threads", WARNING, MACHINE,
        "Threads waited for a CPU over 10% of the time (and 50 ms each), and outnumber the CPUs",
        "`OMP_NUM_THREADS`")
WARNING(BOUND_TOGETHER, "bound_together", WARNING, MACHINE,
        "Threads waited that long, and are bound to fewer CPUs than are allowed",
        "`OMP_PLACES=cores OMP_PROC_BIND=spread`")
WARNING(RANKS_SHARE_CORES, "ranks_share_cores", WARNING, MACHINE,
        "Threads waited that long, and other ranks use the same CPUs", "the launcher's binding")
WARNING(SECOND_POOL, "second_pool", WARNING, MACHINE,
        "Threads waited that long, and threads outside the teams are busy (a runtime's idle "
        "helpers are not)",
        "`OPENBLAS_NUM_THREADS=1`")
WARNING(OTHER_PROCESSES, "other_processes", WARNING, MACHINE,
        "Threads waited that long, and other processes are busy", "a quiet machine")
WARNING(PREEMPTED, "preempted", WARNING, MACHINE,
        "Threads waited that long for none of these reasons", "`OMP_PROC_BIND=spread`")
WARNING(CPU_QUOTA, "cpu_quota", WARNING, MACHINE,
        "The cgroup throttled over 2% of the run", "fewer threads, or a higher limit")
WARNING(STEAL, "steal", WARNING, MACHINE, "A hypervisor took over 5%", "dedicated cores")
WARNING(SHARED_CORES, "shared_cores", WARNING, MACHINE,
        "Threads doubled up on a core while another stood idle", "`OMP_PLACES=cores`")
WARNING(NUMA_ROAMING, "numa_roaming", WARNING, MACHINE,
        "A thread ran on several NUMA nodes", "`OMP_PROC_BIND=spread`")

// Samples and stacks.
WARNING(TIMER_TRIGGER, "timer_trigger", WARNING, PROFILE,
        "There were no perf events, so code in step with the kernel's tick can be missed",
        "see `ompscope doctor`")
WARNING(UNSAMPLED, "unsampled", WARNING, PROFILE,
        "A thread's samples and CPU time differ by over 5%, and by more than a period and a tick",
        "see [what goes unsampled](safety.md#what-goes-unsampled)")
WARNING(SHORT_THREADS, "short_threads", WARNING, PROFILE,
        "Samples miss over 5% of the CPU time, as many threads ran for less than one period",
        "a higher `--rate`")
WARNING(LOST_SAMPLES, "lost_samples", WARNING, PROFILE,
        "Over 1% of the samples found no room", "a lower `--rate`")
WARNING(INCOMPLETE_STACKS, "incomplete_stacks", WARNING, PROFILE,
        "Over 1% of the stacks break off; self times hold", "unwind tables for that code")
WARNING(NO_TRIGGER, "no_trigger", WARNING, PROFILE,
        "Some threads could get no timer and have no samples", "a higher `ulimit -i`")
WARNING(SAMPLED_THREAD_LIMIT, "sampled_thread_limit", WARNING, PROFILE,
        "Over 4,096 threads lived at once; further ones have no samples", "")
WARNING(SIGNAL_TAKEN, "signal_taken", WARNING, PROFILE,
        "The program took over the sampling signal; samples are missing", "")
WARNING(NO_EVENT, "no_event", WARNING, PROFILE,
        "Some threads could not open a requested event", "fewer events, or a higher `ulimit -n`")
WARNING(PARTLY_COUNTED, "partly_counted", WARNING, PROFILE,
        "A counted event had no counter for over 1% of the time, so its counts are "
        "[estimates or missing](recording.md#too-few-counters)",
        "fewer events, or cores of one kind")
WARNING(PARTLY_SAMPLED, "partly_sampled", WARNING, PROFILE,
        "A sampled event had no counter for part of the time or on some cores, so code that ran "
        "then has too few of its samples",
        "fewer events, or cores of one kind")
WARNING(TOO_MANY_MODULES, "too_many_modules", WARNING, PROFILE,
        "Too many libraries were loaded; some code has no name", "")
WARNING(MODULE_CHANGED, "module_changed", WARNING, PROFILE,
        "A program or library was gone or changed when it was read, so its code has no names",
        "leave the file in place until `record` ends")

// The kernel's figures.
WARNING(NO_SCHEDSTAT, "no_schedstat", WARNING, PROFILE,
        "The kernel keeps no scheduler statistics, so waiting for a CPU counts as blocked", "")
WARNING(NO_KERNEL_FIGURES, "no_kernel_figures", WARNING, PROFILE,
        "A thread that lived for over 5% of the run has its CPU time from samples alone", "")
WARNING(BLOCKED_STACKS_FORBIDDEN, "blocked_stacks_forbidden", WARNING, PROFILE,
        "The recorder may not look into the process, so blocked time has no stacks",
        "`kernel.yama.ptrace_scope` of 0 or 1")

// Regions and states.
WARNING(AGENT_COST, "agent_cost", WARNING, PROFILE,
        "Measuring took over 3% of a region that has 1% of the run or more",
        "larger pieces of work")
WARNING(MEASURING_COST, "measuring_cost", WARNING, PROFILE,
        "Setting up threads and processes, taking samples and a recorder with no spare CPU took over 10% of the "
        "CPU time (and 50 ms)",
        "longer-lived threads, a lower `--rate`, or a spare CPU")
WARNING(LEDGER_SUM, "ledger_sum", WARNING, PROFILE,
        "A thread's states miss its lifetime by over 1%", "")
WARNING(LEDGER_DAMAGED, "ledger_damaged", WARNING, PROFILE,
        "A thread's states were fitted to its lifetime: it ran on past the end, or the program "
        "overwrote the profiler's memory",
        "")
WARNING(UNKNOWN_ENTRY_POINT, "unknown_entry_point", WARNING, PROFILE,
        "The program imports a call of libgomp's that ompscope does not know; the time in it is "
        "estimated from samples",
        "a newer ompscope")
WARNING(STATIC_RUNTIME, "static_runtime", WARNING, PROFILE,
        "The runtime is linked in where the agent cannot see its calls; regions and waits are "
        "missing",
        "record that program directly, or link the shared runtime")
WARNING(OMPT_DISABLED, "ompt_disabled", WARNING, PROFILE,
        "`OMP_TOOL` turns the runtime's tool interface off; regions and waits are missing",
        "unset it")
WARNING(NO_OMPT, "no_ompt", WARNING, PROFILE,
        "The runtime did not offer its tool interface; regions and waits are missing",
        "a runtime with OMPT, and no other tool in the program")
WARNING(OMPT_INCOMPLETE, "ompt_incomplete", WARNING, PROFILE,
        "The OpenMP runtime refused some OMPT callbacks, or they were left to another tool; some waits "
        "count as work",
        "a runtime built with OMPT's optional events, and no other tool")
WARNING(DEEP_BINDING, "deep_binding", WARNING, PROFILE,
        "A plug-in that was opened with `RTLD_DEEPBIND` has its own OpenMP or MPI library beside "
        "another, so its regions and waits are missing",
        "one such library for the whole program")
WARNING(UNSEEN_THREADS, "unseen_threads", WARNING, PROFILE,
        "Over 25% of the command's CPU time (and 0.1 s) was spent in threads that started without "
        "the agent",
        "`record --pid`")
WARNING(ARENA_FULL, "arena_full", WARNING, PROFILE,
        "The agent's memory ran out, so some threads or constructs are missing", "")
WARNING(TOO_DEEP, "too_deep", WARNING, PROFILE,
        "Constructs nested too deeply to follow; their time is in the construct around", "")
WARNING(TOO_MANY_TASKS, "too_many_tasks", WARNING, PROFILE,
        "Too many task constructs to follow; some bodies count as waiting", "")
WARNING(TOO_MANY_MARKS, "too_many_marks", WARNING, PROFILE,
        "The program marked more than 100,000 phases or pauses; the later ones are missing",
        "coarser [phases](phases.md)")

// Processes.
WARNING(STILL_RUNNING, "still_running", WARNING, PROFILE,
        "A process outlived the program, so some or all of it is missing",
        "keep it in the foreground, or `wait`")
WARNING(PROCESSES_MISSING, "processes_missing", WARNING, PROFILE,
        "A process could not join the recording", "the message gives the cause")
WARNING(UNRECORDED_TIME, "unrecorded_time", WARNING, PROFILE,
        "Over 25% of the command's CPU time (and 0.1 s) was spent in processes without the agent",
        "record that program directly")
WARNING(CLONED_CHILD, "cloned_child", WARNING, PROFILE,
        "A child made by `clone` is not in the profile, unless it went on to `exec`", "`fork`")
WARNING(UNSEEN_CHILD, "unseen_child", WARNING, PROFILE,
        "A child was made by a system call that bypassed libc; it has no samples, and any OpenMP "
        "calls and locks of its own are mixed into its parent's figures",
        "`fork`")

// A run or a recording that was cut short.
WARNING(PROGRAM_KILLED, "program_killed", WARNING, PROFILE,
        "A signal ended the program; the profile covers the run up to then", "")
WARNING(INCOMPLETE, "incomplete", WARNING, PROFILE,
        "The program or the recorder was cut short in another way", "")
WARNING(MEMORY_SHORT, "memory_short", WARNING, PROFILE,
        "The recorder [shed detail](recording.md#when-a-run-is-cut-short) to stay within its memory",
        "`ompscope recover` on the kept spool, with a higher limit")
WARNING(SPOOL_FAILED, "spool_failed", WARNING, PROFILE,
        "The spool stopped for lack of room; the profile is whole, but a kill would have lost the "
        "rest",
        "`-o` on a larger disk")
WARNING(SPOOL_DAMAGED, "spool_damaged", WARNING, PROFILE,
        "The profile was recovered from a spool up to a damaged place", "")
WARNING(SUSPENSION_COUNTED, "suspension_counted", WARNING, PROFILE,
        "The recorder was stopped, and [could not leave that time "
        "out](recording.md#when-a-run-is-suspended)",
        "record again")

// Sampling from outside.
WARNING(NOT_TRACED, "not_traced", WARNING, PROFILE,
        "A process without an agent could not be [sampled from outside](other-runtimes.md)",
        "the message gives the cause")
WARNING(STRIPPED_STATIC_PROGRAM, "stripped_static_program", WARNING, PROFILE,
        "The runtime in a stripped static program cannot be recognised, so its waits count as work",
        "record it unstripped")
WARNING(RUNTIME_MAP_UNUSED, "runtime_map_unused", WARNING, PROFILE,
        "No sampled function matched the [runtime map](other-runtimes.md#runtime-maps)",
        "check its patterns against `ompscope top`")
WARNING(NESTED_REGIONS_SAMPLED, "nested_regions_sampled", WARNING, PROFILE,
        "From outside, nested regions count as work of the region around them",
        "[link the agent in](other-runtimes.md#linking-the-agent)")
WARNING(SAMPLED_BY_INTERRUPTION, "sampled_by_interruption", WARNING, PROFILE,
        "Threads were interrupted for want of a perf event, which can shorten a read or write of a "
        "pipe or device",
        "see `ompscope doctor`")
WARNING(SAMPLED_EVENTS_LOST, "sampled_events_lost", WARNING, PROFILE,
        "The recorder fell behind the process that took the samples", "a lower `--rate`")
WARNING(TRACER_KILLED, "tracer_killed", WARNING, PROFILE,
        "The process that took the samples was killed; the profile ends there", "")

// The files of a job. Their codes start with FOLDER_WARNING_PREFIX.
WARNING(FOLDER_MISSING_RANKS, "folder_missing_ranks", WARNING, PROFILE,
        "Some ranks of the job have no profile; the figures are those of the others",
        "record every rank into [one folder](clusters.md#the-folder)")
WARNING(FOLDER_UNFINISHED_RANK, "folder_unfinished_rank", WARNING, PROFILE,
        "The folder has the spool of a recording that is under way or was cut short",
        "wait, or `ompscope recover`")
WARNING(FOLDER_UNREADABLE_PROFILE, "folder_unreadable_profile", WARNING, PROFILE,
        "A file could not be read and is left out", "the message gives the cause")
WARNING(FOLDER_REPEATED_PROFILE, "folder_repeated_profile", WARNING, PROFILE,
        "One run was named twice, or has a copy; it counts once", "remove the copy")
WARNING(FOLDER_OTHER_PROFILES, "folder_other_profiles", WARNING, PROFILE,
        "Profiles that are no ranks of the folder's newest job are left out",
        "one folder for each job")

// Notices.
WARNING(NO_DEBUG_INFORMATION, "no_debug_information", NOTICE, PROFILE,
        "Code of yours that has a region, or 10% of the samples, has no source lines", "`-g`")
WARNING(NO_PYTHON_FRAMES, "no_python_frames", NOTICE, PROFILE,
        "Stacks show the C functions of Python's interpreter, and [no Python functions](python.md)",
        "Python 3.12 to 3.15")
WARNING(ONE_RANK, "one_rank", NOTICE, PROFILE,
        "The file is one rank of several", "open its folder")
WARNING(SAMPLED_METHOD, "sampled_method", NOTICE, PROFILE,
        "States were read from sampled stacks, so all times are estimates and nothing was counted",
        "[link the agent in](other-runtimes.md#linking-the-agent)")
WARNING(OLD_KERNEL, "old_kernel", NOTICE, PROFILE,
        "This kernel cannot sample system calls and page faults, so their time is known by region "
        "but not by function",
        "Linux 5.10 or later; `--event page-faults` finds the lines that fault")
WARNING(PAUSED, "paused", NOTICE, PROFILE,
        "Sampling was [paused](phases.md) for part of the run", "")
WARNING(SUSPENDED, "suspended", NOTICE, PROFILE,
        "The job was suspended for a time, which is in no figure", "")
WARNING(LOST_INTERVALS, "lost_stretches", NOTICE, PROFILE,
        "Records of what threads did when were lost; totals hold, and histograms are rougher", "")
WARNING(ALL_CORES_SHARED, "shared_cores", NOTICE, MACHINE,
        "Threads doubled up on cores, and no core was free", "compare with one thread a core")

// clang-format on
