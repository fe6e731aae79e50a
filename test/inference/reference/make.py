"""Writes vectors.json: what sentence-transformers, on a CPU, gives for the texts of texts.json.

    pip install sentence-transformers && python test/inference/reference/make.py
"""

import base64
import json
from pathlib import Path

import sentence_transformers

MODELS = ["sentence-transformers/all-MiniLM-L6-v2", "intfloat/e5-small-v2"]
POOLINGS = ["mean", "cls", "max", "lasttoken", "mean_sqrt_len_tokens"]
FOLDER = Path(__file__).parent


def packed(array, dtype: str) -> str:
    return base64.b64encode(array.astype(dtype).tobytes()).decode()


def describe(name: str, texts: list[str]) -> list[dict[str, str]]:
    model = sentence_transformers.SentenceTransformer(name, device="cpu")
    return [
        {
            "ids": packed(model.preprocess([text])["input_ids"][0].numpy(), "<u2"),
            "vector": packed(model.encode(text), "<f4"),
        }
        for text in texts
    ]


def pooled(mode: str, text: str) -> str:
    model = sentence_transformers.SentenceTransformer(MODELS[0], device="cpu")
    pooling = type(model[1])(384, pooling_mode=mode)
    changed = sentence_transformers.SentenceTransformer(modules=[model[0], pooling], device="cpu")
    return packed(changed.encode(text), "<f4")


def main() -> None:
    cases = json.loads((FOLDER / "texts.json").read_text(encoding="utf-8"))
    texts = [case["text"] * case.get("repeat", 1) for case in cases]
    result = {
        "sentenceTransformers": sentence_transformers.__version__,
        "models": {name: describe(name, texts) for name in MODELS},
        "poolings": {mode: pooled(mode, texts[0]) for mode in POOLINGS},
    }
    (FOLDER / "vectors.json").write_text(json.dumps(result, indent=2) + "\n")


if __name__ == "__main__":
    main()
