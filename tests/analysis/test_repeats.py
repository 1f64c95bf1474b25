import math
import random
from statistics import fmean

import numpy as np
import pytest

from evaluation_server.analysis.repeats import digest_of_repeats, least_of_repeats, mean_of_repeats

QUESTIONS = 30


def shuffled_owners(rng, most):
    owners = [place for place in range(QUESTIONS) for _ in range(rng.randint(1, most))]
    rng.shuffle(owners)
    return np.array(owners), [
        [at for at, owner in enumerate(owners) if owner == place] for place in range(QUESTIONS)
    ]


@pytest.mark.parametrize("most", [1, 4])
@pytest.mark.parametrize("seed", range(5))
def test_a_question_gets_the_mean_and_the_least_of_its_own_pairs(seed, most):
    rng = random.Random(seed)
    owners, members = shuffled_owners(rng, most)
    scores = np.array([rng.choice([0, 0.25, 1, math.nan]) for _ in owners])
    first, second = (np.array([rng.randint(0, 2) for _ in owners]) for _ in range(2))

    means = [fmean([one for one in scores[own] if not math.isnan(one)] or [math.nan]) for own in members]
    assert mean_of_repeats(scores[:, None], owners, QUESTIONS)[:, 0] == pytest.approx(means, nan_ok=True)
    least = [min(own, key=lambda at: (first[at], second[at])) for own in members]
    assert least_of_repeats(owners, first, second).tolist() == least


@pytest.mark.parametrize("seed", range(5))
def test_digests_differ_where_the_sets_of_outputs_do(seed):
    rng, digests, sets = random.Random(seed), [], []
    outputs = [rng.randrange(-(2**63), 2**63) for _ in range(2)]
    for _ in range(2):
        owners, members = shuffled_owners(rng, 3)
        hashes = np.array([rng.choice(outputs) for _ in owners])
        digests.append(digest_of_repeats(hashes, owners, QUESTIONS))
        sets.append([set(hashes[own]) for own in members])

    assert (digests[0] == digests[1]).tolist() == [one == other for one, other in zip(*sets, strict=True)]
