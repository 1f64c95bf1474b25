"""Tells a refusal from an answer, in English and Chinese, without a model.

A text declines when one of its clauses does and none of the others says anything of substance. So a hedge
that is followed by an answer is an answer, and so is an answer that is followed by a hedge.
"""

import functools
import re
from collections.abc import Callable, Iterator

from ahocorasick_rs import AhoCorasick

from evaluation_server.domain.dataset import Question
from evaluation_server.matching.spelling import simplified
from evaluation_server.matching.visible import visible_text
from evaluation_server.support.patterns import pattern

# No refusal needs more, and the patterns below should not be run over a whole essay.
_LONGEST_CLAUSE = 600
# An own phrase with fewer letters than this, such as "No", counts only as the whole text.
_SHORTEST_PART = 6
_OWN = "\ue000"

_TEXTS = (
    r"(?:documents?|documentation|docs|contexts?|passages?|texts?|sources?|knowledge[ ]?base|information"
    r"|articles?|excerpts?|snippets?|references?)"
)
# An answer may well be about one of these: "The file does not contain macros."
_THINGS = r"(?:materials?|results|records|data|content|files?)"
_SOURCES = rf"(?:{_TEXTS}|{_THINGS})"
_GIVEN = r"(?:provided|given|retrieved|available|supplied|uploaded|search)"
_FACTS = r"(?:information|info|details?|data|knowledge|context|answers?|mention|specifics|records?|idea)"
_SOME = r"(?:[\w'-]+[ ]){0,4}?"
_NOT = r"(?:n't|[ ]not)"
_TELL = (
    r"(?:contain|provide|mention|say|state|specify|include|cover|address|give|offer|have|discuss|answer"
    r"|indicate|explain|describe|list|detail|tell)"
)
_SAY = (
    rf"(?:{_TELL}|find|locate|determine|confirm|verify|identify|access|share|help|assist|advise|recommend"
    r"|comment|respond|predict|do[ ]th\w+)"
)
_TOLD = r"(?:mentioned|provided|specified|stated|given|found|available|covered|addressed|included|discussed)"
_DECLINES_IN_ENGLISH = rf"""
    \bi(?:'m|'ve)?[ ](?:\w+ly[ ]|am[ ]|was[ ]|also[ ]|still[ ]|just[ ])*(?:
        (?:do|did){_NOT}[ ]{_SOME}(?:know|have|see|find|possess)|(?:have|found|find|see|got)[ ](?:no|nothing)
        |have[ ]insufficient|have{_NOT}[ ]found|lack|neither[ ](?:have|know)|unable
        |(?:can'?t|can[ ]?not|could{_NOT}|won't)[ ](?:\w+ly[ ]|seem[ ]to[ ]|be[ ]able[ ]to[ ])?{_SAY}
        |(?:was{_NOT}|not)[ ](?:\w+ly[ ])?(?:able|sure|certain|aware|familiar|allowed)|unsure|unaware)\b
    # "We do not have a shop in Oslo" is an answer.
    |\bwe(?:'re)?[ ]{_SOME}(?:(?:do{_NOT}[ ]have|have[ ]no)[ ]{_SOME}{_FACTS}|do{_NOT}[ ]know
        |(?:can'?t|can[ ]?not|could{_NOT}|unable[ ]to)[ ](?:answer|find|determine))\b
    |\b(?:{_TEXTS}|{_GIVEN}[ ]{_THINGS}|{_THINGS}(?=[ ](?:{_GIVEN}|you|i)\b
            |.*\b(?:mention|say|state|specify|discuss|answer
                |th(?:is|at)[ ]{_FACTS}|{_FACTS}[ ](?:about|on|regarding))))
        [ ]{_SOME}(?:do(?:es)?{_NOT}[ ]{_SOME}{_TELL}
        |(?:contain|provide|make|give|offer|ha)(?:s|ve)?[ ]no
        |says?[ ]nothing|(?:is|are)[ ]silent)\b
    |\b(?:there(?:'s|[ ]is)[ ]nothing[ ]in|unclear[ ]from)[ ]{_SOME}{_TEXTS}\b|\bquestion[ ]is[ ]unanswerable
    |\b(?:none[ ]of|nothing[ ]in)[ ]{_SOME}{_SOURCES}[ ]{_SOME}{_TELL}(?:e?s)?\b
    |(?:^|\bthere(?:'s|[ ]is|[ ]are|[ ]was)[ ]?)(?:no|n't|not|insufficient)[ ]{_SOME}{_FACTS}\b
        (?=\W*$|[ ](?:about|on|regarding|in|to|of|for|that|as|here|indicating|(?:(?:is|was)[ ])?{_TOLD})\b)
    |\bno[ ](?:relevant|matching|related)[ ]{_SOME}{_SOURCES}\b
    |(?:n't|\bnot)[ ](?:{_SOME}(?:{_TOLD}|present|described|listed|contained)[ ]{_SOME})?(?:in|by|within)
        [ ](?:the|these|my|our|any)[ ]{_SOME}
        (?:documents?|contexts?|passages?|text|sources|materials?|knowledge[ ]?base|information)
        (?=\W*$|,|[ ](?:{_TOLD}|you|i|that|above|so|and)\b)
    |\b(?:answer|information|detail)s?[ ](?:is|was|are){_NOT}[ ]{_SOME}{_TOLD}
        (?=\W*$|,|[ ](?:in|within|here|by|from|to[ ]me|so|and)\b)
    |\b(?:cannot|can't|could[ ]not)[ ]be[ ](?:answered|determined[ ](?:from|based|with|using))
    |\b(?:not[ ]possible|impossible|unable)[ ]to[ ](?:answer|(?:determine|say|tell|find)\b.*\b{_SOURCES})
    |\b(?:outside|beyond)[ ](?:of[ ])?(?:my[ ]|the[ ]scope[ ]of[ ]{_SOME}(?:{_SOURCES}|knowledge))
    |^(?:n/a|unanswerable|not[ ]answerable|empty[ ]response|no-context|do{_NOT}[ ]know|not[ ](?:sure|found)
        |not[ ](?:mentioned|specified|stated)|(?:can'?t|cannot)[ ](?:answer|be[ ]determined))\W*$
    |\b(?:could|can|would)[ ]you[ ](?:please[ ])?(?:clarify|specify|rephrase|be[ ]more[ ]specific)
    |\b(?:do[ ]you[ ]mean|are[ ]you[ ](?:referring|asking))\b.*\?
"""
_ZH_TEXTS = "(?:文档|资料|知识库|上下文|文本|原文|文中|文章|段落|检索结果|搜索结果)"
_ZH_SOURCES = f"(?:{_ZH_TEXTS}|材料|内容|信息|文件|数据库)"
_ZH_FACTS = "(?:信息|资料|内容|答案|记载|说明|文档|结果|依据|描述|介绍)"
_DECLINES_IN_CHINESE = rf"""
    我们?(?:也|还|并|目前|暂时|确实|真的|对此)*(?:不太?(?:知道|清楚|确定|了解)|无从得知)
    |(?:^|(?:我|{_ZH_SOURCES}|问题|暂时|目前)[^，]{{0,6}}?)(?:无法|不能|没法|没办法|未能|难以|不足以)
        (?:为您|为你|给您|准确地?|直接|(?:根据|从|基于)[^，]{{0,20}})*
        (?:回答|作答|解答|答复|(?:给出|提供|找到|获取)[^，]{{0,40}}(?:{_ZH_FACTS}|回答|帮助))
    |(?:我|{_ZH_SOURCES})[^，]{{0,6}}(?:无法|不能|未能|不足以)(?:确定|得知|判断|确认|帮)
    |(?:没有|没|未|未能)(?:能|在[^，]{{0,15}})?(?:找到|查到|查询到|检索到|搜索到)
        (?:[^，]{{0,40}}(?:{_ZH_FACTS}|相关)|\W*$)
    |{_ZH_SOURCES}[^，]{{0,8}}(?:没有|没|未|不|无)(?:明确|直接|具体|详细)*
        (?:提到|提及|涉及|说明|给出|记载|介绍|找到|收录|关于|相关|这方面|(?:包含|提供)[^，]{{0,40}}{_ZH_FACTS})
    |(?:{_ZH_TEXTS}|(?:提供|给定|所给)的?{_ZH_SOURCES})[^，]{{0,8}}(?:没有|没|未|不)(?:明确|直接|具体|详细)*(?:包含|提供|写)
    |(?:我|问题)[^，]{{0,6}}(?:回答不了|没有?学会回答)|问题[与和]{_ZH_SOURCES}[^，]{{0,4}}无关|^无法得知
    |(?:没有|暂无|并无|缺少|缺乏|^无)(?:足够|相关|关于|有关|这方面|该|此)[^，]{{0,40}}{_ZH_FACTS}
    |超出了?[^，]{{0,12}}(?:知识|能力|回答)[^，]{{0,4}}范围
    |^(?:不知道|不太?清楚|无法确定|无法得知|无答案|没有答案|未提及|没有提到|信息不足|拒答|不可回答)\W*$
"""
# Each English form starts a word, or with "n't".
_IN_ENGLISH = pattern(rf"(?=\b\w|n't)(?:{_DECLINES_IN_ENGLISH})", re.X)
_IN_CHINESE = pattern(_DECLINES_IN_CHINESE, re.X)
# A refusal has a cue of its language, or asks back. Most answers do neither, which is far quicker to see.
_ENGLISH_CUES = AhoCorasick(
    "not none n't cant n/a una unc uns unn lack neither insuff imposs empty silent outside beyond".split()
)
_NO = pattern(r"no\b")
_CHINESE_CUE = pattern("[不没沒无無未难難缺超拒]")

# Apologies, offers, advice to ask elsewhere, and remarks on what the sources are about.
_SAYS_NOTHING = pattern(
    rf"""^(?:(?:so|also|instead|and|therefore)\W+)?(?:
    (?:(?:i'm|i[ ]am|we're|we[ ]are)[ ])?(?:\w+[ ])?(?:sorry|afraid)(?:[ ](?:for|about)[ ].*)?\W*$
    |(?:i|we|my)[ ]apolog\w+(?:[ ]for[ ].*)?\W*$|(?:unfortunately|apologies|hello|hi|hmm|well)\W*$
    |(?:thanks|thank[ ]you|(?:that's[ ]an?[ ])?(?:good|great|interesting)[ ]question)\b
    |(?:.*\b(?:please|recommend|suggest|advis\w+|best[ ]to|try
        |you[ ](?:may|might|can|could|should|would|will))
        |(?:for|to[ ](?:get|find))[ ][^,]*,)
        [ ]{_SOME}(?:contact|consult|check|refer|reach|ask|rephras|visit|search|look|provid|shar|upload|clarif
        |specif|speak|try|let[ ]me)
    |(?:contact|consult|check|refer[ ]to|try)[ ]|you[ ](?:may|might|can|could)(?:[ ]\w+){{0,2}}:$
    |if[ ]you[ ]{_SOME}(?:have|can|could|need|like|provide|share|give|want|tell)\b
    |(?:feel[ ]free|let[ ]me[ ]know|is[ ]there[ ]|would[ ]you[ ]|do[ ]you[ ]|(?:can|could)[ ](?:you|i)[ ])
    |i(?:'d|'ll|'m|[ ]would|[ ]will|[ ]am)[ ](?:be[ ])?(?:happy|glad|here)
    |i[ ]can[ ](?:only[ ])?(?:help|answer|assist)
    |(?:they|it|{_SOME}{_SOURCES})[ ]{_SOME}(?:covers?|discuss(?:es)?|focus(?:es)?|deals?|(?:is|are)[ ]about
        |talks?[ ]about|only[ ](?:mention|describe|contain)s?)\b(?![ ]that)
    |(?:(?:sources?|references?)\W*$)
    |(?:非常|很|十分|实在)?(?:抱歉|对不起|不好意思|遗憾|您好|你好|感谢|谢谢)
    |(?:根据|基于|依据|从|在|关于|对于|针对|经过?)[^是为]*$
    |.{{0,12}}(?:建议|请|可以|可|欢迎|不妨).{{0,10}}(?:联系|咨询|查阅|参考|查询|提供|补充|换|尝试|访问|告诉|核实|提问|查看)
    |(?:如果|如|若)(?:您|你|有|需)|(?:以便|以获|获取|我(?:会|将|很乐意|可以帮))|还有(?:什么|其他)
    |.{{0,8}}{_ZH_SOURCES}.{{0,4}}(?:主要|只|仅)
    )""",
    re.X,
)

# A sentence ends, or turns to a contrast, a consequence or a guess.
_BREAK = pattern(
    r"(?<=[.!?])(?<!\b[a-z]\.)(?<!\b(?:mr|ms|dr|st|vs|no)\.)(?<!\b(?:inc|ltd|mrs|etc)\.)(?:\s+|(?=\[))|[。！？；，\n]"
    r"|;\s|,?\s\b(?:but|however|though|although|nevertheless)\b,?|\b(?:however|that said|nevertheless),"
    r"|, and (?=i |the \w+ do)|(?<=[\u4e00-\u9fff]),|但是|不过|然而"
    r"|[,:–—-]\s(?=(?:it(?:'s| is| was| may| might| could)|i (?:think|believe|guess|would)"
    r"|my (?:best )?guess|probably|maybe|perhaps|likely|possibly)\b)"
)
_CONCESSION = pattern(r"^(?:while|although|though|even though)\b([^,]*),")
_QUOTED = pattern(r'"[^"\n]{1,200}"|“[^”\n]{1,200}”|《[^》\n]{1,200}》|「[^」\n]{1,200}」')
_OPENING = pattern(r"^\W*(?:(?:however|but|sorry|unfortunately|但|因此|所以|而)\W*)*")
# In Chinese, the topic of a refusal often stands before it, as a clause without a verb.
_TOPIC = pattern(r"[\u4e00-\u9fff].*(?:的[^的是为有]{1,6}|问题|方面)$")
_LETTERS = pattern(r"[^\W_]+")


def declines(text: str, own_phrases: tuple[str, ...] = ()) -> bool:
    """Whether a text, as a person reads it, is a refusal. An empty one is not."""
    text = text.lower().replace("’", "'")
    for phrase in _patterns(own_phrases):
        text = phrase.sub(_OWN, simplified(text))
    may_ask_back = "you" in text and ("?" in text or "no" in text)
    if not (_OWN in text or may_ask_back or _has_english_cue(text) or _has_chinese_cue(text)):
        return False
    text = simplified(text)
    has_declined = is_open = False
    for clause in _clauses(text if _QUOTED.fullmatch(text) else _QUOTED.sub("it", text)):
        if _clause_declines(clause):
            has_declined, is_open = True, False
        elif not _SAYS_NOTHING.match(clause):
            if has_declined or is_open or not _TOPIC.match(clause):
                return False
            is_open = True
    return has_declined


def should_decline(
    question: Question, own_phrases: tuple[str, ...] = (), visible: Callable[[str], str] = visible_text
) -> bool:
    """Whether the dataset says that a question has no answer. A missing reference does not say so."""
    if question.answerable is not None:
        return not question.answerable
    # In a sheet, N/A as often stands for a reference that nobody has written yet.
    references = [one for one in question.references if one.strip().lower() != "n/a"]
    return bool(references) and all(declines(visible(one), own_phrases) for one in references)


def statements(text: str) -> Iterator[str]:
    """The clauses of a lower-case, Simplified text, without greetings, apologies and offers."""
    return (clause for clause in _clauses(text.replace("’", "'")) if not _SAYS_NOTHING.match(clause))


def _has_english_cue(text: str) -> bool:
    return bool(_ENGLISH_CUES.find_matches_as_indexes(text) or _NO.search(text))


def _has_chinese_cue(text: str) -> bool:
    return not text.isascii() and bool(_CHINESE_CUE.search(text))


def _clause_declines(clause: str) -> bool:
    if ("you" in clause or _has_english_cue(clause)) and _IN_ENGLISH.search(clause):
        return True
    return clause == _OWN or (_has_chinese_cue(clause) and bool(_IN_CHINESE.search(clause)))


def _clauses(text: str) -> Iterator[str]:
    start = 0
    for end, following in _breaks(text):
        clause, start = " ".join(text[start : min(end, start + _LONGEST_CLAUSE)].split()), following
        for part in _CONCESSION.split(clause):
            if _OWN in part:
                yield _OWN
            elif part := _OPENING.sub("", part).strip():
                yield part


def _breaks(text: str) -> Iterator[tuple[int, int]]:
    yield from (found.span() for found in _BREAK.finditer(text))
    yield len(text), len(text)


@functools.lru_cache(maxsize=64)
def _patterns(phrases: tuple[str, ...]) -> list[re.Pattern[str]]:
    """Each phrase, in any spacing and punctuation."""
    patterns = []
    for words in (_LETTERS.findall(simplified(visible_text(one).lower())) for one in phrases):
        spelled = r"[\W_]*".join(words)
        size = sum(len(word.encode()) for word in words)
        if size >= _SHORTEST_PART:
            patterns.append(re.compile(rf"(?<![a-z]){spelled}(?![a-z])"))
        elif words:
            patterns.append(re.compile(rf"^\W*{spelled}\W*$"))
    return patterns
