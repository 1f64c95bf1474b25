"""What an answer commits to when the choice is yes or no, or a letter."""

import re
from collections.abc import Callable
from functools import partial
from itertools import islice

from evaluation_server.matching.normalize import normalize
from evaluation_server.matching.refusals import statements
from evaluation_server.matching.rivals import rivals_of
from evaluation_server.matching.spelling import simplified
from evaluation_server.matching.terms import NEGATION, Terms
from evaluation_server.support.patterns import pattern

_VERBS = "可以|支持|需要|允许|正确|能|会|有|是|对|行"
_YES = (
    "yes|yeah|yep|true|correct|absolutely|definitely|oui|ja|sí|sì|sim|evet|да|はい|네|예"
    f"|(?:{_VERBS})的?|没错|当然(?:可以)?"
)
_NO = (
    "no|nope|false|incorrect|(?:absolutely|definitely|certainly|unfortunately|sadly|(?:i.m )?afraid) not"
    "|not at all|not really"
    f"|non|nein|nee|não|hayır|нет|いいえ|아니[요오]|[不没](?:{_VERBS})的?|不|否|错误?"
)
_END = r"(?= *(?:[,.;:!。、—–(\n]|- |$))"
_SUBJECT = r"(?= (?:i|you|we|he|she|it|they|there|that|this|the|but)\b)"
_POLAR = rf"(?:(?P<no>(?:{_NO}){_END}|no{_SUBJECT})|(?:{_YES}){_END}|yes{_SUBJECT})"
_OPENS_WITH = pattern(rf"\W*{_POLAR}")
_LEADS_UP_TO = pattern(
    r"(?:\b(?:answer|verdict|claim|statement|that|this)(?: is|'s|:)[ :]*"
    rf"|(?:答案|回答|结论)[是为:]+ ?|[,:.!。\n] ?)[\"“]?{_POLAR}"
)
# These say yes only where nothing else tells, since they also greet a request.
_ASSURES = pattern(r"\W*(?:certainly|of course|sure|indeed)[,.!](?! *(?:i|let|here)\b)")
_COURTESY = pattern(
    r"\bno (?:problem|worries|doubt)[,.!]|没问题[,，。!！]|很?抱歉"
    r"|\b(?:absolutely|definitely|yes)[,.!] *(?=i can help|i.d be|let me|here)"
)
# "As for returns, we take none" is one clause.
_TOPIC = pattern(r"\b((?:regarding|about|as for|as to|concerning|for) [^,.]{1,60}),")
# "Isn't it free?" and 能不能 ask what "Is it free?" and 能 do.
_ASKS_BOTH_WAYS = pattern(r"^\w+n['’]t\b|\bor not\b|(\w\w?)[不没](?=\1)|不(?=是.{0,100}吗)")
_MOST_STATEMENTS = 30
# As stems.
_FORBIDDING = frozenset("prohibit forbid forbidden ban unabl unavail imposs 禁止 严禁".split())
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
_LABELS_THE_ANSWER = pattern(
    r"\(?([A-Z])(?:[.):、](?![A-Z]\.)(?![\s\S]*\b[A-Z][.):、] )| is (?:the )?(?:correct|right|best)\b)"
)
_NAMED = pattern(rf"(not |n't |不是|不选)?{_LETTER}(?<!^[AI](?= [a-z]))(?<![.!?] [AI](?= [a-z]))", re.ASCII)


def opening_choice(text: str) -> tuple[bool, bool] | None:
    """Whether a text opens with yes or with no, and whether that is all of it. None if it does neither."""
    plain = normalize(simplified(text[:100]))
    found = _OPENS_WITH.match(plain)
    return (not found["no"], not re.search(r"\w", plain[found.end() :])) if found else None


def is_verb(reference: str) -> bool:
    """Whether a yes or no is a Chinese verb, such as 不支持, that may also stand within a sentence."""
    return bool(re.fullmatch(rf"[不没]?(?:{_VERBS})\W*", simplified(reference))) and len(reference) > 1


def says_yes(answer: str, question: str, terms_of: Callable[[str], Terms]) -> bool | None:
    """Whether an answer says yes or no, outright or by restating the question. None if it says neither."""
    lower = _COURTESY.sub("", simplified(answer).lower())
    plain = normalize(lower)
    if found := _OPENS_WITH.match(plain) or _LEADS_UP_TO.search(plain):
        return not found["no"]
    said = list(islice(statements(_TOPIC.sub(r"\1 ", lower)), _MOST_STATEMENTS))
    if not said or _DOES_NOT_KNOW.search(said[0]):
        return None
    asked = terms_of(_ASKS_BOTH_WAYS.sub("", normalize(simplified(question))))
    clauses = [clause for one in said for clause in terms_of(one).clauses]
    restated = _restates(clauses, terms_of(answer), asked)
    return True if restated is None and _ASSURES.match(plain) else restated


def _restates(clauses: list[list[str]], answer: Terms, question: Terms) -> bool | None:
    """Whether the clause most like the question affirms it. None if the answer is off the subject."""
    lacking = answer.lacking(question.words)
    opposites = set[str]().union(*map(rivals_of, lacking)) - question.words
    unmet = [word for word in lacking if rivals_of(word).isdisjoint(answer.words)]
    if not clauses or not question.words or 2 * len(unmet) > len(question.words):
        return None
    nearest = max(clauses, key=partial(_shared, words=question.words | opposites))
    is_turned = not (opposites | (_FORBIDDING - question.words)).isdisjoint(nearest)
    return ((NEGATION in nearest) != is_turned) == question.has_negation


def _shared(clause: list[str], words: set[str]) -> int:
    """A Chinese word may have been cut in another way."""
    joined = "".join(clause)
    return sum([word in (clause if word.isascii() else joined) for word in words])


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
