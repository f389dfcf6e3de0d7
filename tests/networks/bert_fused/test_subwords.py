import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.networks.bert_fused.corpus import LINES, VI
from tonespell.inference.vocabulary import SPECIAL_TOKENS, Vocabulary
from tonespell.networks.bert_fused.subword_decoding import DecodedSubword, merge_subwords, split_spans
from tonespell.networks.bert_fused.subwords import SubwordTokenizer, learn_subwords

TOKENIZER = SubwordTokenizer(Vocabulary(VI, learn_subwords(LINES, 200), []))


def test_a_known_word_is_one_subword_and_keeps_its_case():
    assert TOKENIZER.decode_ids(TOKENIZER.encode_text("Sinh viên đi."), "") == [" Sinh", " viên", " đi", "."]


@given(st.lists(st.text() | st.sampled_from([*LINES, *SPECIAL_TOKENS])).map("".join))
def test_decoding_restores_any_text_but_for_its_whitespace(text):
    assert "".join(TOKENIZER.decode_ids(TOKENIZER.encode_text(text), text)).strip() == " ".join(text.split())


@given(st.integers(0, 100), st.integers(1, 30))
def test_spans_partition_the_words_evenly(word_count, max_words):
    words = list(map(str, range(word_count)))
    spans = [span.split() for span in split_spans(" ".join(words), max_words)]
    assert [word for span in spans for word in span] == words
    assert (len(spans) - 1) * max_words < word_count
    assert all(max(map(len, spans)) - 1 <= len(span) <= max_words for span in spans)


def test_a_tokens_probability_is_the_product_of_its_subwords():
    subwords = [DecodedSubword(*item) for item in ((" Đi", 0.9), (" ", 0.1), ("h", 0.5), ("ọc", 0.8), (".", 1.0))]
    expected = [("đi", {"đi": 0.9}), ("học", {"học": pytest.approx(0.4)}), (".", {".": 1.0})]
    assert list(merge_subwords(VI, subwords)) == expected
