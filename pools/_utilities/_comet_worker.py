"""Run by the Python that has unbabel-comet: a line of JSON in, a line of JSON out.

It imports nothing from this project, which that Python does not have.
"""

import json
import os
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any


def load(name: str) -> tuple[Any, str]:
    """Return the model from a checkpoint, a folder or the hub, and a text that identifies it."""
    import comet
    import torch

    path = Path(name)
    if path.is_dir():
        path = path / "checkpoints" / "model.ckpt"
    elif not path.exists():
        path = Path(comet.download_model(name))
    model = comet.load_from_checkpoint(str(path)).eval()
    stored = torch.load(path, map_location="cpu", weights_only=False)["state_dict"]
    if missing := [k for k, _ in model.named_parameters() if k not in stored and "pooler" not in k]:
        raise ValueError(f"the checkpoint lacks {len(missing)} weights, such as {missing[0]}")
    segments = getattr(model.hparams, "input_segments", ["ref"])
    if isinstance(model, comet.models.ReferencelessRegression) or "ref" not in segments:
        raise ValueError("this model ignores the reference, so it is no utility for MBR")
    facts = path.stat()
    return model, f"{version('unbabel-comet')} {path} {facts.st_size} {facts.st_mtime_ns}"


def score(model: Any, device: Any, size: int, request: dict[str, Any]) -> Any:
    """Return a row of scores for each hypothesis. A regression model encodes each text once."""
    import comet
    import torch

    source, hypotheses, references = request["source"], request["hypotheses"], request["references"]
    if type(model) is not comet.models.RegressionMetric:
        triples = [{"src": source, "mt": h, "ref": r} for h in hypotheses for r in references]
        where: Any = {"gpus": 0} if device.type == "cpu" else {"devices": [device.index or 0]}
        scores = model.predict(triples, size, progress_bar=False, num_workers=0, **where).scores
        return torch.tensor(scores).view(len(hypotheses), -1).tolist()
    texts, vectors = sorted({source, *hypotheses, *references}, key=lambda t: (len(t), t)), {}
    with torch.no_grad():
        for start in range(0, len(texts), size):
            batch = texts[start : start + size]
            tokens = model.encoder.prepare_sample(batch)
            inputs = (tokens[name].to(device) for name in ("input_ids", "attention_mask"))
            for place, vector in enumerate(model.get_sentence_embedding(*inputs)):
                vectors[batch[place]] = vector
        right = torch.stack([vectors[text] for text in references])
        left = vectors[source].expand_as(right)
        rows = (model.estimate(left, vectors[h].expand_as(right), right) for h in hypotheses)
        return [row.score.tolist() for row in rows]


def main(name: str, device_name: str, batch_size: str) -> None:
    """Answer requests until the input ends."""
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever the libraries print must stay out of the replies
    try:
        import torch

        device = torch.device(device_name or ("cuda" if torch.cuda.is_available() else "cpu"))
        model, identity = load(name)
        model.to(device)
        print(json.dumps({"result": identity}), file=replies, flush=True)
        for line in sys.stdin:
            matrix = score(model, device, int(batch_size), json.loads(line))
            print(json.dumps({"result": matrix}), file=replies, flush=True)
    except Exception as error:
        print(json.dumps({"error": f"{type(error).__name__}: {error}"}), file=replies, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
