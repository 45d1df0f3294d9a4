"""Utilities from Hugging Face encoders: sentence embeddings and BERTScore."""

import json
import warnings
from collections import OrderedDict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mbr_regret._core import Array, InputError
from mbr_regret._core.checks import whole
from mbr_regret._core.parallel import blocks
from mbr_regret.pools._hub import (
    check_tokenizer,
    choose_device,
    fingerprint,
    load_weights,
    loading,
    located,
    position_limit,
    require_neural,
    runtime,
)

EMBEDDING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BERTSCORE_MODEL = "google-bert/bert-base-multilingual-cased"
# The layers that Zhang et al. (2020) tuned on WMT16, as bert-score 0.3.13 lists them.
_LAYERS = {
    "bert-base-uncased": 9,
    "bert-large-uncased": 18,
    "bert-base-multilingual-cased": 9,
    "bert-base-chinese": 8,
    "roberta-base": 10,
    "roberta-large": 17,
    "roberta-large-mnli": 19,
    "xlm-roberta-base": 9,
    "xlm-roberta-large": 17,
    "distilbert-base-uncased": 5,
    "distilbert-base-multilingual-cased": 5,
    "distilroberta-base": 5,
    "xlnet-base-cased": 5,
    "xlnet-large-cased": 7,
    "deberta-large-mnli": 18,
    "deberta-xlarge-mnli": 40,
}
_REMEMBERED_BYTES = 2**28
_SIMILARITIES = 2**24  # between tokens, held at once
_BYTE_LEVEL = ("roberta", "gpt2")  # a first word needs a space before it to be the same token

Vectors = NDArray[np.float32]


class _Encodings:
    """Encodes each distinct text once, and remembers the latest in bounded memory."""

    def __init__(self, encode: Callable[[list[str]], Sequence[Vectors]]) -> None:
        self.encode, self.known, self.size = encode, OrderedDict[str, Vectors](), 0

    def __call__(self, texts: Sequence[str]) -> list[Vectors]:
        if new := sorted(set(texts) - self.known.keys(), key=lambda text: (len(text), text)):
            for text, vectors in zip(new, self.encode(new), strict=True):
                self.known[text] = vectors.copy()
                self.size += vectors.nbytes
        for text in texts:
            self.known.move_to_end(text)
        while self.size > _REMEMBERED_BYTES and len(self.known) > len(texts):
            self.size -= self.known.popitem(last=False)[1].nbytes
        return [self.known[text] for text in texts]


def _warn_if_cut(tokenizer: Any, texts: list[str], longest: int) -> None:
    if any(len(tokens) > longest for tokens in tokenizer(texts, verbose=False)["input_ids"]):
        note = f"Some texts are cut at the model's {longest} tokens, and the rest is not scored."
        warnings.warn(note, stacklevel=1)


def _encoder_folder(name: str) -> str:
    """Return the subfolder in which a sentence-transformers model has its encoder, or ""."""
    from transformers.utils import cached_file

    try:
        return str(json.loads(Path(cached_file(name, "modules.json")).read_bytes())[0]["path"])
    except OSError:  # a plain encoder
        return ""


class SentenceEmbedding:
    """The utility (1 + cosine) / 2: an inner product from 0 to 1 that picks as the cosine does."""

    def __init__(self, model: str | None, device: str | None, batch_size: int) -> None:
        require_neural("sentence_transformers")
        from sentence_transformers import SentenceTransformer

        name, place = located(model or EMBEDDING_MODEL), str(choose_device(device))
        with loading(name):
            self.model: Any = SentenceTransformer(name, device=place)
            self.encoder = getattr(self.model[0], "auto_model", None)
            if self.encoder is not None:  # sentence-transformers does not report missing weights
                home = self.encoder.name_or_path
                load_weights(type(self.encoder), home, "cpu", subfolder=_encoder_folder(home))
                check_tokenizer(self.model.tokenizer, self.encoder.config, name)
        self.signature, self.batch_size = (
            f"embedding {fingerprint(name)} {runtime(self.model)}",
            batch_size,
        )
        self.encodings = _Encodings(self._encode)

    def _encode(self, texts: list[str]) -> Any:
        if self.encoder is not None:
            _warn_if_cut(self.model.tokenizer, texts, self.model.max_seq_length)
        return self.model.encode(texts, batch_size=self.batch_size, show_progress_bar=False)

    def __call__(self, hypotheses: list[str], references: list[str], source: str | None) -> Array:
        vectors = np.array(self.encodings(hypotheses + references), np.float64)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        cosines: Array = vectors[: len(hypotheses)] @ vectors[len(hypotheses) :].T
        return np.clip((1 + cosines) / 2, 0, 1)


class BertScore:
    """F1 of greedily matched tokens (Zhang et al., 2020), with no idf weights and no rescaling."""

    def __init__(
        self, model: str | None, device: str | None, batch_size: int, layer: int | None
    ) -> None:
        require_neural()
        import transformers

        name = located(model or BERTSCORE_MODEL)
        self.device, self.batch_size = choose_device(device), batch_size
        with loading(name):
            self.model = load_weights(transformers.AutoModel, name, self.device)
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        config = self.model.config
        if config.is_encoder_decoder or self.tokenizer.pad_token is None:
            raise InputError(f"model={name} is not allowed: BERTScore needs an encoder like BERT.")
        check_tokenizer(self.tokenizer, config, name)
        depth = config.num_hidden_layers
        default = _LAYERS.get(Path(name).name, depth)
        if layer is None and Path(name).name not in _LAYERS:
            note = f"No tuned layer is known for {name}, so BERTScore uses the last. Give layer=."
            warnings.warn(note, stacklevel=1)
        self.layer = whole(0, depth)("layer", default if layer is None else layer)
        self.prefix = " " if config.model_type in _BYTE_LEVEL else ""
        positions = position_limit(config) or 512
        if self.tokenizer.model_max_length > positions and "roberta" in config.model_type:
            positions -= config.pad_token_id + 1  # RoBERTa's positions start after that token's id
        self.longest = min(self.tokenizer.model_max_length, positions)
        self.signature = f"bertscore {self.layer} {fingerprint(name)} {runtime(self.model)}"
        self.encodings = _Encodings(self._encode)

    def _encode(self, texts: list[str]) -> list[Vectors]:
        """Return a row for each token of each text: its unit vector, then 0 if special, else 1."""
        import torch

        _warn_if_cut(self.tokenizer, texts, self.longest)
        encoded = []
        for part in blocks(len(texts), self.batch_size):
            batch = self.tokenizer(
                [self.prefix + text.strip() for text in texts[part]],
                padding=True,
                truncation=True,
                max_length=self.longest,
                return_special_tokens_mask=True,
                return_tensors="pt",
            ).to(self.device)
            weights = 1.0 - batch.pop("special_tokens_mask")
            with torch.inference_mode():
                states = self.model(**batch, output_hidden_states=True).hidden_states[self.layer]
            units = torch.nn.functional.normalize(states.float(), dim=-1)
            rows = torch.cat([units, weights[..., None]], dim=-1).cpu().numpy()
            present = batch["attention_mask"].bool().cpu().numpy()
            encoded += [row[mask] for row, mask in zip(rows, present, strict=True)]
        return encoded

    def __call__(self, hypotheses: list[str], references: list[str], source: str | None) -> Array:
        encoded = self.encodings(hypotheses + references)
        left, right = encoded[: len(hypotheses)], encoded[len(hypotheses) :]
        precision = self._coverage(left, right)
        recall = (precision if hypotheses == references else self._coverage(right, left)).T
        return 2 * precision * recall / np.maximum(precision + recall, 1e-100)

    def _coverage(self, texts: list[Vectors], others: list[Vectors]) -> Array:
        """Return for each pair the mean, over a text's tokens, of the best cosine in the other."""
        import torch
        from torch.nn.utils.rnn import pad_sequence

        tensors = [torch.from_numpy(vectors[:, :-1]) for vectors in others]
        targets = pad_sequence(tensors, batch_first=True).to(self.device)
        flat, result = targets.flatten(0, 1).T, np.empty((len(texts), len(others)))
        longest = max(map(len, texts))
        for part in blocks(len(texts), _SIMILARITIES // (flat.shape[1] * longest)):
            batch = pad_sequence([torch.from_numpy(v) for v in texts[part]], batch_first=True)
            tokens, weights = batch[..., :-1].to(self.device), batch[..., -1:].to(self.device)
            best = (tokens @ flat).unflatten(-1, targets.shape[:2]).amax(dim=-1).clamp(0, 1)
            result[part] = ((best * weights).sum(1) / weights.sum(1).clamp(min=1)).cpu().numpy()
        return result
