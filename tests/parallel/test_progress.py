import contextlib
import os
import pty

from ranks import PARGE, Gate, finished, started, wait_for


def test_a_terminal_gets_a_bar_and_its_cursor_back(gate, tmp_path):
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    screen = bytearray()

    def shows(text):
        with contextlib.suppress(OSError):
            screen.extend(os.read(ours, 1 << 16))
        return text.encode() in screen

    env = gate.environment | {"TERM": "xterm", "COLUMNS": 120, "PYTHONUTF8": 1}
    with started(*PARGE, "run", *Gate.STUDY, cwd=tmp_path, env=env, stdout=theirs) as process:
        wait_for(lambda: shows("runs, about "), process)
        assert shows("0/2") and shows("\x1b[?25l")
        gate.open()
        wait_for(lambda: shows("parge report"))
        assert finished(process).status == 0
    assert shows("2/2 runs finished in") and shows("\x1b[?25h")
    os.close(ours)
    os.close(theirs)


def test_a_log_gets_plain_lines(gate, tmp_path):
    with started(*PARGE, "run", *Gate.STUDY, cwd=tmp_path, env=gate.environment) as process:
        line = next(line for line in process.stdout if "0/2 runs finished after" in line)
        assert "remaining" in line and line.strip().isprintable()
