"""Real small models from the Hugging Face hub. These need the extra `neural`."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from mbr_regret.bounds import InputError
from mbr_regret.pools import make_utility, read_pools, sample
from mbr_regret.pools._sampler import Sampler, Sampling

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
torch.set_num_threads(1)  # on a busy machine its threads spin while they wait for each other

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
T5, GPT = "google-t5/t5-small", "distilbert/distilgpt2"
PROMPT = "translate English to German: {source}"
LEFT = ["The cat sat on the mat.", "A dog barked.", "The cat sat on the mat.", "Yes"]
RIGHT = ["A cat was sitting on a rug, asleep.", "A dog barked."]


def test_embeddings_are_mean_pooled_cosines_encoded_once_and_cached(tmp_path, monkeypatch):
    tokens = transformers.AutoTokenizer.from_pretrained(ENCODER)
    model = transformers.AutoModel.from_pretrained(ENCODER)

    def unit(text):
        mean = model(**tokens(text, return_tensors="pt")).last_hidden_state[0].mean(0).detach()
        return (mean / mean.norm()).numpy()

    library = pytest.importorskip("sentence_transformers").SentenceTransformer
    encode, seen = library.encode, []
    monkeypatch.setattr(library, "encode", lambda s, t, **k: seen.extend(t) or encode(s, t, **k))
    utility = make_utility("embedding", model=ENCODER, device="cpu", cache=tmp_path)
    found = utility([*LEFT, " "], RIGHT)
    expected = [[(1 + unit(h) @ unit(r)) / 2 for r in RIGHT] for h in LEFT]
    np.testing.assert_allclose(found, [*expected, [0, 0]], atol=1e-5)
    utility(RIGHT, LEFT)
    again = make_utility("embedding", model=ENCODER, cache=tmp_path)
    np.testing.assert_array_equal(again([*LEFT, " "], RIGHT), found)
    assert sorted(seen) == sorted({*LEFT, *RIGHT})


def test_bertscore_from_a_folder_is_that_of_the_bert_score_package(tmp_path):
    scorer = pytest.importorskip("bert_score").BERTScorer(ENCODER, num_layers=4)
    for kind in (transformers.AutoTokenizer, transformers.AutoModel):
        kind.from_pretrained(ENCODER).save_pretrained(tmp_path)
    utility = make_utility("bertscore", model=str(tmp_path), layer=4, batch_size=3, cache="off")
    for right in (RIGHT, LEFT):
        expected = [scorer.score([h] * len(right), right)[2].tolist() for h in LEFT]
        np.testing.assert_allclose(utility(LEFT, right), expected, atol=1e-5)
    assert utility(["", "a"], ["", "a"]).round(5).tolist() == [[0, 0], [0, 1]]


def scores(sampler, source, tokens):
    """The log-probabilities at each step, from one pass with no cache."""
    prompt = sampler.encode(source)
    with torch.no_grad():
        if sampler.has_encoder:
            logits = sampler.model(torch.tensor([prompt]), labels=torch.tensor([tokens])).logits[0]
        else:
            logits = sampler.model(torch.tensor([prompt + tokens])).logits[0, len(prompt) - 1 : -1]
    return logits.log_softmax(-1)


@pytest.fixture(scope="module", params=[T5, GPT])
def sampler(request):
    return Sampler(request.param, Sampling(), "cpu")


def test_logprobs_are_the_untruncated_models_and_batches_do_not_matter(sampler):
    keys = {"num_samples": 7, "max_new_tokens": 10, "temperature": 1.3, "prompt": PROMPT}
    sampler.sampling = Sampling(**keys)
    draws = sampler.draw("We are late again.", 0)
    for draw in draws:
        steps = scores(sampler, "We are late again.", draw.tokens)
        expected = steps[range(len(steps)), draw.tokens].sum().item()
        assert draw.logprob == pytest.approx(expected, abs=2e-3)
        assert draw.finished == (draw.tokens[-1] == sampler.tokenizer.eos_token_id)
    assert len({draw.text for draw in draws}) > 1
    sampler.sampling = Sampling(**keys, batch_size=4)
    assert [d.tokens for d in sampler.draw("We are late again.", 0)] == [d.tokens for d in draws]


@pytest.mark.parametrize(("epsilon", "temperature"), [(0, 1), (0, 1.5), (0.02, 1.2)])
def test_first_tokens_follow_the_law_of_transformers_own_warpers(sampler, epsilon, temperature):
    count, source = 4000, "Maybe we should"
    sampler.sampling = Sampling(count, epsilon, temperature, 1, PROMPT, batch_size=count)
    seen = Counter(draw.tokens[0] for draw in sampler.draw(source, 0))
    logits = transformers.TemperatureLogitsWarper(float(temperature))(
        None, scores(sampler, source, [5])
    )
    if epsilon:
        logits = transformers.EpsilonLogitsWarper(epsilon)(None, logits)
    p = logits[0].double().softmax(-1).numpy()
    assert p[list(seen)].min() > 0
    top = np.argsort(-p)[: min((p * count > 20).sum(), (p > 0).sum() - 1)]
    observed = [seen[token] for token in top]
    expected = count * np.append(p[top], 1 - p[top].sum())
    assert stats.chisquare([*observed, count - sum(observed)], expected).pvalue > 1e-4


def test_the_command_resumes_to_the_same_pools(cli):
    sources = ["Good morning.", "It is cold.", "Thank you."]
    Path("en").write_text("\n".join(sources))
    line = f"sample model={T5} sources=en references=en num_samples=4 max_new_tokens=8 out=run"
    assert cli(line, f"prompt={PROMPT}").status == 0
    whole = Path("run/pool.jsonl").read_bytes()
    Path("run/pool.jsonl").unlink()
    Path("run/pool.jsonl.partial").write_bytes(whole[: whole.index(b"\n") + 30])
    assert "1 of 3 sources were already done" in cli(line, f"prompt={PROMPT}").out
    assert Path("run/pool.jsonl").read_bytes() == whole
    assert json.loads(whole.splitlines()[0])["format_version"] == 1
    direct = sample(sources, T5, num_samples=4, max_new_tokens=8, prompt=PROMPT)
    stored = list(read_pools("run/pool.jsonl"))
    assert [(p.samples, p.logprobs) for p in stored] == [(p.samples, p.logprobs) for p in direct]
    assert stored[1].references == ("It is cold.",)
    assert "seed is 0 there and 1 here" in cli(line, f"prompt={PROMPT}", "seed=1").err


def test_bad_models_and_devices_are_named(tmp_path):
    with pytest.raises(InputError, match="cannot be loaded"):
        make_utility("bertscore", model=str(tmp_path), cache="off")
    model = transformers.AutoModel.from_pretrained(ENCODER)
    model.config.num_hidden_layers += 1
    model.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="lacks 16 weights"):
        make_utility("bertscore", model=str(tmp_path), cache="off")
    with pytest.raises(InputError, match="device=abacus"):
        make_utility("bertscore", model=ENCODER, device="abacus", cache="off")
    with pytest.raises(InputError, match="cannot generate"):
        next(sample(["a"], ENCODER))
