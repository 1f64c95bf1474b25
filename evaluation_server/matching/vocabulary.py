"""The word lists behind term matching: words that carry no fact, negations, units and abbreviations."""

from evaluation_server.matching.clock import HALVES
from evaluation_server.matching.numbers import MONTHS, WEEKDAYS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_GRAMMAR = """
    a an the this that these those some any each every both either such other another own same
    i me my we us our you your he him his she her it its they them their there here s t d ll m re ve
    who whom whose what which when where why how
    am is are was were be been being do does did done have has had having
    can could shall should will would might must
    of in on at to for from by with as into onto about than then so if or and also too very just
    的 地 得 了 着 过 是 在 和 与 及 以及 或 或者 也 都 就 而 并 并且 把 被 将 对 于 从 向 为 以 由 之 其 所
    等 中 有 个 第 至 到 是否
    这 那 这个 那个 这些 那些 该 此 我 我们 你 您 他 她 它 他们 它们
    吗 呢 吧 啊 呀 什么 哪 哪个 哪些 哪里 谁 多少 怎么 如何
    会 能 可以 可 要 还 又 已 已经 很 一个 一种
"""
# The frame that a chat model puts around any answer.
_CHAT = """
    answer answers question according based provided given context document documents documentation
    passage passages source sources information mentioned states stated
    sure certainly hope helps please let know feel ask thanks thank
    approximately roughly around
    答案 回答 问题 根据 依据 提供 资料 文档 信息 内容 上述 以上 以下 如下 提到 显示 可知 希望 帮助
    请 请问 随时 谢谢 好
    约 大约 左右
"""
STOP_WORDS = _words(_GRAMMAR) | _words(_CHAT)
# A letter that is put after a stop word where that is a name, as IT is.
AS_NAME = "\u02bc"

NEGATIONS = _words("""
    not no never neither nor cannot nicht kein keine keinen nie pas jamais aucun
    aucune non não nunca niet geen
    не нет 不 没 没有 未 无 无法 不是 不能 不会 不可 不在 不得 不再
    暂不 暂无 无需 无须 不予 不要 不用 不必 并非 并未 尚未 从未 而非 안
""")
# Words that end a clause, and with it the reach of a negation.
CLAUSE_ENDS = _words("""
    but however although though because until only unless except instead rather
    aber sondern mais sino pero 但 但是 而是 不过 因为 直到 仅 只
""")

_UNIT_SPELLINGS = """
    percent % pct 百分比
    dollar $ usd dollars 美元
    euro € eur euros 欧元
    pound £ gbp pounds lb lbs 英镑 磅
    yuan ¥ rmb cny 元 块
    second seconds sec secs 秒 秒钟
    millisecond milliseconds ms 毫秒
    minute minutes min mins 分钟
    hour hours hr hrs 小时
    day days 天 日 号 일
    week weeks 周 星期
    month months 月
    year years yr yrs 年 岁 년
    kilogram kilograms kg kilo kilos 公斤 千克
    gram grams 克
    milligram milligrams mg 毫克
    microgram micrograms mcg μg 微克
    catty 斤
    ton tons tonne tonnes 吨
    kilometre kilometres kilometer kilometers km 公里 千米
    metre metres meter meters 米
    centimetre centimetres centimeter centimeters cm 厘米
    millimetre millimetres millimeter millimeters mm 毫米
    mile miles 英里
    foot feet ft 英尺
    inch inches 英寸
    litre litres liter liters 升
    millilitre millilitres milliliter milliliters ml 毫升
    kilobyte kilobytes kb
    megabyte megabytes mb
    gigabyte gigabytes gb
    terabyte terabytes tb
    kbps
    mbps
    gbps
    hertz hz
    khz
    mhz
    ghz
    kilowatt kilowatts kw 千瓦
    megawatt megawatts mw 兆瓦
    degree degrees ° 度
"""
_UNIT_LINES = [line.split() for line in (*_UNIT_SPELLINGS.strip().splitlines(), *HALVES)]
UNITS = frozenset(line[0] for line in _UNIT_LINES)
# Each spelling of a unit, a month or a day, and each Roman numeral that is no word, with its one term.
SYNONYMS = {
    **{spelling: line[0] for line in _UNIT_LINES for spelling in line},
    **{spelling: month for month in MONTHS for spelling in (month, month[:3])},
    "sept": "september",
    **{day[:3]: day for day in WEEKDAYS if day[:3] not in ("wed", "sat", "sun")},
    **{day: day for day in WEEKDAYS},
    **{word + AS_NAME: word for word in STOP_WORDS},
    "twice": "2",
    **dict(zip("ii iii iv vi vii viii ix xi xii".split(), "2 3 4 6 7 8 9 11 12".split(), strict=True)),
}
