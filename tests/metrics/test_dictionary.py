import pickle
import random

import pytest

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.pair import Output
from evaluation_server.matching.dictionary import UserDictionary
from evaluation_server.matching.han import cutter
from tests.support.scoring import Scorer

WORDS = "青岚云栖茶\n雾岭红茶 2000 nz\n杭研 0\n"


@pytest.fixture
def load(tmp_path):
    def write_and_load(content):
        (tmp_path / "words.txt").write_bytes(content.encode() if isinstance(content, str) else content)
        return UserDictionary.load(tmp_path / "words.txt")

    return write_and_load


def test_words_change_the_cut_for_that_dictionary_alone(load, capfd):
    dictionary = pickle.loads(pickle.dumps(load(WORDS)))
    assert cutter(dictionary)("青岚云栖茶和雾岭红茶") == ["青岚云栖茶", "和", "雾岭红茶"]
    assert cutter(dictionary)("网易杭研大厦") == ["网易", "杭", "研", "大厦"]
    assert cutter(None)("网易杭研大厦") == ["网易", "杭研", "大厦"]

    pair = Question("q", references=("雾岭红茶",)), Output("红茶")
    assert Scorer(["rouge1"], dictionary).score(*pair).generation_metrics == {"rouge1": 0}
    assert Scorer(["rouge1"]).score(*pair).generation_metrics["rouge1"] > 0
    assert capfd.readouterr() == ("", "")

    import jieba

    assert (jieba.dt.initialized, jieba.dt.FREQ, jieba.finalseg.Force_Split_Words) == (False, {}, set())


@pytest.mark.parametrize(
    "content",
    [
        *(WORDS.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "gb18030")),
        ("\ufeff" + WORDS).encode("utf-16-be"),
        WORDS.replace("\n", "\r\n"),
        WORDS.replace("\n", "\r"),
        WORDS.replace(" ", "\t").rstrip(),
        WORDS.replace(" ", ","),
        "# 茶名\n\n 杭研\u3000０ \n雾岭红茶  2000\n青岚云栖茶\n青岚云栖茶 n\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_dictionary(load, content):
    clean, saved = load(WORDS), load(content)
    assert saved.words == clean.words == (("杭研", 0), ("雾岭红茶", 2000), ("青岚云栖茶", None))
    assert {saved} == {clean}


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
def test_short_lists_of_rare_words_are_decoded_rightly(load, encoding):
    rng = random.Random(0)
    for _ in range(150):
        words = {
            "".join(chr(rng.randint(0x4E00, 0x9FA5)) for _ in range(4)) for _ in range(rng.randint(1, 3))
        }
        assert {word for word, _ in load("\n".join(words).encode(encoding)).words} == words


def test_the_hash_follows_words_and_frequencies(load):
    assert len({load(text).hash for text in ("青岚", "青岚 5", "青岚\n云栖")}) == 3


def test_a_mixed_entry_keeps_its_han_parts_whole(load):
    assert load("云雀K2耳机 30 n\nT恤\nC++").words == (("云雀", None), ("耳机", None))


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"", "no Chinese word"),
        (b"alpha\nbeta\n", "no Chinese word"),
        (b"PK\3\4\0\0\xff\xfe\x80", "plain text"),
    ],
)
def test_a_bad_file_is_named(load, content, problem):
    with pytest.raises(InvalidInput, match=f"words.txt .*{problem}"):
        load(content)


@pytest.mark.parametrize("name", ["missing.txt", ""])
def test_an_unreadable_path_is_named(tmp_path, name):
    with pytest.raises(InvalidInput, match="Cannot read the user dictionary") as error:
        UserDictionary.load(tmp_path / name)
    assert str(tmp_path / name) in str(error.value)
