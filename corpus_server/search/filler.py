"""Words that say how a visitor asks, not what about."""

from functools import cache

from bm25s import stopwords

from corpus_server.corpus.text import fold
from corpus_server.index.languages import STOP_WORDS, lemma

# The lists of stop words leave these in.
_FILLER = {
    "en": """hi hello hey please thanks thank tell explain describe wonder curious ask question think thought opinion
        view feel honest honestly actually really basically exactly ever anything something anyone someone thing
        stuff kind sort bit lot would could might may must shall let u ur im ive id whats hows dont doesnt isnt
        wont cant arent didnt youre youve youd like know mean make take get go say seem want need advice tip
        simple simply term plain quick briefly idea deal even still also much many one way else whether maybe""",
    "de": """wer wann warum wieso weshalb woher wohin womit wofür worüber wovon wieviel viel hallo bitte danke erzählen
        erklären fragen denken halten meinen meinung eigentlich wirklich genau mal schon jemals gern gibt sagen dürfen
        mögen müssen sollen wissen kennen""",
    "es": """quién cuál cuándo cuánto cuánta dónde adónde cómo usted hola favor gracias explicar preguntar pensar opinar
        opinión creer realmente exactamente alguna vez alguien cosa hacer poder querer saber decir gustar""",
    "ru": """сколько почему откуда каков который чей твой ваш привет пожалуйста спасибо рассказать рассказывать
        объяснить спросить вопрос думать считать мнение вообще именно нибудь мочь хотеть знать делать сказать""",
    "fr": """quoi quel quelle quand combien comment pourquoi où bonjour merci raconter expliquer demander penser avis
        vraiment exactement déjà quelque chose faire pouvoir vouloir savoir dire""",
    "it": """quando cosa ciao favore grazie raccontare spiegare chiedere pensare opinione davvero esattamente mai
        qualcosa potere volere sapere dire""",
    "pt": """quanto quanta onde porque olá favor obrigado explicar perguntar pensar achar opinião realmente exatamente
        alguma vez coisa fazer poder querer saber dizer""",
    "nl": """wanneer waarom hoeveel welke jij jouw hallo alsjeblieft bedankt vertellen uitleggen vragen denken vinden
        mening eigenlijk echt precies ooit weten zeggen""",
}


_CHINESE = frozenset(stopwords.STOPWORDS_CHINESE)


def is_chinese_filler(characters: str) -> bool:
    return characters in _CHINESE


def is_filler(word: str, language: str) -> bool:
    return _base(word, language) in _filler(language)


@cache
def _filler(language: str) -> frozenset[str]:
    """With the stop words, whose lists lack many inflected forms."""
    return frozenset(_base(word, language) for word in [*_FILLER.get(language, "").split(), *STOP_WORDS[language]])


def _base(word: str, language: str) -> str:
    return fold(lemma(word.lower(), language) or word)
