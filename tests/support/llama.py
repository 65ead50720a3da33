"""Writes a BERT checkpoint as a GGUF file, healthy or with a fault, and serves it with llama.cpp."""

import json
from contextlib import contextmanager

import gguf
import numpy as np
from safetensors.numpy import load_file

from tests.support.tools import daemon, free_port

HEAD = {"pooler.dense": "cls", "classifier": "cls.output"}
POSITIONS = "position_embd.weight"


def zeroed(table):
    return table * 0


def clamped(row):
    return lambda table: table[np.minimum(np.arange(len(table)), row)]


def shifted(table):
    return np.roll(table, -2, axis=0)


def write_gguf(checkpoint, path, *, precision="F32", positions=lambda table: table):
    """`precision` is F32, Q8_0 or Q4_0, and `positions` changes the position table."""
    config = json.loads((checkpoint / "config.json").read_text())
    weights = {
        name.removeprefix("bert."): w for name, w in load_file(checkpoint / "model.safetensors").items()
    }
    ranks, layers = "classifier.weight" in weights, config["num_hidden_layers"]
    writer = gguf.GGUFWriter(path, "bert")
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.RANK if ranks else gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    _add_vocabulary(writer, checkpoint, config["vocab_size"])

    names, quantised = (
        gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, layers),
        gguf.GGMLQuantizationType[precision],
    )
    for name, weight in weights.items():
        module, _, part = name.rpartition(".")
        if part == "position_ids" or (module in HEAD and not ranks):
            continue
        name = f"{HEAD.get(module) or names.get_name(module)}.{part}"
        weight = np.ascontiguousarray(positions(weight) if name == POSITIONS else weight, np.float32)
        if weight.ndim == 2 and name.startswith(("blk.", "token_embd.")):
            writer.add_tensor(name, gguf.quantize(weight, quantised), raw_dtype=quantised)
        else:
            writer.add_tensor(name, weight)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def _add_vocabulary(writer, checkpoint, size):
    ids = json.loads((checkpoint / "tokenizer.json").read_text())["model"]["vocab"]
    pieces = sorted(ids, key=ids.get) + [f"[unused {index}]" for index in range(len(ids), size)]
    special = [piece.startswith("[") and piece.endswith("]") for piece in pieces]
    # llama.cpp marks the start of a word, where WordPiece marks the rest.
    spelled = [piece[2:] if piece.startswith("##") else f"▁{piece}" for piece in pieces]
    writer.add_tokenizer_model("bert")
    writer.add_token_list([a if keep else b for a, b, keep in zip(pieces, spelled, special, strict=True)])
    writer.add_token_types([gguf.TokenType.CONTROL if one else gguf.TokenType.NORMAL for one in special])
    writer.add_bos_token_id(ids["[CLS]"])
    writer.add_eos_token_id(ids["[SEP]"])
    writer.add_sep_token_id(ids["[SEP]"])
    writer.add_unk_token_id(ids["[UNK]"])
    writer.add_pad_token_id(ids["[PAD]"])
    writer.add_mask_token_id(ids["[MASK]"])


@contextmanager
def llama_server(model, *flags):
    """Yields the server's address."""
    url = f"http://127.0.0.1:{(port := free_port())}"
    arguments = ["--model", model, "--port", port, "--embeddings", "--offline", "--threads", 1, *flags]
    with daemon("llama-server", *arguments, log=model.with_suffix(f".{port}.log"), ready=f"{url}/health"):
        yield url
