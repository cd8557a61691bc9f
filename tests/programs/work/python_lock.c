// A library for Python's ctypes, whose loop takes the interpreter lock. -DFIXED takes it once.
#include <math.h>

int PyGILState_Ensure(void);
void PyGILState_Release(int state);
void *PyErr_Occurred(void);

static int has_failed(void)
{
    int state = PyGILState_Ensure(); // CAUSE python_lock
    int failed = PyErr_Occurred() != 0;
    PyGILState_Release(state); // CAUSE python_lock
    return failed;
}

int python_lock(void)
{
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (long i = 0; i < 300000; i++) {
        for (int term = 1; term <= 100; term++)
            total += sin((double)i * 1e-7 * term);
#ifndef FIXED
        total += has_failed();
#endif
    }
    return has_failed() || total < 0;
}
