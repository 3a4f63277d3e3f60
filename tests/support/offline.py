"""Runs a program in a network namespace of its own, where only the scripted model can be reached.

As a script, this is the part inside the namespace: it opens the model's port there, hands the
listening socket out to the test, and becomes the program.
"""

import contextlib
import functools
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile

UNSHARE = shutil.which("unshare")


def run_offline(argv, model, *, cwd, env, timeout):
    """Like subprocess.run with stdin closed. Where no namespace can be made, it runs without."""
    argv = [str(word) for word in argv]
    ours, theirs = socket.socketpair()
    if wrapper := _wrapper(env["HOME"]):
        inside = [sys.executable, "-I", __file__, str(model.port), str(theirs.fileno())]
        argv = [*wrapper, *inside, *argv]
    # Files, not pipes: a background capture may outlive the agent.
    with ours, theirs, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        child = subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            pass_fds=[theirs.fileno()] if wrapper else [],
            start_new_session=True,
        )
        try:
            theirs.close()
            for descriptor in socket.recv_fds(ours, 1, 1)[1] if wrapper else ():
                model.serve(socket.socket(fileno=descriptor))
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(timeout)
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
        return subprocess.CompletedProcess(argv, child.wait(), _text(out), _text(err))


def _text(file):
    file.seek(0)
    return file.read().decode("utf-8", "replace")


@functools.cache
def _wrapper(home):
    for flags in (["--net"], ["--map-root-user", "--net"]) if UNSHARE else ():
        probe = [UNSHARE, *flags, sys.executable, "-I", "-c", "pass"]
        if subprocess.run(probe, env={"HOME": home}, capture_output=True).returncode == 0:
            return [UNSHARE, *flags]
    return []


def _enter(port, channel, *argv):
    import fcntl

    set_flags, up_and_running = 0x8914, 0x41
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up_and_running))
    listener = socket.create_server(("127.0.0.1", int(port)))
    with socket.socket(fileno=int(channel)) as to_test:
        socket.send_fds(to_test, [b"."], [listener.fileno()])
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that
    os.execvp(argv[0], argv)


if __name__ == "__main__":
    _enter(*sys.argv[1:])
