"""Skips a test, with the reason, when it sets up something that this system does not have.

Only what a test itself asks for counts. When agentmem does the same and fails, the test fails.
"""

import functools
import os
import re
import stat
import sys
import tempfile
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]
_POSIX_SHELL = re.compile(r'"?(?:/[\w/]*/)?(?:sh|bash|zsh|fish)"?(?: |$)')


def skip_what_windows_lacks():
    """Watch the calls of every test from now on."""
    sys.addaudithook(functools.partial(_skip_if_unsupported, _symlinks_work()))
    os.mkfifo = lambda *_: pytest.skip("needs named pipes in the file system")


def _skip_if_unsupported(symlinks_work, event, arguments):
    reason = None
    if event == "os.symlink" and not symlinks_work:
        reason = "needs symlinks"
    elif event == "os.chmod":
        reason = _why_no_chmod(*arguments[:2])
    elif event == "subprocess.Popen" and _POSIX_SHELL.match(str(arguments[1])):
        reason = "needs a POSIX shell"
    if reason and "PYTEST_CURRENT_TEST" in os.environ and _called_by_a_test():
        pytest.skip(reason)


def _why_no_chmod(path, mode):
    """Windows has one permission bit, which makes a file read-only."""
    if os.path.isdir(path):
        return None if mode & stat.S_IRWXU == stat.S_IRWXU else "needs POSIX permissions"
    if not mode & stat.S_IRUSR:
        return "needs POSIX permissions"
    if mode & stat.S_IXUSR and os.path.isfile(path) and Path(path).read_bytes()[:2] == b"#!":
        return "needs a POSIX shell for its stand-in program"
    return None


def _called_by_a_test():
    """Whether the nearest caller outside the standard library is in `tests/`."""
    frame = sys._getframe(2)
    while frame.f_globals.get("__name__", "").partition(".")[0] in sys.stdlib_module_names:
        frame = frame.f_back
    return Path(frame.f_code.co_filename).is_relative_to(TESTS)


def _symlinks_work():
    """Windows needs a privilege for them, and Wine reports success without making one."""
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "link")
        try:
            link.symlink_to("target")
        except OSError:
            return False
        return link.is_symlink()
