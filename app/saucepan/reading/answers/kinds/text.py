from saucepan.reading.answers import words
from saucepan.reading.answers.kinds import Kind

KIND = Kind(lambda text, options: words.identify(text))
