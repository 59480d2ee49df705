"""`python dying.py N ARGS…` runs nexus-tui, and kills it just before its Nth change to the file system."""

import os
import signal
import sys

from nexus_tui.cli.main import main

sys.dont_write_bytecode = True
left = int(sys.argv[1])
_CHANGES = ("os.rename", "os.remove", "os.link", "os.mkdir", "os.rmdir", "os.chmod")


def count_down(event, args):
    global left
    if event in _CHANGES or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), signal.SIGKILL)


sys.addaudithook(count_down)
sys.exit(main(sys.argv[2:]))
