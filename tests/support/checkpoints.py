"""Tiny Hugging Face checkpoints with random weights, in the layouts that the real ones have."""

import io
import json
import random
from pathlib import Path

import sentencepiece
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers.models.m2m_100 import tokenization_m2m_100
from transformers.models.nllb import tokenization_nllb

CLASSIFIERS = ["bert", "distilbert", "roberta", "xlm-roberta", "deberta-v2", "modernbert", "mpnet"]
TRANSLATORS = ["t5", "t5-gated", "marian", "bart"]
MULTILINGUAL = ["nllb", "m2m100", "mbart50", "mbart25"]
TRACED = {
    "deberta-v2-traced": {"embedding_size": 16},
    "modernbert-traced": {"hidden_activation": "quick_gelu"},
}
"""Configurations that their family's reader leaves to torch's exporter."""
MODEL_TYPES = {
    "t5-gated": "t5",
    "nllb": "m2m_100",
    "m2m100": "m2m_100",
    "mbart50": "mbart",
    "mbart25": "mbart",
}
MAX_LENGTH = 96
TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
MODULES = [
    {"idx": index, "name": str(index), "path": path, "type": f"sentence_transformers.models.{kind}"}
    for index, (path, kind) in enumerate(
        [("", "Transformer"), ("1_Pooling", "Pooling"), ("2_Normalize", "Normalize")]
    )
]

VOCABULARY = """
the a dog cat man woman child teacher doctor bit saw sent paid gave took from to before after not
good bad great dull film story money letter bank school is was and but it this very quick brown fox jumps
over lazy translate English German French: The A I Zoe Max 0 1 2 3 4 5 6 7 8 9 , . ! ? ' " - über Straße
"""
WORDS = VOCABULARY.split()


def sentences(count, seed=0, longest=14):
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=rng.randint(2, longest))) for _ in range(count)]


def make_checkpoint(family, folder, *, edit=None, **config):
    """Saves one. `edit(model)` may change its weights first; `config` overrides its configuration.

    An encoder's family gives a classifier, unless it ends in `+embedder` or `+tagger`.
    """
    family, _, head = family.partition("+")
    family, config = family.removesuffix("-traced"), TRACED.get(family, {}) | config
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    model = _network(family, head, save_tokenizer(family, folder), config).eval()
    with torch.no_grad():
        # Fresh biases are 0 and norms are 1, which would hide a reader that drops them.
        for parameter in model.parameters():
            if parameter.ndim == 1:
                parameter += 0.1 * torch.randn_like(parameter)
        if family == "marian":
            model.generation_config.update(
                bad_words_ids=[[model.config.pad_token_id]], renormalize_logits=True
            )
        if edit:
            edit(model)
    model.save_pretrained(folder)
    if head == "embedder":
        write_json(folder / "modules.json", MODULES)
        write_json(
            folder / "1_Pooling/config.json",
            {"word_embedding_dimension": 32, "pooling_mode_mean_tokens": True},
        )
    return folder


def write_json(path, document):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(document))


def zero_positions(model, within=""):
    """An `edit` that zeroes position tables and biases, in parameters whose name holds `within`."""
    marks = ("position_embeddings", "embed_positions", "relative_attention_bias", "rel_embeddings")
    found = [p for name, p in model.named_parameters() if within in name and any(m in name for m in marks)]
    assert found
    for parameter in found:
        parameter.zero_()


def _network(family, head, vocabulary, overrides):
    if family in CLASSIFIERS:
        settings = {"initializer_range": 0.2, "id2label": {0: "NEGATIVE", 1: "POSITIVE"}}
        settings |= _classifier_settings(family)
        settings |= {"id2label": dict(enumerate(TAGS))} if head == "tagger" else {}
        makers = {"embedder": transformers.AutoModel, "tagger": transformers.AutoModelForTokenClassification}
        maker = makers.get(head, transformers.AutoModelForSequenceClassification)
    else:
        settings = _translator_settings(family, vocabulary)
        maker = transformers.AutoModelForSeq2SeqLM
    settings |= {"vocab_size": vocabulary} | overrides
    return maker.from_config(transformers.AutoConfig.for_model(MODEL_TYPES.get(family, family), **settings))


def _classifier_settings(family):
    if family == "distilbert":
        return {
            "dim": 32,
            "n_layers": 2,
            "n_heads": 4,
            "hidden_dim": 64,
            "max_position_embeddings": MAX_LENGTH,
        }
    settings = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 64}
    settings |= {"max_position_embeddings": MAX_LENGTH, "pad_token_id": 0}
    if "roberta" in family or family == "mpnet":
        settings |= {"max_position_embeddings": MAX_LENGTH + 2, "pad_token_id": 1, "type_vocab_size": 1}
    if family == "deberta-v2":
        settings |= {"relative_attention": True, "position_biased_input": False, "position_buckets": 32}
        settings |= {"pos_att_type": ["p2c", "c2p"], "share_att_key": True, "norm_rel_ebd": "layer_norm"}
        settings |= {"pooler_hidden_size": 32, "type_vocab_size": 0}
    if family == "modernbert":
        settings |= {"local_attention": 16, "bos_token_id": 2, "eos_token_id": 3}
        settings |= {"cls_token_id": 2, "sep_token_id": 3}
    return settings


def _translator_settings(family, vocabulary):
    if family.startswith("t5"):
        tasks = {
            f"translation_en_to_{code}": {"prefix": f"translate English to {name}: "}
            for code, name in [("de", "German"), ("fr", "French")]
        }
        settings = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 2, "num_heads": 4}
        settings |= {"n_positions": MAX_LENGTH, "decoder_start_token_id": 0, "task_specific_params": tasks}
        return settings | ({"feed_forward_proj": "gated-gelu"} if family == "t5-gated" else {})
    settings = {"d_model": 32, "max_position_embeddings": MAX_LENGTH, "init_std": 0.2}
    for side in ("encoder", "decoder"):
        settings |= {f"{side}_layers": 2, f"{side}_attention_heads": 4, f"{side}_ffn_dim": 64}
    if family == "bart":
        return settings | {"forced_bos_token_id": 0}
    if family in MULTILINGUAL:
        # At full size, a token's own embedding would outweigh the rest, and be written again and again.
        settings |= {"scale_embedding": True, "init_std": 0.3, "tie_word_embeddings": family == "nllb"}
        return settings | {"decoder_start_token_id": None if family == "mbart25" else 2}
    pad = vocabulary - 1
    settings |= {"pad_token_id": pad, "decoder_start_token_id": pad, "decoder_vocab_size": vocabulary}
    return settings | {"activation_function": "swish", "scale_embedding": True}


def save_tokenizer(family, folder):
    """Returns the size of the vocabulary."""
    if family == "marian":
        return _save_marian_tokenizer(folder)
    if family in MULTILINGUAL:
        return save_multilingual_tokenizer(family, folder, sentences(400), 150)
    inputs = ["input_ids", "attention_mask", *(["token_type_ids"] if family == "bert" else [])]
    if family.startswith("t5"):
        special, single, pair = ["<pad>", "</s>", "<unk>"], "$A </s>", "$A </s> $B </s>"
    elif family in ("roberta", "xlm-roberta", "bart", "mpnet"):
        special, single, pair = ["<s>", "<pad>", "</s>", "<unk>"], "<s> $A </s>", "<s> $A </s> </s> $B </s>"
    else:
        special, single, pair = ["<pad>", "<unk>", "<s>", "</s>"], "<s> $A </s>", "<s> $A </s> $B:1 </s>:1"
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    alphabet = [chr(code) for code in range(33, 127)]
    trainer = trainers.BpeTrainer(
        vocab_size=300, special_tokens=special, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(sentences(400), trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        single=single, pair=pair, special_tokens=[(token, index) for index, token in enumerate(special)]
    )
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "model_input_names": inputs}
    config |= {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return tokenizer.get_vocab_size()


def train_pieces(path, texts, size, **options):
    """Saves a SentencePiece model, and returns its pieces without the three special ones."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=model,
        vocab_size=size,
        character_coverage=1.0,
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
        **options,
    )
    path.write_bytes(model.getvalue())
    trained = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [trained.id_to_piece(index) for index in range(3, trained.vocab_size())]


def _save_marian_tokenizer(folder):
    pieces = ["</s>", "<unk>", ">>de<<", ">>fr<<"]
    for name, size in [("source.spm", 120), ("target.spm", 110)]:
        pieces += train_pieces(folder / name, sentences(400, seed=size), size)
    vocabulary = {piece: index for index, piece in enumerate([*dict.fromkeys(pieces), "<pad>"])}
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    (folder / "tokenizer_config.json").write_text(json.dumps({"source_lang": "en", "target_lang": "mul"}))
    return len(vocabulary)


def save_multilingual_tokenizer(family, folder, texts, size):
    """A SentencePiece model beside settings, as Meta publishes them. Returns the size of the vocabulary."""
    kind = "unigram" if family.startswith("mbart") else "bpe"
    pieces = train_pieces(folder / "sentencepiece.bpe.model", texts, size, model_type=kind)
    vocabulary = {piece: index for index, piece in enumerate(["<s>", "<pad>", "</s>", "<unk>", *pieces])}
    if family == "m2m100":
        write_json(folder / "vocab.json", vocabulary)
        tokens = [f"__{code}__" for code in tokenization_m2m_100.FAIRSEQ_LANGUAGE_CODES["m2m100"]]
        write_json(folder / "tokenizer_config.json", {"src_lang": None, "additional_special_tokens": tokens})
        return len(vocabulary) + len(tokens) + 8  # fairseq rounds the vocabulary up with made-up words.
    name = {"nllb": "NllbTokenizer", "mbart50": "MBart50Tokenizer", "mbart25": "MBartTokenizer"}[family]
    write_json(folder / "tokenizer_config.json", {"tokenizer_class": name})
    options = {"extra_special_tokens": tokenization_nllb.FAIRSEQ_LANGUAGE_CODES} if family == "nllb" else {}
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **options)
    if family != "mbart50":
        tokenizer.save_pretrained(folder)
    return len(tokenizer)
