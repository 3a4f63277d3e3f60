"""Load and run the embedding model with onnxruntime. Import numpy only after `load`."""

import os
import threading
from functools import lru_cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from agentmem.base.errors import AgentmemError, Invalid
from agentmem.base.host import Host
from agentmem.base.text import one_line, printable, short_hash
from agentmem.store.search.model_files import ModelFiles, locate

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_PACKAGES = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")
_MAX_TOKENS = 256
# English vocabularies have 30,000 to 50,000 entries, and multilingual ones 100,000 or more.
_MULTILINGUAL_FROM = 80_000


class EmbeddingModel:
    def __init__(self, files: ModelFiles, fingerprint: str) -> None:
        # Both libraries read these once, on import. onnxruntime would otherwise report to
        # Microsoft, and numpy would start a spinning thread for each core.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        import onnxruntime  # noqa: PLC0415
        import tokenizers  # noqa: PLC0415

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts are short: more threads only burn more CPU
        options.log_severity_level = 4
        self.fingerprint = fingerprint
        self._session = onnxruntime.InferenceSession(
            str(files.weights), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._tokenizer = tokenizers.Tokenizer.from_file(str(files.tokenizer)).compile()
        self._truncation = tokenizers.Truncation(_MAX_TOKENS)
        width = self._session.get_outputs()[0].shape[-1]
        self.width = width if isinstance(width, int) else len(self.embed(""))
        self.multilingual = self._tokenizer.get_vocab_size() >= _MULTILINGUAL_FROM

    def embed(self, text: str) -> "NDArray[np.float32]":
        """Return a unit vector for one text. Batches would make 8-bit results vary."""
        import numpy as np  # noqa: PLC0415

        tokens = self._tokenizer.encode(printable(text), padding=None, truncation=self._truncation)
        ids = np.array([tokens.ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
        output = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        vector: NDArray[np.float32] = output.mean(axis=0) if output.ndim == 2 else output
        return (vector / np.linalg.norm(vector)).astype(np.float32)


def is_installed() -> bool:
    """Whether the `semantic` extra is there."""
    return all(map(find_spec, _PACKAGES))


def require_extra() -> None:
    if not is_installed():
        raise AgentmemError(
            "recall by meaning needs the `semantic` extra, which is not installed",
            "Run scripts/install again, or install agentmem-cli[semantic] as you did agentmem.",
            code="missing_extra",
        )


def load(host: Host, name: str) -> EmbeddingModel:
    """Load the model from disk, never the network. It is cached until its files change."""
    require_extra()
    files = locate(host, name)
    stamps = [(str(path), (info := path.stat()).st_size, info.st_mtime_ns) for path in files]
    try:
        with _loading:  # or two of a server's threads could each load a copy
            return _loaded(files, short_hash(repr(stamps)))
    except Exception as error:  # both libraries raise plain Exception
        raise Invalid(
            f"the model {name} does not load: {one_line(str(error), 200)}",
            "Check its files, then run: agentmem semantic on",
        ) from error


_loading = threading.Lock()
_loaded = lru_cache(maxsize=1)(EmbeddingModel)
