"""The kinds of column. A new kind is one comparator and one entry in FIELD_KINDS."""

from typing import Literal, NamedTuple

from workbench.matching.fields.codes import Category, Email, Gender, Identifier, Phone, Postcode, Website
from workbench.matching.fields.comparator import Comparator
from workbench.matching.fields.dates import Date, Year, YearOfIssue
from workbench.matching.fields.names import GivenName, Name
from workbench.matching.fields.numbers import Coordinates, Number
from workbench.matching.fields.streets import Street
from workbench.matching.fields.texts import Organisation, Text

Role = Literal[
    "given", "middle", "surname", "generation", "gender", "birth", "identifier", "email", "phone", "website",
    "street", "place", "locality", "organisation", "title", "form", "trait", "text", "maker", "edition",
    "rest",
]  # fmt: skip
"""What a field tells. Fields of one role repeat each other, so only the best of them counts."""
PERSON: tuple[Role, ...] = ("given", "surname")
NAME_PARTS: tuple[Role, ...] = ("given", "middle", "surname")


class Kind(NamedTuple):
    comparator: type[Comparator]
    role: Role
    distinctive: bool = False
    """Few others have a record's value, so it may make up for names that differ."""
    steady: bool = False
    """One thing keeps its value, so a difference tells two of one name apart."""
    private: bool = False
    """A value that many different names share is a switchboard or a filler, and no evidence."""
    interchangeable: bool = False
    """Its columns may hold each other's values, as do a mobile and a home phone."""
    headers: str = ""
    """Words that name such a column, for a kind that profile/ has no rule of its own for."""
    pattern: str = ""
    """What its values look like, likewise."""


FIELD_KINDS = {
    "given name": Kind(GivenName, "given"),
    "middle name": Kind(GivenName, "middle"),
    "surname": Kind(Name, "surname"),
    "other name": Kind(Text, "text", steady=True),
    "organisation": Kind(Organisation, "organisation"),
    "title": Kind(Text, "title"),
    "street": Kind(Street, "street", distinctive=True, steady=True),
    "city": Kind(Name, "locality", steady=True),
    "postcode": Kind(Postcode, "locality", steady=True),
    "region": Kind(Category, "locality", steady=True),
    "coordinates": Kind(Coordinates, "place", distinctive=True, steady=True),
    "email": Kind(
        Email, "email", distinctive=True, private=True, interchangeable=True,
        headers="email mail e_mail courriel correo epost pochta smtp メール 邮箱",
        pattern=r"^[^@]+@[^@\s]+\.[^@]+$",
    ),
    "website": Kind(
        Website, "website", distinctive=True,
        pattern=r"(?i)^(https?://|www\.)\S+$|^[\w-]+(\.[\w-]+)*\.(com|org|net|info|biz|[a-z]{2})(/\S*)?$",
    ),
    "phone": Kind(
        Phone, "phone", distinctive=True, private=True, interchangeable=True,
        headers="""phone tel telephone telefon telefono telefone telefoon mobile mobil cell fax handy movil
            celular portable cellulare puhelin telf tlf ph msisdn tfno gsm tilefono
            電話 携帯 电话 手机 전화 휴대폰 هاتف""",
    ),
    "date": Kind(Date, "birth", steady=True, private=True),
    "date part": Kind(Date, "birth", steady=True, private=True),
    "age or birth year": Kind(Year, "birth", private=True),
    "identifier": Kind(Identifier, "identifier", distinctive=True, private=True),
    "gender": Kind(Gender, "gender"),
    "category": Kind(Category, "trait"),
    "number": Kind(Number, "trait"),
    "long text": Kind(Text, "text"),
    "maker": Kind(Text, "maker", steady=True),
    "year of issue": Kind(YearOfIssue, "edition", steady=True),
}  # fmt: skip
NAME_KINDS = ("given name", "middle name", "surname", "full name")
WATCHED, IGNORE = UNWEIGHED = ("watched", "ignore")
"""Neither counts for or against a match, but a difference in a watched column sends the group to review."""
KINDS = (*dict.fromkeys([*NAME_KINDS, *FIELD_KINDS]), *UNWEIGHED)
