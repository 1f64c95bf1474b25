"""How well scores and verdicts agree with people's marks, and how often a verdict is a false alarm."""

import tempfile
from pathlib import Path

from tests.analysis import people
from tests.analysis.simulation import conversation_rates, verdict_rates
from tests.support.public_data import PUBLIC_DATA
from tests.support.service import running_service


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, running_service(Path(folder)) as client:
        kappa, verdicts = people.evouna(client, PUBLIC_DATA)
        completeness, faithfulness = people.mtrag(client, PUBLIC_DATA)
    for systems, (theirs, ours) in verdicts.items():
        print(f"{' to '.join(systems):20}people: {theirs:22}Ragmeter: {ours}")
    print(f"EVOUNA, kappa of answer_match: {kappa:.3f}")
    print(f"MTRAG, answer_match with completeness: {completeness:.3f}")
    print(f"MTRAG, grounding with faithfulness: {faithfulness:.3f}")
    for label, declined in people.refusals(PUBLIC_DATA).items():
        print(f"Taken for refusals, {label.lower()}: {sum(declined):,} of {len(declined):,}")
    for clustered, trials in ((True, 2000), (False, 500)):
        alarms, covered = conversation_rates(30, 3, trials, clustered).values()
        print(f"Conversations, {clustered=}: {alarms:.1%} false alarms, {covered:.1%} of the means held")
    print(f"False alarms in 4,000 verdicts: {verdict_rates(4000)['alarms']:.1%}")
    print(f"A loss in one language, found in 400: {verdict_rates(400, chinese_loss=0.4)['found']:.1%}")


if __name__ == "__main__":
    main()
