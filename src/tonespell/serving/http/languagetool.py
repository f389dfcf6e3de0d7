"""LanguageTool's HTTP protocol, so that its add-ons and clients can check Chinese and Vietnamese."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import version
from typing import Any
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse

from tonespell.edits import EDIT_KINDS, Edit, remove_overlaps
from tonespell.formats.prose import Prose, UnsafeEdit
from tonespell.formats.segments import TextSegment, keep_unescaped
from tonespell.languages import LANGUAGES
from tonespell.project.findings import locate_findings
from tonespell.serving.cancellation import raise_if_cancelled
from tonespell.serving.http.responses import HttpError, JsonResponse
from tonespell.serving.http.service import Service, offload_if_large
from tonespell.text.offsets import OffsetMap
from tonespell.text.segmentation import split_sentences

_LANGUAGE_NAMES = {
    "zh-CN": "Chinese",
    "zh-TW": "Chinese (Taiwan)",
    "zh-HK": "Chinese (Hong Kong)",
    "vi-VN": "Vietnamese",
}
_DEFAULT_TAGS = {"zh": "zh-CN", "vi": "vi-VN"}
_SOFTWARE = {"name": "tonespell", "version": version("tonespell"), "apiVersion": 1, "premium": False, "status": ""}
#: The protocol has no severity. A match's type selects the colour of its underline: red, yellow or blue.
_MATCH_TYPES = {"error": "UnknownWord", "warning": "Other", "info": "Hint"}
_MAX_PARAMETERS = 100
_CONTEXT_CHARACTERS = 40
#: On each side of a match. Text without punctuation is one sentence, which every match would otherwise repeat.
_MAX_SENTENCE_CONTEXT_CHARACTERS = 500
_DETECTION_SAMPLE_CHARACTERS = 5_000


def create_router(service: Service) -> APIRouter:
    router = APIRouter(prefix="/v2", include_in_schema=False)

    @router.get("/languages")
    async def list_languages() -> Response:
        return JsonResponse([{"name": name, "code": tag[:2], "longCode": tag} for tag, name in _LANGUAGE_NAMES.items()])

    @router.get("/healthcheck")
    async def get_health() -> Response:
        return PlainTextResponse("OK")

    @router.get("/maxtextlength")
    async def get_max_text_length() -> Response:
        return PlainTextResponse(str(service.limits.max_characters))

    @router.api_route("/check", methods=["GET", "POST"])
    async def check_text(request: Request) -> Response:
        body = await request.body()
        form = _parse_form(request.scope["query_string"]) | await offload_if_large(len(body), lambda: _parse_form(body))
        if not service.access.is_authorized(request.headers, form.get("apiKey", "")):
            raise HttpError(401, "'apiKey' is missing or invalid. Many clients send it only if a user name is set too")
        tag = form.get("language", "")
        language = tag.replace("_", "-").partition("-")[0].lower()
        if language not in ("auto", *LANGUAGES):
            raise HttpError(400, f"'language' must be auto or one of {', '.join(_LANGUAGE_NAMES)}")
        text, prose, text_mask = await offload_if_large(len(form.get("data", "")), lambda: _extract_text(form))
        enabled_kinds = _select_enabled_kinds(form)
        [result] = await service.check_texts([prose.text], () if language == "auto" else (("language", language),))

        def build_response() -> Response:
            located = (prose.locate_edit(edit) for edit in result.edits if edit.kind in enabled_kinds)
            # An unsafe edit within an interpretAs value, such as inline code, is not an error in the user's prose.
            edits = (
                edit for edit in located if not isinstance(edit, UnsafeEdit) or any(text_mask[edit.start : edit.end])
            )
            content = {
                "software": _SOFTWARE,
                "warnings": {"incompleteResults": False},
                "language": _describe_language(tag, language, prose.text),
                "matches": list(_build_matches(text, remove_overlaps(edits))),
            }
            return JsonResponse(content)

        return await offload_if_large(len(text), build_response)

    return router


def _parse_form(data: bytes) -> dict[str, str]:
    """Ignores Content-Type, which some clients omit."""
    try:
        return dict(parse_qsl(data.decode(), True, errors="strict", max_num_fields=_MAX_PARAMETERS))
    except ValueError:
        raise HttpError(400, f"expected a form in UTF-8, with at most {_MAX_PARAMETERS} parameters") from None


def _extract_text(form: Mapping[str, str]) -> tuple[str, Prose, bytearray]:
    """Return the text that offsets refer to, including markup; its prose; and a mask that is 0 for markup."""
    if ("text" in form) == ("data" in form):
        raise HttpError(400, "exactly one of 'text' and 'data' is required")
    sources, segments, text_mask = [], [], bytearray()
    try:
        data = json.loads(form["data"]) if "data" in form else {"text": form["text"]}
        for item in data.get("annotation", [data]):
            is_text = "text" in item
            # Adding "" raises TypeError for any JSON value but a string.
            sources.append(source := item["text" if is_text else "markup"] + "")
            plain_text = source if is_text else (item.get("interpretAs") or "") + ""
            start = len(text_mask)
            segments.append(TextSegment(start, start + len(source), plain_text, keep_unescaped if is_text else None))
            text_mask += bytes([is_text]) * len(source)
    except ValueError, KeyError, TypeError, AttributeError, RecursionError:
        raise HttpError(400, "'data' must be JSON with 'text', or an 'annotation' of text and markup") from None
    text = "".join(sources)
    return text, Prose(text, segments), text_mask


def _build_rule(kind: str) -> dict[str, Any]:
    is_style = kind in ("style", "dictionary")
    return {
        "id": f"TONESPELL_{kind.upper()}",
        "description": f"Spelling: {kind}",
        "issueType": "style" if is_style else "misspelling",
        "category": {"id": "STYLE", "name": "Style"} if is_style else {"id": "TYPOS", "name": "Possible Typo"},
    }


_RULES = {kind: _build_rule(kind) for kind in EDIT_KINDS}


def _select_enabled_kinds(form: Mapping[str, str]) -> set[str]:
    """Apply the rule and category parameters of `form` to the edit kinds."""

    def find_kinds(parameter: str) -> set[str]:
        ids, by_category = {item.strip() for item in form.get(parameter, "").split(",")}, "Categories" in parameter
        return {kind for kind, rule in _RULES.items() if (rule["category"] if by_category else rule)["id"] in ids}

    enabled, disabled = find_kinds("enabledRules"), find_kinds("disabledRules")
    if form.get("enabledOnly", "").lower() in ("true", "yes"):
        if not (form.get("enabledRules") or form.get("enabledCategories")):
            raise HttpError(400, "'enabledOnly' requires 'enabledRules' or 'enabledCategories'")
        return (enabled | find_kinds("enabledCategories")) - disabled
    return (set(EDIT_KINDS) - find_kinds("disabledCategories") | enabled) - disabled


def _describe_language(requested_tag: str, requested_code: str, text: str) -> dict[str, Any]:
    character_counts, sample = dict.fromkeys(LANGUAGES, 0), text[:_DETECTION_SAMPLE_CHARACTERS]
    for _, sentence in split_sentences(sample):
        for code, language in LANGUAGES.items():
            if language.contains_script(sentence) and language.matches_language(sentence):
                character_counts[code] += len(sentence)
    detected_code = max(character_counts, key=lambda code: (character_counts[code], code == requested_code))
    detected_tag, confidence = _DEFAULT_TAGS[detected_code], character_counts[detected_code] / max(1, len(sample))
    detected = {"name": _LANGUAGE_NAMES[detected_tag], "code": detected_tag, "confidence": confidence}
    tag = requested_tag if requested_tag in _LANGUAGE_NAMES else _DEFAULT_TAGS.get(requested_code, detected_tag)
    return {"name": _LANGUAGE_NAMES[tag], "code": tag, "detectedLanguage": detected}


def _build_matches(text: str, edits: Iterable[Edit]) -> Iterator[dict[str, Any]]:
    to_utf16 = OffsetMap(text, "utf-16").to_code_units
    boundaries = [0, *(start for start, _ in split_sentences(text)), len(text)]
    for finding in locate_findings(text, edits):
        raise_if_cancelled()
        edit = finding.underlined
        start, end, next_index = edit.start, edit.end, bisect_right(boundaries, edit.start, hi=len(boundaries) - 1)
        context_start, length = max(0, start - _CONTEXT_CHARACTERS), to_utf16(end) - to_utf16(start)
        context = text[context_start : end + _CONTEXT_CHARACTERS].replace("\n", " ").replace("\r", " ")
        sentence_start = max(boundaries[next_index - 1], start - _MAX_SENTENCE_CONTEXT_CHARACTERS)
        sentence_end = min(boundaries[next_index], end + _MAX_SENTENCE_CONTEXT_CHARACTERS)
        replacements = () if isinstance(edit, UnsafeEdit) else edit.suggestions
        yield {
            "message": f"Possible spelling mistake: {finding.message}",
            "shortMessage": "Spelling mistake",
            "offset": to_utf16(start),
            "length": length,
            "replacements": [{"value": value} for value in replacements],
            "context": {"text": context, "offset": to_utf16(start) - to_utf16(context_start), "length": length},
            "sentence": text[sentence_start:sentence_end].strip(),
            "type": {"typeName": _MATCH_TYPES[edit.severity]},
            "rule": _RULES[edit.kind] | {"confidence": edit.confidence},
            "ignoreForIncompleteSentence": False,
            "contextForSureMatch": 0,
        }
