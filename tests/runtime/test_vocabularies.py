"""A folder's tokenizer files give the ids that transformers gives, or a refusal that names the cause."""

import io
import json
import shutil
from dataclasses import replace

import pytest
import sentencepiece
import tokenizers
import transformers

from orderguard.audit.checks.tokenizer import tokenizer as tokenizer_check
from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.errors import ModelError
from orderguard.inference.classification import ClassificationTask, ClassifyRequest
from orderguard.inference.loading import open_model
from orderguard.runtime.files import Files
from orderguard.runtime.tokenizer import load_tokenizer
from orderguard.settings import ModelOptions
from orderguard_models.export import export
from orderguard_models.export.tokens import AWKWARD, PLAIN
from orderguard_models.readers import read_checkpoint
from tests.support.checkpoints import MAX_LENGTH, sentences, write_json

TEXTS = [*(text for texts in AWKWARD.values() for text in texts), *sentences(20), "The Zoe <e1> covid film"]
CORPUS = [*sentences(300), PLAIN, "abcdefghijklmnopqrstuvwxyz"]


def word_pieces(folder, keep="vocab.txt"):
    trained = tokenizers.BertWordPieceTokenizer(lowercase=False)
    trained.train_from_iterator(CORPUS, vocab_size=200, show_progress=False)
    trained.save_model(str(folder))
    if keep == "tokenizer.json":
        tokenizers.BertWordPieceTokenizer(str(folder / "vocab.txt"), lowercase=False).save(str(folder / keep))


def cased_json(folder):
    word_pieces(folder, "tokenizer.json")


def byte_pairs(folder):
    trained = tokenizers.ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "[CLS]", "[SEP]", "<|endoftext|>"]
    trained.train_from_iterator(CORPUS, vocab_size=350, special_tokens=special, show_progress=False)
    trained.save_model(str(folder))


def pieces(name, **options):
    def train(folder):
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(CORPUS),
            model_writer=model,
            **{"vocab_size": 120, "hard_vocab_limit": False, "num_threads": 1, "minloglevel": 2} | options,
        )
        (folder / name).write_bytes(model.getvalue())

    return train


ALBERT = {"pad_id": 0, "unk_id": 1, "bos_id": -1, "eos_id": -1, "control_symbols": "[CLS],[SEP],[MASK]"}
DEBERTA = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3}
DEBERTA |= {"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
LLAMA = {"model_type": "bpe", "byte_fallback": True, "vocab_size": 400}
LLAMA |= {"normalization_rule_name": "identity", "remove_extra_whitespaces": False}
CASES = [
    ("bert", word_pieces, {}),
    ("bert", word_pieces, {"do_lower_case": False, "strip_accents": True, "tokenize_chinese_chars": False}),
    ("bert", word_pieces, {"truncation_side": "left", "additional_special_tokens": ["<e1>"]}),
    ("distilbert", cased_json, {"do_lower_case": True}),
    ("electra", cased_json, {"model_max_length": 512}),
    ("bert", cased_json, {"do_lower_case": True, "tokenizer_class": "PreTrainedTokenizerFast"}),
    ("roberta", byte_pairs, {}),
    ("bart", byte_pairs, {"add_prefix_space": True}),
    ("deberta", byte_pairs, {}),
    ("gpt2", byte_pairs, {}),
    ("gpt2", byte_pairs, {"add_bos_token": True, "bos_token": "<|endoftext|>"}),
    ("t5", pieces("spiece.model", pad_id=0, eos_id=1, unk_id=2, bos_id=-1), {}),
    ("xlm-roberta", pieces("sentencepiece.bpe.model"), {}),
    ("camembert", pieces("sentencepiece.bpe.model"), {}),
    ("albert", pieces("spiece.model", **ALBERT), {}),
    ("deberta-v2", pieces("spm.model", **DEBERTA), {"do_lower_case": True}),
    ("xlnet", pieces("spiece.model", control_symbols="<cls>,<sep>,<pad>,<mask>"), {}),
    ("llama", pieces("tokenizer.model", **LLAMA), {"add_bos_token": True}),
]


def assert_like_transformers(folder):
    ours, theirs = load_tokenizer(Files(folder)), transformers.AutoTokenizer.from_pretrained(folder)
    for text, pair, limit in [
        *((text, None, None) for text in TEXTS),
        ("a dog", PLAIN, 16),
        (PLAIN, None, 9),
    ]:
        found = ours.encode(text, pair, limit=limit)
        expected = theirs(text, pair, truncation=bool(limit), max_length=limit)
        assert found.ids == expected["input_ids"], text
        assert found.segments == expected.get("token_type_ids", found.segments)
    return ours


@pytest.mark.parametrize(("family", "make", "settings"), CASES)
def test_ids_are_those_of_transformers(tmp_path, family, make, settings):
    make(tmp_path)
    write_json(tmp_path / "config.json", {"model_type": family})
    write_json(tmp_path / "tokenizer_config.json", settings)
    assert_like_transformers(tmp_path)


@pytest.mark.parametrize(
    ("family", "make", "saved_with", "settings"),
    [
        ("bert", word_pieces, {"strip_accents": False, "tokenize_chinese_chars": False}, {}),
        ("bert", word_pieces, {"strip_accents": True}, {"do_lower_case": False}),
        ("roberta", byte_pairs, {"add_prefix_space": True}, {}),
        ("gpt2", byte_pairs, {"add_prefix_space": True}, {}),
        ("deberta-v2", pieces("spm.model", **DEBERTA), {"do_lower_case": True}, {"do_lower_case": False}),
        ("deberta-v2", pieces("spm.model", **DEBERTA), {}, {"do_lower_case": True}),
        ("albert", pieces("spiece.model", **ALBERT), {}, {"do_lower_case": False, "keep_accents": True}),
        ("albert", pieces("spiece.model", **ALBERT), {}, {}),
    ],
)
def test_settings_and_their_defaults_overrule_tokenizer_json(tmp_path, family, make, saved_with, settings):
    make(tmp_path)
    write_json(tmp_path / "config.json", {"model_type": family})
    write_json(tmp_path / "tokenizer_config.json", saved_with)
    saved = transformers.AutoTokenizer.from_pretrained(tmp_path).backend_tokenizer
    saved.save(str(tmp_path / "tokenizer.json"))
    write_json(tmp_path / "tokenizer_config.json", settings)
    assert_like_transformers(tmp_path)


def test_the_unknown_token_may_have_any_name(tmp_path):
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"<pad>": 0, "<oov>": 1, "a": 2}, "<oov>"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    words.add_special_tokens(["<pad>", "<oov>"])
    words.save(str(tmp_path / "tokenizer.json"))
    ours = load_tokenizer(Files(tmp_path))
    assert (ours.encode("a cat").ids, ours.unknown_ids) == ([2, 1], {1})


@pytest.mark.parametrize("make", [word_pieces, cased_json])
@pytest.mark.parametrize("listed_in", ["added_tokens.json", "tokenizer_config.json"])
def test_added_tokens_are_followed(tmp_path, make, listed_in):
    make(tmp_path)
    write_json(tmp_path / "config.json", {"model_type": "bert"})
    index, settings = len(load_tokenizer(Files(tmp_path)).vocabulary()), {"do_lower_case": True}
    if listed_in == "added_tokens.json":
        write_json(tmp_path / listed_in, {"covid": index})
    else:
        settings["added_tokens_decoder"] = {index: {"content": "covid", "special": False, "normalized": True}}
    write_json(tmp_path / "tokenizer_config.json", settings)
    assert index in assert_like_transformers(tmp_path).encode("COVID").ids


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({"tokenizer_class": "BertJapaneseTokenizer"}, "splits words with MeCab"),
        ({"word_tokenizer_type": "sudachi"}, "splits words with sudachi"),
        ({"tokenizer_class": "PhobertTokenizer"}, "how a PhobertTokenizer tokenizer reads"),
        ({"truncation_side": "middle"}, "use left or right"),
    ],
)
def test_what_cannot_be_followed_is_refused_by_name(tmp_path, settings, says):
    word_pieces(tmp_path)
    write_json(tmp_path / "tokenizer_config.json", settings)
    with pytest.raises(ModelError, match=says):
        load_tokenizer(Files(tmp_path))


def test_export_refuses_a_word_splitter(checkpoint, tmp_path):
    source = shutil.copytree(checkpoint("bert"), tmp_path / "source")
    write_json(source / "tokenizer_config.json", {"tokenizer_class": "BertJapaneseTokenizer"})
    with pytest.raises(ModelError, match="MeCab"):
        read_checkpoint(tmp_path / "source")


@pytest.fixture(scope="module")
def exported(checkpoint, tmp_path_factory):
    """An uncased BERT that keeps a text's end, with an added word and a marker: its source, and built."""
    source = shutil.copytree(checkpoint("bert"), tmp_path_factory.mktemp("tokens") / "source")
    cased_json(source)
    settings = {"do_lower_case": True, "truncation_side": "left", "additional_special_tokens": ["<e1>"]}
    write_json(source / "tokenizer_config.json", settings)
    write_json(source / "added_tokens.json", {"covid": len((source / "vocab.txt").read_text().splitlines())})
    export(read_checkpoint(source), source.with_name("built"), precision="fp32")
    return source, open_model(source.with_name("built"))


def test_an_export_keeps_the_source_s_tokenizer(exported):
    source, model = exported
    assert model.tokenizer.added_tokens == ["covid", "<e1>"]
    assert tokenizer_check(model, None).status == "pass"
    text = " ".join(sentences(40))
    plan = ClassificationTask().plan(model, ClassifyRequest(texts=[text], truncate=True), ModelOptions())
    theirs = transformers.AutoTokenizer.from_pretrained(source)(text, truncation=True, max_length=MAX_LENGTH)
    assert plan.jobs[0].encoding.ids == theirs["input_ids"]


def _edit(name, change):
    return lambda folder: write_json(folder / name, change(json.loads((folder / name).read_text())))


def _one_segment(document):
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps(document))
    special = [(token, tokenizer.token_to_id(token)) for token in ("[CLS]", "[SEP]")]
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        "[CLS] $A [SEP]", "[CLS] $A [SEP] $B [SEP]", special
    )
    return json.loads(tokenizer.to_str())


@pytest.mark.parametrize(
    ("damage", "kind"),
    [
        (_edit("tokenizer_config.json", lambda old: old | {"do_lower_case": False}), "case"),
        (_edit("tokenizer_config.json", lambda old: old | {"strip_accents": False}), "accents"),
        (_edit("tokenizer_config.json", lambda old: old | {"truncation_side": "right"}), "truncation"),
        (_edit("added_tokens.json", lambda old: {}), "added tokens"),
        (_edit("tokenizer.json", _one_segment), "pairs"),
    ],
)
def test_the_check_names_the_kind_of_text_that_differs(exported, tmp_path, damage, kind):
    source, model = exported
    damage(folder := shutil.copytree(source, tmp_path / "files"))
    model = replace(model, tokenizer=load_tokenizer(Files(folder)))
    report = run_audit(model, AuditOptions(), seed=0, trigger="manual", only=["tokenizer"])
    assert report.verdict == "fail"
    assert f"texts ({kind}" in report.diagnosis
    assert len(set(report.checks[0].inputs)) == 2


@pytest.mark.large
@pytest.mark.parametrize(
    "model_id",
    ["google-t5/t5-small", "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base", "openai-community/gpt2"],
)
def test_published_tokenizers_need_no_tokenizer_json(tmp_path, model_id):
    from huggingface_hub import snapshot_download

    folder = snapshot_download(model_id, allow_patterns=["*.json", "*.txt", "*.model"], ignore_patterns="*/*")
    assert_like_transformers(shutil.copytree(folder, tmp_path / "m", ignore=lambda *_: ["tokenizer.json"]))
