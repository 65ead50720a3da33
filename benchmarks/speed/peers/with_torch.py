"""transformers in fp32 on sorted batches: `python with_torch.py FOLDER WORKERS THREADS`."""

import sys
from functools import partial

import torch
import transformers
from batches import by_length, log_odds
from piped import answer_requests

folder, _, threads = sys.argv[1:]
torch.set_num_threads(int(threads))
torch.set_grad_enabled(False)
translates = transformers.AutoConfig.from_pretrained(folder).is_encoder_decoder
loader = transformers.AutoModelForSeq2SeqLM if translates else transformers.AutoModelForSequenceClassification
model = loader.from_pretrained(folder, dtype=torch.float32)
tokenizer = transformers.AutoTokenizer.from_pretrained(folder)


def prepare(device, max_batch_size, prefix="", beam_size=1, max_decoding_length=None):
    model.to(device)

    def answer(rows):
        batch = tokenizer.pad({"input_ids": rows}, return_tensors="pt").to(device)
        if not translates:
            return log_odds(model(**batch).logits)
        written = model.generate(**batch, num_beams=beam_size, max_new_tokens=max_decoding_length)
        return tokenizer.batch_decode(written, skip_special_tokens=True)

    def run(texts):
        rows = tokenizer([prefix + text for text in texts])["input_ids"]
        return by_length(rows, max_batch_size, partial(map, answer))

    return run


answer_requests(prepare)
