"""The text on which the encoder-decoders are tested."""

from tonespell.languages import LANGUAGES

VI = LANGUAGES["vi"]
LINES = ["Sinh viên đang đi học.", "Cảm ơn bạn đã chia sẻ kinh nghiệm này.", "Tôi không biết."]
WORDS = sorted({token for line in LINES for token in VI.tokenize(line).normalized})
