"""Cuts runs of Han characters into words, as Jieba does with its HMM on."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

from evaluation_server.matching.dictionary import HAN, UserDictionary
from evaluation_server.support.patterns import pattern

Cutter = Callable[[str], list[str]]

# Jieba's HMM takes quadratic time, so a run longer than any real clause is taken in parts.
HAN_RUN = pattern(f"([{HAN}]{{1,1000}})")


@functools.lru_cache(maxsize=4)
def cutter(dictionary: UserDictionary | None) -> Cutter:
    """A function that cuts one match of HAN_RUN. Jieba is loaded when it is first called."""
    if dictionary is None:
        return lambda run: _default_cutter()(run)
    load = functools.cache(lambda: _dictionary_cutter(dictionary))
    return lambda run: load()(run)


@functools.cache
def _default_cutter() -> Cutter:
    import rjieba

    cut: Cutter = rjieba.cut
    return cut


def _dictionary_cutter(dictionary: UserDictionary) -> Cutter:
    tokenizer = _private_tokenizer(dictionary)
    unwanted = {word for word, frequency in dictionary.words if frequency == 0}
    for word, frequency in dictionary.words:
        if word in unwanted:
            # add_word would note this word in a set that every Jieba tokenizer in the process shares.
            tokenizer.FREQ[word] = 0
        else:
            tokenizer.add_word(word, frequency)

    def cut(run: str) -> list[str]:
        return [part for word in tokenizer.cut(run) for part in (word if word in unwanted else (word,))]

    return cut


def _private_tokenizer(dictionary: UserDictionary) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Jieba's source has old escape sequences and uses pkg_resources.
        import jieba

    tokenizer = jieba.Tokenizer()
    # initialize() logs to stderr and trusts any jieba.cache in the shared temp folder, to save 0.2 s.
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer
