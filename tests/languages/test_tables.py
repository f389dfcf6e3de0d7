from tonespell.languages.ngrams import GLYPH_SIMILARITY_TABLE, get_counts_path
from tonespell.languages.tables import load_table
from tonespell.languages.vietnamese.syllable import load_syllable_counts
from tools import chinese_characters, glyph_similarity, vietnamese_tables


def test_the_character_table_matches_its_builder(data):
    assert chinese_characters.build_table(data) == load_table("chinese", "characters")


def test_the_glyph_similarity_table_matches_its_builder():
    assert glyph_similarity.build_table() == get_counts_path("zh", GLYPH_SIMILARITY_TABLE).read_bytes()


def test_the_collocation_table_matches_its_builder(data):
    table = vietnamese_tables.build_collocations(data / "vi", load_syllable_counts())
    assert table == load_table("vietnamese", "collocations")


def test_the_derived_syllable_tables_match_their_builder():
    tables = vietnamese_tables.derive_syllable_tables(load_syllable_counts())
    assert tables == {name: load_table("vietnamese", name) for name in ("syllable_parts", "tone_last_spellings")}
