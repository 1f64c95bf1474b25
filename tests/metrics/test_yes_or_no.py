"""What a chatty answer commits to. The cases are model-written."""

import pytest

from tests.metrics.test_answer_match import scores

RETURNS, WATCH, REFUND = "Can I return it?", "Is it waterproof?", "支持退货吗？"
YES = [
    (RETURNS, "Great question! Yes, you can."),
    (RETURNS, "Yes you can."),
    (RETURNS, "Certainly, within 30 days."),
    (RETURNS, "No problem, you can return it."),
    (WATCH, "It is waterproof. Do not dive with it."),
    (WATCH, "It is waterproof, so you do not need a case."),
    ("Is it true that it is not free?", "It is not free."),
    ("Is smoking prohibited?", "Smoking is prohibited."),
    ("Is smoking allowed?", "Smoking is not prohibited."),
    ("Is Bergen west of Oslo?", "Bergen lies west of Oslo, which is in the east."),
    ("是不是免费的？", "该服务是免费的。"),
    ("支持不支持快充？", "该型号支持快充，不需要另购充电器。"),
]
NO = [
    (RETURNS, "No you can't."),
    (RETURNS, "I'm afraid not."),
    (RETURNS, "Regarding returns, we do not accept them."),
    (WATCH, "Absolutely, I can help. The watch is not waterproof."),
    (WATCH, "Thanks for reaching out to us about your new watch today. The watch is not waterproof."),
    (WATCH, "According to the product manual for this model, the watch is not waterproof."),
    ("Does it weigh more than 10 kg?", "It does not weigh more than 10 kg."),
    ("Isn't it free?", "It is not free."),
    ("Is the feature enabled by default?", "The feature is disabled by default."),
    ("Can I bring pets?", "Pets are prohibited in all rooms."),
    (REFUND, "您好，感谢您的咨询，根据我们的售后政策，该商品不支持退货。"),
    (REFUND, "好的，我帮您查一下。该商品暂不支持退货。"),
    ("是否需要预约？", "无需预约，直接前往即可。"),
    ("需要预约吗？", "您好！不需要预约。"),
    ("能不能开发票？", "抱歉，不能开发票。"),
    ("可以带宠物吗？", "酒店禁止携带宠物。"),
]
NEITHER = [
    ("Is there a fee?", "Thanks for asking. I don't know if there is a fee."),
    ("Is there a fee?", "I could not find anything about a fee."),
    ("Is there a fee?", "Sure, here is a poem."),
]


@pytest.mark.parametrize("references", [("Yes", "No"), ("是", "否"), ("Y", "N")])
@pytest.mark.parametrize(("cases", "expected"), [(YES, [1, 0]), (NO, [0, 1]), (NEITHER, [0, 0])])
def test_an_answer_is_taken_for_what_it_commits_to(cases, expected, references):
    for question, answer in cases:
        found = [scores(one, answer, question, ["answer_match"])["answer_match"] for one in references]

        assert found == expected, answer
