"""What people would call the same answer, and what they would not. The cases are model-written."""

import json
import random
from pathlib import Path

import pytest

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Context, Output
from evaluation_server.matching.visible import visible_text
from tests.support.scoring import Scorer

ALL = ("answer_match", "exact_match", "contains", "rouge1", "bleu1")
# For each file: the scores that its rows have, and the rows that differ.
CASES = {
    "citation-marks": (dict.fromkeys(ALL, 1), {"cite-false-hit": dict.fromkeys(ALL, 0)}),
    "markdown-answers": (dict.fromkeys(ALL, 1), {"list-false-hit": dict.fromkeys(ALL, 0)}),
    "other-reasoning-tags": (dict.fromkeys(ALL, 0), {"think-details": dict.fromkeys(ALL, 1)}),
    "han-contains": ({"answer_match": 1, "contains": 1}, {}),
    "korean-answers": ({"answer_match": 1, "contains": 1}, {}),
    "number-spellings": (
        {"answer_match": 1, "contains": 1},
        {n: {"answer_match": 1} for n in ("num-word", "zh-num")},
    ),
    "scripts-and-case": ({"answer_match": 1}, {}),
    "wrong-answers-match": ({"exact_match": 0}, {"cite-superscript": {"contains": 1}}),
    "yes-no-contains": ({"answer_match": 0}, {}),
}


def scores(reference, answer, question="", metrics=ALL):
    return Scorer(metrics).score(Question("q", question, (reference,)), Output(answer)).generation_metrics


@pytest.mark.parametrize("name", CASES)
def test_answers_as_systems_write_them(name):
    usual, others = CASES[name]
    for line in (Path(__file__).with_name("cases") / f"{name}.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        expected = others.get(row["id"], usual)
        assert scores(row["reference"], row["answer"], metrics=list(expected)) == expected, row["id"]


@pytest.mark.parametrize(
    ("question", "reference", "answer"),
    [
        ("", "1.5 million", "About 1,500,000 people."),
        ("", "150万", "一百五十万"),
        ("", "15%", "fifteen percent"),
        ("", "30%", "百分之三十"),
        ("", "$5", "5 dollars"),
        ("", "30 days", "30"),
        ("", "21", "twenty-one"),
        ("", "2018-02-01", "It aired on Feb 1st, 2018."),
        ("", "2021.3.5", "2021年3月5日"),
        ("", "1991年8月", "一九九一年八月"),
        ("", "1979–80", "the 1979-1980 season"),
        ("", "-5", "minus five"),
        ("", "Henry VIII", "Henry the 8th"),
        ("", "U.S.", "the US"),
        ("", "The Who", "It was The Who."),
        ("", "GPT-4", "gpt4"),
        ("", "$50k", "$50,000"),
        ("", "1 second", "1 sec"),
        ("", "1 second", "It takes one second."),
        ("", "30 seconds", "There is a 30-second timeout."),
        ("", "second", "2nd"),
        ("", "two thirds", "2/3"),
        ("", "1/3", "About one-third of them."),
        ("", "1 tool", "One third-party tool."),
        ("", "1.5 million", "one and a half million"),
        ("", "2.5 million", "two point five million"),
        ("", "500,000", "half a million"),
        ("", "2.5 hours", "2 and a half hours"),
        ("", "five o'clock", "At 5 o'clock."),
        ("", "5 pm", "Support closes at 17:00."),
        ("", "17:30:00", "下午5点半"),
        ("", "2021-03-05 00:00:00", "On March 5, 2021."),
        ("", "5:00 PM", "It closes at 5 p.m."),
        ("", "9:00-17:30", "We are open from 9 am to 5:30 pm."),
        ("", "下午五点半", "17:30 关门"),
        ("", "Vitamin A", "vitamin a"),
        ("", "Vitamin A", "VITAMIN A HELPS YOUR EYES"),
        ("", "Vitamin A", "Take vitamin A, and not vitamin C."),
        ("", "Plan A", "- Plan A: covers dental"),
        ("", "A dog", "It is a dog."),
        ("", "the US", "US GDP is the highest."),
        ("", "IT部门", "请联系it部门"),
        ("", "T. S. Eliot", "T.S. Eliot wrote it."),
        ("", "World War I", "World War 1"),
        ("", "Oslo", "In Oslo I think."),
        ("", "100 m", "100 metres"),
        ("", "500 ms", "500 milliseconds"),
        ("", "v2.3.1", "2.3.1"),
        ("", "May 5", "You may come on May 5."),
        ("", "Monday to Friday", "Mon-Fri"),
        ("", "周一至周五", "星期一到星期五"),
        ("", "星期天", "周日"),
        ("", "三分之一", "1/3"),
        ("", "一个半小时", "1.5小时"),
        ("", "八折", "8折"),
        ("", "18岁以上", "18岁及以上"),
        ("", "Sales increased by 5%", "Sales increased 5%, and costs decreased by 5%."),
        ("", "30 days", "No later than 30 days after delivery."),
        ("", "10 MB", "Files must not exceed 10 MB."),
        ("", "18", "You can't be under 18."),
        ("", "at most 10 MB", "no more than 10 MB"),
        ("", "8位", "密码不得少于8位。"),
        ("", "不超过30天", "最多30天"),
        ("", "不超过30天", "三十天以内"),
        ("", "0.05", "p < .05"),
        ("", "1/2", "$\\frac{1}{2}$"),
        ("", "e-mail", "By email."),
        ("", "WiFi", "Over Wi-Fi."),
        ("", "北京市", "北京"),
        ("", "서울은", "서울입니다"),
        ("", "コーヒー", "それはコーヒーです。"),
        ("", "กรุงเทพมหานคร", "เมืองหลวงคือกรุงเทพมหานคร"),
        ("", "Röntgen", "RONTGEN"),
        ("", "Bergen", "Not Oslo, but Bergen."),
        ("", "not Bergen", "It isn't Bergen."),
        ("", "C#", "It is written in C#."),
        ("Combien de jours dure la garantie ?", "1 577,50 euros", "1577,5 €"),
        ("Wie viele Häuser gibt es dort?", "drei Häuser", "Es gibt 3 Häuser."),
        ("Где находится главный офис?", "Москва", "Он находится в Москве."),
        ("", "No", "No, returns are free."),
        ("", "Yes", "Based on the documents, yes."),
        ("Is there a fee for returns?", "No", "There is no fee for returns."),
        ("Is the shop open on Sunday?", "Yes", "The shop is open on Sunday."),
        ("", "可以", "是的，七天内都能退。"),
        ("", "支持", "该型号支持快充。"),
        ("", "B", "The answer is B, not A."),
        ("", "(b)", "B. Paris is a city."),
        ("", "B", "B is correct, as A is a river."),
        ("", "C", "答案是C。"),
    ],
)
def test_the_same_in_other_words(question, reference, answer):
    assert scores(reference, answer, question)["answer_match"] == 1


@pytest.mark.parametrize(
    ("question", "reference", "answer"),
    [
        ("", "$5", "-$5"),
        ("", "-$5", "$5"),
        ("", "102", "10²"),
        ("", "10²", "102"),
        ("", "C", "C#"),
        ("", "C#", "C"),
        ("", "C++", "C#"),
        ("", "1/2", "1-2"),
        ("", "35", "3-5"),
        ("", "2 seconds", "1 second"),
        ("", "1 second", "1 minute"),
        ("", "10 requests per second", "2 requests per minute"),
        ("", "0", "The first OS."),
        ("", "1,000", "Thousands of them."),
        ("", "2", "two thirds"),
        ("", "Vitamin D", "Vitamin C helps."),
        ("", "Plan A", "Plan B covers it."),
        ("", "Size M", "Size S fits you."),
        ("", "USB-A", "It has a USB-C port."),
        ("", "A座", "在B座"),
        ("", "World War I", "World War II"),
        ("", "IT", "It is handled by HR."),
        ("", "US", "Contact us in Canada."),
        ("", "May", "You may apply in June."),
        ("", "1 May 2020", "5 January 2020"),
        ("", "5 m", "5 km"),
        ("", "500 ms", "500 s"),
        ("", "5 mg", "5 mcg"),
        ("", "5斤", "5公斤"),
        ("", "5°C", "5°F"),
        ("", "三分之一", "三分之二"),
        ("", "It increased by 5%", "It fell by 5%"),
        ("", "上涨了5%", "下降了5%"),
        ("", "South Korea", "North Korea"),
        ("", "over 18", "under 18"),
        ("", "18岁以上", "18岁以下"),
        ("", "Q3 2024", "Q4 2024"),
        ("Are pets allowed?", "Pets are allowed.", "Pets are prohibited."),
        ("", "more than 10", "no more than 10"),
        ("", "超过30天", "不超过30天"),
        ("", "at least 8", "no more than 8"),
        ("", "older than Ann", "He is not older than Ann."),
        ("", "5 pm", "5 am"),
        ("", "5:30 pm", "17:45"),
        ("涨了多少？", "上涨15点", "上涨3点"),
        ("", "30 days", "14 days"),
        ("", "30 days", "30 months"),
        ("", "1.5 million", "1.5 billion"),
        ("", "Python 3.10", "Python 3.1"),
        ("", "February 1, 2018", "February 8, 2018"),
        ("", "三天", "十三天"),
        ("", "3", "三星"),
        ("", "Bergen", "not Bergen"),
        ("", "not Bergen", "Bergen"),
        ("", "北京", "不是北京"),
        ("", "不可以", "可以"),
        ("", "不支持", "该型号支持快充。"),
        ("", "A", "A or B"),
        ("", "A", "A fruit, I think."),
        ("Is there a fee for returns?", "No", "The documents do not say whether there is a fee for returns."),
        ("Is the shop open on Sunday?", "Yes", "The shop is not open on Sunday."),
        ("Can I return it?", "Yes, within 30 days.", "No, not within 30 days."),
        (
            "How long is the warranty?",
            "The warranty lasts 24 months from delivery.",
            "It lasts 12 months from delivery.",
        ),
        ("Who wrote Hamlet?", "Hamlet is by Shakespeare.", "I do not know who wrote Hamlet."),
    ],
)
def test_what_differs_stays_apart(question, reference, answer):
    assert scores(reference, answer, question)["answer_match"] == 0


def test_a_bare_fact_passes_against_a_sentence_and_a_part_of_a_list_does_not():
    sentence = "Gannet Lighthouse was built in 1847 on a reef near Skarn by the engineer Ilse Marrow."
    assert scores(sentence, "Ilse Marrow", "Who built Gannet Lighthouse?")["answer_match"] == 0.5
    assert scores("red, green, blue, black, white", "red", "Which colours?")["answer_match"] == 0.2


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        *(
            (same, same)
            for same in ("42.", "1. Januar 2020", "5*3*2", ">5 kg", "[1, 2]", "the range is [0, 1]")
        ),
        *(
            (same, same)
            for same in ("List<String> or press <Enter>", "a_b_c & d", r"C:\temp\.env", "km² and 10²")
        ),
        ("`a[0]` [1]", "a[0]"),
        ("Oslo¹ (Source: cities.pdf)", "Oslo"),
        ("Oslo [1](https://x.example)\n\n**Sources:**\n- [1] Bergen guide\n- cities.pdf", "Oslo"),
        ("Steps: 1. Open 2. Pay", "Steps:\nOpen,\nPay"),
        ("1、红色\n2、绿色", "红色,\n绿色"),
        ("是**“北京”**市", "是“北京”市"),
        (r"It is $\boxed{42}$", "It is 42"),
        ("<|channel|>analysis<|message|>Bergen?<|end|><|channel|>final<|message|>Oslo<|return|>", "Oslo"),
        ("<details><summary>More</summary>Oslo</details>", "More\nOslo"),
    ],
)
def test_what_a_person_reads(text, seen):
    assert visible_text(text) == seen


@pytest.mark.parametrize(
    ("answer", "reference", "held"),
    [("十三天", "三天", 0), ("三十五", "三十", 0), ("张三十分高兴", "张三", 1)],
)
def test_contains_does_not_cut_a_chinese_number(answer, reference, held):
    assert scores(reference, answer)["contains"] == held


def test_markup_changes_no_score_and_any_text_has_scores_from_0_to_1():
    rng = random.Random(0)
    words = ["red", "fox", "30", "days", "北京", "退货", "not", "1,577", "서울", "café"]
    dressings = [
        "**{}**",
        "{} [2]",
        "<p>{}</p>",
        "<think>blue 7</think>{}",
        "> {}",
        "[{}](https://x.example)",
    ]
    for _ in range(300):
        reference, answer = (" ".join(rng.choices(words, k=rng.randint(1, 6))) for _ in "ra")
        dressed = (rng.choice(dressings).format(text) for text in (reference, answer))
        assert scores(*dressed) == scores(reference, answer)
        noise = ("".join(rng.choices([*words, *"<>[]()*_`#|\\\n\0.,-$%^/十万点²½ "], k=12)) for _ in "raq")
        assert all(0 <= value <= 1 for value in scores(*noise).values())


def test_grounding_is_the_share_of_the_answers_words_that_were_retrieved():
    def grounding(answer, *texts):
        output = Output(answer, contexts=tuple(map(Context, texts)))
        return Scorer(["grounding"]).score(Question("q"), output).generation_metrics.get("grounding")

    assert grounding("The parcels arrive on Friday [1].", "A parcel arrives", "on Monday") == 2 / 3
    assert (grounding("北京", "位于北京市"), grounding("", "text"), grounding("Friday")) == (1, 0, None)
