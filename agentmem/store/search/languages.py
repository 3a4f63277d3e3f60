"""The function words of common languages other than English, and whether a text is English.

The words are written as the tokenizer folds them: in lower case, without accents.
"""

from agentmem.store.ids import fold
from agentmem.store.index.wordlists import STOP_WORDS

# Articles, pronouns, prepositions, auxiliaries, question words and courtesies. One paragraph each
# for Spanish, French, German, Portuguese, Italian, Dutch, Polish, Turkish, Russian and Hindi.
FOREIGN_GRAMMAR = frozenset(
    """
    ahora al algo alguien alli antes aqui asi aunque bien cada como con cual cuales cuando cuanto
    de debe debemos debo del desde despues donde el ella ellos en entonces entre es esa esas ese
    eso esos esta estaba estamos estan estar estas este esto estos estoy favor fue gracias hace
    hacemos hacen hacer hacerlo hago hasta haz hecho hola la las lo los muy necesito nos nosotros
    nuestra nuestro nunca otra otro para pero podemos podria podrias por porque puede puedes puedo
    que quien quiero se si siempre sigue sobre su sus tambien te tenemos tengo tiene tienes un una
    unas unos y ya yo

    alors apres au aussi autre aux avant avec avez avoir avons besoin bonjour ce ceci cela ces
    cet cette chez combien comme dans depuis des devons doit donc du elle elles est et etait etre
    faire fais faisons fait faites faut ici il ils jamais je le les leur lui maintenant mais merci
    mes moi ne notre nous oui ou pas peut peux plait pourquoi pouvez quand quel quelle quelles
    quels qui quoi sont suis sur toi toujours tous tout toute tres tu une veux vos votre vous

    aber alles als auch auf aus bei beim bitte damit danke dann das dass dein dem den denn der
    diese diesem diesen dieser dieses doch durch ein eine einem einen einer eines etwas fur geht
    gibt habe haben hallo hier ich ihr immer ist jetzt kann kannst kein keine konnen konnte
    mache machen macht mein meine mich mir mit muss mussen nach nein nicht nichts noch nur oder
    schon sehr sein sich sie sind soll sollte und uns unser unsere vom von vor wann warum weil
    weiter welche welcher welches wenn wer werden wie wieso wir wird wo wurde zu zum zur

    agora ainda ao aos da depois ela ele eles em entao essa esse estao faca faco faz fazemos
    fazer foi isso isto meu minha muito na nao nossa nosso o obrigada obrigado onde pela
    pelo pode posso preciso quais qual quando quem quero sao sem seu sua tambem tem temos tenho um
    uma voce

    abbiamo adesso alla anche che ciao cio cosa cosi dal dalla degli dei della delle devo di
    dopo essere facciamo faccio fai fatto favore gli grazie nel nella noi nostro perche piu puo
    puoi quale quali quella quello questa queste questi questo sempre sono sul sulla tutto

    aan alsjeblieft bedankt bij dat deze dit doen een geen hebben heeft het hoe ik jij kan kun
    kunnen maar mijn moet naar niet nog onze ook uit voor waar waarom wanneer wat welke wij worden
    wordt zijn

    aby bardzo byc czy dla dlaczego dziekuje gdzie jak jaki jesli juz kiedy ktory moge mozesz mozna
    nie oraz prosze przez robi tak tego teraz tylko zrobic

    ama bir bu bunu cok daha degil gibi hangi icin ile lutfen nasil neden nedir nerede sunu
    tesekkurler veya yapilir yapmak

    а без бы был была было быть в вот все вы где да даваи делается делать для до его если есть
    еще же за зачем здесь и из или их к как какая какие какои когда кто ли мне можешь можно мы на
    надо нам наш не нет но нужно о он она они от по пожалуиста почему при привет с сделаи сделать
    спасибо так там то только тут ты у уже что чтобы эта эти это этого этом этот я

    और आप इस इसे करते करना करें का कि की के कैसे को क्या क्यों नहीं पर में मैं यह ये से हम है हैं हो
    """.split()
)

# Function words that are also English words, or names in programming.
_HOMOGRAPHS = frozenset(
    """
    ai bin ca car chi ci co com come comment dar dice die doe dos dove encore era eu fa fare ha hat
    hay ho im ja jest ma mach mal man mas men met mi mon nas non od op os par per plus po pour sa
    sans sea ser ses sin solo son ta ten todo todos ton uber uno usa va vale van ver via war
    """.split()
)


def function_words(text: str) -> frozenset[str]:
    """Return the words that are grammar in `text`, besides the English ones."""
    foreign, english = _grammar_counts(text)
    return FOREIGN_GRAMMAR | _HOMOGRAPHS if foreign > english else FOREIGN_GRAMMAR


def is_english(text: str) -> bool:
    """A rough test: mostly ASCII, and with no more foreign grammar than English."""
    foreign, english = _grammar_counts(text)
    letters = [character.isascii() for character in text if character.isalpha()]
    return sum(letters) >= 0.7 * len(letters) and foreign <= max(1, english)


def _grammar_counts(text: str) -> tuple[int, int]:
    """Count the foreign function words, and the English ones that no other language shares."""
    words = [word.strip("¿?¡!.,;:") for word in fold(text).replace("-", " ").split()]
    # `a`, `do`, `on` and `me` are words of many languages.
    english = sum(word in STOP_WORDS and len(word) > 2 for word in words)
    return sum(word in FOREIGN_GRAMMAR for word in words), english
