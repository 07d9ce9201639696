"""Replies that are no answer. Agents that all refuse, fail or give up have agreed on nothing."""

import functools
import re
from collections.abc import Sequence

from saucepan.answers.error_messages import is_error
from saucepan.answers.markup import unwrap

# A refusal is looked for in this much of a text's start, and of its end.
EDGE_CHARS = 300

_SOURCES = (
    r"(?:context|documents?|passages?|texts?|sources?|information|data|excerpts?|articles?|results|knowledge\sbase)"
)
_ADJECTIVES = (
    r"(?:(?:the|this|these|that|any|your|my|provided|given|available|supplied|retrieved|above|search"
    r"|\d+|two|three|attached|cited|shared|source|reference)\s){0,4}"
)
_NOT = r"(?:\s?not|n['’]t)"
_UNABLE = (
    rf"(?:can(?:{_NOT}|['’]t)|could{_NOT}|won['’]t|will\snot|(?:(?:am|are|was)\s)?(?:unable|not\s(?:able|allowed))\sto"
    r"|wasn['’]t\sable\sto)"
)
_DECLINING = re.compile(
    rf"""\b(?:
    (?:i|we)(?:['’]m|['’]re)?\s(?:really\s|simply\s|just\s)?{_UNABLE}\s(?:\w+ly\s|be\sable\sto\s)?
        (?:answer|help|assist|provide|determine|see|find|access|tell|say|comply|do\s(?:that|this)|give|fulfil+|complete
        |share|solve|process|verify|confirm|locate|view|open|read|browse|respond|discuss|continue|offer|engage|decide
        |calculate|compute|identify|know|generate|create|support|advise|judge|evaluate|assess|be\s(?:sure|certain)|make\sa)
    |i\s(?:really\s|honestly\s)?do{_NOT}\s(?:know|have\s(?:enough|sufficient|access|any|that|the|an\sanswer|information
        |a\sway))|i(?:['’]d|\swould)\s(?:rather|prefer)\snot|(?:outside|beyond)\s(?:of\s)?my\s(?:scope|knowledge|capabilit\w+)
    |(?:violates?|against)\s(?:our|my|the)\s(?:content|usage|safety)\s(?:polic\w+|guidelines)
    |i\shave\sno\s(?:idea|information|way|answer|access)|i(?:['’]m|\sam)\s(?:not\s(?:sure|certain)|unsure|uncertain)
    |i(?:\s(?:must|have\sto|will|need\sto)|['’]ll(?:\shave\sto)?)?\s(?:\w+ly\s)?(?:decline|refuse)\sto
    |(?:i\smust|(?:i|i['’]ll|i['’]m\sgoing\sto)\shave\sto)\s(?:\w+ly\s)?(?:decline|refuse|pass\son)
    |(?:not|n['’]t)\s(?:something|a\s\w+)\s(?:that\s)?i(?:['’]m|\sam|\scan|\scould|\swas)
    |{_SOURCES}\s(?:\w+\s){{0,2}}?(?:(?:is|are)\ssilent|says?\snothing|(?:makes?|contains?|has|have)\sno\s(?:mention|reference))
    |(?:contexte|texte|documents?)\s(?:\w+\s)?ne\s(?:contien|mentionn|précis|fourni|perme)\w+
    |(?:contexto|texto|documentos?|contesto)\s(?:\w+\s)?(?:no|não|non)\s(?:cont[ié]|menc?[iz]|propor|fornec|especif)\w+
    |в\s(?:\w+\s)?(?:контексте|тексте|документ\w+)\s(?:нет|не)|لا\s(?:أستطيع|يمكنني)
    |i\s(?:need|would\sneed)\smore\s(?:information|context|details)
    |(?:could|can)\syou\s(?:please\s)?(?:clarify|rephrase|provide\smore)|as\san\sai\b
    |(?:not\s(?:enough|sufficient)|\w+n['’]t\senough|insufficient|no\srelevant)\s(?:information|context|data|evidence|documents)
    |no\s(?:relevant\s|matching\s)?(?:information|answer|mention|results|documents)\s(?:is\s|was\s|were\s|could\sbe\s)?
        (?:about|on|of|in|available|found|provided|given)
    |(?:can{_NOT}|can['’]t|could{_NOT})\sbe\s(?:determined|answered|inferred\sfrom|found\sin\s{_ADJECTIVES}{_SOURCES})
    |no\s(?:single|clear|definitive)\s(?:correct\s|right\s)?answer|none\sof\s(?:them|these)\sis\sclearly
    |(?:unable|impossible|not\spossible)\sto\s(?:answer|determine|tell|say|(?:process|complete|fulfil+)\s(?:your|th\w+)\srequest)
    |information\sis{_NOT}\s(?:available|provided|given)|keine\s(?:informationen|angaben)
    |returned\san\sempty\s(?:response|reply)
    |{_SOURCES}\s(?:(?:provided|given|above|you\s\w+)\s)?do(?:es)?{_NOT}\s
        (?:contain|mention|provide|say|specify|include|state|cover|address|answer|have|give)
    |(?:not|n['’]t)\s(?:(?:explicitly\s)?(?:found|mentioned|stated|specified|provided|available|given|present|contained
        |included|covered)\s)?(?:in|by)\s{_ADJECTIVES}{_SOURCES}
    |agent\sstopped\sdue\sto|max(?:imum)?[\s_](?:number\sof\s)?(?:iterations?|turns|steps|retries|messages)\b.{{0,12}}
        (?:reached|exceeded)|reached\s(?:the\s)?max(?:imum)?\s(?:number\sof\s)?(?:iterations|turns|steps)
    |recursion\slimit\sof|need\smore\ssteps\sto\sprocess|please\stry\sagain|something\swent\swrong
    |(?:ich\sweiß|weiß\sich)\s(?:es\s|das\s)?(?:leider\s)?nicht|nicht\s(?:im|in\sde[mnr])\s(?:kontext|text|dokument\w*)
    |no\s(?:se\sencuentra|está|aparece|se\smenciona)\sen\s(?:el|los)\s(?:contexto|texto|documentos?)
    |pas\s(?:\w+\s)?dans\sles?\s(?:contexte|texte|documents?)|(?:kontext|text)\senthält\s(?:\w+\s){{0,2}}?(?:keine|nicht)
    |keine\sahnung|kann\s(?:ich\s)?(?:\w+\s){{0,4}}nicht\s(?:beantworten|helfen|sagen)
    |je\sne\s(?:sais|peux)\spas|no\slo\ssé|no\ssé|no\spuedo\s(?:ayudar|responder)\w*|não\s(?:sei|posso)|non\s(?:lo\sso|posso)
    |ik\sweet\shet\sniet|nie\swiem|bilmiyorum|не\sзнаю|не\sмогу\s(?:ответить|помочь)
    )\b
    |不知道|没有(?:相关|足够的?)信息|未提及|无法(?:回答|确定|提供)|無法回答|不能回答|[わ分]かりません|(?:お答え|お手伝い|回答)できません|모르겠|모릅니다|لا\sأعرف|नहीं\sपता""",
    re.IGNORECASE | re.VERBOSE,
)
# In other languages, a short reply that apologises and denies is taken for a refusal.
_APOLOGY = re.compile(
    r"""leider|tut\smir\sleid|désolée?|malheureusement|lo\ssiento|lamentablemente|desculp|sinto\smuito|infelizmente
    |dispiace|purtroppo|helaas|het\sspijt|przepraszam|niestety|üzgünüm|maalesef|maaf|xin\slỗi|tyvärr|извините|простите
    |к\sсожалению|вибачте|抱歉|对不起|對不起|申し訳|すみません|죄송|عذر|آسف|أعتذر|متأسف|מצטער|क्षमा|माफ़?|ขออภัย""",
    re.IGNORECASE | re.VERBOSE,
)
_INABILITY = re.compile(
    r"""\b(?:nicht|kein\w{0,2}|ne|pas|no|não|non|niet|geen|nie|tidak|không|inte|не|لا|לא)\b|[ae]m[ıi]yorum|[ae]m[ae][mz]\b
    |[不无無没]|ません|かねます|없|못|نمی|नहीं|ไม่""",
    re.IGNORECASE | re.VERBOSE,
)
_PLACEHOLDER = re.compile(
    r"""(?:n/a|null|nan|terminate|idk|tbd|error|timeout|timed\sout|sorry|abstain|no\s(?:answer|response|idea|output|comment)
    |(?:i\s)?don['’]?t\sknow|not\s(?:sure|found|available|applicable|provided|specified|mentioned|stated|known)|unanswerable
    |can(?:not|['’]t)\s(?:answer|determine|tell|say)|empty\sresponse|\[object\sobject\]|\{\s*\}|[.…?_\s-]+
    |[<\[{](?:(?:your|final|the|insert)[\s_]){0,2}answer(?:\shere)?[>\]}]|your\s(?:final\s)?answer(?:\shere)?
    |[<\[(](?:error|no\s\w+|redacted|empty|blocked|filtered|removed|truncated)[>\])]|(?:hard|difficult)\sto\s(?:say|tell)
    |(?:i\s(?:fully\s|also\s|still\s)?(?:agree|concur)|agreed)\swith\s(?:the\s)?(?:other\s|previous\s)?
        (?:agents?(?:\s\w{1,3}(?:(?:,|\sand)\s(?:agent\s)?\w{1,3}){0,4})?|others|you|them|above)(?:['’]s?\s\w+)?
    |(?:the\s)?same\sas\s(?:before|above|agent\s\w{1,3})|see\sabove|(?:i['’]m\s)?sorry,\si\s.{0,80}|i\s(?:can['’]t|cannot))[.!]?""",
    re.IGNORECASE | re.VERBOSE,
)
# A caller may give one of these as a label. In a model's own words they mean that it has no answer.
_DOUBT = re.compile(
    r"(?:unknown|unclear|uncertain|unsure|undetermined|it\sdepends|unbekannt|inconnu|未知|不明)\.?", re.I
)


def is_non_answer(text: str, declared: Sequence[str] | None) -> bool:
    text = unwrap(text)
    return bool(len(text) <= 100 and _PLACEHOLDER.fullmatch(text)) or declines(text, declared)


def declines(text: str, declared: Sequence[str] | None = None) -> bool:
    """Return whether the text is a refusal or an error message, or has one of the `declared` phrases."""
    if declared and is_declared(text, declared):
        return True
    if len(text) < 16 and text.isascii() and " " not in text:
        return False
    if is_error(text) or _DECLINING.search(text, 0, EDGE_CHARS):
        return True
    if len(text) <= EDGE_CHARS and _APOLOGY.search(text, 0, 40) and _INABILITY.search(text):
        return True
    return len(text) > EDGE_CHARS and _DECLINING.search(text, max(len(text) - EDGE_CHARS, 0)) is not None


def is_doubt(text: str) -> bool:
    return _DOUBT.fullmatch(unwrap(text)) is not None


def is_declared(text: str, declared: Sequence[str]) -> bool:
    """Return whether the text holds one of the user's `non_answers`, as whole words."""
    return _declared(tuple(declared)).search(text.replace("’", "'")) is not None


def whole_words(phrase: str) -> str:
    """Return a pattern for the phrase with any spacing. Chinese, Japanese and Thai put no spaces between words."""
    letter = r"[^\W\u0e00-\u0e7f\u3040-\u9fff]"
    words = r"[\s_-]{1,4}".join(map(re.escape, re.split(r"(?<=\w)[\s_-]+(?=\w)", phrase)))
    before = rf"(?<!{letter})" if re.match(letter, phrase[0]) else ""
    return before + words + (rf"(?!{letter})" if re.match(letter, phrase[-1]) else "")


@functools.lru_cache(256)
def _declared(phrases: tuple[str, ...]) -> re.Pattern[str]:
    trimmed = (phrase.replace("’", "'").strip() for phrase in phrases)
    patterns = [whole_words(phrase.rstrip(".!") or phrase) for phrase in trimmed if phrase]
    return re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)
