"""bart-large-cnn in CTranslate2, as a child process of the BART benchmarks.

Each line of input is a JSON object with `texts` and `beams`; each line of output lists summaries.
"""

import argparse
import json
import sys
from collections.abc import Callable

from benchmarks.harness.options import CHECKOUT
from trainer.backbones import fetch_backbone

CHECKPOINT = "facebook/bart-large-cnn"
CONVERTED = CHECKOUT / ".cache" / "bart-large-cnn-ctranslate2"
BATCH = 4  # Its fastest on a CPU.

Summarize = Callable[[list[str], int], list[str]]


def ctranslate2_int8(checkpoint: str, workers: int, threads: int) -> Summarize:
    import ctranslate2
    from tokenizers import Tokenizer

    if not (CONVERTED / "model.bin").exists():
        converter = ctranslate2.converters.TransformersConverter(checkpoint)
        converter.convert(str(CONVERTED), quantization="int8", force=True)
    tokenizer = Tokenizer.from_file(f"{checkpoint}/tokenizer.json")
    id_of = tokenizer.get_vocab()
    translator = ctranslate2.Translator(
        str(CONVERTED), compute_type="int8", inter_threads=workers, intra_threads=threads
    )

    def summarize(texts: list[str], beams: int) -> list[str]:
        # The checkpoint's settings. Its lengths count the start token, and CTranslate2's do not.
        results = translator.translate_batch(
            [tokenizer.encode(text).tokens for text in texts],
            target_prefix=[["<s>"]] * len(texts),
            max_batch_size=BATCH,
            beam_size=beams,
            length_penalty=2.0,
            no_repeat_ngram_size=3,
            min_decoding_length=55,
            max_decoding_length=141,
        )
        ids = [[id_of[token] for token in each.hypotheses[0]] for each in results]
        return list(tokenizer.decode_batch(ids))

    return summarize


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workers", type=int)
    parser.add_argument("threads", type=int)
    arguments = parser.parse_args()
    folder, _ = fetch_backbone(CHECKPOINT)
    summarize = ctranslate2_int8(str(folder), arguments.workers, arguments.threads)
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(summarize(request["texts"], request["beams"])), flush=True)


if __name__ == "__main__":
    main()
