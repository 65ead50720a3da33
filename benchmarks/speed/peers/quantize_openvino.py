"""NNCF's int8: `python quantize_openvino.py MODEL TOKENIZER_FOLDER OUT SENTENCE ...`."""

import sys

import nncf
import openvino
from batches import feeds_for, load_tokenizer

source, folder, out, *sentences = sys.argv[1:]
model, tokenizer = openvino.Core().read_model(source), load_tokenizer(folder)
samples = nncf.Dataset(sentences, lambda text: feeds_for(model, [tokenizer.encode(text).ids]))
quantized = nncf.quantize(model, samples, model_type=nncf.ModelType.TRANSFORMER, subset_size=len(sentences))
openvino.save_model(quantized, out)
