"""Each contender's copy of each model, made once under build/, or in $BENCHMARK_MODELS."""

import functools
import json
import math
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from orderguard.runtime.hub import download
from tests.support.server import COMMAND

ROOT, PEERS = Path(__file__).parents[2], Path(__file__).with_name("peers")
STORE = Path(os.environ.get("BENCHMARK_MODELS") or ROOT / "build" / "benchmarks")
T5 = "google-t5/t5-small"
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SMOLLM = "HuggingFaceTB/SmolLM2-135M"
MARIAN_VOCABULARY, NLLB_VOCABULARY = 58101, 256206
NO_TELEMETRY = {"OPENVINO_TELEMETRY_OPTOUT": "1", "NNCF_CI": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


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
def built(folder, checkpoint, precision="int8", *flags):
    flags = "--out", folder, "--precision", precision, "--no-audit", *flags
    said, peak = _run(*COMMAND, "export", checkpoint, *flags)
    export_log(folder.name).write_text(f"{said}The export's peak resident memory: {peak / 1e9:.1f} GB")


def export_log(name):
    return STORE / f"{name}.log"


@stored
def converted(folder, checkpoint):
    checkpoint = checkpoint if isinstance(checkpoint, Path) else download(checkpoint)
    converter = program("ctranslate2", "ct2-transformers-converter")
    _run(converter, "--model", checkpoint, "--output_dir", folder, "--quantization", "int8")
    for name in ("source.spm", "target.spm"):
        own = checkpoint / name
        shutil.copy(own if own.exists() else next(checkpoint.glob("s*.model")), folder / name)


@stored
def stock(folder, checkpoint):
    from onnxruntime.quantization import quantize_dynamic

    _export_with_optimum(folder, checkpoint, "text-classification")
    quantize_dynamic(folder / "model.onnx", folder / "model.onnx")


@stored
def compressed(folder, checkpoint, sentences, task="text-classification"):
    """A model for OpenVINO, in NNCF's int8."""
    _export_with_optimum(folder, checkpoint, task)
    _quantize_openvino(folder, "model.onnx", "openvino_model.xml", sentences)
    (folder / "model.onnx").unlink()


@stored
def with_backends(folder, checkpoint, sentences):
    """An embedder with a graph for each back end of sentence-transformers."""
    _run(program("sentence-transformers"), PEERS / "export_embedder.py", download(checkpoint), folder)
    _quantize_openvino(folder, "openvino/openvino_model.xml", "openvino/openvino_model_int8.xml", sentences)


@stored
def for_fastembed(folder, backends):
    """The fp32 graph with Optimum's fusions, in the layout that FastEmbed reads."""
    folder.mkdir()
    shutil.copy(backends / "onnx" / "model_O3.onnx", folder / "model.onnx")
    for path in backends.glob("*.json"):
        shutil.copy(path, folder)


def exact_answers(name, checkpoint, texts):
    """The source's answers by torch in fp32: a classifier's log-odds, or an embedder's vectors."""
    return np.load(_answered(name, checkpoint, texts) / "answers.npy")


@stored
def _answered(folder, checkpoint, texts):
    import transformers
    from sentence_transformers import SentenceTransformer

    source = download(checkpoint)
    if (source / "modules.json").exists():
        answers = SentenceTransformer(str(source), device="cpu").encode(texts, normalize_embeddings=True)
    else:
        classify = transformers.pipeline(
            "text-classification", str(source), device="cpu", top_k=None, function_to_apply="none"
        )
        ordered = sorted(texts, key=len)
        logits = {
            text: {each["label"]: each["score"] for each in scores}
            for text, scores in zip(ordered, classify(ordered, batch_size=16), strict=True)
        }
        answers = [logits[text]["POSITIVE"] - logits[text]["NEGATIVE"] for text in texts]
    folder.mkdir()
    np.save(folder / "answers.npy", answers)


def mean_states(name, checkpoint, texts):
    """The mean of each text's last hidden states, by torch in fp32."""
    return np.load(_averaged(name, checkpoint, texts) / "answers.npy")


@stored
def _averaged(folder, checkpoint, texts):
    import transformers

    extract = transformers.pipeline(
        "feature-extraction", str(download(checkpoint)), device="cpu", dtype="float32"
    )
    folder.mkdir()
    np.save(folder / "answers.npy", [np.mean(states[0], axis=0) for states in extract(texts)])


def _export_with_optimum(folder, checkpoint, task):
    exporter = program("optimum", "optimum-cli"), "export", "onnx", "--task", task
    _run(*exporter, "--model", download(checkpoint), folder)


def _quantize_openvino(folder, source, out, sentences):
    _run(
        program("openvino"), PEERS / "quantize_openvino.py", folder / source, folder, folder / out, *sentences
    )


@stored
def marian_sized(folder, sentences):
    """Random weights with the sizes of opus-mt-en-de, which never write the end token."""
    import torch
    import transformers

    from tests.support.checkpoints import train_pieces

    folder.mkdir()
    pieces = ["</s>", "<unk>", *train_pieces(folder / "source.spm", sentences, 4000)]
    shutil.copy(folder / "source.spm", folder / "target.spm")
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


@stored
def nllb_sized(folder, sentences, scale):
    """Random weights with the sizes of NLLB-600M times `scale`, which never write the end token."""
    import torch
    import transformers

    from tests.support.checkpoints import save_multilingual_tokenizer

    folder.mkdir()
    vocabulary = max(round(NLLB_VOCABULARY * scale), 5000)
    spare = vocabulary - save_multilingual_tokenizer("nllb", folder, sentences, 4000)
    stored = json.loads((folder / "tokenizer.json").read_text())
    stored["model"]["vocab"] |= {token["content"]: token["id"] for token in stored["added_tokens"]}
    stored["model"]["vocab"] |= {f"▁w{index}": index for index in range(vocabulary - spare, vocabulary)}
    (folder / "tokenizer.json").write_text(json.dumps(stored))

    sizes = {"layers": 12, "attention_heads": 16, "ffn_dim": 4096}
    config = transformers.M2M100Config(
        **{
            f"{side}_{name}": math.ceil(size * scale)
            for side in ("encoder", "decoder")
            for name, size in sizes.items()
        },
        vocab_size=vocabulary,
        d_model=64 * math.ceil(16 * scale),
        max_position_embeddings=1024,
        scale_embedding=True,
    )
    torch.manual_seed(0)
    network = transformers.M2M100ForConditionalGeneration(config)
    network.lm_head.weight.data[config.eos_token_id] = 0
    network.generation_config.max_length = 200
    network.save_pretrained(folder)


def _run(*command):
    """What the command printed, and its peak resident bytes."""
    with tempfile.TemporaryFile("w+") as output:
        with subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, env=os.environ | NO_TELEMETRY
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        said = output.read()
    assert status == 0, said
    return said, usage.ru_maxrss * 1024
