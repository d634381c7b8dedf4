"""Made-up collections with three known topics, in three languages."""

import numpy as np

# The little words, and then the words of each topic.
WORDS = {
    "english": (
        "the of and in to was",
        "goal striker league coach stadium referee penalty keeper derby transfer",
        "bank shares profit market dollar investor inflation budget export merger",
        "flour butter oven dough sugar recipe pepper garlic onion saucepan",
    ),
    "czech": (
        "se na že je ve ale",
        "gól útočník liga trenér hřiště rozhodčí penalta brankář zápas přestup",
        "banka akcie zisk burza úvěr investor inflace rozpočet vývoz daně",
        "mouka máslo trouba těsto cukr recept pepř česnek cibule pánev",
    ),
    "russian": (
        "не на что по из это",
        "матч нападающий лига тренер стадион судья пенальти вратарь сборная турнир",
        "банк акции прибыль рынок рубль инвестор инфляция бюджет экспорт налог",
        "мука масло духовка тесто сахар рецепт перец чеснок морковь кастрюля",
    ),
}


def collection(count=120, language="english", seed=0):
    """Texts and their topics. Text `i` has the heading "Note", and it alone holds the word `ref{i}`."""
    rng = np.random.default_rng(seed)
    little, *topics = (words.split() for words in WORDS[language])
    texts = []
    for number in range(count):
        own = rng.choice(topics[number % 3], 6, replace=False)
        pairs = zip(rng.choice(little, 15), rng.choice(own, 15), strict=True)
        texts.append(f"Note\n{' '.join(map(' '.join, pairs)).capitalize()}, ref{number}.")
    return texts, np.arange(count) % 3


def write_folder(folder, texts, encoding="utf-8"):
    folder.mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(texts):
        (folder / f"{number:03}.txt").write_bytes(text.encode(encoding))
    return folder
