"""What the agent asks of a program's libraries, and what it puts in their place."""

import re

import limits
from support import OMPSCOPE, run

AGENT = OMPSCOPE.parents[1] / "lib" / "ompscope" / "libompscope-agent.so"

# None of these takes a lock, allocates or calls the loader.
SAFE_IN_HANDLER = {
    "__errno_location", "clock_gettime", "getauxval", "sched_getcpu",
    "__sigaction", "sigaddset", "sigdelset", "sigismember",
}
ELSEWHERE = {
    "finding the real functions and modules":
        {"dl_iterate_phdr", "dlerror", "dlvsym", "strcmp", "strncmp", "strstr"},
    "following threads and forks":
        {"__register_atfork", "pthread_attr_getstacksize", "pthread_attr_init",
         "pthread_key_create", "pthread_self", "pthread_setspecific", "__cxa_at_quick_exit"},
    "the ledger": {"getrusage", "mmap", "sched_yield"},
    "data, not code": {"__environ", "_environ", "environ", "__libc_stack_end"},
    "every shared library has them":
        {"__cxa_finalize", "_ITM_deregisterTMCloneTable", "_ITM_registerTMCloneTable"},
}
WRAPPED_LIBC = set("""
    pthread_create thrd_create dlclose dlopen dlsym confstr _Fork clone syscall
    _exit _Exit __gmon_start__
    execl execle execlp execv execve execvp execvpe fexecve posix_spawn posix_spawnp system popen
    close close_range closefrom dup2 dup3
    sigaction signal __sysv_signal sigaltstack sigprocmask pthread_sigmask
    sigtimedwait sigwait sigwaitinfo sigsuspend ppoll pselect epoll_pwait
    pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock
    pthread_mutex_timedlock pthread_mutex_clocklock
    pthread_rwlock_rdlock pthread_rwlock_timedrdlock pthread_rwlock_clockrdlock
    pthread_rwlock_wrlock pthread_rwlock_timedwrlock pthread_rwlock_clockwrlock
    pthread_rwlock_tryrdlock pthread_rwlock_trywrlock pthread_rwlock_unlock
    pthread_spin_lock pthread_spin_trylock pthread_spin_unlock
    pthread_barrier_wait sem_wait sem_timedwait sem_clockwait
    pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait
""".split())
RUNTIME_PREFIXES = ("GOMP_", "omp_", "__kmpc_", "__tgt_", "ompt_start_tool", "MPI_", "mpi_")


def symbols(option):
    """Pairs of name and version, without the version nodes themselves."""
    rows = [line.split() for line in run(["nm", "-D", option, AGENT]).stdout.splitlines()]
    return [row[-1].partition("@")[::2] for row in rows if row[-2] != "A"]


def test_imports_are_on_the_list():
    allowed = SAFE_IN_HANDLER.union(*ELSEWHERE.values())
    assert {name for name, _ in symbols("--undefined-only")} <= allowed


def test_it_loads_under_glibc_2_17():
    versions = {version for _, version in symbols("--undefined-only") if version}
    assert max(tuple(map(int, re.findall(r"\d+", version))) for version in versions) <= (2, 17)


def test_functions_that_moved_into_libc_are_asked_of_their_old_libraries():
    """An old loader gives up if the library that a reference names lacks the function."""
    needs = run(["readelf", "-VW", AGENT]).stdout.partition(".gnu.version_r")[2]
    library_of = {number: entry.split()[0] for entry in needs.split("File: ")[1:]
                  for number in re.findall(r"Flags: \S+ +Version: (\d+)", entry)}
    table = run(["readelf", "--dyn-syms", "-W", AGENT]).stdout
    homes = {name: library_of[number]
             for name, number in re.findall(r"UND (\w+)@\S+ \((\d+)\)", table)}
    assert {name for name in homes if homes[name] == "libdl.so.2"} == \
        {name for name in homes if re.fullmatch("dl[a-z]+", name)}
    assert homes["pthread_key_create"] == "libpthread.so.0"


def test_exports_are_only_what_it_wraps():
    exported = {name for name, _ in symbols("--defined-only")}
    assert {name for name in exported if not name.startswith(RUNTIME_PREFIXES)} == WRAPPED_LIBC


def test_it_needs_only_libc_binds_at_once_and_has_little_tls():
    headers = run(["readelf", "-dlW", AGENT]).stdout
    for library in re.findall(r"NEEDED.*\[(.*)\]", headers):
        assert library.startswith(("libc.", "libdl.", "libpthread.", "ld-linux"))
    assert "BIND_NOW" in headers and "PATH)" not in headers
    assert int(re.search(r"^ +TLS(?: +\S+){4} +(\S+)", headers, re.MULTILINE)[1], 16) <= 128


def test_the_signal_handler_reaches_only_safe_functions():
    mentions = {}
    for line in run(["objdump", "-d", "--no-show-raw-insn", AGENT]).stdout.splitlines():
        if start := re.fullmatch(r"\w+ <(.*)>:", line):
            current = mentions.setdefault(start[1], set())
        elif target := re.search(r"<([^+>]+)(\+0x\w+)?>", line):
            current.add(target[1])
    # The unwinder calls all but the first through pointers.
    reached, pending = set(), ["on_signal", "find_module", "python_read_stack"]
    while pending:
        name = pending.pop()
        if name not in reached:
            reached.add(name)
            pending += [] if name.endswith("@plt") else mentions.get(name, [])
    assert {"unwind_stack", "observe_thread", "finder_find", "sched_getcpu@plt"} <= reached
    assert {name.partition("@")[0] for name in reached if "@" in name} <= SAFE_IN_HANDLER


@limits.needs("x86-64")
def test_no_hook_writes_to_its_callers_frame():
    """A hook may declare more arguments than it was given, and the rest are the caller's data."""
    frames = re.findall(r"^(\w{16}) (r[sb]p)\+(\d+)|FDE .*pc=(\w+)",
                        run(["readelf", "-wF", AGENT]).stdout, re.MULTILINE)
    frame_at = {int(address or start, 16): (base or "rsp", int(size or 8))
                for address, base, size, start in frames}
    exported = {int(line.split()[0], 16)
                for line in run(["nm", "-D", "--defined-only", AGENT]).stdout.splitlines()}
    hook, frame, stores, offenders = None, None, 0, set()
    for line in run(["objdump", "-d", "--no-show-raw-insn", AGENT]).stdout.splitlines():
        if start := re.fullmatch(r"(\w+) <(.*)>:", line):
            hook = start[2] if int(start[1], 16) in exported else None
        elif hook and (instruction := re.fullmatch(r" *(\w+):\t(.*)", line)):
            frame = frame_at.get(int(instruction[1], 16), frame)
            store = re.fullmatch(r"mov\w* +\S+,(0x\w+)\(%(r[sb]p)\)", instruction[2])
            stores += bool(store)
            if store and store[2] == frame[0] and int(store[1], 16) >= frame[1]:
                offenders.add(hook)
    assert stores > 100 and not offenders
