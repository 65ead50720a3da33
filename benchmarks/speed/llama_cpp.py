"""llama.cpp as a peer: a Llama checkpoint as a Q8_0 file, and `llama-server` on it."""

import json
from contextlib import contextmanager
from dataclasses import replace

from benchmarks.speed.cases import CORES
from benchmarks.speed.contenders import Contender
from benchmarks.speed.models import stored
from orderguard.bench.callers import call
from orderguard.runtime.hub import download
from tests.support.tools import daemon, free_port

MOST_TOKENS = 1024


@stored
def as_q8_0(folder, checkpoint):
    import gguf
    from safetensors.torch import load_file

    source = download(checkpoint)
    config = json.loads((source / "config.json").read_text())
    heads, layers = config["num_attention_heads"], config["num_hidden_layers"]
    size = config["hidden_size"] // heads
    folder.mkdir()
    writer = gguf.GGUFWriter(folder / "model.gguf", "llama")
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(size)

    pieces = json.loads((source / "tokenizer.json").read_text())["model"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(pieces["vocab"], key=pieces["vocab"].get))
    writer.add_token_merges(pieces["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)

    names, q8_0 = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers), gguf.GGMLQuantizationType.Q8_0
    for name, tensor in load_file(source / "model.safetensors").items():
        weight, theirs = tensor.float().numpy(), names.get_name(name, try_suffixes=[".weight"])
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, not a head's two halves.
            weight = weight.reshape(-1, 2, size // 2, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
        if weight.ndim == 2:
            writer.add_tensor(theirs, gguf.quantize(weight, q8_0), raw_dtype=q8_0)
        else:
            writer.add_tensor(theirs, weight)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def llama_server(folder, slots):
    """Gives a function from the callers, and the texts in each of their requests, to a Contender."""
    url = f"http://127.0.0.1:{(port := free_port())}"
    flags = ["--model", folder / "model.gguf", "--port", port, "--embeddings", "--pooling", "mean"]
    flags += ["--threads", CORES, "--parallel", slots, "--ctx-size", slots * MOST_TOKENS]
    flags += ["--batch-size", MOST_TOKENS, "--ubatch-size", MOST_TOKENS, "--cache-ram", 0, "--offline"]
    flags += ["--kv-unified"]  # Without it, a text's mean depends on the texts in the other slots.
    with daemon("llama-server", *flags, log=folder / f"{slots}.log", ready=f"{url}/health") as process:

        def contender(callers, a_request):
            def run(texts):
                bodies = [{"input": texts[at : at + a_request]} for at in range(0, len(texts), a_request)]
                done = call(f"{url}/v1/embeddings", bodies, callers)
                vectors = [each["embedding"] for reply in done.answers for each in reply["data"]]
                return replace(done, answers=vectors)

            return Contender(f"llama-server Q8_0, {slots} slot{'s' * (slots > 1)}", run, process)

        yield contender
