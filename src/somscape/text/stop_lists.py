"""Corrections to the published lists of stop words. One form of a word stands for all."""

# Pronouns, conjunctions, particles and auxiliary verbs that the lists miss
MISSED = {
    "cs": "ach ano ať avšak být buď cokoli což čí čím dokonce dokud dosti dost jak jakýkoli jakýsi jaký jakoby již "
    "kam kdekoli kdežto kdokoli kdyby kdybych kdybychom kdykoli kdy kolem kterýkoli leč li mezitím mít mnohem mnoho "
    "mnohý moci muset místo méně nadále natož neboť nebýt nejen nemít nemoci nemuset nesmět nežli nicméně nic nijak "
    "nikam nikde nikdo nikdy nikoli nikoliv nýbrž nějaký několik někam někdy některý něčí oba okolo onen opět ostatní "
    "ovšem pouhý poněvadž přece přesto přitom příliš sám samý sebe smět spíš spíše stále svůj tak takový tedy "
    "tehdy tenhle tentýž teprve též tolik totiž tudíž téměř třebaže vůči velmi veškerý všude vždycky vždyť zas "
    "zase zcela zdali žádný jiný abych abychom abyste abys bychom byste jenže snad často lze teď právě opravdu trochu",
    "de": "bevor bloß desto einst etliche falls irgendein irgendetwas irgendwann irgendwie irgendwo jeweils je "
    "lassen manchmal meist meistens nie niemals nirgends obgleich obwohl oft selber sobald sofern sogar sowohl "
    "stets umso wobei wodurch wofür womit worauf worin wovon wozu zwecks innerhalb außerhalb trotz eher etwas "
    "ca bzw fast weder überall eigentlich",
    "en": "did does doing don doesn didn isn wasn weren aren haven hasn couldn wouldn shouldn just let ll ve shall",
    "es": "aun aún cuyo estar haber jamás ser tan",
    "fr": "avoir devoir déjà être falloir faire jamais jusqu lorsqu pouvoir puisqu qu quelqu quoiqu pourtant voilà",
    "ru": "ибо будь весьма вместо внутри всякий вследствие где-то зачастую из-за иначе иной кое коли ко либо "
    "любой многие многое наш некий нечего нечто нигде никак никуда ничуть обо оба откуда поскольку поэтому прежде "
    "притом причем причём прочий пусть ради сей сквозь словно согласно среди столь столько таков твой тем "
    "хотя чей чем чтобы являться едва ежели вовсе вон ещё её нём чём всё",
}

# Nouns that the lists take in, which may be just what a collection is about
NOUNS = {
    "cs": "článek design email strana téma tip zpráva",
    "de": "gott mann ordnung recht startseite suche",
    "en": "amount bill computer cry detail fire front interest mill mine system",
    "es": "cuenta empleo país trabajo valor verdad",
    "fr": "avion essai état force mine parole pièce sein valeur",
    "it": "città consiglio forza futuro gruppo mondo paese piede registrazione titolo uomo",
    "ru": "вода война глаз голова голос город дверь деньги дорога душа жена женщина земля книга комната мать машина "
    "москва народ нога ночь окно отец правда работа ребенок ребёнок россия рука русский советский стол страна улица",
}
