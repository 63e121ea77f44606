import random

from rapidfuzz.distance import OSA

from workbench.review.entities.search_words import SearchWords


def test_a_word_is_found_with_any_one_typing_error():
    chance = random.Random(1)
    for _ in range(300):
        word = "".join(chance.choices("ab李", k=chance.choice([2, 3, 4, 5, 8, 30])))
        values = []
        for _ in range(40):
            letters, place = list(word), chance.randrange(len(word))
            letters[place : place + chance.randint(0, 2)] = chance.choices("ab李", k=chance.randint(0, 2))
            values.append("".join(letters))
        expected = {
            place: int(word not in value)
            for place, value in enumerate(values)
            if word in value or (max(len(word), len(value)) > 3 and OSA.distance(word, value) == 1)
        }
        assert dict(SearchWords([word]).distances([(1, "x", f"\0 {value}") for value in values])) == expected
