import subprocess
import sys

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from orderguard.runtime.tokenizer import FastTokenizer

TEXTS = ["the cat sat on the mat", "cats that chat", "unmerged ñandú ☃☃ at that"]
SWAPS = """
import itertools, psutil
from tokenizers import Tokenizer, models, pre_tokenizers
from orderguard.runtime.tokenizer import FastTokenizer

words = ["".join(letters) for letters in itertools.product("abcdefghij", repeat=4)]
sizes = []
for _ in range(15):
    bpe = Tokenizer(models.BPE({letter: index for index, letter in enumerate("abcdefghij")}, []))
    bpe.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = FastTokenizer(bpe)
    for start in range(0, len(words), 100):
        tokenizer.encode(" ".join(words[start : start + 100]))
    sizes.append(psutil.Process().memory_info().rss)
print(sizes[-1] - sizes[4])
"""


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"dropout": 1.0},
        {"unk_token": "<unk>"},
        {"unk_token": "<unk>", "fuse_unk": True},
        {"continuing_subword_prefix": "##"},
        {"end_of_word_suffix": "</w>"},
        {"byte_fallback": True},
        {"ignore_merges": True},
    ],
    ids=str,
)
def test_a_bpe_tokenizer_keeps_its_options(options):
    source = Tokenizer(models.BPE(**options))
    source.pre_tokenizer = pre_tokenizers.Whitespace()
    affixes = {name: value for name, value in options.items() if name.endswith("fix")}
    pieces = ["<unk>", "unmerged", *(f"<0x{byte:02X}>" for byte in range(256))]
    source.train_from_iterator(TEXTS[:2], trainers.BpeTrainer(special_tokens=pieces, **affixes))
    source.encode_special_tokens = True
    serialised, expected = source.to_str(), [source.encode(text).ids for text in TEXTS]

    tokenizer = FastTokenizer(source)
    assert source.to_str() == serialised
    assert [tokenizer.encode_target(text) for text in TEXTS] == expected


def test_replaced_bpe_tokenizers_leave_no_word_cache_behind():
    """Run in a new process, whose allocator has no freed memory to hide a leak in."""
    growth = subprocess.run([sys.executable, "-c", SWAPS], capture_output=True, check=True).stdout
    assert int(growth) < 4_000_000
