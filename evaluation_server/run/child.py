"""The other end of run/processes.py."""

import gc
import os
import pickle
import socket
import sys
import threading


def main() -> None:
    # Scoring makes many short-lived values and few cycles.
    gc.set_threshold(50_000)
    threading.Thread(target=_exit_with_parent, args=[os.dup(0)], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    parent = socket.socket(fileno=int(sys.argv[1]))
    parent.set_inheritable(False)
    requests = parent.makefile("rb")
    while requests.peek(1):
        try:
            reply = pickle.dumps((pickle.load(requests)(), None))
        except Exception as error:
            reply = pickle.dumps((None, error))
        parent.sendall(len(reply).to_bytes(8) + reply)


def _exit_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(0)
