"""Drawing pools from a Hugging Face model.

The loop is ours, not `generate`'s, for three reasons. A model's own generation settings (top-k,
repetition penalties, a minimum length) would silently change the law of the samples. The
log-probabilities must be those of the untruncated model. And samples that share a prefix can share
its computation.
"""

import inspect
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mbr_regret._core import Array, InputError, shown, suggestion
from mbr_regret._core.checks import FRACTION, POSITIVE, flag, one_of, whole
from mbr_regret._core.options import Options, from_keys, option, options_of, takes
from mbr_regret._core.parallel import blocks
from mbr_regret._core.seeds import generator
from mbr_regret.pools._hub import (
    check_tokenizer,
    choose_device,
    load_weights,
    loading,
    located,
    position_limit,
    require_neural,
)
from mbr_regret.pools._pool import MOST_SAMPLES, Pool, texts

_SLOT = "{source}"
_CODE = re.compile("[a-z]{2,3}_[A-Z][A-Za-z]+|__[a-z]{2,3}(_[A-Z][a-z]+)?__")


def _template(name: str, value: object) -> str:
    if not isinstance(value, str) or _SLOT not in value:
        raise InputError(f"{name}={value} is not allowed: {name} must contain {_SLOT}.")
    return value


@dataclass(frozen=True)
class Sampling(Options):
    """How samples are drawn. `epsilon=0` with `temperature=1` is ancestral sampling."""

    _topic = "Sampling"
    num_samples: int = option(256, whole(1, MOST_SAMPLES), "samples for each source")
    epsilon: float = option(0.02, FRACTION, "drop tokens less probable than this; 0 keeps all")
    temperature: float = option(1.0, POSITIVE, "divides the logits, before epsilon applies")
    max_new_tokens: int = option(256, whole(1, 1e5), "a longer sample is cut off here")
    prompt: str = option(
        _SLOT, _template, f"the model's input, with {_SLOT} for the source", verbatim=True
    )
    first_token: str | None = option(
        None,
        lambda _, value: str(value),
        "a token forced first, such as a target language's",
        verbatim=True,
    )
    batch_size: int = option(64, whole(1), "samples drawn together")
    seed: int = option(0, whole(0), "seed of the samples")
    source_language: str | None = option(
        None, None, "the sources' language code, for NLLB, mBART-50 or M2M100", verbatim=True
    )
    dtype: str | None = option(
        None,
        one_of(("float32", "bfloat16", "float16")),
        "float32, bfloat16 or float16 (the checkpoint's)",
    )
    chat_template: bool = option(False, flag, "whether to send the prompt as a user's chat message")


class Draw(NamedTuple):
    """One sample. `tokens` ends with the end token, unless the sample was cut off."""

    text: str
    logprob: float
    tokens: list[int]
    finished: bool


class Sampler:
    """A sequence-to-sequence or causal model, from a hub name or a folder."""

    def __init__(self, model: str, sampling: Sampling, device: str | None = None) -> None:
        require_neural()
        import transformers

        self.sampling, self.device, name = sampling, choose_device(device), located(model)
        with loading(model):
            config = transformers.AutoConfig.from_pretrained(name)
            self.has_encoder: bool = config.is_encoder_decoder
            is_masked = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
            if is_masked and not (self.has_encoder or getattr(config, "is_decoder", False)):
                raise InputError(f"model={model} is an encoder, and cannot generate text.")
            family = "AutoModelForSeq2SeqLM" if self.has_encoder else "AutoModelForCausalLM"
            dtype = {"dtype": sampling.dtype} if sampling.dtype else {}
            self.model = load_weights(getattr(transformers, family), name, self.device, **dtype)
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        check_tokenizer(self.tokenizer, config, model)
        accepted = inspect.signature(self.model.forward).parameters  # the name varies by version
        self.cache_name = "cache" if "cache" in accepted else "past_key_values"
        defaults = self.model.generation_config
        self.ends = np.array([] if defaults.eos_token_id is None else defaults.eos_token_id).ravel()
        self.positions = position_limit(config)
        start = defaults.decoder_start_token_id
        self.forced: list[int] = []
        if self.has_encoder:
            if (start := defaults.bos_token_id if start is None else start) is None:
                raise InputError(f"model={model} has no decoder_start_token_id in its config.")
            self.forced.append(start)
        # M2M100's language tokens may be missing from its vocabulary.
        vocabulary = self.tokenizer.get_vocab() | getattr(self.tokenizer, "lang_token_to_id", {})
        if sampling.first_token is not None:
            if sampling.first_token not in vocabulary:
                raise InputError(f"first_token={sampling.first_token} is not a token of {model}.")
            self.forced.append(vocabulary[sampling.first_token])
        elif defaults.forced_bos_token_id is not None:
            self.forced.append(defaults.forced_bos_token_id)
        self._set_up_tokenizer(model, vocabulary)

    def _set_up_tokenizer(self, model: str, vocabulary: dict[str, int]) -> None:
        """Set the source language, and warn of a language or a chat template that is left out."""
        tokenizer, language = self.tokenizer, self.sampling.source_language
        is_multilingual, notes = hasattr(tokenizer, "src_lang"), []
        # Codes look like deu_Latn, de_DE or __de__. A bare de is a token too, but an ordinary one.
        tokens = vocabulary.items() if is_multilingual else ()
        codes = {token.strip("_"): place for token, place in tokens if _CODE.fullmatch(token)}
        if language is not None:
            if language not in codes:
                raise InputError(
                    f"source_language={language} is not a language code of {model}."
                    + suggestion(str(language), codes)
                )
            tokenizer.src_lang = language
        elif is_multilingual:
            notes.append(
                f"{model} takes the sources as {tokenizer.src_lang}: give source_language=."
            )
        if is_multilingual and not set(self.forced) & set(codes.values()):
            notes.append(
                f"{model} is told no target language: give its token as first_token=, in the "
                "form deu_Latn, de_DE or __de__."
            )
        if self.sampling.chat_template and not tokenizer.chat_template:
            raise InputError(f"chat_template=true is not allowed: {model} has no chat template.")
        if tokenizer.chat_template and not self.sampling.chat_template:
            notes.append(
                f"{model} is a chat model. Unless prompt has its template, say chat_template=true."
            )
        for note in notes:
            warnings.warn(note, stacklevel=1)

    def encode(self, source: str) -> list[int]:
        """Return the prompt's tokens, after checking that they and a sample fit in the model."""
        prompt = self.sampling.prompt.replace(_SLOT, source)
        tokenizer, is_chat = self.tokenizer, self.sampling.chat_template
        if is_chat:
            chat = [{"role": "user", "content": prompt}]
            prompt = tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
        tokens: list[int] = tokenizer(prompt, add_special_tokens=not is_chat, verbose=False)[
            "input_ids"
        ]
        if tokens[:2] == [tokenizer.bos_token_id] * 2:  # the prompt had its own
            tokens = tokens[1:]
        if not tokens:
            raise InputError("A source is empty, so the model has nothing to continue.")
        output = len(self.forced) + self.sampling.max_new_tokens
        needed = max(len(tokens), output) if self.has_encoder else len(tokens) + output
        if self.positions and needed > self.positions:
            raise InputError(
                f"The source {shown(source)} with max_new_tokens={self.sampling.max_new_tokens} "
                f"needs {needed} positions, and the model has {self.positions}."
            )
        return tokens

    def draw(self, source: str, position: int) -> list[Draw]:
        """Return the samples for the source at this position in the corpus.

        Each token comes from one uniform number, keyed by seed, position, sample and step. So the
        other sources and the batches do not matter, up to rounding in the model.
        """
        import torch

        settings, prompt, draws = self.sampling, self.encode(source), []
        for batch in blocks(settings.num_samples, settings.batch_size):
            streams = (
                generator("sample", settings.seed, position, sample)
                for sample in range(batch.start, batch.stop)
            )
            uniforms = np.array([stream.random(settings.max_new_tokens) for stream in streams])
            with torch.inference_mode():
                draws += self._batch(prompt, uniforms)
        if 2 * sum(not draw.text for draw in draws) > len(draws):
            note = "Most samples of some sources are empty. Check prompt and chat_template."
            warnings.warn(note, stacklevel=1)
        return draws

    def _batch(self, prompt: list[int], uniforms: Array) -> list[Draw]:
        """Return a sample for each row of `uniforms`, which has a column for each step.

        The model sees a row for each distinct prefix; `rows` has the row of each unfinished sample.
        """
        import torch

        count, cache = len(uniforms), None
        sequences: list[list[int]] = [[] for _ in range(count)]
        logprobs, live, rows = np.zeros(count), np.arange(count), np.zeros(count, np.int64)
        inputs = self._tensor([self.forced if self.has_encoder else prompt + self.forced])
        if self.has_encoder:
            memory = self.model.get_encoder()(input_ids=self._tensor([prompt]))
        for step in range(uniforms.shape[1]):
            given = {"input_ids": inputs}
            if self.has_encoder:
                states = memory.last_hidden_state.expand(len(inputs), -1, -1)
                encoded = type(memory)(last_hidden_state=states)
                given = {"decoder_input_ids": inputs, "encoder_outputs": encoded}
            output = self.model(**given, **{self.cache_name: cache}, use_cache=True)
            if self.cache_name not in output:
                raise InputError(
                    f"{type(self.model).__name__} is not supported: it has no key-value cache."
                )
            scores = torch.log_softmax(output.logits[:, -1].float(), dim=-1).cpu().numpy()
            tokens = next_tokens(scores, rows, uniforms[live, step], self.sampling)
            logprobs[live] += scores[rows, tokens]
            for sample, token in zip(live, tokens.tolist(), strict=True):
                sequences[sample].append(token)
            goes_on = ~np.isin(tokens, self.ends)
            if not len(live := live[goes_on]):
                break
            pairs = np.column_stack([rows, tokens])[goes_on]
            prefixes, rows = np.unique(pairs, axis=0, return_inverse=True)
            rows, cache = rows.ravel(), output[self.cache_name]
            if not np.array_equal(prefixes[:, 0], np.arange(len(inputs))):
                cache.reorder_cache(self._tensor(prefixes[:, 0]))
            inputs = self._tensor(prefixes[:, 1:])
        decoded = self.tokenizer.batch_decode(sequences, skip_special_tokens=True)
        return [
            Draw(decoded[i].strip(), float(logprobs[i]), sequences[i], i not in live)
            for i in range(count)
        ]

    def _tensor(self, values: Any) -> Any:
        import torch

        return torch.tensor(values, dtype=torch.long, device=self.device)


def next_tokens(scores: Any, rows: Any, uniforms: Array, sampling: Sampling) -> Any:
    """Return a token for each uniform number, by inverse transform from its row of `scores`.

    The scores are log-probabilities. Epsilon sampling always keeps the most probable token.
    """
    tokens = np.empty(len(rows), np.int64)
    for row in np.unique(rows):
        if not np.isfinite(top := scores[row].max()):
            raise RuntimeError(
                "The model gave probabilities that are not numbers. With float16 it may have "
                "overflowed: try dtype=bfloat16 or float32."
            )
        weights = np.exp((scores[row] - top).astype(np.float64) / sampling.temperature)
        kept = np.flatnonzero(weights >= min(sampling.epsilon * weights.sum(), 1.0))
        totals = np.cumsum(weights[kept])
        mine = rows == row
        tokens[mine] = kept[np.searchsorted(totals[:-1], uniforms[mine] * totals[-1], side="right")]
    return tokens


@takes(options_of(Sampling))
def sample(
    sources: Iterable[str], model: str, *, device: str | None = None, **settings: Any
) -> Iterator[Pool]:
    """Draw a pool for each source from a Hugging Face model. This needs the extra `neural`.

    The method is epsilon sampling (Hewitt, Manning and Liang, 2022); `epsilon=0` with
    `temperature=1` is ancestral sampling. The model's own sampling settings, such as top-k and
    repetition penalties, are ignored. The model is loaded when the first pool is asked for.

    Args:
        sources: The model's inputs.
        model: A sequence-to-sequence or causal model: a hub name or a folder.
        device: A torch device. The default is a GPU if there is one.
        {options}

    Yields:
        A `Pool` for each source, whose `id` is its position from 0. The `logprobs` are natural
        logarithms under the model itself, before `epsilon` and `temperature` apply.

    Example:
        >>> task = "translate English to German: {source}"
        >>> (pool,) = sample(
        ...     ["Hello."], "google-t5/t5-small", prompt=task, num_samples=4, max_new_tokens=8
        ... )
        >>> pool.id, len(pool.samples), len(pool.logprobs)
        ('0', 4, 4)
    """
    sampler = Sampler(model, from_keys(Sampling, settings), device)
    for position, source in enumerate(texts("sources", sources)):
        draws = sampler.draw(source, position)
        logprobs = [draw.logprob for draw in draws]
        yield Pool([draw.text for draw in draws], str(position), source, logprobs=logprobs)
