"""What a column's name says about it, in the main European and Asian languages."""

import re
from functools import cache

from anyascii import anyascii

from workbench.matching.fields.vocabulary import words

NAME, AMOUNT, BOOKKEEPING = "name", "amount", "bookkeeping"
AGE, BIRTH, PERSONAL_ID, TITLE, DEGREES = "age", "birth", "personal id", "title", "degrees"
FEATURES = words("""
    type typ version weight length duration runtime dauer duree duracion durata release released published
    publication premiere aired erschienen erscheinungsdatum parution sortie publicacion estreno pubblicazione
""")
"""These say nothing about who someone is, but tell the variants of a thing apart."""
_OF_VARIANTS = words("""
    size grosse groesse taille talla taglia maat color colour farbe couleur colore kleur condition zustand
    variant variante flavour flavor gtin ean upc
""")
_RECORDED = words("registered added entered")
"""Alone these date the record, but a registered name or number is the entity's."""
_SECOND = words("second segundo segunda zweiter deuxieme secondo tweede")
OTHER_PEOPLE = words("""
    mother mothers father fathers parent guardian spouse partner kin emergency doctor physician gp teacher
    mutter vater eltern arzt mere pere conjoint madre padre tutor mae pai responsavel moeder vader ouder
    responsable titular
""")
_OWN_NUMBERS = words("""
    ssn soc social passport licence license national nino nhs dni nie cpf bsn burgerservicenummer pesel
    personnummer
""")

# The first entry that fits wins. A word of six letters or more also fits inside a longer one.
_HINTS = {
    BOOKKEEPING: """created updated modified loaded load inserted imported changed timestamp etl batch
        prefix status type typ flag active note notes comment comments remark remarks bemerkung segment tier
        version since signup joined login last_seen last_order last_contact last_visit
        last_purchase valid_from valid_to expiry expires erdat aedat ersda laeda
        angelegt erstellt geaendert geandert creation modification creado actualizado alta password
        true_entity cluster row index unnamed source src system origin quelle origen fuente dataset
        file filename manager agent salesperson sales_rep assigned betreuer ernam aenam mandt ktokd ktokk
        loevm sperr sortl mcod spras""",
    AMOUNT: """amount price total balance revenue salary income cost qty quantity sum spend score
        count betrag preis umsatz saldo montant prix importe precio importo prezzo valor bedrag kwota
        summa weight discount limit points length duration runtime""",
    DEGREES: "latitude longitude lat lon lng long breitengrad laengengrad latitud longitud",
    AGE: "age alter edad idade eta leeftijd alder wiek vozrast 年齢 年龄 나이",
    "postcode": """zip zipcode postcode postal postalcode plz postleitzahl pstlz cp cap cep pincode
        post_code postnummer postnr pocztowy psc indeks posta_kodu irsz iranyitoszam postinumero 郵便番号
        邮编 우편번호""",
    "region": """state province county country region land pays pais paese bundesland provincia estado
        departement kraj strana oblast nationality 都道府県 省""",
    "city": """city town suburb locality municipality place birthplace ort wohnort stadt geburtsort
        ville commune lieu ciudad localidad municipio poblacion lugar citta comune luogo cidade plaats
        woonplaats stad postort miasto miejscowosc mesto gorod sehir kaupunki varos telepules oras
        poli kota 市区町村 城市""",
    BIRTH: """dob birth birthday birthdate born geburt geburtsdatum geb naissance nacimiento nascita
        nascimento geboorte fodelse fodselsdato urodzenia narozeni rozhdeniya dogum yob gebdat nasc
        nac naiss szul szuletesi syntymaaika lahir 生年月日 出生日期 生日 생년월일 الميلاد""",
    "street": """street address addr adresse strasse stras str hausnummer hausnr rue voie calle
        direccion domicilio indirizzo via endereco rua morada logradouro straat adres adress
        huisnummer gata ulica ulitsa osoite huisnr cim utca alamat house apartment apt flat suite road
        住所 地址 주소""",
    "gender": """gender sex geschlecht sexe sexo sesso genero geslacht plec pol cinsiyet salutation
        anrede anred civilite 性別 性别""",
    PERSONAL_ID: """ssn soc_sec social passport licence license national tax vat tin ein nino nhs dni
        nif nie cif cpf cnpj piva bsn burgerservicenummer
        pesel inn siren siret fiscale personnummer steuer ustid lei duns
        stceg stcd ust idnr mwst tva btw iva kvk nip abn isbn ean gtin upc doi""",
    "organisation": """company organisation organization org firm firma business employer vendor
        supplier site institution unternehmen lieferant societe entreprise raison empresa razon
        azienda ragione denominazione bedrijf foretag kompaniya organizatsiya sirket restaurant 会社 取引先
        公司 회사""",
    "full name": """full_name fullname name_full first_and nom_complet nombre_completo nome_completo
        fio 氏名 姓名 성명""",
    "other name": "initials initialen initiales voorletters",
    "middle name": "middle middlename mname midl mi patronymic otchestvo",
    "given name": """first firstname given forename fname vorname prenom voornaam fornamn fornavn
        etunimi imie imya jmeno keresztnev roepnaam 名""",
    "surname": """last lastname surname family lname maiden nachname familienname famille apellido
        apellidos cognome sobrenome apelido achternaam efternamn etternavn efternavn sukunimi nazwisko
        familiya prijmeni soyad soyadi vezeteknev eponymo 姓""",
    "long text": """description desc editor publisher venue journal album booktitle beschreibung descripcion
        descricao descrizione omschrijving""",
    "maker": """author authors autor autore auteur verfasser artist artiste artista interpret kunstler
        composer director actor starring cast writer performer singer
        brand manufacturer make marke hersteller marque fabricant marca fabricante merk
        著者 作者 メーカー""",
    TITLE: """title product item article titel titre titulo titolo tytul bezeichnung produkt produit
        producto prodotto produto libelle artikel song track maktx
        商品 品名 書名 曲名 タイトル""",
    "category": """category occupation profession job beruf month language year colour color cuisine
        genre""",
    NAME: """name names nom nombre nome naam namn navn nazwa nazvanie ad adi isim nev onoma nimi nama nume
        customer contact kunde 名前 이름""",
    "identifier": """id no nr number num code key ref account iban sku modelno mpn nummer numero kunnr lifnr
        matnr""",
}


@cache
def _hints(of_kinds: bool) -> dict[str, frozenset[str]]:
    texts = {hint: _HINTS[hint] for hint in (BOOKKEEPING, AMOUNT, DEGREES, AGE)}
    if of_kinds:
        from workbench.matching.fields.kinds import FIELD_KINDS

        texts |= {name: kind.headers for name, kind in FIELD_KINDS.items() if kind.headers}
    return {hint: words(text) for hint, text in (texts | _HINTS).items()}


def words_in(header: str) -> list[str]:
    return re.findall("[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", anyascii(header)).lower())


def names_own_number(header: str) -> bool:
    """A family or a firm shares an account, a policy, a tax number, or the guardian's passport."""
    return not _OWN_NUMBERS.isdisjoint(parts := words_in(header)) and OTHER_PEOPLE.isdisjoint(parts)


def names_second(header: str) -> bool:
    return "2" in header or not _SECOND.isdisjoint(words_in(header))


def names_variant(header: str) -> bool:
    """If each variant of a thing has its own value there."""
    return not _OF_VARIANTS.isdisjoint(words_in(header))


def names_price(header: str) -> bool:
    """Or another amount that does not describe the thing itself."""
    return hint_in(header) == AMOUNT and FEATURES.isdisjoint(words_in(header))


def hint_in(header: str, *, of_kinds: bool = True) -> str | None:
    """Without the words that kinds bring, such as email and phone, it loads none of the matcher."""
    parts = words_in(header)
    phrase, run = f" {' '.join(parts)} ", "".join(parts)

    def fits(word: str) -> bool:
        if not word.isascii():
            return word == header if len(word) == 1 else word in header
        return f" {word} " in phrase or (len(word) >= 6 and word.replace(" ", "") in run)

    found = (hint for hint, choices in _hints(of_kinds).items() if any(map(fits, choices)))
    return next(found, None if _RECORDED.isdisjoint(parts) else BOOKKEEPING)
