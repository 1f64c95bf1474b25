"""What an answer commits to when the choice is yes or no, or a letter."""

import re

from evaluation_server.matching.normalize import normalize
from evaluation_server.matching.spelling import simplified
from evaluation_server.matching.terms import Terms
from evaluation_server.support.patterns import pattern

_VERBS = "可以|支持|需要|允许|正确|能|会|有|是|对|行"
_YES = (
    "yes|yeah|yep|true|correct|absolutely|definitely|oui|ja|sí|sì|sim|evet|да|はい|네|예"
    f"|(?:{_VERBS})的?|没错|当然(?:可以)?"
)
_NO = (
    "no|nope|false|incorrect|(?:absolutely|definitely|certainly) not|not at all|not really"
    f"|non|nein|nee|não|hayır|нет|いいえ|아니[요오]|[不没](?:{_VERBS})的?|不|否|错误?"
)
_END = r"(?= *(?:[,.;:!。、—–(\n]|- |$))"
_POLAR = rf"(?:(?P<no>{_NO})|{_YES}){_END}"
_OPENS_WITH = pattern(rf"\W*{_POLAR}")
_LEADS_UP_TO = pattern(
    r"(?:\b(?:answer|verdict|claim|statement|that|this)(?: is|'s|:)[ :]*"
    rf"|(?:答案|回答|结论)[是为:]+ ?|[,:.。\n] ?)[\"“]?{_POLAR}"
)
_SENTENCE = pattern(r"[^.!?。\n]+")
_DOES_NOT_KNOW = pattern(
    r"\b(?:not|no|cannot|\w+n['’]t|unable to)\b[^.]{0,30}"
    r"\b(?:know|sure|information|mention\w*|specif\w+|say|state|tell|determine|find|answer|idea|clear)\b"
    r"|\b(?:whether|unclear|unknown|depends)\b"
    r"|不(?:知道|清楚|确定)|无法(?:回答|确定|判断|得知)|[没未]有?(?:找到|提[到及供]|说明|相关)|是否"
)

_LETTER = r"(?<![\w'’.+#&-])([A-Z])(?![A-Za-z0-9'’+#&-]|\.[A-Z])"
_LONE_LETTER = pattern(r"\W*(?:option |选项?)?([a-z])[\s.)。]*")
_CHOSEN = pattern(
    rf"(?:(?i:(?:answer|choice|option)(?: is| would be|:)|choose|pick|select)|答案[是为:]|选择?)[ :]*"
    rf"(?i:option |选项)?\(?{_LETTER}(?! ?(?:,|or|and|和|或|、) ?[A-Z]\b)",
    re.ASCII,
)
_LABELS_THE_ANSWER = pattern(r"\(?([A-Z])[.):、](?![A-Z]\.)(?![\s\S]*\b[A-Z][.):、] )")
_NAMED = pattern(rf"(not |n't |不是|不选)?{_LETTER}(?<!^[AI](?= [a-z]))(?<![.!?] [AI](?= [a-z]))", re.ASCII)


def opening_choice(text: str) -> tuple[bool, bool] | None:
    """Whether a text opens with yes or with no, and whether that is all of it. None if it does neither."""
    plain = normalize(simplified(text[:100]))
    found = _OPENS_WITH.match(plain)
    return (not found["no"], not re.search(r"\w", plain[found.end() :])) if found else None


def is_verb(reference: str) -> bool:
    """Whether a yes or no is a Chinese verb, such as 不支持, that may also stand within a sentence."""
    return bool(re.fullmatch(rf"[不没]?(?:{_VERBS})\W*", simplified(reference))) and len(reference) > 1


def says_yes(answer: str, terms: Terms, question: Terms) -> bool | None:
    """Whether an answer says yes or no, outright or by restating the question. None if it says neither."""
    plain = normalize(simplified(answer))
    if found := _OPENS_WITH.match(plain) or _LEADS_UP_TO.search(plain):
        return not found["no"]
    first = _SENTENCE.search(plain)
    restated = list(filter(terms.holds, question.words))
    if (
        not first
        or _DOES_NOT_KNOW.search(first[0])
        or not restated
        or len(restated) * 2 < len(question.words)
    ):
        return None
    return not terms.opens_with_negation or question.has_negation


def lone_letter(text: str) -> str:
    """The capital letter that is the whole of a text such as "(b)", or ""."""
    found = _LONE_LETTER.fullmatch(normalize(text)) if len(text) < 20 else None
    return found[1].upper() if found else ""


def chosen_letter(answer: str) -> str:
    """The one letter that an answer picks, or "" if it picks none or several."""
    if letter := lone_letter(answer):
        return letter
    answer = answer.translate(str.maketrans("：（）ＡＢＣＤＥ", ":()ABCDE"))
    if picked := _CHOSEN.findall(answer):
        return str(picked[-1])
    if label := _LABELS_THE_ANSWER.match(answer):
        return label[1]
    named = {letter for denied, letter in _NAMED.findall(answer) if not denied} - {"I"}
    return named.pop() if len(named) == 1 else ""
