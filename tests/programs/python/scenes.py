"""Usage: scenes.py LIBRARY SCENE, where LIBRARY is built from kernels.c."""

import ctypes
import json
import os
import sys
import threading
import time

spread = ctypes.CDLL(sys.argv[1]).spread
spread.restype = ctypes.c_double
spread.argtypes = [ctypes.c_double] * 2


def helper(seconds):
    return spread(seconds, 1)  # helper's call


class Model:
    def __init__(self):
        self.spent_s = sum([helper(0.01) for _ in range(10)])  # first call


def größe():
    return helper(0.02) + helper(0.02)  # second call


def compute():
    began = time.thread_time()
    while time.thread_time() < began + 0.1:
        sum(number * number for number in range(1000))  # computing
    return time.thread_time() - began


def rest():
    began = time.monotonic()
    time.sleep(0.4)  # resting
    return time.monotonic() - began


def phases():
    # The recorder looks for blocked threads less often as a run ages, so the sleep comes first.
    return {"rest_s": rest(), "first_s": Model().spent_s, "second_s": größe(),
            "compute_s": compute()}


def in_child():
    helper(0.02)  # child's call


def in_thread():
    helper(0.02)  # thread's call


def others():
    if os.fork() == 0:
        in_child()
        os._exit(0)
    os.wait()
    thread = threading.Thread(target=in_thread)
    thread.start()
    thread.join()
    return {}


def uneven():
    for _ in range(5):
        spread(0.005, 10)  # uneven call
    return {}


def descend(depth):
    return descend(depth - 1) + 1 if depth else int(helper(0.02) > 0)


def numbers():
    yield from range(20)


def turmoil():
    """Frames come and go at full speed, and threads still open regions while Python ends."""
    def open_regions():
        while True:
            spread(0, 0)

    sys.setrecursionlimit(1000000)
    depth = descend(200000)
    threading.Thread(target=open_regions, daemon=True).start()
    began = time.monotonic()
    while time.monotonic() < began + 0.2:
        scope = {"numbers": numbers}
        exec("def made(n):\n return made(n - 1) if n else sum(numbers())\nmade(300)", scope)
    return {"depth": depth, "trampoline": sys.is_stack_trampoline_active()}


def reuse():
    """Each function is freed before the next is made, which then takes its address."""
    for number in range(20):
        scope = {"spread": spread}
        exec(f"def made{number}():\n spread(0, 0)\nmade{number}()", scope)
        scope.clear()
    return {}


print(json.dumps(globals()[sys.argv[2]]()))
