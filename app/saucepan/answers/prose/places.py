"""Countries and states, which tell "Paris, France" (one place) from "Paris, Lyon" (two).

Each is listed by the last word of its English name. A place that is missing here only keeps answers apart.
"""

from saucepan.answers.prose.terms import split

_COUNTRIES = """
Afghanistan Africa Albania Algeria America Angola Arabia Argentina Armenia Australia Austria Bangladesh Belarus Belgium
Bolivia Brazil Britain Bulgaria Cambodia Cameroon Canada Chile China Colombia Croatia Cuba Cyprus Czechia Denmark
Ecuador Egypt Emirates England Estonia Ethiopia Finland France Germany Ghana Greece Guatemala Hungary Iceland India
Indonesia Iran Iraq Ireland Israel Italy Jamaica Japan Jordan Kazakhstan Kenya Korea Lanka Latvia Lebanon Libya
Lithuania Malaysia Mali Malta Mexico Mongolia Morocco Myanmar Nepal Netherlands Nigeria Norway Pakistan Panama Paraguay
Peru Philippines Poland Portugal Qatar Republic Romania Russia Rwanda Scotland Senegal Serbia Slovakia Slovenia Spain
Sudan Sweden Switzerland Syria Taiwan Tanzania Thailand Tunisia Turkey Uganda UK Ukraine Uruguay US Uzbekistan Venezuela
Vietnam Wales Yemen Zambia Zealand Zimbabwe
"""
_STATES = """
Alabama Alaska Arizona Arkansas California Carolina Colorado Connecticut Dakota DC Delaware Florida Georgia Hampshire
Hawaii Idaho Illinois Indiana Iowa Jersey Kansas Kentucky Louisiana Maine Maryland Massachusetts Michigan Minnesota
Mississippi Missouri Montana Nebraska Nevada Ohio Oklahoma Oregon Pennsylvania Tennessee Texas Utah Vermont Virginia
Washington Wisconsin Wyoming York Alberta Columbia Manitoba Ontario Quebec Saskatchewan Queensland Tasmania
"""
_LEVELS = {
    term.key: level for level, names in enumerate((_STATES, _COUNTRIES), 1) for term in split(names) if term.capital
}


def is_wider(key: str, than: str) -> bool:
    """Return whether `key` is a country or state, and `than` is a smaller kind of place or an unknown name."""
    return _LEVELS.get(key, 0) > _LEVELS.get(than, 0)
