"""The commonest words of the languages that are stemmed. They tell the language, and carry no topic."""

import re
from collections import Counter
from collections.abc import Iterable

_COMMON = {
    "english": """a about after again all also am an and any are as at be because been before being but by
        can could d did didn do does doesn doing don down each for from get go going got had has have having
        he her here hers herself him himself his how i if in into is isn it its itself just ll m me more most
        my myself no nor not now of off oh ok okay on once only or other our ours out over re s same she
        should so some such t than that the their theirs them themselves then there these they this those
        through to too under until up us ve very was wasn we were what when where which while who whom why
        will with would yeah yes you your yours yourself""",
    "german": """aber als am an auch auf aus bei das dass dem den der des die du ein eine einem einen einer
        eines er es fur hat hatte ich ihr ihre im in ist mit nach nicht noch nur oder sein seine sich sie
        sind uber um und vom von vor war was wenn wer werden wie wir wird zu zum zur""",
    "french": """a au aux avec c ce ces cette d dans de des du elle en est et il ils j je l la le les leur lui
        mais n ne nous ou par pas plus pour qu que qui s sa se ses son sont sur tu un une vous y""",
    "spanish": """a al como con de del el ella en es esta este fue ha la las le lo los mas me no o para pero
        por que se si sin son su sus un una y ya yo""",
    "italian": """a al alla che chi come con da dei del della delle di e gli ha i il in io l la le lo ma nel
        nella non per piu si sono su sua suo un una""",
    "portuguese": """a ao as com como da das de do dos e ela ele em eu foi mais mas na nao no o os ou para
        pela pelo por que se seu sua um uma""",
    "dutch": """aan als bij dat de die dit door een en er haar heeft het hij ik in is je maar met naar niet of
        om ook op te uit van voor was wordt ze zijn""",
    "russian": """а бы был была были было в вот все вы да для до его ее если еще же за и из или им их к как
        когда кто ли меня мне мы на не нет но о об он она они от по при с со так там то ты у уже что это я""",
}
COMMON_WORDS = {language: frozenset(words.split()) for language, words in _COMMON.items()}
# Too common in talk to point at an entry, though a small book may have them only once.
EVERYDAY_ENGLISH = """actually ago almost along already always another anybody anyone anything around ask
    away back bad became become begin behind best better big bit bring call came come cool day else end
    enough even ever every everybody everyone everything far feel felt few find fine first found gave give
    gone gonna good great guess guy happen hear heard hello help hey high hold idea keep kept kind knew know
    last later least leave left less let like little long look lot made make man many matter may maybe mean
    might mind moment move much must need never new next nice nobody nothing often one open part people
    perhaps place please pretty probably put quite rather ready really right run said saw say second see seem
    seen set shall side since small somebody someone something somewhere soon sorry sort sound stand start
    stay still stop sure take taken talk tell thank thing think though thought three time today together told
    took toward try turn two upon use wait walk want way well went whatever whether whole within without won
    word work year yet"""
EVERYDAY_RUSSIAN = """большой будет быть вдруг видеть время всегда говорить давай даже делать день должен
    думаю есть здесь знать знаю идти иду именно иногда каждый какой конечно который лучше много можно может
    могу надо найти нибудь никогда ничего новый нужен нужна нужно один опять очень пожалуйста пока потом
    почему просто раз сам свой сейчас сказать сколько снова спасибо стать такой теперь тоже только тут хорошо
    хотеть хочу чтобы этот"""
_TIME = "ago yesterday today tonight tomorrow last next recently just since week weekend month year years"
OF_TIME = frozenset(_TIME.split())
# A question that has no mark: typed in haste, or told as a story tells one.
ASKS_WITHOUT_A_MARK = re.compile(
    r"""(?ix)
      ^\W* (?:wh(?:at|ich|o|ose)|how) \b (?!\ (?:an?|wonderful|nice|lovely|kind|cool)\b) [^,!]* $
    | ^\W* (?:when|where|why) (?:'s|\ (?:is|are|was|were|do|does|did|has|have|had|will|would|can|could)) \b
    | \b (?:asks?|asked|wonders?|remember|recall|remind) \b .{0,24}
      \b (?:about|of|what|who|when|where|why|how|whether|if) \b
    """
)
# Words that point back at something, as "the thing I showed you" does, unlike a tale told in the past.
LOOKS_BACK = re.compile(
    r"""(?ix)
      \b (?:did(?:n['’]?t)?\ (?!you\ just)|was\ it\ )
    | \w (?<!\band) (?<!\bthen) (?<!\bbut) \ (?:I|you|we|s?he|they) (?:['’]d|\ had)?
      \ (?:\w{2,}[^e\W]ed|told|said|gave|got|left|made|met|lent|swore|bought|paid|lost|hid|took) \b
    | \b (?:what|who|where|how\ \w+) \ (?:was|were) \b
    | \b (?:told|taught|gave|left|asked|showed) \ (?:me|you|us) \b
    | \b (?:remember|remind|forgot|promise|owe\b|used\ to|last\ time|earlier|again\?)
    """
)
ASKS_HOW_MUCH = re.compile(
    r"(?i)\bhow (?:much|many|long|old|far)\b|\bwhat (?:time|year|day|date|price|number)\b"
)
# What stands before a name that one gives as one's own.
INTRODUCES = r"(?i:\b(?:I['’]?m|I am|my name is|name['’]s|call me|меня зовут) )"
ASKS_WHEN = re.compile(r"(?i)\bwhen\b|\bhow long\b")

_WORD = re.compile(r"[^\W\d_]+")
_OTHER_SCRIPT = re.compile("[^\x00-\u024f]")


def latin_language(folded_texts: Iterable[str]) -> str:
    """The language that words in Latin letters are stemmed as. English, where nothing says otherwise."""
    words = Counter(word for text in folded_texts for word in _WORD.findall(text))
    counts = {
        language: sum(words[word] for word in common & words.keys() if len(word) > 1)
        for language, common in COMMON_WORDS.items()
        if language != "russian"
    }
    best = max(counts, key=lambda language: counts[language])
    return best if counts[best] >= max(2, 1.5 * counts["english"]) else "english"


def mostly_english(folded_texts: Iterable[str]) -> bool:
    texts = list(folded_texts)
    letters = "".join(word for text in texts for word in _WORD.findall(text))
    return len(_OTHER_SCRIPT.findall(letters)) <= len(letters) / 5 and latin_language(texts) == "english"
