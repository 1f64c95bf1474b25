import re
from importlib.resources import files

from evaluation_server.domain.comparison import Stage, Verdict
from evaluation_server.metrics.registry import METRICS

ASSETS = files("evaluation_server.reporting.html") / "assets"
STRING = r'"((?:[^"\\]|\\.)*)"'


def test_every_text_has_its_chinese_with_the_same_blanks():
    scripts = "".join(one.read_text("utf-8") for one in ASSETS.iterdir() if one.name.endswith(".js"))
    chinese = dict(
        re.findall(rf"\[\s*{STRING},\s*{STRING},?\s*\]", (ASSETS / "chinese.js").read_text("utf-8"))
    )

    assert set(re.findall(rf"\b(?:t|phrase)\(\s*{STRING}", scripts)) == set(chinese)
    for english, translated in chinese.items():
        assert set(re.findall(r"{\w+}", english)) - {"{s}"} == set(re.findall(r"{\w+}", translated))


def test_every_metric_stage_and_verdict_has_plain_words():
    named = set(
        re.findall(r'^ +"?([\w ]+)"?: \[?\s*t\(', (ASSETS / "words.js").read_text("utf-8"), re.MULTILINE)
    )

    assert {*(metric.name for metric in METRICS), *Stage, *Verdict} <= named
