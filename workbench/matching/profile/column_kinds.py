"""Works out what each column is, from its name and a sample of its values."""

from collections.abc import Mapping
from statistics import fmean

from workbench.matching.fields import headers, vocabulary
from workbench.matching.fields.dates import YEAR
from workbench.matching.fields.kinds import FIELD_KINDS, IGNORE, KINDS, NAME_KINDS
from workbench.matching.fields.numbers import DURATION
from workbench.matching.fields.records import Records
from workbench.matching.fields.strings import HAN
from workbench.matching.profile.cross_column_rules import CrossColumnRules
from workbench.matching.profile.samples import AMOUNT, SMALL_NUMBERS, WORD, Choice, Sample

_BY_NAME, _BY_VALUES = "from its name", "from its values"
_POSTCODE = (
    r"^(\d{4,6}|\d{5}-\d{3,4}|\d{2,3}[- ]\d{2,4}|\d{4}-\d{3}|\d{4} ?[A-Z]{2}|[A-Z]{1,2}-\d{4,5}"
    r"|(?i:[a-z]{1,2}\d\w? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d))$"
)
_SMALL_NUMBER = r"^\d{1,4} ?[a-zA-Z]?$"


def choose_kinds(
    records: Records, columns: list[str], given: Mapping[str, str]
) -> tuple[dict[str, Choice], list[str]]:
    """Also the columns that say what a record is called, if it names no person."""
    samples = {column: Sample(records, column) for column in columns if given.get(column) != IGNORE}
    choices = {
        column: Choice(given[column], "as you set it") if column in given else _choose(samples[column])
        for column in samples
    }
    names = CrossColumnRules(choices, samples, set(given)).apply()
    return {column: choices.get(column, Choice(IGNORE, "as you set it")) for column in columns}, names


def _choose(sample: Sample) -> Choice:
    hint = sample.hint
    if not sample.size:
        return Choice(IGNORE, "it is empty")
    if sample.records.says_nothing(sample.column):
        return Choice(IGNORE, "its type says nothing about identity")
    if hint == headers.BOOKKEEPING:
        return Choice(IGNORE, "it describes the record, not who it is")
    for name, kind in FIELD_KINDS.items():
        if kind.pattern and sample.share(kind.pattern) > 0.6:
            return Choice(name, _BY_VALUES)
    if hint in (headers.AMOUNT, headers.DEGREES) and sample.share(r"\d") > 0.5:
        return Choice(IGNORE, AMOUNT)
    if hint == headers.AGE and sample.share(r"^\d{1,3}(\.0)?$") > 0.7:
        return Choice("age or birth year", _BY_NAME)
    if hint == headers.BIRTH:
        if sample.share(YEAR) > 0.7:
            return Choice("age or birth year", _BY_NAME)
        if sample.years or sample.share(r"\d\D+\d|\d{5}") > 0.5:
            return Choice("date", _BY_NAME)
        return Choice("category", _BY_NAME)
    if hint not in ("phone", "postcode", "street", headers.PERSONAL_ID) and sample.years:
        recent = sample.years[len(sample.years) // 5] >= 2005
        return (
            Choice(IGNORE, "recent dates, such as those of a load") if recent else Choice("date", _BY_VALUES)
        )
    numeric = sample.share(r"\d") > 0.7
    if hint == headers.PERSONAL_ID and numeric:
        return Choice("identifier", _BY_NAME)
    if hint == "identifier" and numeric and sample.share(r"^\d{1,3}\D?$") < 0.8:
        return _choose_code(sample)
    if hint in (headers.NAME, "full name"):
        return Choice(_choose_name(sample, hint), "from its name and its values")
    if hint == headers.TITLE:
        hint = (
            "gender" if sample.holding(vocabulary.TITLES) > 0.8 and sample.mean_words < 1.3 else "long text"
        )
    if hint == "category" and sample.distinct <= 3 and sample.holding(frozenset(vocabulary.GENDERS)) > 0.3:
        hint = "gender"  # The French call it "genre".
    if hint in KINDS and hint != "identifier" and _bears_out(sample, hint, numeric):
        return Choice(hint, _BY_NAME)
    return _choose_by_values(sample, numeric)


def _bears_out(sample: Sample, kind: str, numeric: bool) -> bool:
    if kind in ("phone", "postcode"):
        return numeric
    if kind in (*NAME_KINDS, "region") and sample.share(r"\d{4}") > 0.5:
        return False  # Such as family_id and state_id.
    if kind in (*NAME_KINDS, "organisation", "city", "maker", "long text"):
        return sample.share(r"\pL") > 0.5 and not (kind == "long text" and sample.few_values)
    return kind != "email" or sample.share("@") > 0.2


def _choose_code(sample: Sample) -> Choice:
    if not sample.repeats:
        return Choice(IGNORE, "no value occurs twice")
    return Choice("identifier", _BY_VALUES)


def _choose_name(sample: Sample, hint: str | None) -> str:
    firm = sample.firms
    if sample.mean_words > 5:
        return "organisation" if firm > 0.3 else "long text"
    # Where people and firms share a column, each record is judged as what it is.
    if firm > 0.2 and hint != "full name" and not (firm < 0.9 and sample.people_among_firms):
        return "organisation"
    if hint is None and (sample.much_repeated or sample.share("[市区县縣町村郡시군구]$") > 0.7):
        return WORD
    if sample.share(f"^[{HAN}가-힣][{HAN}가-힣ぁ-ヿ 　]{{1,6}}$") > 0.7:
        return "full name"
    if sample.mean_words < 1.4:
        return WORD
    shaped = fmean(2 <= len(words) <= 4 for words in sample.words) > 0.85 and sample.share(r"\d") < 0.1
    return "full name" if hint == "full name" or sample.given_names > 0.3 or shaped else "long text"


def _choose_by_values(sample: Sample, numeric: bool) -> Choice:
    if sample.share(r"^[-+$€£]?\s?[\d,]*\d[.,]\d{1,2}$|^-?\d{1,3}\.\d{3,}$|" + DURATION) > 0.5:
        return Choice(IGNORE, AMOUNT)
    if sample.holding(vocabulary.TITLES.union(vocabulary.GENDERS)) > 0.8 and sample.mean_words < 1.1:
        return Choice("gender", _BY_VALUES)
    if sample.share(r"(?i)^((\pL\. ?){1,4}|[js]n?r\.?|ii+|iv)$") > 0.7:
        return Choice("other name", "initials, or junior and senior")
    if sample.share(YEAR) > 0.9:
        return Choice("category", _BY_VALUES)
    if sample.share(_POSTCODE) > 0.7:
        return Choice("postcode", _BY_VALUES) if sample.repeats else _choose_code(sample)
    if (
        sample.share(r"^[+(]?\d[\d ()./-]{6,}(x\d+)?$") > 0.7
        and sample.share(r"^[+(]|^00?[1-9]|\d \d|\d{3}\D\d{3}\D\d{4}") > 0.4
    ):
        return Choice("phone", _BY_VALUES)
    if sample.few_values and sample.given_names < 0.8:
        return Choice("category", _BY_VALUES)
    units = {word for words in sample.words for word in words if not word.isdigit()}
    if sample.share(r"^\d+ \pL") > 0.7 and len(units) < min(5, sample.size / 10):
        return Choice(IGNORE, AMOUNT)
    if sample.share(_SMALL_NUMBER) > 0.8:
        return Choice(IGNORE, SMALL_NUMBERS)
    lettered = sample.share(r"\pL{3}|" + f"[{HAN}]") > 0.7
    numbered = (
        sample.share(r"^\d+\w?,? |[ .]\d+\s?\w?$|^\d+[-/]\d|\d(号|號|丁目|番)") > 0.6
        and sample.mean_words < 6
    )
    if lettered and sample.mean_words < 12 and (sample.streets > 0.45 or numbered):
        return Choice("street", _BY_VALUES)
    if sample.share(rf"(?i)^\d[\d.,/]* ?(%|({vocabulary.UNITS}|mcg)\b)") > 0.5:
        return Choice("category", _BY_VALUES)
    if numeric and (sample.mean_words < 2 or not lettered):
        return _choose_code(sample)
    return Choice(_choose_name(sample, None), _BY_VALUES)
