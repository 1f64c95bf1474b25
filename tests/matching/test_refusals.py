"""Refusals are told from answers without a model."""

import pytest

from evaluation_server.domain.dataset import Question
from evaluation_server.matching.refusals import declines, should_decline
from evaluation_server.matching.visible import visible_text
from tests.analysis.people import refusals

REFUSALS = [
    "I don't know.",
    "I’m sorry, but I don’t have that information.",
    "**Sorry**, the provided context does not mention the CEO's salary [1].",
    "<think>The passage says 1998.</think>I cannot answer this from the documents.",
    "Based on the documents, there is no information about Acme Inc. or its U.S. offices.",
    "The passages cover shipping and returns. They do not say who founded the company, so I can't tell you.",
    "That is not mentioned in the provided text. Please contact support for further help.",
    "Unfortunately I couldn't find anything on that. Is there anything else I can help with?",
    "The documents don't specify this. I'd recommend checking with your HR department.",
    "None of the retrieved passages address this question.",
    "This cannot be determined from the given context.",
    "Sorry! No relevant content was found in the knowledge base!",
    "Sorry, I'm not able to provide an answer to that question.[no-context]",
    "Which plan do you mean?",
    "Empty Response",
    "N/A",
    "Not mentioned in the passages.",
    "I couldn't find that in the knowledge base.\n\nYou may want to:\n- Contact support\n- Check the FAQ",
    "There's nothing in the context about that.",
    "It's unclear from the documents.",
    "The provided files do not include a price.",
    "The data does not contain information about refunds.",
    "That information isn't available.",
    "根据提供的上下文，无法得知该公司的成立时间。",
    "这个问题我暂时回答不了。",
    "该问题与知识库内容无关，无法回答。",
    "所给材料未提供价格。",
    "文件中不包含这方面的信息。",
    "不知道",
    "抱歉，我无法回答这个问题。",
    "根据提供的资料，没有找到关于年假天数的信息。建议您咨询人力资源部门。",
    "很抱歉，知识库中未提及该产品的价格。如果您有其他问题，欢迎继续提问。",
    "公司的成立时间，文档中没有提到。",
    "根据已知信息无法回答该问题",
    "提供的文档主要介绍退货流程，并没有关于保修的内容，因此我无法给出答案。",
    "抱歉，我無法回答這個問題。",
    "暂无相关信息",
]
ANSWERS = [
    "",
    "No.",
    "None",
    "Unknown",
    "There is no fee.",
    "None of the data was lost in the fire.",
    "这是科学也无法解答的难题。",
    "Tabs are not available in the text editor.",
    "There is no data limit on this plan.",
    "We do not have a shop in Oslo.",
    "We cannot give refunds after 30 days.",
    "The warranty does not cover water damage.",
    "The device cannot be charged while in use.",
    "No, the file is not stored in the database.",
    'The song is called "I Don\'t Know".',
    "I Can't Get No Satisfaction",
    "I'm not sure, but it is probably Paris.",
    "I'm not sure, it might be 1998.",
    "I don't have that information. However, he died in 1955.",
    "While the documents do not give a date, the bridge opened in 1932.",
    "It opened in 1932. The documents do not say who built it.",
    "Sorry, the shop is closed on Sundays.",
    "Please contact support.",
    "The file does not contain macros.",
    "The data does not include personal information.",
    "The results do not include archived items.",
    "Personal information is not provided to third parties.",
    "No data is stored on our servers.",
    "文件不包含病毒。",
    "数据库不提供备份功能。",
    "该材料不包含铅。",
    "不可以",
    "没有",
    "不确定",
    "该产品不支持退货。",
    "保修范围不包含进水损坏。",
    "很抱歉，周日不营业。",
    "我不确定，应该是巴黎。",
    "文档中没有提到具体日期，但是大桥于1932年通车。",
    "保修期是两年，文档中没有提到延保。",
    "根据资料，年假为十天。",
]


@pytest.mark.parametrize("text", REFUSALS)
def test_a_refusal_is_recognised(text):
    assert declines(visible_text(text))


@pytest.mark.parametrize("text", ANSWERS)
def test_an_answer_is_no_refusal(text):
    assert not declines(visible_text(text))


@pytest.mark.parametrize(
    ("text", "phrase", "expected"),
    [
        ("Das weiß ich leider nicht.", "weiß ich leider nicht", True),
        ("Oops! Ask a human.", "oops, ask a HUMAN", True),
        ("Oops! Ask a human. It costs 5 euros.", "Oops! Ask a human.", False),
        ("请转人工客服。", "转人工", True),
        ("No", "No", True),
        ("No, it is closed.", "No", False),
        ("a+b (c)", "(", False),
    ],
)
def test_the_users_own_phrases_count(text, phrase, expected):
    assert not declines(text)
    assert declines(text, (phrase,)) is expected


def test_the_dataset_says_what_should_be_declined_and_a_blank_reference_does_not():
    assert should_decline(Question(answerable=False, references=("Paris",)))
    assert should_decline(Question(references=("I do not know.",)))
    assert not should_decline(Question(answerable=True, references=("I do not know.",)))
    assert not should_decline(Question(references=("I do not know.", "Paris")))
    assert not should_decline(Question())
    assert not should_decline(Question(references=("N/A",)))


def test_mtrags_declining_references_are_told_from_its_answers(shared_data):
    found = refusals(shared_data)

    assert sum(found["UNANSWERABLE"]) >= 0.9 * len(found["UNANSWERABLE"]) > 0
    assert sum(found["ANSWERABLE"]) <= 0.03 * len(found["ANSWERABLE"])
    assert sum(found["right"]) <= 0.001 * len(found["right"])
