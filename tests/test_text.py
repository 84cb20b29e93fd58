import pytest

from tide_lab.errors import TideError
from tide_lab.exchange.opening import text_opener
from tide_lab.text import read_text

WESTERN = ["Café", "It’s £5", "€31,40", "“naïve” – yes", "Zoë Müller", "HÉLÈNE", "½ at 25°C", "São João"]
SAVED = [
    *((text, encoding) for text in WESTERN for encoding in ("utf-8", "cp1252")),
    *(("Café 茶", encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
    *(
        (text * 20, encoding)
        for text in ("Сколько стоит чайник? ", "كم ثمن الغلاية؟ ", "กาต้มน้ำราคาเท่าไร ", "Tea 🍵 ")
        for encoding in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")
    ),
    ("\x1b[31mfailed\x1b[0m", "utf-8"),
]


@pytest.mark.parametrize("rows_before", [0, 8000])
def test_both_readers_give_the_text_that_was_saved(tmp_path, rows_before):
    for text, encoding in SAVED:
        table = (
            "question,answer\n" + "How much is it?,It is $12 with the tax.\n" * rows_before + f"Hi,{text}\n"
        )
        (path := tmp_path / "t.csv").write_bytes(table.replace("\n", "\r\n").encode(encoding))
        with text_opener(path)() as file:
            assert file.read()[-60:] == read_text(path)[-60:] == table[-60:], encoding


def test_a_short_chinese_table_saved_as_gbk(tmp_path):
    (path := tmp_path / "t.csv").write_text(table := "q,a\n这把椅子多少钱？,四十元。\n", encoding="gbk")
    with text_opener(path)() as file:
        assert file.read() == read_text(path) == table


def test_an_image_is_refused(tmp_path):
    (path := tmp_path / "t.csv").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))
    for read in (read_text, text_opener):
        with pytest.raises(TideError, match="is not text"):
            read(path)
