from saucepan.reading.answers import rules1
from saucepan.reading.answers.kinds import Kind

_OLD = rules1.KINDS["auto"]
KIND = Kind(lambda text, options: _OLD.identify(text), _OLD.at_cue, _OLD.uncued)
