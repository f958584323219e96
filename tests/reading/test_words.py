from concurrent.futures import ThreadPoolExecutor

import pytest

from suchlike_engine.search.analyser import Analyser, plain_words, words_for_terms
from suchlike_engine.search.stop_words import STOP_WORDS
from suchlike_engine.values.folding import fold
from suchlike_indexer.content.language import detect_language


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I like C++, C# and R.", ["i", "like", "c++", "c#", "and", "r"]),
        ("Don’t stop", ["don't", "stop"]),
        ("L'été indien", ["l", "été", "indien"]),
        ("हिंदी कहानी।", ["हिंदी", "कहानी"]),
        ("東京タワー 2", ["東京", "京タ", "タワ", "ワー", "2"]),
        ("🙂 …", []),
    ],
)
def test_plain_words_keeps_every_word(text, words):
    assert plain_words(text) == words


def test_fold_takes_off_accents_but_not_vowels_or_voicing():
    assert fold("  Amélie  ŒUVRE Straße ") == "amelie oeuvre strasse"
    assert fold("किताब ガラス мой") == "किताब ガラス мой"


@pytest.mark.parametrize(
    ("language", "query", "text"),
    [
        ("english", "dreaming robots", "The robot's dream"),
        ("french", "miserable ete", "L'été des Misérables"),
        ("hindi", "लड़कियों फिल्म", "एक लड़की की फ़िल्म"),
        ("japanese", "猫 恩返し", "猫の恩返し"),
    ],
)
def test_a_query_shares_all_its_terms_with_the_text(language, query, text):
    analyser = Analyser(language)
    assert set() < set(analyser.terms(query)) <= set(analyser.terms(text))


def test_stop_words_are_no_terms():
    analyser = Analyser("english")
    assert analyser.terms("The Who") == []


def test_a_term_is_spelled_as_its_text_has_it():
    analyser = Analyser("english")
    text = "Dreams of dying in an Éclair, dreaming"
    spellings = [analyser.spelling(term, words_for_terms(text)) for term in analyser.terms(text)]
    assert spellings == ["dreams", "dying", "éclair", "dreams"]


def test_stop_words_are_stored_folded():
    assert all(fold(word) == word for words in STOP_WORDS.values() for word in words)


def test_threads_can_share_an_analyser():
    texts = [f"running{number}ings generously" for number in range(2_000)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(Analyser("english").terms, texts)) == list(
            map(Analyser("english").terms, texts)
        )


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        ([], "english"),
        (["42", "🙂"], "english"),
        (["War", "Pathaan", "Golmaal", "DDLJ", "Koi... Mil Gaya", "PK"], "english"),
        (["USB Cable 2m", "Eau de Parfum 50ml", "Matte Lipstick", "Argan Oil Shampoo"], "english"),
        (["Amélie", "La La Land", "Roma", "Casablanca"], "english"),
        (
            ["Un boulanger découvre un secret dans sa cave.", "Deux sœurs partent à la mer."],
            "french",
        ),
        (
            [
                "Ein Bäcker findet ein Geheimnis in seinem Keller.",
                "Zwei Schwestern fahren ans Meer.",
            ],
            "german",
        ),
        (["एक किसान अपने गाँव को बचाता है।", "दो बहनें शहर जाती हैं।"], "hindi"),
        (["少年が森で猫と出会う。", "Sony の新しいカメラ"], "japanese"),
    ],
)
def test_detect_language(texts, language):
    assert detect_language(texts) == language
