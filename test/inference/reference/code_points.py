"""Writes code-points.json: digests of the ids that Python's tokenizers gives for each character.

    pip install 'tokenizers<1' && python test/inference/reference/code_points.py
"""

import hashlib
import json
from pathlib import Path

import tokenizers

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
BLOCK = 0x1000
PER_TEXT = 32
# Past the first three planes, only these blocks have characters that BERT treats in a special way.
STARTS = [*range(0, 0x31000, BLOCK), 0xE0000, 0xF0000, 0x10F000]


def digest(tokenizer: tokenizers.Tokenizer, start: int) -> str:
    result = hashlib.sha256()
    for first in range(start, start + BLOCK, PER_TEXT):
        if not 0xD800 <= first < 0xE000:
            text = " ".join(f"a{chr(code)}b" for code in range(first, first + PER_TEXT))
            result.update(",".join(map(str, tokenizer.encode(text).ids)).encode())
    return result.hexdigest()[:16]


def main() -> None:
    tokenizer = tokenizers.Tokenizer.from_pretrained(MODEL)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    digests = {f"0x{start:x}": digest(tokenizer, start) for start in STARTS}
    result = {"tokenizers": tokenizers.__version__, "digests": digests}
    Path(__file__).with_name("code-points.json").write_text(json.dumps(result, indent=2) + "\n")


if __name__ == "__main__":
    main()
