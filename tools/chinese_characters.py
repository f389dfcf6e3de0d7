"""Build the table of Chinese characters: python -m tools.chinese_characters DATA"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

from pypinyin import Style, pinyin
from pypinyin.contrib.tone_convert import to_tone3
from pypinyin.phrases_dict import phrases_dict

from tools.tables import read_resource_lines, write_table


def build_table(data_directory: Path) -> dict[str, list[str]]:
    """Return the readings, components and four-corner code of each character."""
    resources = data_directory / "zh/resources"
    # Dictionaries list archaic readings too, so readings are counted in modern words.
    reading_counts: dict[str, Counter[str]] = defaultdict(Counter)
    for word, count, _ in map(str.split, read_resource_lines(resources / "jieba_dict.txt")):
        for character, readings in zip(word, phrases_dict.get(word, ()), strict=False):
            reading_counts[character][to_tone3(readings[0], neutral_tone_with_five=True)] += int(count)
    rows = (line.split("\t") for line in read_resource_lines(resources / "chaizi-jt.txt"))
    components = {row[0]: row[1].replace(" ", "").replace("□", "") for row in rows}
    four_corner_codes = json.loads((resources / "four_corner.json").read_text(encoding="utf-8"))
    table = {}
    for character in map(chr, range(0x4E00, 0x9FA6)):
        default = pinyin(character, style=Style.TONE3, neutral_tone_with_five=True, errors="ignore")
        counts = reading_counts[character]
        frequent_readings = [reading for reading, count in counts.most_common(3) if count > counts.total() / 200]
        readings = " ".join(dict.fromkeys((default[0] if default else []) + frequent_readings))
        table[character] = [readings, components.get(character, ""), four_corner_codes.get(character, "")[:4]]
    return table


if __name__ == "__main__":
    write_table("chinese", "characters", build_table(Path(sys.argv[1])))
