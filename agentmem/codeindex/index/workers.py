"""Read many files in parallel, in worker processes.

multiprocessing is not used: it starts Python with the current folder on its import path, which
would run a cloned repository's `pickle.py`, and its workers outlive a parent that is killed.
These workers stop when their input closes.
"""

import gc
import os
import pickle
import queue
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, cast

from agentmem.base.host import Host
from agentmem.codeindex.index.file_record import FileRecord, read_record

# Fewer files than this are read sooner than a worker can start.
_MIN_FILES_FOR_WORKERS = 200
_BATCH_SIZE = 32
_MAX_WORKERS = 12  # more cannot be kept busy by the one process that writes the index


def read_records(
    host: Host, root: str, paths: Sequence[str], limit: int
) -> Generator[FileRecord, None, None]:
    """A record for each path, in order. Few are held in memory at once."""
    if len(paths) < _MIN_FILES_FOR_WORKERS:
        yield from (read_record(root, path, limit) for path in paths)
        return

    size = min(_cores(), _MAX_WORKERS, len(paths) // _BATCH_SIZE)
    workers = [_Worker(host, root, limit) for _ in range(size)]
    idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def read_batch(batch: Sequence[str]) -> list[FileRecord]:
        worker = idle.get()
        try:
            return worker.read(batch)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(size)
    pending: deque[Future[list[FileRecord]]] = deque()
    try:
        for start in range(0, len(paths), _BATCH_SIZE):
            pending.append(threads.submit(read_batch, paths[start : start + _BATCH_SIZE]))
            if len(pending) > 3 * size:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.stop()


class _Worker:
    def __init__(self, host: Host, root: str, limit: int) -> None:
        self._host, self._root, self._limit = host, root, limit
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, paths: Sequence[str]) -> list[FileRecord]:
        if self._process is None and not self._start():
            return [read_record(self._root, path, self._limit) for path in paths]
        if (records := self._request(paths)) is not None:
            return records
        if len(paths) > 1:
            return [record for path in paths for record in self.read([path])]
        # This file crashes its grammar. Its words can still be indexed.
        return [read_record(self._root, paths[0], self._limit, parse=False)]

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            with suppress(OSError), process:  # closes the pipes, and waits
                pass

    def _start(self) -> bool:
        with suppress(OSError):
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=os.path.dirname(sys.executable),
                env=self._host.env,
            )
        return self._request([]) is not None

    def _request(self, paths: Sequence[str]) -> list[FileRecord] | None:
        if self._process is None:
            return None
        try:
            _send(cast(IO[bytes], self._process.stdin), (self._root, paths, self._limit))
            return cast(list[FileRecord], pickle.load(cast(IO[bytes], self._process.stdout)))
        except (OSError, EOFError, pickle.UnpicklingError):
            self.stop()
            return None


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _cores() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    gc.set_threshold(200_000)  # a file's matches are many small objects that are freed together
    with suppress(EOFError, BrokenPipeError):
        while True:
            root, paths, limit = pickle.load(sys.stdin.buffer)
            _send(sys.stdout.buffer, [read_record(root, path, limit) for path in paths])


if __name__ == "__main__":
    _serve()
