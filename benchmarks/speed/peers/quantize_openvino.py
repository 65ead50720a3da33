"""NNCF's int8: `python quantize_openvino.py MODEL TOKENIZER_FOLDER OUT SENTENCE ...`."""

import sys

import nncf
import openvino
from batches import load_tokenizer, padded

source, folder, out, *sentences = sys.argv[1:]
model, tokenizer = openvino.Core().read_model(source), load_tokenizer(folder)


def feeds(text):
    known = padded([tokenizer.encode(text).ids])
    known["token_type_ids"] = 0 * known["input_ids"]
    return {port.any_name: known[port.any_name] for port in model.inputs}


samples = nncf.Dataset(sentences, feeds)
quantized = nncf.quantize(model, samples, model_type=nncf.ModelType.TRANSFORMER, subset_size=len(sentences))
openvino.save_model(quantized, out)
