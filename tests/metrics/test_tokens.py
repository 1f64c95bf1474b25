import json
import random
import string

import pytest

from evaluation_server.matching import tokens
from evaluation_server.matching.han import HAN_RUN, cutter
from evaluation_server.matching.reasoning import without_reasoning
from evaluation_server.matching.tokens import Tokenizer
from evaluation_server.support import caching


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't, don’t", "don ' t , don ' t"),
        (
            "well-known COVID-19 3-5 5%-10% 1990--1995",
            "well - known covid - 19 3 - 5 5 % - 10 % 1990 - - 1995",
        ),
        ("-5 (−5) x=-0.5 - 5 -x", "-5 ( -5 ) x = -0.5 - 5 - x"),
        ("3.14. 1,000,000.5 1,2 1,2345 v1.2.3 p<.05", "3.14 1,000,000.5 1 , 2 1 , 2345 v1.2.3 p < .05"),
        ("The U.S. won.5 left", "the u s won 5 left"),
        ("$5 C++ 20℃ a_b `x`", "$ 5 c + + 20 ° c a _ b ` x `"),
        ("圆周率是3.14，气温-5度", "圆周率 是 3.14 , 气温 -5 度"),
        ("1990年-1995年结束.5个", "1990 年 - 1995 年 结束 5 个"),
        ("$1,000.50 at -5°", "$ 1,000.50 at -5 °"),
        ("用iPhone15拍照", "用 iphone15 拍照"),
        ("ＡＢＣ　１２．５！ﬁ Straße", "abc 12.5 fi strasse"),
        ("\ufeffco\u00adop\u200be\u200d\u0301", "coopé"),
        ("北\u200b京", "北京"),
        ("ok👍🏽🇳🇴🇸🇪❤️", "ok 👍🏽 🇳🇴 🇸🇪 ❤"),
        ("서울은 수도", "서울은 수도"),
        ("\u1112\u1161\u11ab", "한"),
        ("हिन्दी भाषा।", "हिन्दी भाषा ।"),
        ("ｶﾞスとコーヒー", "ガ ス と コ ー ヒ ー"),
        ("กินข้าว ๑๒", "กิ น ข้ า ว ๑๒"),
        ("𠀀𠀁x", "𠀀 𠀁 x"),
        ("a\x00b \ud800 \u0301", "a b"),
    ],
)
def test_tokens(text, expected):
    assert Tokenizer()(text).tokens == expected.split()


def test_sentences_end_at_stops_and_line_breaks():
    text = Tokenizer()("Pi is 3.14! Really?? Yes, sure\r\n好。（对）…\n\n-")
    assert text.sentences()[2:] == [["yes", ",", "sure"], ["好"], ["(", "对", ")"], ["-"]]
    words = text.without_punctuation()
    assert words.sentences() == [["pi", "is", "3.14"], ["really"], ["yes", "sure"], ["好"], ["对"]]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("<think>a\nb</think>c", "c"),
        ("a<think>b</think>c<think>d</think>e", "a c e"),
        ("a</think>b", "b"),
        ("<think>a<think>b</think>c</think>d", "d"),
        ("\n<think>cut off", ""),
        ("<think>a</think><think>cut off", ""),
        ("Use the <think> tag", "Use the <think> tag"),
    ],
)
def test_reasoning_is_removed(answer, expected):
    assert without_reasoning(answer).strip() == expected


def test_the_ascii_path_gives_what_the_general_one_gives():
    rng, tokenize = random.Random(0), Tokenizer()
    for _ in range(20_000):
        text = "".join(rng.choices("ab 0123456-.,.,-" * 4 + string.punctuation, k=rng.randint(1, 12)))
        assert [*tokenize(text).sentences(), ["é"]] == tokenize(text + " . é").sentences(), text


def test_remembered_pieces_are_bounded(monkeypatch):
    monkeypatch.setattr(caching, "_REMEMBERED", 10)
    words = [f"borné{number}" for number in range(100)]
    assert Tokenizer()(" ".join(words)).tokens == words
    assert len(tokens._space_piece.__self__) <= 10


@pytest.mark.filterwarnings("ignore")
def test_rjieba_cuts_xquad_as_jieba_does(shared_data, tmp_path):
    import jieba

    theirs = jieba.Tokenizer()
    theirs.tmp_dir = str(tmp_path)
    data = json.loads((shared_data / "xquad" / "xquad.zh.json").read_text("utf-8"))
    runs = set(HAN_RUN.findall(json.dumps(data, ensure_ascii=False)))
    assert len(runs) > 5000
    assert [run for run in runs if cutter(None)(run) != theirs.lcut(run)] == []
