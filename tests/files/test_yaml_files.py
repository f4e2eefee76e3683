from dataclasses import dataclass

import pytest

from flocate import yaml_files
from flocate.errors import FlocateError


@dataclass(frozen=True)
class Settings:
    name: str = ""
    rate: float = 1.0
    port: int = 0
    track: bool = True


@pytest.fixture
def load(tmp_path):
    def run(text, encoding="utf-8"):
        (tmp_path / "a.yaml").write_bytes(text.encode(encoding))
        return yaml_files.load(tmp_path / "a.yaml", Settings)

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(load, encoding):
    assert load("name: Küche\r\ntrack: no\r\n", encoding) == Settings("Küche", track=False)


def test_numbers_mean_what_they_look_like(load):
    assert load("rate: 1e-5\nport: 010\nname: 12:30") == Settings("12:30", 1e-5, 10)


def test_an_empty_file_gives_the_defaults(load):
    assert load("# nothing yet\n") == Settings()


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(9))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(30))
REFUSED = {
    "unknown key 'nmae'": "nmae: a",
    "line 2: the key 'name' is given twice": "name: a\nname: b",
    "whole number at port": "port: many",
    "line 2.*not tabs": "name: a\n\tport: 1",
    "line 2.*no-break space": "name: a\nport:\xa01",
    "no settings": "- a\n- b",
    "python/object": "name: !!python/object/apply:os.getcwd []",
    "does not fit": "port: !!int x",
    "nested more than 20": "name: " + "[" * 5000,
    "10,000 values": LAUGHS,
    "an alias nests": CHAIN,
    "alias nests more": "name: &a [*a]",
    "256 KiB": "#" * 300_000,
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_bad_file_is_refused_in_one_line(load, words):
    with pytest.raises(FlocateError, match=words) as caught:
        load(REFUSED[words])
    assert "a.yaml" in str(caught.value)
    assert "\n" not in str(caught.value)
