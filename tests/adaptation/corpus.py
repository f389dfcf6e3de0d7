"""A small domain corpus with a term, an abbreviation and a habitual misspelling."""

from itertools import product

from tests.conftest import FORMAT_1
from tonespell.io.pairs import Pair
from tonespell.languages import LANGUAGES

VI, ZH = LANGUAGES["vi"], LANGUAGES["zh"]
STORED = FORMAT_1 / "adapted"
SUBJECTS = ["Kỹ thuật viên", "Nhân viên kho", "Tổ bảo trì", "Ca đêm", "Đội lắp ráp", "Người vận hành"]
VERBS = ["đã kiểm tra", "sẽ thay", "cần lau sạch", "vừa tháo", "phải ghi lại số hiệu của"]
OBJECTS = ["bộ sử lý Kovo", "băng tải chính", "hộp giảm tốc", "tủ điện phụ", "máy nén khí"]
ADVERBIALS = ["trước khi bàn giao.", "vào sáng mai."]
LINES = [" ".join(parts) for parts in product(SUBJECTS, VERBS, OBJECTS, ADVERBIALS)]
PAIRS = [Pair(line.replace("bàn giao", "bg").replace("sáng mai", "sáng maj"), line) for line in LINES[::3]]
ABBREVIATED, EXPANDED = "Anh ấy ký tên trước khi bg.", "Anh ấy ký tên trước khi bàn giao."
TERM_SENTENCE = "Hôm qua chúng tôi mua một cái bộ sử lý Kovo."


def write_corpus(directory):
    (directory / "manual.md").write_text("\n\n".join(LINES), encoding="utf-8")
    (directory / "pairs.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in PAIRS), encoding="utf-8")
