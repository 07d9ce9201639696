"""The wordings and markup of cues. Every pattern repeats a bounded number of times, so a search takes linear time."""

import re

_GAP = r"[\s*_]{1,6}"
_COLON = r"[*_\ \u00a0]{0,4}[:：]"
_ADVERBS = (
    r"(?:(?:indeed|still|clearly|definitely|therefore|thus|then|now|also|actually|simply|just|again"
    rf"|probably|(?:most\s)?likely),?{_GAP}){{0,3}}"
)
_IS = (
    rf"(?:is|remains?|stands?\sas|(?:would|should|must|will|has\sto|seems\sto|appears\sto){_GAP}{_ADVERBS}be"
    rf"|is\s(?:most\s)?likely\sto\sbe)\b(?:[\s,]{{1,3}}{_ADVERBS})?"
)
_ABOUT = r"(?:\s(?:to|for|in|of|here|among|from|based|considering)\b(?:(?!\\boxed)[^\n.:;]){0,120}?)?"
_RIGHT = (
    r"(?:correct|right|best|final"
    r"|most\s(?:\w{3,14}\s(?:and\s)?){0,2}?(?:accurate|appropriate|likely|suitable|fitting|plausible))"
)
# "Answer" in other languages, the adjectives that may follow it, and "is".
_ANSWER = (
    r"(?:(?:end)?antwort|endergebnis|réponse|reponse|respuesta|resposta|risposta|antwoord|ответ|відповідь|odpowiedź"
    r"|opción(?=\scorrecta)|(?:opção|alternativa)(?=\scorreta)|odpověď|svar(?:et)?|vastaus|válasz|răspuns(?:ul)?|cevap|yanıt|jawaban(?:nya)?|jawapan|jibu|đáp\sán|απάντηση"
    r"|उत्तर|উত্তর|الإجابة|الجواب|پاسخ|התשובה|תשובה|คำตอบ)"
    r"(?:\s(?:finale?|correcte|correct[ao]|corret+a|certa|giusta|definitiva|akhir|đúng|النهائية|الصحيحة))?"
)
_ANSWER_IS = r"(?:\s(?:ist|lautet|est|es|é|è|is|är|er|on|to|je|este|adalah|ni|là|είναι|هي|هو|היא|—|–)(?=[\s:])|\s?คือ)"
_VERDICT_WORDS = (
    "verdict|judgment|judgement|decision|ruling|winner|vote|urteil|entscheidung|veredicto|décision|verdetto|вердикт"
)
_RATING_WORDS = "rating|grade|score|bewertung|puntuación|calificación|оценка"
_VERDICT, _RATING = f"(?:{_VERDICT_WORDS})", f"(?:{_RATING_WORDS})"
# Every cue that can outrank a later one, hide it or be joined to it holds one of these, in lower case.
FAR_REACHING = (*_VERDICT_WORDS.split("|"), *_RATING_WORDS.split("|"), " rate ", "box", *"[{<判评評")
# How a cue can begin. Trying this first, at each character, is several times faster than trying every cue.
_OPENING = (
    r"""(?:(?<![^\W_])(?=an[st]|fin|ch[oa]|upd|r[eéiau]|s[wocvea]|c[oela]|w[ai]|act|no\W|be[sw]|m[oa][sk]|my\s|o[pd]|alt|[a-z]\b"""
    r"""|v[eoaá]|j[uai]|d[eé]|gra|lab|p[ru]|en[dt]|urt|erg|yan|răs|[^\x00-\x7f])|(?=[\\<\[{\#(答故选選正回判评評정답최]))"""
)

CUE = re.compile(
    rf"""{_OPENING}(?:(?P<box>\\(?:boxed|fbox)\s{{0,4}}\{{)
    |(?P<bare_box>\\boxed\s(?=[\w-]))
    |(?P<tag><(?:final[_ -]?)?answer>|<solution>|\[answer\]|<\|begin_of_box\|>
        |\[\[\s\#\#\s(?:final_)?answer\s\#\#\s\]\])
    |(?P<verdict_tag><(?:final[_ -]?)?(?:{_VERDICT}|{_RATING}|label|choice)>
        |\[\[\s\#\#\s(?:{_VERDICT}|{_RATING}|label)\s\#\#\s\]\])
    |(?P<marker>(?<![A-Za-z\d_\])])\[\[(?!\s\#\#)(?=[^\[\]\n]{{1,40}}\]\](?!\()))
    |(?P<braces>(?<![\w}}^_{{])\{{\{{(?=[^{{}}\n]{{1,100}}\}}\}}))
    |(?P<hashes>\#\#\#\#\ (?=[-$]{{0,2}}\d[\d,./]{{0,40}}[ \t]{{0,8}}(?:\n|\Z)))
    |(?P<verdict>{_VERDICT}(?:{_COLON}|[*_]{{0,2}}\ [-–—=](?=\ )|[*_\ ]{{0,4}}(?=\r?\n))
        |(?:verdict|(?<=my\s)decision|(?<=final\s)decision){_GAP}{_IS}
        |判[定决]{_COLON})
    |(?P<rating>{_RATING}(?:\s\([^()\n]{{1,20}}\))?{_COLON}|{_RATING}{_GAP}is(?=[\s*]{{1,4}}\d)
        |(?<=\s)rate\s(?:it|this(?:\s\w{{4,9}})?|the\s\w{{4,9}})(?:\sas)?(?:\san?)?(?=[\s*]{{1,4}}\d)
        |\[result\]|[评評][分価]{_COLON})
    |(?P<phrase>
        (?:answer|final\s(?:solution|result)){_ABOUT}{_GAP}{_ADVERBS}{_IS}
        |(?:answers?|final\s(?:solution|result))[*_\ ]{{0,4}}[:：=]
        |answers{_GAP}are\b
        |answer[*_\ ]{{0,4}}(?<![a-z]\ answer)(?=\r?\n)
        |final\sanswer[*_\ ]{{0,4}}(?=\r?\n)
        |(?:chang|updat|revis|switch|correct)(?:e|ed|ing)?\smy\s(?:\w{{4,10}}\s)?answer\s(?:from\s\S{{1,20}}\s)?to\b
        |{_ANSWER}(?:{_COLON}|{_ANSWER_IS})
        |(?:答案|正确的?选项|答え|正解|回答|정답|답변?)(?:应该?|就)?(?:[是为為は은】]|{_COLON})[、:：]?|答{_COLON}
    )
    |(?P<retraction>(?:wait|actually|sorry|no|correction)[,:!.—\ ]{{1,4}}
        (?:(?:no|wait|actually)[,:!.—\ ]{{1,4}})?(?:it['’]s|it\sis|it\sshould\sbe|i\smeant?|make\sthat)\b
        |(?<=[.,]\s)make\sthat\b|scratch\sthat[,:.]\sit(?:['’]s|\sis|\sshould\sbe)\b)
    |(?P<option>
        (?:{_RIGHT}|my)\s(?:\w{{3,14}}\s)?(?:option|choice|statement|response|one)(?:{_ABOUT}
            (?:{_GAP}{_ADVERBS}{_IS}|[*_\ ]{{0,4}}:)|s(?:{_GAP}are\b|{_COLON}))
        |i(?:['’]ll|['’]d|\swill|\swould)?\s{_ADVERBS}
            (?:choose|select|pick|say|go\swith|stick\s(?:with|to)|stand\sby|vote\sfor|switch\sto)\b
        |(?:answer|choice)\s(?:of|as)(?=\s[*]{{0,2}}\()
        |(?-i:\(X\))(?=\s{{1,2}}\(?(?-i:[A-J])\b)
        |(?<![不别])[选選][择擇]?(?=[:：\s]?[(（]?(?-i:[A-J]))
    )
    |(?P<praised>(?<![\w)])(?:\((?P<bracketed>[a-wyz])\)[^\n.;:()\\]{{0,80}}?|(?:option|choice)\s(?P<named>[a-z])\b
            |(?P<plain>(?-i:[A-WYZ]))\b\)?)
        [*_"]{{0,3}}\s{_ADVERBS}{_IS}\s{{0,2}}[*_]{{0,2}}(?:the\s{_RIGHT}|the\sanswer|correct|right)\b
        (?![*_]{{0,2}}\s(?:only|about|that|known|in\s\w{{2,20}}ing)\b)))
    """,
    re.IGNORECASE | re.VERBOSE,
)
TAG_END = re.compile(r"</[\w -]{1,20}>(?<!</b>)(?<!</i>)|\[/answer\]|<\|end_of_box\|>|\[\[\s##", re.IGNORECASE)

# The patterns below are matched against the text just before a cue.
_OTHERS = r"(?:agent|assistant|student|model|candidate|user|response|judge|expert|debater)(?:\s\w{1,3})?"
# What a model reports of somebody else, or of its own past, is its answer only if it gives no other.
REPORTED = re.compile(
    rf"""(?:\b(?:(?!(?:it|that|here|let|there|what|question|problem)['’])\w+(?:\s\w)?['’]s|(?:agent|other)s['’]|observation:(?:\sthe)?
        |their|his|her|your
        |previous|earlier|original|initial|first|incorrect|wrong|intermediate|student|candidate|reference|expected
        |submitted|gold|agent\s?\w{{0,3}}|if\sthe|whether\sthe
        |(?:arguing|claiming|saying|tempting\sto\s\w{{3,8}})\s(?:that\s)?the)\s(?:\w{{4,9}}\s)?
    |\b(?:{_OTHERS}|they|(?:an)?other\sagents?|i\s(?:previously|initially|originally|first))\s
        (?:said|says|claims?|claimed|thinks?|thought|argued?s?|wrote|writes|states?|stated|concludes?|concluded)[:,]?\s
        (?:that\s)?["“]?(?:the\s(?:\w{{4,9}}\s)?)?
    |(?:学生|考生|用户|模型|助手|生徒|[你他她]们?)[^。，\n]{{0,4}}[的の]|参考|标准|학생의\s|\b(?:ihre|deine|seine|votre|sa|su|sua|tu|ваш|его)\s)\Z""",
    re.IGNORECASE | re.VERBOSE,
)
OF_ANOTHER = re.compile(rf"\b(?:of|from)\s(?:the\s)?{_OTHERS}\b", re.IGNORECASE)
# "I don't think (C) is correct" and "neither (A) nor (C) is correct" choose nothing.
DENIED = re.compile(
    r"(?:(?:n['’]t|\bnot)\s(?:think|believe|agree|mean)(?:\sthat)?|\b(?:neither|nor|if|whether)"
    r"|(?:mistake|wrong|incorrect|error|false|naive)\sto\s\w{3,8}(?:\sthat)?|(?:not\s(?:true|the\scase)|doubt|deny)\sthat"
    r"|(?:might|may|could)\s(?:think|assume|guess|expect)(?:\sthat)?)\s(?:the\s)?[*]{0,2}\Z",
    re.IGNORECASE,
)
QUOTED = re.compile(r'(?:\s|\A)["“](?:[^\s"“”][^"“”\n]*)?\Z')
# In "Agent B is right" and "vitamin C is the best", the letter is part of a name.
NAME = re.compile(
    r"\b(?!(?:so|thus|hence|therefore|then|and|but|that|think|believe|only|answer|letter|why|because|since|means)\s)"
    r"[a-z]{2,20}\ \Z",
    re.IGNORECASE,
)
FINAL = re.compile(r"\b(?:final|overall|total)[\s*_]{1,3}\Z", re.IGNORECASE)
# Unlike the patterns above, this one is matched against the text after a cue.
SECOND_THOUGHTS = re.compile(
    r"""[.!\n][\s*]{0,6}(?:(?:but|oh|hmm|no),?\s)?(?:(?:edit|update|wait|sorry)[:,]\s)?
    (?:(?P<certain>scratch\sthat|(?:ignore|disregard)\s(?:that|the\sabove)|i\s(?:take\sthat\sback|retract))
        |wait\b(?!\s(?:for|until|\d))|oops|hold\son|on\ssecond\sthoughts?|correction:|edit:|actually,\s(?:no|i\s))""",
    re.IGNORECASE | re.VERBOSE,
)
# A judge's last line may be its verdict and nothing else.
LAST_WORD = re.compile(
    r"(?:\n|[.!]\s)[\s*_]{0,6}"
    r"(?P<label>(?i:assessment|evaluation|match(?:es)?|correct(?:ness)?|outcome|label|result)[*]{0,2}:[\s*]{1,3})?"
    r"(?P<word>(?i:(?:in)?correct|(?:in)?valid|(?:un)?safe|pass|fail|yes|no|true|false))[*_.]{0,4}\s{0,9}\Z"
)
JUDGING = re.compile(
    r"student|reference|response|candidate|submission|expected|correct\sanswer|\A[>\"“]", re.IGNORECASE
)
# A label begins a line or a sentence. In "Confidence score:" and "Clarity rating:" it is about something else.
LABEL_START = re.compile(
    r"(?:\A|[\n.!?。|,;:)]|\b(?:final|overall|total|my|our|the|so|therefore)\s|[^\x00-\x7f])[\s*_#>\[-]{0,8}\Z",
    re.IGNORECASE,
)
