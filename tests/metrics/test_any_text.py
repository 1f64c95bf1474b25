"""Seeded properties of the text metrics, on jumbles of what answers hold."""

import random

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Context, Output, PairResult
from evaluation_server.matching.tokens import Text, Tokenizer
from evaluation_server.metrics.registry import resolve
from evaluation_server.metrics.scorer import compute
from evaluation_server.metrics.text.hashing import hash_tokens
from tests.support.scoring import Scorer

PIECES = [
    *"the a not no don't sorry , . ! ? ; - – ( ) [1] 【1】 ** ` # < <b> </think> 1. 1) 1,577 .05".split(),
    *"-$5 € 10² 1½ ^ 16GB 5% 1/2 1999-02 3rd three million minus C# U.S. İ café Yes B days".split(),
    *"北京市 不 三 百分之五 臺灣 。 元 서울은 5월 カタカナ ภาษาไทย مرحبا".split(),
    *"iphone15 &amp; ’ … ＡＢ 😀 𐄀".split(),
    *("\n", "\n- ", "\t", "\0", "\x1c", "\x85", "\xa0", "\u200b", "\u2028", "\u3000"),
]
METRICS = resolve(["default", "weknora", "grounding", "answer_found", "rouge3(tokenizer=whitespace)"])


def jumbles(rng, count):
    pieces = rng.sample(PIECES, rng.choice([3, 10, 40]))
    return [
        "".join(rng.choice(pieces) + rng.choice(["", " ", " "]) for _ in range(rng.randrange(25)))
        for _ in range(count)
    ]


def test_a_pair_scores_from_0_to_1_and_the_same_alone_as_among_others():
    rng, pairs = random.Random(7), []
    for _ in range(400):
        question, answer, context, *references = jumbles(rng, rng.choice([4, 4, 6]))
        output = Output(answer, contexts=(Context(context),))
        pairs.append(PairResult(0, Question("q", question, tuple(references)), output))

    together = compute(METRICS, None, pairs)

    assert together == [compute(METRICS, None, [pair])[0] for pair in pairs]
    scores = [score for pair in together for _, score in pair.metric.items()]
    assert len(scores) > 5000
    assert all(0 <= score <= 1 for score in scores)


def test_tokens_share_a_number_exactly_when_they_are_equal():
    rng, tokenize = random.Random(8), Tokenizer()
    raw = [text for _ in range(200) for text in jumbles(rng, 2)]
    texts = [*map(Text, raw), *map(tokenize, raw), *(tokenize(one).without_punctuation() for one in raw)]

    hash_tokens(texts)

    numbered = {
        entry for text in texts for entry in zip(text.tokens, text.hashes[text.has_punctuation], strict=True)
    }

    assert len(numbered) == len({token for token, _ in numbered}) == len({number for _, number in numbered})


def test_a_power_without_its_exponent_is_no_number():
    scores = Scorer(["answer_match"]).score(Question("q", references=("2^5月 and 3 kg",)), Output("3 kg"))
    assert scores.generation_metrics == {"answer_match": 0.5}
