import gzip
import subprocess
import sys

import pytest

from hierviz.errors import InputError
from hierviz.io.text import encoding_of, naming_file, read_json, read_text

TEXT = "parent,child\nété,Grünfink\nété,œillet\n"


@pytest.fixture
def saved(tmp_path):
    def save(data):
        path = tmp_path / "a.txt"
        path.write_bytes(data)
        return path

    return save


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be", "cp1252"]
)
def test_encodings_and_line_ends(saved, encoding, line_end):
    assert read_text(saved(TEXT.replace("\n", line_end).encode(encoding))) == TEXT


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("животные,птицы\nптицы,сова обыкновенная\nптицы,воробей домовый\nживотные,речные рыбы\n", "cp1251"),
        ("สัตว์,นก\nสัตว์,ปลา\nนก,นกฮูก\nนก,นกกระจอก\nปลา,ปลาทอง\n", "cp874"),
    ],
)
def test_a_legacy_encoding_of_another_script(saved, text, encoding):
    assert read_text(saved(text.encode(encoding))) == text


def test_a_few_accents_among_codes_are_western(saved):
    text = (
        "".join(f"{n * 7919:024x},Shop {n}\n" for n in range(300))
        + "1,Café\n2,Provençal\n3,Pet Café\n4,Kokoreç\n"
    )
    assert read_text(saved(text.encode("cp1252"))) == text


def test_marks_left_by_joining_files(saved):
    assert read_text(saved(TEXT.encode("utf-8-sig") * 2 + b"\x1a")) == TEXT * 2


def test_gzip_is_known_by_content(saved):
    path = saved(gzip.compress(TEXT.encode()))
    assert read_text(path) == TEXT


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("plain", [0, 131_071, 300_000])
def test_the_first_accent_may_come_anywhere(saved, encoding, plain):
    text = "a" * plain + TEXT[13:] * 3
    assert read_text(saved(text.encode(encoding))) == text


def test_plain_ascii_is_unicode(saved):
    assert encoding_of(saved(b"parent,child\nn1,n2\n")) == "utf-8"


@pytest.mark.parametrize(("data", "value"), [(b' {"a": [1]}\n', {"a": [1]}), (b"[1]\n\n[2]\n", [[1], [2]])])
def test_json_and_json_lines(saved, data, value):
    assert read_json(saved(data)) == value


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (gzip.compress(TEXT.encode())[:-9], "damaged or cut short"),
        (b"a\nb\x01c\n", "line 2 has the control character"),
        (TEXT.encode() * 9000 + b"\x81\x8d", "Save it as UTF-8"),
        (b" \n", "empty"),
        (b'{"a": 1,\n}', r"broken at line \d"),
        (b"[" * 100_000, "nested more deeply"),
        (b"1" * 10_000, "thousands of digits"),
    ],
    ids=["gzip", "control", "encoding", "empty", "broken", "deep", "digits"],
)
def test_refusals_name_the_file_and_the_cause(saved, data, message):
    with pytest.raises(InputError, match=rf"^a\.txt: .*{message}"):
        read_json(saved(data))


def test_a_folder_and_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="This is a folder"):
        read_text(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        read_text(tmp_path / "absent")


def test_the_file_is_named_once():
    with (
        pytest.raises(InputError, match=r"^a\.txt: Wrong\.$"),
        naming_file("x/a.txt"),
        naming_file("x/a.txt"),
    ):
        raise InputError("Wrong.")


def test_reading_a_hierarchy_needs_no_torch(saved, pytestconfig):
    code = "import sys, hierviz; print(len(hierviz.load_hierarchy(sys.argv[1])), 'torch' in sys.modules)"
    command = [sys.executable, "-c", code, saved(TEXT.encode())]
    assert subprocess.check_output(command, text=True, cwd=pytestconfig.rootpath).split() == ["3", "False"]
