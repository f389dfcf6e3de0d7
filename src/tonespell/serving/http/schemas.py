"""The requests and responses of the JSON API. These classes and their docstrings become the OpenAPI schema."""

from typing import Annotated, Literal

from pydantic import Base64Bytes, BaseModel, ConfigDict, Field

from tonespell import edits
from tonespell.edits import EDIT_KINDS, Severity, edit_to_dict
from tonespell.project.findings import suggest_allowed_term
from tonespell.project.workspace import Overrides
from tonespell.serving.http.limits import MAX_TERM_CHARACTERS, MAX_TERMS, MAX_TEXTS
from tonespell.serving.http.responses import HttpError

Term = Annotated[str, Field(min_length=1, max_length=200)]
#: Not every Python codec: some are no character encodings, or take quadratic time.
type Encoding = Literal["utf-8", "utf-16-le", "utf-16-be", "gb18030", "cp950", "big5hkscs", "cp1258", "cp1252"]
Languages = Annotated[list[str], Field(description="The codes of the languages that were recognized and checked.")]


class RequestOptions(BaseModel):
    """The checker options that a request may set. An omitted one keeps the server's value."""

    model_config = ConfigDict(extra="forbid")

    language: Literal["auto", "zh", "vi"] | None = None
    source: Literal["typing", "ocr", "speech"] | None = Field(None, description="The source of the errors.")
    threshold: float | None = Field(None, ge=0, le=1, description="The minimum confidence of an edit.")
    allow: tuple[Term, ...] = Field((), max_length=MAX_TERMS, description="Terms to allow, besides the server's.")
    ignore: tuple[str, ...] | None = Field(None, description=f"Edit kinds to skip: {', '.join(EDIT_KINDS)}.")

    def to_overrides(self) -> Overrides:
        if sum(map(len, self.allow)) > MAX_TERM_CHARACTERS:
            raise HttpError(413, f"the allowed terms have more than {MAX_TERM_CHARACTERS:,} characters")
        return tuple(self.model_dump(include=set(RequestOptions.model_fields), exclude_defaults=True).items())


class CheckRequest(RequestOptions):
    text: str
    detect_languages: bool = Field(False, description="Whether the response includes `languages`.")
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "他每天早上都去公圆跑步。"}]})


class CheckManyRequest(RequestOptions):
    texts: list[str] = Field(max_length=MAX_TEXTS)
    model_config = ConfigDict(json_schema_extra={"examples": [{"texts": ["我以经到了。", "Cảm ơn bạn đã chia sẽ."]}]})


class FileOptions(BaseModel):
    name: str = Field(description="The file's name, whose extension selects the format.")
    encoding: Encoding | None = Field(None, description="The encoding of a text file. By default it is detected.")


class FixRequest(RequestOptions, FileOptions):
    pass


class TermRequest(BaseModel):
    term: Term


class AcceptedEdit(BaseModel):
    start: int = Field(ge=0, description="In code points, like end.")
    end: int
    original: str
    replacement: str
    confidence: float = Field(ge=0, le=1)
    kind: str
    alternatives: tuple[str, ...]

    def to_edit(self) -> edits.Edit:
        return edits.Edit(**dict(self))


class ApplyEditsRequest(FileOptions):
    model_config = ConfigDict(extra="forbid")

    content: Base64Bytes = Field(description="The file's bytes, in base64.")
    edits: list[AcceptedEdit] = Field(description="Edits from /api/check-file. A replacement may be an alternative.")


class Edit(AcceptedEdit):
    severity: Severity
    term: str = Field(description="The term to add to `allow` to suppress this edit.")


class FileEdit(Edit):
    location: str = Field(description='Such as "page 3", for a format whose lines do not locate an edit.')
    unsafe_reason: str | None = Field(description="Why the edit cannot be applied, if it could damage the file.")


class CheckResponse(BaseModel):
    corrected: str
    edits: list[Edit]
    languages: Languages = []


class CheckManyResponse(BaseModel):
    results: list[CheckResponse]


class CheckFileResponse(BaseModel):
    text: str = Field(description="The file's prose, without markup. The offsets of the edits refer to it.")
    edits: list[FileEdit]
    languages: Languages
    is_binary: bool = Field(description="Whether the format is binary, so that `encoding` does not apply.")
    is_annotated: bool = Field(description="Whether edits are highlighted instead of applied, as in a PDF.")
    warning: str = Field(description="Describes a part of the file that could not be checked.")


class DictionaryResponse(BaseModel):
    terms: list[str]


def serialize_edit(text: str, edit: edits.Edit) -> dict[str, object]:
    """Return the JSON of `Edit`. Building the model would take longer than a cached check."""
    return edit_to_dict(edit) | {"term": suggest_allowed_term(text, edit)}
