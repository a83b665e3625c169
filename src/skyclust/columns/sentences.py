"""A sentence model from the Hugging Face hub or a folder, run through ONNX on this machine."""

import hashlib
import json
import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.base.errors import InputError, import_extra
from skyclust.base.threads import parallel_map
from skyclust.geometry.projection import unit_rows

WORDS, SENTENCES = "words", "sentences"
_HUB_NAME, _NETWORKS = "Xenova/all-MiniLM-L6-v2", ("onnx/model.onnx", "model.onnx")
# Small models were trained on no more, and the cost grows with the square.
_MOST_TOKENS = 128
# In characters, past which no token is left.
_LONGEST_READ = 16 * _MOST_TOKENS
# A batch's activations stay in the processor's cache.
_TOKENS_PER_BATCH = 512
# Each takes about 1 kB.
_MOST_REMEMBERED = 1_000_000
_TRIAL = "The same model gives the same numbers."


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".") + "."


def _files(name: str, may_download: bool) -> tuple[str, str]:
    """Of the tokenizer and the network."""
    if (folder := Path(name)).is_absolute() and folder.is_dir():
        networks = [folder / one for one in _NETWORKS if (folder / one).is_file()]
        if not networks or not (folder / "tokenizer.json").is_file():
            raise InputError(f"The folder {name!r} needs tokenizer.json, and model.onnx or onnx/model.onnx.")
        return str(folder / "tokenizer.json"), str(networks[0])
    if os.path.isabs(name):
        raise InputError(f"These clusters need the text model in the folder {name!r}, which is not there.")
    hub, repository = import_extra("huggingface_hub", "text"), _HUB_NAME if name == SENTENCES else name

    def fetch(file: str) -> str:
        # Once it is here, the hub is not asked again, so the model cannot change under a saved result.
        kept = hub.try_to_load_from_cache(repository, file)
        return kept if isinstance(kept, str) else hub.hf_hub_download(repository, file)

    if not may_download and not isinstance(hub.try_to_load_from_cache(repository, _NETWORKS[0]), str):
        raise InputError(
            f"These clusters need the text model {name!r}. If you trust it, fetch it with: "
            f"hf download {shlex.quote(name)} tokenizer.json {_NETWORKS[0]}"
        )

    try:
        return fetch("tokenizer.json"), fetch(_NETWORKS[0])
    except Exception as error:  # The hub's client passes on the errors of several libraries.
        raise InputError(
            f"Cannot get the text model {repository!r} from the Hugging Face hub: {_first_line(error)} "
            f"It needs tokenizer.json and {_NETWORKS[0]}. Give a folder that holds them, or the text model {WORDS!r}."
        ) from error


class _Network:
    def __init__(self, name: str, may_download: bool) -> None:
        runtime, tokenizers = import_extra("onnxruntime", "text"), import_extra("tokenizers", "text")
        tokenizer, network = _files(name, may_download)
        runtime.disable_telemetry_events()
        settings = runtime.SessionOptions()
        # Batches run side by side instead, so that the number of threads changes no sum.
        settings.intra_op_num_threads = 1
        limit = {"direction": "Right", "max_length": _MOST_TOKENS, "strategy": "LongestFirst", "stride": 0}
        try:
            described = json.loads(Path(tokenizer).read_bytes()) | {"padding": None, "truncation": limit}
            self._tokenizer = tokenizers.Tokenizer.from_str(json.dumps(described)).compile()
            self._session = runtime.InferenceSession(network, settings, ["CPUExecutionProvider"])
            self.signature = self.embed([_TRIAL])[0]
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise InputError(f"Cannot load the text model {name!r}: {_first_line(error)}") from error

    def _mean_states(self, tokens: np.ndarray) -> Floats:
        inputs = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
        states = self._session.run(None, {one.name: inputs[one.name] for one in self._session.get_inputs()})[0]
        return states.mean(axis=1) if states.ndim == 3 else states

    def embed(self, texts: Sequence[str]) -> Floats:
        """A batch holds texts of one length, so none is padded and none depends on its company."""
        readable = [text[:_LONGEST_READ].encode(errors="replace").decode() for text in texts]
        tokens = [one.ids for one in self._tokenizer.encode_batch(readable)]
        lengths, batches = np.array(list(map(len, tokens))), []
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            batches += np.array_split(rows, min(len(rows), -(-len(rows) * length // _TOKENS_PER_BATCH)))
        found = parallel_map(lambda rows: self._mean_states(np.array([tokens[r] for r in rows], np.int64)), batches)
        return unit_rows(np.vstack(found)[np.argsort(np.concatenate(batches))])


_network = lru_cache(maxsize=1)(_Network)


@dataclass
class TextModel:
    """How texts become numbers. A sentence model embeds each distinct text once."""

    name: str = WORDS
    signature: Floats | None = field(default=None, compare=False, repr=False)
    """Its vector for one fixed sentence."""
    may_download: bool = field(default=True, compare=False, repr=False)
    _known: dict[bytes, Floats] = field(default_factory=dict, compare=False, repr=False)

    @property
    def is_words(self) -> bool:
        return self.name == WORDS

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_known": {}}

    def _loaded(self) -> _Network:
        network = _network(self.name, self.may_download)
        self.signature = network.signature if self.signature is None else self.signature
        if self.signature.shape != network.signature.shape or self.signature @ network.signature < 0.999:
            raise InputError(f"The text model {self.name!r} is no longer the one that these clusters were found with.")
        return network

    def embed(self, texts: Sequence[str]) -> Floats:
        keys = [hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest() for text in texts]
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in self._known}
        vectors = self._loaded().embed(list(new.values())).astype(np.float16) if new else ()
        fresh = dict(zip(new, vectors, strict=True))
        if len(self._known) < _MOST_REMEMBERED:
            self._known.update(fresh)
        return np.array([fresh[key] if key in fresh else self._known[key] for key in keys], np.float64)

    def settings(self) -> dict[str, Any]:
        return {"name": self.name, "signature": self.signature}

    @classmethod
    def saved(cls, name: str, signature: Floats | None = None) -> Self:
        """A file from elsewhere must not make this machine fetch a network of its choice."""
        return cls(name, signature, may_download=name == SENTENCES)


def check_text_model(given: object) -> TextModel:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"text_model must be {WORDS!r}, {SENTENCES!r}, a name on the hub or a folder, not {given!r}.")
    if given in (WORDS, SENTENCES):
        return TextModel(str(given))
    if os.path.isdir(name := os.fspath(given)):
        return TextModel(os.path.abspath(name))
    if not isinstance(given, str) or name.count("/") != 1 or name.startswith(("/", ".", "~")):
        raise InputError(
            f"Unknown text model {name!r}. Choose {WORDS!r}, {SENTENCES!r}, a folder, or a name on the hub such as "
            f"{_HUB_NAME!r}."
        )
    return TextModel(name)
