"""Each contender's copy of each model, made once under build/."""

import functools
import io
import json
import shutil
import subprocess
from pathlib import Path

from orderguard.runtime.hub import download
from tests.support.server import COMMAND

ROOT = Path(__file__).parents[3]
STORE = ROOT / "build" / "benchmarks"
T5 = "google-t5/t5-small"
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MARIAN_VOCABULARY = 58101


def program(environment, name="python"):
    return ROOT / f".venv-{environment}" / "bin" / name


def stored(make):
    """`make(folder, ...)` runs only if its folder is missing."""

    @functools.wraps(make)
    def folder_of(name, *arguments):
        folder, partial = STORE / name, STORE / "partial" / name
        if not folder.exists():
            shutil.rmtree(partial, ignore_errors=True)
            partial.parent.mkdir(parents=True, exist_ok=True)
            make(partial, *arguments)
            partial.rename(folder)
        return folder

    return folder_of


@stored
def built(folder, checkpoint, precision="int8"):
    _run(*COMMAND, "export", checkpoint, "--out", folder, "--precision", precision, "--no-audit")


@stored
def converted(folder, checkpoint):
    checkpoint = checkpoint if isinstance(checkpoint, Path) else download(checkpoint)
    converter = program("ctranslate2", "ct2-transformers-converter")
    _run(converter, "--model", checkpoint, "--output_dir", folder, "--quantization", "int8")
    for name in ("source.spm", "target.spm"):
        own = checkpoint / name
        shutil.copy(own if own.exists() else checkpoint / "spiece.model", folder / name)


@stored
def stock(folder, checkpoint):
    from onnxruntime.quantization import quantize_dynamic

    exporter = program("optimum", "optimum-cli"), "export", "onnx", "--task", "text-classification"
    _run(*exporter, "--model", download(checkpoint), folder)
    quantize_dynamic(folder / "model.onnx", folder / "model.onnx")


@stored
def marian_sized(folder, sentences):
    """Random weights with the sizes of opus-mt-en-de, which never write the end token."""
    import sentencepiece
    import torch
    import transformers

    folder.mkdir()
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences), model_writer=model, vocab_size=4000, minloglevel=2
    )
    for name in ("source.spm", "target.spm"):
        (folder / name).write_bytes(model.getvalue())
    trained = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = ["</s>", "<unk>", *map(trained.id_to_piece, range(3, trained.vocab_size()))]
    pieces += [*(f"▁w{index}" for index in range(len(pieces), MARIAN_VOCABULARY - 1)), "<pad>"]
    (folder / "vocab.json").write_text(json.dumps({piece: index for index, piece in enumerate(pieces)}))
    (folder / "tokenizer_config.json").write_text(json.dumps({"source_lang": "en", "target_lang": "de"}))

    pad = MARIAN_VOCABULARY - 1
    sizes = {"layers": 6, "attention_heads": 8, "ffn_dim": 2048}
    config = transformers.MarianConfig(
        **{f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()},
        vocab_size=MARIAN_VOCABULARY,
        d_model=512,
        max_position_embeddings=512,
        activation_function="swish",
        scale_embedding=True,
        pad_token_id=pad,
        decoder_start_token_id=pad,
    )
    torch.manual_seed(0)
    network = transformers.MarianMTModel(config)
    network.final_logits_bias[0, config.eos_token_id] = -100
    network.generation_config.bad_words_ids = [[pad]]
    network.save_pretrained(folder)


def _run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
