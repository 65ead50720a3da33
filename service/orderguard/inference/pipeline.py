"""Reads what sentence-transformers does before and after the network: prompts, pooling, an activation.

Each of its settings is applied, known to change nothing, or refused by name.
"""

import logging
import re
from typing import Any

from orderguard.errors import ModelError
from orderguard.inference.chat import chat_source, read_chat
from orderguard.inference.modules import (
    MODULES,
    Module,
    pooling_modes,
    read_layer,
    read_modules,
    refuse_unknown,
    torch_class,
)
from orderguard.runtime.base_models import pipeline_base
from orderguard.runtime.config import Config
from orderguard.runtime.files import Files
from orderguard.runtime.profile import Layer, Pooling, Profile, Template
from orderguard.types import Head

log = logging.getLogger(__name__)

GENERAL = "config_sentence_transformers.json"
GENERAL_SETTINGS = (
    *("model_type", "prompts", "default_prompt_name", "truncate_dim", "activation_fn"),
    *("__version__", "requirements", "similarity_fn_name", "keep_in_fp32_modules"),
)
TRANSFORMER_FILES = [
    f"sentence_{family}_config.json"
    for family in ("bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet")
]
TRANSFORMER_SETTINGS = (
    *("max_seq_length", "do_lower_case", "transformer_task", "modality_config", "module_output_name"),
    *("unpad_inputs", "backend"),
)
_LOADING = (
    *("trust_remote_code", "local_files_only", "use_fast", "use_cache"),
    *("dtype", "torch_dtype", "attn_implementation", "padding_side"),
)
NESTED_SETTINGS = {
    "processing_kwargs": ("chat_template",),
    **dict.fromkeys(["model_args", "tokenizer_args", "config_args"], _LOADING),
    **dict.fromkeys(["model_kwargs", "processor_kwargs", "config_kwargs"], _LOADING),
}
CHAT_OPTIONS = (
    *("chat_template", "continue_final_message", "restore_suffix", "tokenizer_kwargs"),
    *("max_length", "padding", "truncation"),
)
"""What transformers acts on by itself. Any other option of a chat is a variable for its template."""
OUTPUTS = {
    "feature-extraction": "last_hidden_state",
    "sequence-classification": "logits",
    "text-generation": "logits",
}
HEADS: dict[str, Head] = {"Identity": "identity", "Sigmoid": "sigmoid", "Softmax": "softmax"}


def is_cross_encoder(config: Config) -> bool:
    return config.files.json(GENERAL).get("model_type") == "CrossEncoder"


def is_classifier(config: Config) -> bool:
    """True for a CrossEncoder, and for a classification head that sentence-transformers has not set aside."""
    has_head = re.search(r"(Sequence|Text|Label)Classification$|Classifier$", config.head)
    return is_cross_encoder(config) or bool(
        has_head and not (MODULES in config.files and read_modules(config.files))
    )


def is_embedder(config: Config) -> bool:
    """True for a sentence-transformers model, an encoder with no head, and a language model to be pooled."""
    headless = config.head.endswith("Model") and not any(word in config.head for word in ("For", "Head"))
    reads_text = "vocab_size" in config.values and not config.values.get("is_encoder_decoder")
    to_be_pooled = config.is_language_model and bool(config.pooling or read_modules(config.files))
    return MODULES in config.files or (reads_text and (headless or to_be_pooled))


def embedder_profile(config: Config) -> Profile:
    files = config.files
    if config.pooling and config.graph_pools:
        raise ModelError(f"the graph in {files.folder} pools its tokens itself: leave `pooling` out")
    if not (MODULES in files or read_modules(files) or config.pooling or config.graph_pools):
        files = _described_by_base(config)
    general, transformer = _general(files), _transformer(files, ["feature-extraction"])
    prompts = {name: prompt or "" for name, prompt in (general.get("prompts") or {}).items()}
    pooling = Pooling(
        **_pooling(config, files),
        lowercase=transformer.get("do_lower_case", False),
        dimensions=general.get("truncate_dim"),
        prompts=prompts,
        default_prompt=_default_prompt(general),
    )
    templates = {}
    if "message" in transformer.get("modality_config", ()):
        named = {"": pooling.default_prompt, **prompts}
        templates = {name: _template(config, transformer, prompt, name) for name, prompt in named.items()}
        if not all(template.chat and template.chat.single for template in templates.values()):
            raise ModelError(f"the chat template of {files.folder} has no place for a user's text")
        pooling = pooling.model_copy(update={"include_prompt": True})  # A chat's prompt is always pooled.
    if files is not config.files:
        config.files.hashes |= {f"base/{name}": digest for name, digest in files.hashes.items()}
    max_length = transformer.get("max_seq_length") if files is config.files else None
    return config.profile(task="embedding", max_length=max_length, pooling=pooling, templates=templates)


def classifier_profile(config: Config) -> Profile:
    """A transformers classifier, with what a CrossEncoder adds to it."""
    files, problem = config.files, config.values.get("problem_type")
    general, transformer = _general(files), _transformer(files, list(OUTPUTS))
    labels = config.labels
    if modules := scoring_modules(config):
        count = modules[-1].settings.get("out_features", 1)
        labels = tuple(f"LABEL_{index}" for index in range(count))
    independent = problem == "multi_label_classification" or len(labels) == 1
    usual: Head = "identity" if problem == "regression" else "sigmoid" if independent else "softmax"
    stated = _stated_head(config, general)
    if MODULES not in files and _is_for_pairs(config):
        transformer = transformer | {"modality_config": {"message": {}}}
    template = _template(config, transformer, _default_prompt(general))
    return config.profile(
        task="classification",
        labels=labels,
        head=stated or usual,
        transformers_head=usual if stated else None,
        max_length=transformer.get("max_seq_length"),
        templates={} if template == Template() else {"": template},
    )


def scoring_modules(config: Config) -> list[Module]:
    """The modules that make a CrossEncoder's score, where its Transformer has no classification head."""
    if not is_cross_encoder(config):
        return []
    modules = read_modules(config.files)
    kinds = [module.kind for module in modules]
    if kinds not in ([], ["LogitScore"]) and (kinds[0], kinds[-1]) != ("Pooling", "Dense"):
        raise ModelError(
            f"{config.files.folder / MODULES} scores with {', '.join(kinds)}, which is not supported: "
            "only LogitScore is, or Pooling and then layers that end in Dense"
        )
    return modules


def _described_by_base(config: Config) -> Files:
    try:
        base = pipeline_base(config.files)
    except ModelError as error:
        raise ModelError(
            f"nothing says how {config.files.folder} makes one vector of its tokens ({error}): "
            "set `pooling` (--pooling) to what it was trained with, such as mean, cls or lasttoken"
        ) from error
    log.info("%s is pooled as its base model in %s says", config.files.folder, base.folder)
    return base


def _pooling(config: Config, files: Files) -> dict[str, Any]:
    modules = read_modules(files)
    if not modules and (config.pooling or MODULES not in files):
        return {"modes": (config.pooling or "mean",)}  # Without the setting, the graph has pooled.
    if not modules or modules[0].kind != "Pooling":
        found = f"the module {modules[0].kind}" if modules else "nothing"
        raise ModelError(f"{files.folder / MODULES} has {found} where an embedder has its Pooling module")
    first, *rest = modules
    normalize = bool(rest) and rest[-1].kind == "Normalize"
    layers: list[Layer] = [] if config.graph_pools else [read_layer(files, module) for module in rest]
    return {
        "modes": (config.pooling,) if config.pooling else pooling_modes(files, first),
        "include_prompt": first.settings.get("include_prompt", True),
        "layers": layers[: len(rest) - normalize],
        "normalize": normalize,
    }


def _general(files: Files) -> dict[str, Any]:
    settings = files.json(GENERAL)
    if (kind := settings.get("model_type")) not in (None, "SentenceTransformer", "CrossEncoder"):
        raise ModelError(
            f"{files.folder} is a {kind}, and only models that give one vector or score are served"
        )
    refuse_unknown(files, GENERAL, settings, GENERAL_SETTINGS)
    return settings


def _transformer(files: Files, tasks: list[str]) -> dict[str, Any]:
    """The Transformer module's settings."""
    name = next((name for name in TRANSFORMER_FILES if name in files), TRANSFORMER_FILES[0])
    settings = files.json(name)
    refuse_unknown(files, name, settings, [*TRANSFORMER_SETTINGS, *NESTED_SETTINGS])
    for key, known in NESTED_SETTINGS.items():
        # These override the checkpoint's own, so false counts too, as in is_causal or do_lower_case.
        given = {each: value or value is False for each, value in (settings.get(key) or {}).items()}
        refuse_unknown(files, name, given, known)
    if (task := settings.get("transformer_task", "feature-extraction")) not in tasks:
        raise ModelError(f"{files.folder / name} has the transformer_task {task}, which is not supported")
    for kind, call in settings.get("modality_config", {}).items():
        if kind in ("text", "message") and (call["method"], call["method_output_name"]) != (
            "forward",
            OUTPUTS[task],
        ):
            raise ModelError(
                f"{files.folder / name} has a modality_config that reads {call['method_output_name']} "
                f"from {call['method']}, which is not supported"
            )
    return settings


def _default_prompt(general: dict[str, Any]) -> str:
    name = general.get("default_prompt_name")
    if name and name not in (general.get("prompts") or {}):
        raise ModelError(f"the default_prompt_name in {GENERAL} is {name}, and there is no such prompt")
    return (name and general["prompts"][name]) or ""


def _template(config: Config, transformer: dict[str, Any], prompt: str, prompt_name: str = "") -> Template:
    lowercase = transformer.get("do_lower_case", False)
    if (message := transformer.get("modality_config", {}).get("message")) is None:
        return Template(prompt=prompt, lowercase=lowercase)
    variables = (transformer.get("processing_kwargs") or {}).get("chat_template") or {}
    if options := [name for name in CHAT_OPTIONS if name in variables]:
        raise ModelError(
            f"the processing_kwargs of {config.files.folder} set {options[0]}, which is not supported"
        )
    if prompt_name in ("query", "document"):  # As encode_query and encode_document tell a template.
        variables = {"task": prompt_name} | variables
    return Template(chat=read_chat(config, prompt, message.get("format"), variables), lowercase=lowercase)


def _is_for_pairs(config: Config) -> bool:
    """Whether a classifier with no modules has a CrossEncoder's chat template, not a language model's."""
    source = chat_source(config)
    return bool(source) and (
        "sentence_transformers" in config.values or bool(re.search("[\"']query[\"']", source))
    )


def _stated_head(config: Config, general: dict[str, Any]) -> Head | None:
    stated = (
        general.get("activation_fn")
        or (config.values.get("sentence_transformers") or {}).get("activation_fn")
        or config.values.get("sbert_ce_default_activation_function")
    )
    if stated and torch_class(stated) not in HEADS:
        raise ModelError(f"{config.files.folder} has the activation_fn {stated}, which is not supported")
    return HEADS[torch_class(stated)] if stated else None
