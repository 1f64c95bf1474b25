import random

import pytest
from text_to_num import alpha2digit

from evaluation_server.matching.number_words import ORDINAL, words_in_digits

# Those that are mended are tested with answer_match.
WORDS = """
    zero nought one first two seconds three thirteen four forty fifty-three five six
    seventeen seventy eighty nine ten eleven twelve twenty twenty-one hundred thousand million
    billion and , . - (one) a the often hormone non-zero extraordinarily 北京
""".split()


@pytest.mark.parametrize("seed", range(5))
def test_converting_around_the_number_words_is_like_converting_the_whole_text(seed):
    rng = random.Random(seed)
    for _ in range(2000):
        text = " ".join(rng.choices(WORDS, k=rng.randint(0, 20)))

        assert words_in_digits(text, "en") == ORDINAL.sub(r"\1", alpha2digit(text, "en", 0))


@pytest.mark.parametrize(("language", "phrase"), [("en", "twenty one, "), ("fr", "vingt et un, ")])
def test_a_long_text_of_numbers_is_converted_in_pieces_that_cut_no_number(language, phrase):
    assert words_in_digits(f"{phrase * 10}x. " * 2000, language) == f"{'21, ' * 10}x. " * 2000
