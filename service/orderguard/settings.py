"""Settings. A flag beats a variable, which beats the TOML file; a model's own table beats them all."""

import difflib
import logging
import os
import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PlainValidator,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)

from orderguard.decoding import decode
from orderguard.documents.glossary import GlossaryFile, read_glossary
from orderguard.errors import InvalidInputError
from orderguard.types import PrecisionChoice, TaskName

log = logging.getLogger(__name__)

PREFIX = "ORDERGUARD_"
SOFTWARE_GPU = f"{PREFIX}SOFTWARE_GPU"
SERVER_KEY = f"{PREFIX}SERVER_KEY"
MODEL_NAME = re.compile(r"\w[\w.-]*")
PATHS = (
    "source",
    "tokenizer",
    "glossary",
    "probes",
    "reference",
    "cache_dir",
    "api_key_file",
    "server_key_file",
)
"""The settings that a file gives from its own folder."""
# Kubernetes gives every pod such variables for each Service, and ours is usually called orderguard.
SERVICE_LINK = re.compile(
    r".*_SERVICE_(HOST|PORT\w*)=.*|.*_PORT_\d+_(TCP|UDP|SCTP)\w*=.*|.*_PORT=(tcp|udp|sctp)://.*"
)

PoolingMode = Literal["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]


def _default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "orderguard")  # noqa: PTH111


def _words(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _origin(given: str) -> str:
    """An origin as browsers write it, since it is compared letter for letter."""
    origin = re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", given.lower().removesuffix("/"))
    if not re.fullmatch(r"\*|[a-z][a-z+.-]*://[\w.:\[\]-]+", origin, re.ASCII):
        raise ValueError("give a scheme and a host with no path, as https://example.com, or *")
    return origin


def _glossary(given: Any) -> GlossaryFile:
    """A file's terms, or those of a table in the settings."""
    try:
        if isinstance(given, str | Path):
            return read_glossary(Path(given))
        if isinstance(given, dict) and all(isinstance(value, str) for value in given.values()):
            return GlossaryFile.of(given)
    except InvalidInputError as error:
        raise ValueError(str(error)) from error
    raise ValueError("give a file, or a table of terms and their translations")


class ModelOptions(BaseModel):
    """What can be set for every model at once, or for one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    precision: PrecisionChoice = "auto"
    max_length: Annotated[int, Field(ge=8)] | None = None
    pooling: PoolingMode | None = None
    task: TaskName | None = None
    tokenizer: str | None = None
    beam_size: PositiveInt | None = None
    glossary: Annotated[GlossaryFile | None, PlainValidator(_glossary)] = None
    probes: Path | None = None
    min_pair_accuracy: Annotated[float, Field(ge=0, le=1)] | None = None
    require_probes: bool = False
    reference: Path | None = None
    on_fail: Literal["block", "warn"] = "block"
    audit_interval: NonNegativeFloat = 300
    traffic_sample: Annotated[float, Field(ge=0, le=1)] = 0
    max_texts: PositiveInt = 2048
    max_beam_size: PositiveInt = 16
    max_queue: PositiveInt = 4096
    max_wait: PositiveFloat = 30
    timeout: PositiveFloat = 120
    model: str | None = None
    protocol: str | None = None
    server_key_file: Path | None = None
    source_language: str | None = None
    target_language: str | None = None


URL_SETTINGS = "model", "protocol", "server_key_file", "source_language", "target_language"
"""The settings that are only for another server's model."""


def flag_of(setting: str) -> str:
    return f"--{setting.removesuffix('_language').replace('_', '-')}"


class ModelSettings(ModelOptions):
    source: Annotated[str, Field(min_length=1)]


class Settings(ModelOptions):
    version: Literal[1, 2, 3] = 1
    """The file's format. Each version has only added settings, so an older file reads as it is."""
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8000
    device: Annotated[str, Field(pattern=r"^(auto|cpu|(cuda|webgpu)(:\d+)?)$")] = "auto"
    threads: PositiveInt | None = None
    workers: PositiveInt | None = None
    result_cache: NonNegativeFloat = 0
    cache_dir: Path = Field(default_factory=_default_cache)
    unready_on_block: bool = False
    drain_delay: NonNegativeFloat = 0
    api_key: SecretStr | None = None
    api_key_file: Path | None = None
    cors_origin: Annotated[list[Annotated[str, AfterValidator(_origin)]], BeforeValidator(_words)] = []
    log_format: Literal["text", "json"] = "text"
    otlp_endpoint: Annotated[str, Field(pattern=r"^https?://[^/\s]+\S*$")] | None = None
    max_body_bytes: PositiveInt = 4 * 2**20
    models: dict[str, ModelSettings] = {}


def load_settings(
    models: Sequence[str] = (),
    *,
    config: Path | None = None,
    environment: Mapping[str, str] | None = None,
    **flags: Any,
) -> Settings:
    """Settings from the file, variables, `[NAME=]MODEL` arguments, and the flags that are not None."""
    variables = _variables(os.environ if environment is None else environment)
    named_config, named_models = variables.pop("config", None), variables.pop("models", "")
    config = config or (Path(named_config) if named_config else None)
    values = _read_file(config) if config else {}
    tables = values.pop("models", {})
    values |= variables | {name: value for name, value in flags.items() if value is not None}
    for name, source in _name_models(models or named_models.replace(",", " ").split()).items():
        tables[name] = tables.get(name, {}) | {"source": source}
    for name in tables:
        if not MODEL_NAME.fullmatch(name):
            raise InvalidInputError(
                f"{name!r} cannot name a model: use letters, digits, '.', '_' and '-', as NAME=MODEL"
            )
    if key_file := values.get("api_key_file"):
        if "api_key" in values:
            raise InvalidInputError("set api_key or api_key_file, not both")
        values["api_key"] = _read_text(Path(str(key_file)))
    if isinstance(key := values.get("api_key"), str):
        # A Secret made with `echo` ends in a newline, which no header can carry.
        values["api_key"] = key = key.strip()
        if not (key and key.isprintable()):
            raise InvalidInputError(f"{key_file or 'api_key'} must hold one key, on one line")
    shared = {name: value for name, value in values.items() if name in ModelOptions.model_fields}
    values["models"] = {name: shared | table for name, table in tables.items()}
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise InvalidInputError(_explain(error)) from error


def server_key(file: Path | None = None) -> str | None:
    """The key to send to another server. It is never `api_key`, which guards this one."""
    return _read_text(file).strip() if file else os.environ.get(SERVER_KEY, "").strip() or None


def _variables(environment: Mapping[str, str]) -> dict[str, str]:
    variables = {}
    for variable, value in environment.items():
        # An empty variable is unset, but an empty key is a mistake that would leave the server open.
        given = value or variable == f"{PREFIX}API_KEY"
        if variable.startswith(PREFIX) and given and not SERVICE_LINK.fullmatch(f"{variable}={value}"):
            name = variable.removeprefix(PREFIX).lower()
            if name == "version":  # The file's format. As a variable, it is someone's image tag.
                continue
            if variable in (SOFTWARE_GPU, SERVER_KEY):  # The runtime reads them.
                continue
            if name == "config" or name in Settings.model_fields:
                variables[name] = value
            elif suggestion := _suggestion(name):
                raise InvalidInputError(f"unknown setting {variable}{suggestion}")
            else:  # Far from any setting, so probably meant for a script around us.
                log.warning("%s is not a setting, and is ignored", variable)
    return variables


def _read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise InvalidInputError(f"cannot read {path}: {error.strerror}") from error
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}: {error}") from error


def _read_file(path: Path) -> dict[str, Any]:
    try:
        values = _snake_keys(tomllib.loads(_read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InvalidInputError(f"{path} is not valid TOML: {error}") from error
    tables = values.get("models", {})
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
        raise InvalidInputError(f"{path}: give each model a [models.NAME] table with a source")
    values["models"] = {name: _snake_keys(table) for name, table in tables.items()}
    for name, table in tables.items():
        tabled = (key for key, value in table.items() if isinstance(value, dict) and key != "glossary")
        if inner := next(tabled, None):
            raise InvalidInputError(f'{path}: quote a name with a dot, as [models."{name}.{inner}"]')
    for table in (values, *values["models"].values()):
        for key in PATHS:
            if isinstance(table.get(key), str):
                beside = path.parent / Path(table[key]).expanduser()
                # A source that is no path here is a hub id or a bundled name.
                table[key] = (
                    str(beside) if key not in ("source", "tokenizer") or beside.exists() else table[key]
                )
    return values


def _snake_keys(table: dict[str, Any]) -> dict[str, Any]:
    renamed = {}
    for key, value in table.items():
        name = key.replace("-", "_")
        if name in renamed:
            raise InvalidInputError(f"{name} is set twice, once with hyphens")
        field = Settings.model_fields.get(name)
        # pydantic would read `true` as 1.
        if isinstance(value, bool) and field and field.annotation is not bool:
            raise InvalidInputError(f"setting {name}: give a number or a string, not true or false")
        renamed[name] = value
    return renamed


def _name_models(arguments: Sequence[str]) -> dict[str, str]:
    sources: dict[str, str] = {}
    for argument in arguments:
        name, _, source = argument.partition("=")
        is_path = os.path.exists(argument) and not os.path.exists(source)  # noqa: PTH110
        if not source or "/" in name or is_path:  # A folder may be called lr=0.1.
            name, source = _default_name(argument), argument
        if name in sources:
            raise InvalidInputError(f"two models are called {name}: name them, as NAME=MODEL")
        sources[name] = source
    return sources


def _default_name(source: str) -> str:
    """The path's last part, in ASCII if that leaves a name. Of a URL, which may hold a key, the host."""
    if url := re.match(r"https?://(?:[^/?#]*@)?([^/?#]*)", source, re.IGNORECASE):
        source = url[1]
    folder = unicodedata.normalize("NFC", Path(os.path.abspath(source.partition("@")[0])).name)  # noqa: PTH100
    plain = re.sub(r"[^\w.-]+", "-", folder, flags=re.ASCII)
    return plain if MODEL_NAME.fullmatch(plain) else re.sub(r"[^\w.-]+", "-", folder).strip(".-") or "model"


def _explain(error: ValidationError) -> str:
    # A misspelt key also leaves the right one missing, and says more.
    problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"unknown setting {name}{_suggestion(str(problem['loc'][-1]))}"
    given = "" if problem["type"] == "missing" or name == "api_key" else f" (got {problem['input']!r})"
    return f"setting {name}: {problem['msg']}{given}"


def _suggestion(name: str) -> str:
    if name in Settings.model_fields:
        return ": it applies to the whole server, so put it above the tables"
    close = difflib.get_close_matches(name, [*Settings.model_fields, "source"], n=1, cutoff=0.8)
    return f": did you mean {close[0]}?" if close else ""
