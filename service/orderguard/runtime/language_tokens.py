"""What transformers' tokenizers for NLLB, M2M100 and mBART do in code, and so leave out of their files."""

import tokenizers

from orderguard.errors import ModelError
from orderguard.runtime.files import Files
from orderguard.runtime.vocabularies import SETTINGS

M2M100 = "M2M100Tokenizer"
M2M100_CODES = {
    "m2m100": """
    af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu ha he hi hr
    ht hu hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr ms my ne nl no ns oc or pa
    pl ps pt ro ru sd si sk sl so sq sr ss su sv sw ta th tl tn tr uk ur uz vi wo xh yi yo zh zu""",
    "wmt21": "en ha is ja cs ru zh de",
}
"""The languages whose tokens follow M2M100's vocabulary, in order."""
ENGLISH = {
    "NllbTokenizer": "eng_Latn",
    "MBart50Tokenizer": "en_XX",
    "MBartTokenizer": "en_XX",
    M2M100: "en",
}
FAMILY_TOKENIZERS = {"m2m_100": M2M100, "mbart": "MBartTokenizer"}


def tokenizer_class(files: Files) -> str:
    config = files.json("config.json")
    stated = files.json(SETTINGS).get("tokenizer_class") or config.get("tokenizer_class")
    return str(stated or FAMILY_TOKENIZERS.get(config.get("model_type", ""), "")).removesuffix("Fast")


def default_language_token(files: Files) -> str:
    """The token that the tokenizer adds to a text until it is told another language."""
    kind = tokenizer_class(files)
    code = files.json(SETTINGS).get("src_lang") or ENGLISH[kind]
    return f"__{code}__" if kind == M2M100 else str(code)


def add_language_token(tokenizer: tokenizers.Tokenizer, files: Files) -> None:
    """Makes a multilingual tokenizer add its language's token. The stored template is often stale."""
    if (kind := tokenizer_class(files)) not in ENGLISH:
        return
    language = default_language_token(files)
    special = [(token, tokenizer.token_to_id(token)) for token in (language, "</s>")]
    if missing := [token for token, index in special if index is None]:
        raise ModelError(f"the {kind} in {files.folder} lacks the token {missing[0]}")
    comes_last = kind == "MBartTokenizer" or files.json(SETTINGS).get("legacy_behaviour")
    template = f"{{}} </s> {language}" if comes_last else f"{language} {{}} </s>"
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        single=template.format("$A"), pair=template.format("$A $B"), special_tokens=special
    )
