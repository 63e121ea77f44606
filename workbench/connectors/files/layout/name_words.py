"""Tells a header from a first record where every column holds plain words."""

import re
from collections import Counter
from collections.abc import Sequence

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


def may_be_a_record(header: Sequence[str], rows: Sequence[Sequence[str | None]]) -> bool:
    """Nothing sets the line apart from the rows: neither its words, nor how any of its cells is written."""
    columns = [
        (name.strip(), [text for row in rows if (text := (row[n] or "").strip())])
        for n, name in enumerate(header)
    ]
    if (
        not rows
        or all(len(name) == 1 for name, _ in columns)
        or any(_stands_out(name, values) for name, values in columns)
    ):
        return False
    # One such word may be chance, as in Kansas City.
    worded = [name for name, values in columns if _has_a_name(name) and not any(map(_has_a_name, values))]
    return len(worded) < 2


def _stands_out(name: str, values: Sequence[str]) -> bool:
    if not name or not values:
        return bool(name)
    if _is_a_name(name) and not any(map(_is_a_name, values)):
        return True
    counts = Counter(values)
    # Where every value comes again and again, a new one is hardly another of them.
    is_new = len(values) >= 20 and min(counts.values()) > 1 and name not in counts
    return is_new or _style(name) not in map(_style, counts)


def _words(text: str) -> list[str]:
    return [word if word in _WORDS else word.removesuffix("s") for word in _WORD.findall(text.casefold())]


def _is_a_name(text: str) -> bool:
    words = _words(text)
    return bool(words) and _WORDS.issuperset(words)


def _has_a_name(text: str) -> bool:
    return not _WORDS.isdisjoint(_words(text))


def _style(text: str) -> tuple[bool, ...]:
    has_digit, is_prose = any(map(str.isdigit, text)), text.count(" ") > 4
    return text[0].islower(), text.isupper(), "_" in text, text[-1] in ":?", has_digit, is_prose
