"""The installed command line on a pseudo-terminal, typed at as a person would."""

import os
import pty
import select
import signal
import subprocess
import sys
from pathlib import Path

PATIENCE = 60


class Terminal:
    """`screen` is all that has been shown. Leaving a `with` kills the command."""

    def __init__(self, *arguments):
        self._keyboard, device = pty.openpty()
        self._process = subprocess.Popen(
            [Path(sys.executable).with_name("agentfolder"), *arguments],
            env=os.environ | {"TERM": "dumb"},
            stdin=device,
            stdout=device,
            stderr=device,
            # A test run in the background of a shell would pass on that it ignores Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        os.close(device)
        self._output, self._seen = b"", 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        os.close(self._keyboard)

    @property
    def screen(self):
        return self._output.decode(errors="replace").replace("\r\n", "\n")

    def expect(self, text):
        """Wait until this text appears, after that which was last expected."""
        while (found := self._output.find(text.encode(), self._seen)) < 0:
            assert self._read(), f"{text!r} never appeared in:\n{self.screen}"
        self._seen = found + len(text.encode())

    def type(self, keys):
        os.write(self._keyboard, keys.encode())

    def answer(self, prompt, line):
        self.expect(prompt)
        self.type(f"{line}\n")

    def interrupt(self):
        self._process.send_signal(signal.SIGINT)

    def exit_code(self):
        while self._read():
            pass
        return self._process.wait(PATIENCE)

    def _read(self):
        assert select.select([self._keyboard], [], [], PATIENCE)[0], f"stuck at:\n{self.screen}"
        try:
            chunk = os.read(self._keyboard, 65536)
        except OSError:  # How Linux says that the command has ended.
            chunk = b""
        self._output += chunk
        return chunk
