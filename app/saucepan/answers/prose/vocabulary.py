"""The English words that the `words` matcher knows. Any other word counts as content, and so keeps answers apart."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _words("a an the")
AUXILIARIES = _words(
    "is are was were be been being am do does did has have had having will would can could should shall must may might"
)
COPULAS = _words("is are was were :")
SEPARATORS = _words(", ; and also plus")
PREPOSITIONS = _words("of in on at to for from by with as into onto upon during via")
QUESTION_WORDS = _words("who whom whose what which when where why how")
PRONOUNS = _words("it its this that these those there here he she they his her their him them i we you my our your")
# Words that only frame an answer: "a city called Paris".
FRAMING = _words(
    "answer called named name known referred termed titled entitled located situated "
    "commonly specifically simply indeed namely famously"
)
FUNCTION_WORDS = AUXILIARIES | PREPOSITIONS | QUESTION_WORDS | PRONOUNS | FRAMING | ARTICLES
FUNCTION_WORDS |= _words("and both also plus mr dr sir dame prof professor")

# Words that lead up to an answer and are never the answer: "It typically takes place in Paris".
LINKING = _words(
    "typically usually generally traditionally primarily mainly mostly widely often currently officially "
    "approximately about around roughly considered believed credited said "
    "made make use used using include including refer mean stand come came found take took place held consist "
    "occur occurred involve type kind sort form one question total location described became become "
    "particularly main current various several attributed designated listed"
)
# "The city of Paris" and "the colour blue" say what "Paris" and "blue" say.
CLASSIFIERS = _words(
    "city town village country nation state region book film movie song album planet colour color element year word "
    "term letter number tv television show novel band singer actor actress character"
)
HARMLESS = LINKING | CLASSIFIERS
# "You may" is not "you must", so these are compared.
MODALS = {"can": "may", "may": "may", "could": "may", "must": "must", "should": "should", "shall": "must"}
# Function words that change what is said if one stands in the place of another.
CONTRASTING = _words("can may could must should shall we our you your he his she her to from by for")

NEGATIONS = _words("not no never none neither nor without nobody nothing nowhere non")
# A hedge or denial. Wherever it stands in the answer's sentence, the other answer must have it too.
HEDGES = _words(
    "maybe perhaps possibly might probably likely unlikely allegedly supposedly reportedly partly partially almost "
    "nearly barely hardly sometimes rarely seldom instead rather either unknown unclear unsure uncertain doubt "
    "doubtful guess think thought claim claimed claims myth rumour rumor wrongly falsely mistakenly incorrectly "
    "wrong false incorrect mistake lost lose loses failed fails denied denies refused refuses rejected rejects "
    "declined avoid cancelled canceled postponed"
)
# What follows one of these limits or corrects the answer, so the other answer must say the same.
CONDITIONS = _words(
    "but however although though yet only unless if except excluding until till whereas depends depending assuming "
    "actually wait correction alternatively otherwise"
)
# These change the name or number beside them: "before 1990", "West Virginia", "Henry VIII".
QUALIFIERS = _words(
    "or another before after since over under above below least most more less fewer than within between "
    "up down off out per former formerly previously ex late early mid near outside beyond against versus vs "
    "half twice all some every "
    "north south east west northern southern eastern western central equatorial new old upper lower great greater "
    "little jr sr elder younger vice deputy ii iii iv vi vii viii ix xi xii xiii xiv xv xvi"
)
# A later sentence with one of these may replace or limit the answer.
CORRECTIONS = _words("actually another answer correct instead wrong incorrect only unless except")
# After a comma, these begin a remark on the answer.
REMARKS = _words("who whom whose which where when a an as with")

# After "which", these ask for a place, and after "how" for a number.
PLACES = _words("city town country state county island continent")
MEASURES = _words("many much old long far tall high big large deep wide fast heavy often")

_NTH = "first second third fourth fifth sixth seventh eighth ninth tenth"
ORDINALS = {word: value for value, word in enumerate(_NTH.split(), 1)}
# A full stop after one of these does not end the sentence.
ABBREVIATIONS = _words("mr mrs ms dr prof st mt jr sr vs inc ltd co corp gen col capt lt sgt rev approx ft bros")
# An answer may repeat a word of its question in any other form that is in the same group.
SYNONYMS = """write wrote written pen author, sing sang sung perform record, win won, build built construct, get got,
begin began begun start commence, wear wore worn, speak spoke spoken, fight fought, lead led, sell sold, buy bought,
run ran, choose chose chosen, grow grew grown, fly flew flown, go went gone, give gave given, shoot shot, film movie,
largest biggest, play portray voice, invent develop create, beat defeat"""
