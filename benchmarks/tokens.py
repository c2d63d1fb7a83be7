"""The token estimate as a multiple of real tokenizers' counts, as a Markdown table.

    python -m benchmarks.tokens [FILE...]

It measures the passages of `token_samples.toml`, and the entries of any lorebooks that are named.
"""

import argparse
import tomllib
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from benchmarks.markdown import print_header, print_row
from lorestone.core.tokens import estimate_tokens
from lorestone.formats import registry
from lorestone.formats.source import Source

# Two made for English alone, and one made for a hundred languages.
_TOKENIZERS = ("HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2", "FacebookAI/xlm-roberta-base")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("books", nargs="*", type=Path)
    parser.add_argument("--tokenizers", nargs="+", default=_TOKENIZERS, metavar="HUB_NAME")
    arguments = parser.parse_args()
    samples = tomllib.loads(Path(__file__).with_name("token_samples.toml").read_text("utf-8"))
    for path in arguments.books:
        samples[path.stem] = [each.lore.content for each in registry.read(Source.open(path)).book.items]
    tokenizers = [
        Tokenizer.from_file(hf_hub_download(name, "tokenizer.json")).compile()
        for name in arguments.tokenizers
    ]
    print_header("text", "estimated tokens", *(name.rpartition("/")[2] for name in arguments.tokenizers))
    for name, texts in samples.items():
        estimated = sum(map(estimate_tokens, texts))
        counts = (
            sum(len(each.encode(text, add_special_tokens=False).ids) for text in texts) for each in tokenizers
        )
        print_row(name, f"{estimated:,}", *(f"{estimated / count:.2f}×" for count in counts))


if __name__ == "__main__":
    main()
