"""Words that say how a visitor asks, not what about."""

from functools import cache

from corpus_server.corpus.text import fold
from corpus_server.index.languages import STOP_WORDS, lemma

# By language: the filler that is not among the stop words already.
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


# Chinese is searched by characters and their pairs, so it has no stop words, only these.
_CHINESE = frozenset(
    """的 地 得 了 着 过 之 所 吗 呢 吧 啊 么 是 有 在 为 把 被 将 从 向 对 于 以 由 到 给 跟 比 和 与
    及 或 而 但 且 则 因 如 若 也 都 就 还 又 才 再 很 最 更 不 没 会 能 可 要 我 你 您 他 她 它 们
    这 那 哪 谁 何 几 多 个 些 每 各 某 该 此 其 等 来 去 一 我们 你们 他们 她们 它们 自己 这个 那个 这些
    那些 这样 那样 这里 那里 这种 其中 其他 一个 一些 一种 所有 任何 什么 哪个 哪些 哪里 哪儿 哪年 怎么 怎样
    如何 为何 何时 何处 多少 是否 时候 因为 所以 因此 由于 为了 关于 对于 根据 通过 按照 作为 除了 如果 虽然
    但是 可是 不过 而且 并且 或者 还是 以及 然后 之后 之前 以后 以前 已经 曾经 可以 可能 能够 应该 没有 不是
    就是 还有 非常 请问""".split()
)


def is_chinese_filler(characters: str) -> bool:
    return characters in _CHINESE


def is_filler(word: str, language: str) -> bool:
    return _base(word, language) in _filler(language)


@cache
def _filler(language: str) -> frozenset[str]:
    """Return the base forms of a language's filler and stop words, since the lists lack many inflected ones."""
    return frozenset(_base(word, language) for word in [*_FILLER.get(language, "").split(), *STOP_WORDS[language]])


def _base(word: str, language: str) -> str:
    return fold(lemma(word.lower(), language) or word)
