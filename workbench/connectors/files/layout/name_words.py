"""Tells a header from a first record where every column holds plain words."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import starmap

from workbench.connectors.files.layout.header import filled, kind_of

_COMMON_NAMES = """
account action address alias amount answer area article attribute author billing birth branch brand business
capital category channel city class client code color colour column comment company contact content country
county currency customer date day department description destination detail district division domain email
employee entity event family field file first firstname forename from full gender given group home id item job
key kind label language last lastname level line location mail manager member message middle model month name
nickname no note number organisation organization origin owner parent payee person phone place position
postcode priority product project province question reason reference region remark result role section segment
sex shipping site sku source state status store street subject supplier surname table tag target team term
text title to topic town type unit url user username value vendor word work zip
abteilung adresse anrede artikel bemerkung beschreibung bezeichnung bundesland firma gruppe kategorie konto
kunde land lieferant mitarbeiter nachname nummer ort produkt stadt straße strasse titel typ vorname wert
catégorie commune département fournisseur libellé nom pays prénom produit région rue société valeur ville
apellido apellidos calle categoría ciudad cliente código descripción dirección empresa estado nombre país
producto provincia tipo valor cidade descrição endereço nome produto città cognome descrizione indirizzo paese
achternaam adres klant naam omschrijving plaats straat voornaam woonplaats imię kraj miasto nazwa nazwisko
ulica namn navn stad nimi jméno název адрес город имя название страна фамилия
名前 氏名 住所 姓名 名称 地址 城市
"""
_WORDS = frozenset(_COMMON_NAMES.casefold().split())
_WORD = re.compile(r"[^\W\d_]+")
_NAME_TRAITS: list[Callable[[str], bool]] = [str.islower, lambda text: "_" in text or text[-1] in ":?"]
_OTHER_TRAITS: list[Callable[[str], bool]] = [
    str.isupper,
    lambda text: any(map(str.isdigit, text)),
    lambda text: text.count(" ") > 2,
]
"""Among a few rows, these may set one apart by chance."""


def may_be_a_record(header: Sequence[str], rows: Sequence[Sequence[str | None]]) -> bool:
    """Nothing sets the line apart from the rows: neither its words, nor how its cells are written."""
    columns = [(name.strip(), filled([row[n] for row in rows])) for n, name in enumerate(header)]
    if not rows or all(len(name) == 1 for name, _ in columns):
        return False
    columns = [(name, values) for name, values in columns if name]
    # One usual word among others may be chance, as in Kansas City.
    for test, needed in ((_is_a_name, 1), (_has_a_name, 2)):
        if (
            sum(test(name) and 5 * sum(map(test, values)) <= len(values) for name, values in columns)
            >= needed
        ):
            return False
    if any(kind_of(name) not in map(kind_of, values) for name, values in columns):
        return False
    return any(starmap(_is_like_a_value, columns)) or not any(starmap(_stands_out, columns))


def _is_like_a_value(name: str, values: Sequence[str]) -> bool:
    return name in values or (_is_wordy(name) and name[-1] not in ":?" and any(map(_is_wordy, values)))


def _stands_out(name: str, values: Sequence[str]) -> bool:
    counts = Counter(values)
    # Where every value comes again and again, a new one is hardly another of them.
    if len(values) >= 20 and min(counts.values()) > 1:
        return True
    traits = _NAME_TRAITS if len(values) < 10 else _NAME_TRAITS + _OTHER_TRAITS
    return any(trait(name) not in map(trait, counts) for trait in traits)


def _words(text: str) -> list[str]:
    return [word if word in _WORDS else word.removesuffix("s") for word in _WORD.findall(text.casefold())]


def _is_a_name(text: str) -> bool:
    words = _words(text)
    return bool(words) and _WORDS.issuperset(words)


def _has_a_name(text: str) -> bool:
    return not _WORDS.isdisjoint(_words(text))


def _is_wordy(text: str) -> bool:
    """As an address or a sentence is, and a name seldom."""
    return text.count(" ") > (1 if any(map(str.isdigit, text)) else 4)
