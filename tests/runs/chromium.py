"""Evaluates JavaScript in a page of headless Chromium, through its debugging pipe."""

import json
import os
import select
import shutil
import signal
import subprocess
import time

from support import TIMEOUT_S, scratch_folder

_FLAGS = ["--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic",
          "--no-first-run", "--disable-background-networking", "--disable-component-update",
          "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]


class Chromium:
    def __enter__(self):
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        assert program, "chromium is not installed"
        folder = scratch_folder()
        flags = _FLAGS + [f"--user-data-dir={folder}"] + ["--no-sandbox"] * (os.geteuid() == 0)
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null', "sh", program, *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            start_new_session=True)
        self.unread, self.calls, self.session = b"", 0, {}
        return self

    def __exit__(self, *_):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()

    def _receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], TIMEOUT_S)[0], "Chromium hangs"
            chunk = os.read(self.process.stdout.fileno(), 1 << 16)
            assert chunk, "Chromium ended"
            self.unread += chunk
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def _call(self, method, **params):
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (reply := self._receive()).get("id") != self.calls:
            pass
        assert "result" in reply and "exceptionDetails" not in reply["result"], reply
        return reply["result"]

    def open(self, url):
        ready = f"location.href == {json.dumps(url)} && document.readyState == 'complete'"
        target = self._call("Target.createTarget", url=url)["targetId"]
        self.session = self._call("Target.attachToTarget", targetId=target, flatten=True)
        deadline = time.monotonic() + TIMEOUT_S
        while not self.evaluate(ready):
            assert time.monotonic() < deadline, f"{url} did not load"
            time.sleep(0.05)

    def evaluate(self, expression):
        reply = self._call("Runtime.evaluate", expression=expression, returnByValue=True,
                           awaitPromise=True)
        return reply["result"].get("value")
