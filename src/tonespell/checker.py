"""The whole pipeline, from texts to edits. `Checker.check_batch` runs its stages, which follow it in order."""

import dataclasses
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from hashlib import sha256
from itertools import chain, islice, tee
from typing import Any, NamedTuple

from tonespell.dictionary.exact import Dictionary
from tonespell.dictionary.fuzzy import FuzzyTermMatcher
from tonespell.edits import Edit, Result, exclude_spans
from tonespell.errors import TonespellError
from tonespell.inference.decoding import Decoder
from tonespell.inference.document import DocumentRescorer, compute_min_confidence
from tonespell.inference.model import WINDOW_SIZE, Corrector
from tonespell.inference.model_directory import BUNDLED_DIRECTORY, BUNDLED_NAMES
from tonespell.inference.stored_model import StoredModel
from tonespell.inference.streaming import predict_in_order
from tonespell.inference.vocabulary import TokenSequence, build_sequence
from tonespell.languages import LANGUAGES
from tonespell.languages.base import Language, WritingStyle
from tonespell.loading import load_model, open_stored_model
from tonespell.options import CheckerOptions
from tonespell.text.grouping import group_by_size
from tonespell.text.identifiers import mask_identifiers
from tonespell.text.segmentation import Tokens, Window, split_windows

#: Enough text to fill a batch of every sequence length, and little enough to hold in memory.
_MAX_GROUP_CHARACTERS, _WINDOW_BATCH_SIZE = 200_000, 1_500
_MISSPELLING_CONFIDENCE = 0.9

type ModelWrapper = Callable[[Corrector], Corrector]


class _SentenceWindow(NamedTuple):
    text_index: int
    style: WritingStyle
    #: Of the sentence in its text.
    offset: int
    sentence: str
    #: Of the whole sentence. `sequence` has only those in `window`.
    tokens: Tokens
    window: Window
    sequence: TokenSequence
    #: Whether the text has more than this window, by which its edits are rescored.
    has_context: bool

    @property
    def core_tokens(self) -> Tokens:
        return self.tokens[self.window.core_start : self.window.core_end]


class _TextEdits(NamedTuple):
    corrections: list[Edit]
    #: Edits of the kind "unknown", with their alternatives, which are lazy because most of the edits are superseded.
    non_words: dict[Edit, Iterable[str]]
    conversions: list[Edit]


class Checker:
    """Checks texts with one set of options. It is thread-safe, and loads a model when a text first needs it.

    Args:
        language: "zh", "vi", or "auto", which checks both and skips other languages.
        model: "default", "fast", or a model directory, which replaces the default model of its language.
        threshold: The minimum confidence of a reported edit, from 0 to 1. None uses the model's threshold.
        source: The error source, which determines the likely errors: "typing", "ocr" or "speech".
        allow: Terms that are never changed, and to which fuzzy matches are corrected.
        replace: Words that are always replaced, mapped to their replacements.
        threads: The number of inference threads. None uses every core.
        ignore: Edit kinds that are not reported.
        script: "simplified" or "traditional" converts all Chinese to that script. None follows the text.
        tone_style: "old" (hòa) or "new" (hoà) converts all Vietnamese to that style. None follows the text.

    Raises:
        TonespellError: An option is invalid, or `model` is not a model for `language`.
    """

    def __init__(
        self,
        language: str = CheckerOptions.language,
        model: str | os.PathLike[str] | Corrector = CheckerOptions.model,
        threshold: float | None = None,
        source: str = CheckerOptions.source,
        allow: Iterable[str] = (),
        replace: Mapping[str, str] | None = None,
        threads: int | None = None,
        *,
        ignore: Iterable[str] = (),
        script: str | None = None,
        tone_style: str | None = None,
    ) -> None:
        self._dictionary = Dictionary(allow, replace or {})
        terms, replacements = tuple(self._dictionary.terms), tuple((replace or {}).items())
        ignored_kinds = tuple(sorted({ignore} if isinstance(ignore, str) else set(ignore)))
        self._options = CheckerOptions(
            language, model, threshold, source, terms, replacements, threads, ignored_kinds, script, tone_style
        )
        if not isinstance(model, Corrector) and model not in BUNDLED_NAMES:  # A pickle may load in another directory.
            self._options = dataclasses.replace(self._options, model=os.path.abspath(model))
        self._style_names = {"zh": script, "vi": tone_style}
        self._models = _select_models(language, model)
        self._stored_models = [stored for stored in self._models.values() if isinstance(stored, StoredModel)]
        # A custom model has its own terms, or is being measured by itself, so the tables supplement only bundled ones.
        self._table_codes = {item.language for item in self._stored_models if item.path.parent == BUNDLED_DIRECTORY}
        self._term_matchers = {code: FuzzyTermMatcher(LANGUAGES[code], self._dictionary.terms) for code in self._models}
        #: Applied to a model before each use. The servers set it, to batch and cache inference across checks.
        self.model_wrapper: ModelWrapper | None = None

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle only the options. The receiving process loads the models again."""
        return _restore_checker, (self._options, self.compute_signature())

    def compute_signature(self) -> str:
        """Return a cache key for results: a digest of the options and of the stored models' content."""
        identities = [stored.get_identity() for stored in self._stored_models]
        return sha256(ascii((tuple(vars(self._options).items()), identities)).encode()).hexdigest()

    def check(self, text: str) -> Result:
        """Find the errors in `text`.

        Returns:
            The text and its edits, which are sorted and do not overlap.

        Raises:
            TonespellError: A model's files are damaged.
        """
        return self.check_batch([text])[0]

    def check_many(self, texts: Iterable[str]) -> Iterator[Result]:
        """Check many texts, with the same results and errors as `check`, but faster.

        Args:
            texts: Consumed lazily, one group of texts ahead of the results.

        Returns:
            An iterator with one result for each text, in order.
        """
        if isinstance(texts, str):
            raise TypeError("check_many expects an iterable of texts: for one text, call check")
        # The first group is one text, for low latency. Later groups are large, so that batches fill.
        groups = group_by_size(
            texts, lambda text: len(_validate_text(text)) + 1, _MAX_GROUP_CHARACTERS, first_size=1, growth=64
        )
        return (result for group in groups for result in self.check_batch(group))

    def detect_languages(self, text: str) -> list[str]:
        """Return the codes of the languages in which `check` finds at least one sentence of `text`."""
        masked_text, expected = mask_identifiers(_validate_text(text)), self._options.language != "auto"
        return [code for code in self._models if any(LANGUAGES[code].find_sentences(masked_text, expected=expected))]

    def check_batch(self, texts: Sequence[str]) -> list[Result]:
        """Check `texts` as one group, for callers that do their own grouping."""
        masked_texts = [mask_identifiers(_validate_text(text)) for text in texts]
        all_edits = [_TextEdits([], {}, []) for _ in texts]
        for code in self._models:
            rescorers = defaultdict[int, DocumentRescorer](partial(DocumentRescorer, LANGUAGES[code]))
            all_windows = self._segment_texts(masked_texts, LANGUAGES[code])
            for first_window in all_windows:  # A batch is lazy, so that segmentation overlaps inference.
                windows = chain([first_window], islice(all_windows, _WINDOW_BATCH_SIZE - 1))
                for window, edits in self._predict_edits(windows, self._get_model(code)):
                    text_edits = all_edits[window.text_index]
                    if window.has_context:
                        rescorers[window.text_index].add_sentence(window.core_tokens, edits, window.offset)
                    else:
                        text_edits.corrections.extend(edits)
                    if window.window.core_start == 0:  # Once for each sentence.
                        self._add_misspellings(window, code, text_edits)
                        text_edits.conversions.extend(self._find_style_edits(window))
            for text_index, rescorer in rescorers.items():
                threshold = self._get_threshold(self._get_model(code))
                all_edits[text_index].corrections.extend(rescorer.rescore_edits(threshold))
        return list(map(self._merge_edits, texts, all_edits, strict=True))

    def _segment_texts(self, texts: Sequence[str], language: Language) -> Iterator[_SentenceWindow]:
        """Stage 1: find the sentences in `language`, tokenize them, and split long ones into overlapping windows."""
        for text_index, text in enumerate(texts):
            style, stripped = language.infer_style(text, self._style_names[language.code]), text.strip()
            for offset, sentence in language.find_sentences(text, expected=self._options.language != "auto"):
                tokens = language.tokenize(sentence)
                # OCR and speech recognition repeat their errors, so there a recurrence is no evidence.
                has_context = self._options.source == "typing" and (
                    len(tokens) > WINDOW_SIZE or stripped not in sentence
                )
                for window in split_windows(len(tokens), WINDOW_SIZE):
                    sequence = build_sequence(tokens[window.start : window.end], self._options.source)
                    yield _SentenceWindow(text_index, style, offset, sentence, tokens, window, sequence, has_context)

    def _predict_edits(
        self, windows: Iterable[_SentenceWindow], model: Corrector
    ) -> Iterator[tuple[_SentenceWindow, list[Edit]]]:
        """Stage 2: run the model, decode its predictions, and match allowed terms. Yields every window, in order."""
        language, source, terms = model.vocabulary.language, self._options.source, self._options.allow
        threshold = self._get_threshold(model)
        min_confidences = threshold, compute_min_confidence(threshold)  # Indexed by `has_context`.
        min_probabilities = [model.settings.compute_min_probability(source, value) for value in min_confidences]
        windows, lookahead = tee(windows)
        all_predictions = predict_in_order(model, (window.sequence for window in lookahead))
        for sentence_window, predictions in zip(windows, all_predictions, strict=True):
            _, style, offset, sentence, tokens, window, _, has_context = sentence_window
            if not predictions and not terms:
                yield sentence_window, []
                continue
            if window.start:
                predictions = [item._replace(position=window.start + item.position) for item in predictions]
            decoder = Decoder(language, model.settings, source, style, sentence, tokens)
            edits = list(decoder.decode(predictions, min_probabilities[has_context], offset))
            if len(tokens) > WINDOW_SIZE:  # Windows overlap, so an edit belongs to the one in whose core it starts.
                start = tokens[window.core_start].start if window.core_start else 0
                end = tokens[window.core_end].start if window.core_end < len(tokens) else len(sentence) + 1
                edits = [edit for edit in edits if start <= edit.start - offset < end]
            if language.code in self._table_codes:
                edits = [
                    edit
                    for edit in edits
                    if not language.creates_non_word(sentence, edit.start - offset, edit.end - offset, edit.replacement)
                ]
            if terms:
                edits = self._term_matchers[language.code].apply_to_edits(edits, decoder, window, offset)
            yield sentence_window, [edit for edit in edits if edit.confidence >= min_confidences[has_context]]

    def _add_misspellings(self, window: _SentenceWindow, code: str, text_edits: _TextEdits) -> None:
        """Stage 3: add the misspellings that tables identify in the window's sentence."""
        if code not in self._table_codes or (self._options.threshold or 0) > _MISSPELLING_CONFIDENCE:
            return
        _, style, offset, sentence, tokens, *_ = window
        for start, end, text, kind, alternatives in LANGUAGES[code].find_misspellings(sentence, tokens, style):
            edit = Edit(offset + start, offset + end, sentence[start:end], text, _MISSPELLING_CONFIDENCE, kind)
            if kind == "unknown":
                text_edits.non_words[edit] = alternatives
            else:
                text_edits.corrections.append(edit)

    def _find_style_edits(self, window: _SentenceWindow) -> Iterator[Edit]:
        """Stage 4: convert whole tokens of the window's sentence to the `script` or the `tone_style`."""
        if any(self._style_names.values()):
            _, style, offset, sentence, tokens, *_ = window
            token_spans = {(start, end) for start, end, _ in tokens}
            for start, end, replacement in style.find_style_violations(sentence):
                if (start, end) in token_spans:
                    yield Edit(offset + start, offset + end, sentence[start:end], replacement, 1.0, "style")

    def _merge_edits(self, text: str, text_edits: _TextEdits) -> Result:
        """Stage 5: resolve overlaps. The dictionary wins, then a correction, which already applies the style."""
        (edits, non_words, style_edits), ignored_kinds = text_edits, self._options.ignore
        if non_words:  # Any correction supersedes one.
            remaining = exclude_spans(((edit.start, edit.end) for edit in edits), non_words)
            edits += (dataclasses.replace(edit, alternatives=tuple(non_words[edit])) for edit in remaining)
        edits = [edit for edit in edits if edit.kind not in ignored_kinds]
        if style_edits:
            edits += exclude_spans(((edit.start, max(edit.end, edit.start + 1)) for edit in edits), style_edits)
        edits = self._dictionary.apply_to_edits(text, edits)
        return Result(text, tuple(edit for edit in edits if edit.kind not in ignored_kinds))

    def _get_threshold(self, model: Corrector) -> float:
        return model.settings.threshold if self._options.threshold is None else self._options.threshold

    def _get_model(self, code: str) -> Corrector:
        model = self._models[code]
        if isinstance(model, StoredModel):
            model = self._models[code] = load_model(model, self._options.threads)
        return self.model_wrapper(model) if self.model_wrapper else model


def _select_models(language: str, model: str | os.PathLike[str] | Corrector) -> dict[str, Corrector | StoredModel]:
    """Return the model for each language code to check. Only manifests are read."""
    codes = list(LANGUAGES) if language == "auto" else [language]
    if isinstance(model, str) and model in BUNDLED_NAMES:
        return {code: open_stored_model(model, code) for code in codes}
    custom = model if isinstance(model, Corrector) else open_stored_model(model, language)
    custom_code = custom.language if isinstance(custom, StoredModel) else custom.vocabulary.language.code
    if custom_code not in codes:
        raise TonespellError(f"the model is for the language {custom_code}, not {language}")
    return {code: custom if code == custom_code else open_stored_model("default", code) for code in codes}


@lru_cache(maxsize=4)
def _restore_checker(options: CheckerOptions, _signature: str) -> Checker:
    """Cached because a process pool unpickles the checker for every task, and its models should load once."""
    arguments: dict[str, Any] = vars(options) | {"replace": dict(options.replace)}
    return Checker(**arguments)


def _validate_text(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"a text must be a str, not {type(text).__name__}")
    return text


@cache
def _get_default_checker() -> Checker:
    return Checker()


def check(text: str) -> Result:
    """Find the errors in `text`: `Checker.check` with the default options."""
    return _get_default_checker().check(text)


def correct(text: str) -> str:
    """Return `text` with its errors corrected, using the default options."""
    return check(text).corrected
