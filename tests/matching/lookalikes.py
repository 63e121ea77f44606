"""Small tables whose first two records look alike, and may be two."""

import random

from tests.matching.tables import PERSON, strangers, word

HOME = ["Hafenweg 4", "Kiel"]
MIRA, IVO = strangers(2)
SHOE = "Larch Ridgeline Trail Shoe"
LONG = " ".join(word(random.Random(at), 3) for at in range(40))
PUPIL, BORN = [*PERSON[:3], "city"], ["Tolv", "2014-05-06", "Kiel"]
FIRM = ["company", "street", "city"]

PAIRS = {
    "twins by a slip": (PERSON, ["Jayden", *MIRA[1:]], ["Jaylen", *MIRA[1:]]),
    "twins by a nickname": (PERSON, ["Ella", *MIRA[1:]], ["Ellie", *MIRA[1:]]),
    "twins with one email": (
        [*PUPIL, "email"],
        *([name, *BORN, "tolv@example.org"] for name in ("Noah", "Noa")),
    ),
    "a couple and one of them": (
        ["full_name", "street", "city"],
        ["Ivo Tolv", *HOME],
        ["Ivo & Una Tolv", *HOME],
    ),
    "twins with one email that spells one": (
        [*PUPIL, "email"],
        *([name, *BORN, "ella.tolv@example.org"] for name in ("Ella", "Ellie")),
    ),
    "twins by alike middle names": (
        ["first_name", "middle_name", *PUPIL[1:]],
        *(["Maria", name, *BORN] for name in ("Luisa", "Lucia")),
    ),
    "namesakes by a digit of their birth dates": (
        PUPIL,
        ["Ivo", *BORN],
        ["Ivo", "Tolv", "2016-05-06", "Kiel"],
    ),
    "namesakes by their genders": ([*PUPIL, "gender"], ["Robin", *BORN, "M"], ["Robin", *BORN, "F"]),
    "sister firms of one tax number": (
        [*FIRM, "vat"],
        *([f"Brandt Logistik {part} GmbH", *HOME, "DE811234567"] for part in ("", "Holding")),
    ),
    "twins by an accent": (PERSON, ["Hùng", *MIRA[1:]], ["Hưng", *MIRA[1:]]),
    "twins who are romanised alike": (["name", "street", "city"], ["रमा Tolv", *HOME], ["राम Tolv", *HOME]),
    "twins after their mother's name": (
        ["c1", "c2", "birth_date", "street", "city"],
        *(["Helen Tolv", f"{name} Tolv", BORN[1], *HOME] for name in ("Oliver", "Amelia")),
    ),
    "namesakes by their mothers": (
        [*PUPIL, "mother"],
        *(["Ivo", *BORN, name] for name in ("Helen Tolv", "Karen Marsh")),
    ),
    "a newborn and its mother": (["name", "street", "city"], ["Baby Una Tolv", *HOME], ["Una Tolv", *HOME]),
    "a couple with one account": (
        [*PERSON[:2], "street", "city", "iban"],
        *([name, "Tolv", *HOME, "DE89370400440532013000"] for name in ("Hans", "Erika")),
    ),
    "father and son with one policy": (
        ["name", "birth_date", "street", "city", "policy_no"],
        *(["Ivo Tolv", born, *HOME, "H77120"] for born in ("1950-02-03", "1981-11-23")),
    ),
    "father and son with another date in common": (
        ["name", "birth_date", "admitted", "street", "city"],
        *(["Ivo Tolv", born, "1999-06-07", *HOME] for born in ("1950-02-03", "1981-11-23")),
    ),
    "namesakes in one firm": (
        ["name", "company", "phone", "email"],
        *(["Wei Zhang", "Larch Ltd", "0431 55012", f"wei.zhang{n}@example.org"] for n in ("", 3)),
    ),
    "shops north and south": (
        FIRM,
        *(["Corner Pharmacy", f"10 {side} Main Street", "Hull"] for side in "NS"),
    ),
    "shops a mile apart": (
        ["company", "lat", "lon"],
        ["Larch Coffee", "51.3800", "-2.3600"],
        ["Larch Coffee", "51.3910", "-2.3410"],
    ),
    "junior and senior in German": (
        ["name", "street", "city"],
        *([f"Ivo Tolv {end}", *HOME] for end in ("jun.", "sen.")),
    ),
    "father and son with one email": (
        ["name", "birth_date", "email", "phone"],
        *(["Ivo Tolv", born, "tolvs@example.org", f"0431 {born}"] for born in ("1950-02-03", "1981-11-23")),
    ),
    "colleagues by a letter": (
        ["name", "email"],
        *([f"Nancy {name}", f"nancy.{name}@example.org"] for name in ("Hansen", "Hanson")),
    ),
    "doses by a point": (
        ["product", "strength"],
        ["Ramipril", "2.5 mg"],
        ["Ramipril", "25 mg"],
        ["Aspirin", "25 mg"],
    ),
    "twins with their guardian's number": (
        [*PUPIL, "guardian_ssn"],
        *([name, *BORN, "771-20-4481"] for name in ("Oliver", "Amelia")),
    ),
    "colleagues with their firm's number": (
        ["contact", *FIRM, "vat"],
        *([name, "Brandt GmbH", *HOME, "DE811234567"] for name in ("Petra Kuhn", "Petra Lang")),
    ),
    "a couple by their surnames' endings": (
        ["name", "street", "city"],
        ["Sasha Ivanov", *HOME],
        ["Sasha Ivanova", *HOME],
    ),
    "a suffix in its own column": (
        ["name", "suffix", "street", "city"],
        *(["Ivo Tolv", end, *HOME] for end in ("Jr", "Sr")),
    ),
    "a title in its own column": (
        ["name", "title", "street", "city"],
        *(["Alex Tolv", title, *HOME] for title in ("Mr", "Mrs")),
    ),
    "initials in their own column": (
        ["initials", "surname", "street", "city"],
        *([start, "Tolv", *HOME] for start in ("J.A.", "J.M.")),
    ),
    "namesakes in one street": (
        ["name", "street", "city"],
        *(["Wei Chen", f"PO Box {n}", "Kiel"] for n in (12, 21)),
    ),
    "namesakes in two towns": (
        ["name", "street", "city"],
        *(["Jose Lopez", "100 Main St", town] for town in ("Austin", "Dallas")),
    ),
    "namesakes by a letter of their emails": (
        ["name", "email"],
        *(["Jo Hart", f"{start}.hart@example.org"] for start in ("jo", "j")),
    ),
    "feet and inches": (["product", "brand"], ["Patch cable 6'", "Larch"], ['Patch cable 6"', "Larch"]),
    "less and more": (["product"], ["Parcel <10 kg"], ["Parcel >10 kg"]),
    "a leading point": (["product"], ["Saline solution .9%"], ["Saline solution 9%"]),
    "one name and nothing else in common": (
        ["c1", "c2"],
        ["Harrow Bridge Works", "timber and fencing"],
        ["Harrow Bridge Works", "bicycle repairs"],
    ),
    "a space": (["title", "author"], ["Now Here", "Mira Tolv"], ["Nowhere", "Mira Tolv"]),
    "a last letter": (["product", "brand"], ["Larch Model Y", "Larch"], ["Larch Model", "Larch"]),
    "a word with a digit": (
        ["product"],
        ["Citrate pro3s lyase from yeast"],
        ["Citrate pro3s lyase ligase from yeast"],
    ),
    "a firm's word and its start": (FIRM, ["Brandt Investments", *HOME], ["Brandt Invest", *HOME]),
    "twins who rhyme": (PERSON, ["Jayden", *MIRA[1:]], ["Kayden", *MIRA[1:]]),
    "twins by their ending": (PERSON, ["Valentino", *MIRA[1:]], ["Valentina", *MIRA[1:]]),
    "twins by a vowel": (PERSON, ["Karim", *MIRA[1:]], ["Karam", *MIRA[1:]]),
    "twins by a longer ending": (PERSON, ["Emil", *MIRA[1:]], ["Emilia", *MIRA[1:]]),
    "twins who sound the same": (PERSON, ["Sara", *MIRA[1:]], ["Zara", *MIRA[1:]]),
    "twins with no street": (PUPIL, ["Jayden", *BORN], ["Kayden", *BORN]),
    "twins by their genders": ([*PUPIL, "gender"], ["Jesse", *BORN, "M"], ["Jessie", *BORN, "F"]),
    "twins by their numbers": (
        [*PUPIL, "ssn"],
        ["Jayden", *BORN, "771-20-4481"],
        ["Jaylen", *BORN, "771-20-4482"],
    ),
    "twins by their emails": (
        [*PUPIL, "email"],
        ["Jayden", *BORN, "jayden.tolv@example.org"],
        ["Jaylen", *BORN, "jaylen.tolv@example.org"],
    ),
    "twins whose names others bear": (
        PERSON,
        ["Noah", *MIRA[1:]],
        ["Noa", *MIRA[1:]],
        ["Noa", *IVO[1:]],
    ),
    "twins with two records each": (
        PERSON,
        *([name, *MIRA[1:5], phone] for phone in (MIRA[5], None) for name in ("Jayden", "Jaylen")),
    ),
    "twins by their middle names": (
        ["first_name", "middle_name", *PERSON[1:]],
        ["Maria", "Luisa", *MIRA[1:]],
        ["Maria", "Rosa", *MIRA[1:]],
    ),
    "a couple by their titles": (
        ["full_name", "street", "city"],
        ["Mr J. Tolv", *HOME],
        ["Mrs J. Tolv", *HOME],
    ),
    "a couple by their salutations": (
        ["Anrede", "full_name", "street", "city"],
        ["Herr", "J. Tolv", *HOME],
        ["Frau", "J. Tolv", *HOME],
    ),
    "numbers in a series": (
        ["full_name", "street", "city", "ssn"],
        ["Ivo Tolv", *HOME, "771-20-4481"],
        ["Ivo Tolv", *HOME, "771-20-4482"],
    ),
    "firms with close numbers": (
        [*FIRM, "vat"],
        ["Brandt Logistik GmbH", *HOME, "DE811234567"],
        ["Koch Bau GmbH", *HOME, "DE811234667"],
    ),
    "numbered firms": (FIRM, ["Brandt Solarpark II GmbH", *HOME], ["Brandt Solarpark III GmbH", *HOME]),
    "a firm with one more word": (
        FIRM,
        ["Brandt Logistik GmbH", *HOME],
        ["Brandt Logistik Nord GmbH", *HOME],
    ),
    "firms with one contact person": (
        [*FIRM, "contact_name"],
        ["Brandt Logistik GmbH", *HOME, "Mira Tolv"],
        ["Koch Bau GmbH", *HOME, "Mira Tolv"],
    ),
    "sizes": (["product", "size"], [SHOE, "40"], [SHOE, "41"], ["Oak Desk", "40"]),
    "versions": (["product", "version"], [SHOE, "1.0"], [SHOE, "2.0"]),
    "article numbers": (["product", "ean"], [SHOE, "4006381333931"], [SHOE, "4006381333948"]),
    "sister firms by a slip": (FIRM, ["Nordwind Alpha GmbH", *HOME], ["Nordwand Alpha GmbH", *HOME]),
    "a minus": (["product", "brand"], ["Contact lens -1.5", "Larch"], ["Contact lens +1.5", "Larch"]),
    "turned words": (
        ["product", "brand"],
        ["Adapter HDMI to VGA", "Larch"],
        ["Adapter VGA to HDMI", "Larch"],
    ),
    "a prefix": (["product", "brand"], ["Salted butter", "Larch"], ["Unsalted butter", "Larch"]),
    "a word and its start": (
        ["product", "brand"],
        ["Desk with lamp", "Larch"],
        ["Desk without lamp", "Larch"],
    ),
    "a plus": (["product"], ["Larch Tablet S9"], ["Larch Tablet S9+"]),
    "a decimal point": (["product"], ["Olive oil 1.5 l bottle"], ["Olive oil 15 l bottle"]),
    "turned measures": (["product"], ["Steel hex bolt M8x10"], ["Steel hex bolt M10x8"]),
    "an added word": (["title"], ["Winter at Harrow Bridge"], ["Winter at Harrow Bridge (Live)"]),
    "the ends of long titles": (["title"], [f"{LONG} red"], [f"{LONG} blue"]),
    "descriptions": (
        ["product", "description"],
        [SHOE, "Black, model XR-2438"],
        [SHOE, "Black, model XR-2428"],
    ),
    "albums": (
        ["title", "artist", "album"],
        ["Opening Theme", "Mira Tolv", "The Salt Orchard"],
        ["Opening Theme", "Mira Tolv", "Live at Harrow Bridge"],
    ),
    "release dates": (
        ["title", "release_date"],
        ["The Salt Orchard", "2009-03-14"],
        ["The Salt Orchard", "2021-10-02"],
    ),
    "durations": (["title", "duration"], ["The Salt Orchard", "3:41"], ["The Salt Orchard", "7:05"]),
    "sister firms by their legal forms, of one tax number": (
        [*FIRM, "vat"],
        *([f"Keller Bau {form}", *HOME, "DE811234567"] for form in ("GmbH", "GmbH & Co. KG")),
    ),
    "firms by the order of their initials": (
        [*FIRM, "vat"],
        *([f"{start} Quarmby Ltd", *HOME, "GB811234567"] for start in ("A J", "J A")),
    ),
    "branches under one code": (
        [*FIRM, "vat"],
        *(["Larch Bank plc", street, "Hull", "GB811234567"] for street in ("1 Quay Road", "88 Mill Lane")),
    ),
    "a road and a parade": (
        FIRM,
        *(["Corner Pharmacy", f"1 Station {end}", "Hull"] for end in ("Rd", "Parade")),
    ),
    "a town and its neighbour": (
        FIRM,
        *(["Corner Pharmacy", "1 Main Street", town] for town in ("Jordan", "East Jordan")),
    ),
    "a flat and a house number": (
        ["name", "street", "city"],
        *(["Ivo Tolv", f"{numbers} High Street", "Perth"] for numbers in ("3/4", "4/3")),
    ),
    "an initial at one address": (["name", "street", "city"], ["Ivo Tolv", *HOME], ["I. Tolv", *HOME]),
    "junior with the family's policy": (
        ["name", "street", "city", "policy_no"],
        *([name, *HOME, "H77120"] for name in ("Ivo Tolv", "Ivo Tolv Jr")),
    ),
    "maiden names": (
        [*PERSON[:2], "maiden_name", "street", "city"],
        *(["Una", "Tolv", name, *HOME] for name in ("Marsh", "Kuhn")),
    ),
    "ages under a header that says nothing": (
        ["name", "street", "city", "c4"],
        *(["Ivo Tolv", *HOME, age] for age in ("71", "38")),
    ),
    "one vendor's invoices": (
        ["vendor", "issued", "amount"],
        *(["Larch Ltd", day, "120.00"] for day in ("2025-03-01", "2025-04-01")),
    ),
    "article numbers that never repeat": (["product", "sku"], [SHOE, "LR-40771"], [SHOE, "LR-91820"]),
    "milli and mega": (["product", "brand"], *([f"Laser module 5 {u}", "Larch"] for u in ("mW", "MW"))),
    "a fraction and a decimal": (["product"], ["Copper pipe 1/2 inch"], ["Copper pipe 1.2 inch"]),
    "units of one amount": (["product", "weight"], ["Rye flour", "5 kg"], ["Rye flour", "5 lb"]),
    "grades by their signs": (["product", "category"], ["Larch fridge", "A+"], ["Larch fridge", "A-"]),
    "microns": (["product"], ["Stretch film 23µm"], ["Stretch film 23mm"]),
    "the case of a symbol": (["product"], ["DOWEL PIN 8 H7"], ["DOWEL PIN 8 h7"]),
    "a point in a part number": (
        ["product", "mpn"],
        *([SHOE, code] for code in ("RX-1.5", "RX-15", "RX-15")),
    ),
    **{
        f"{name}, with the household's email": (
            ["name", "email", "street", "city"],
            *([each, "tolvs@example.org", *HOME] for each in ("John Tolv", name)),
        )
        for name in ("Guest of John Tolv", "John Tolv (son)", "John Tolv Memorial Fund", "J Tolv", "Mrs Tolv")
    },
    "namesakes of one birth date in two towns": (PERSON, MIRA, [*MIRA[:3], *IVO[3:]]),
    "namesakes by their classes": (
        ["name", "street", "city", "category"],
        *(["Ivo Tolv", *HOME, each] for each in ("Pupil", "Parent")),
    ),
    "colleagues of one name by their emails": (
        ["name", "company", "email"],
        *(["Wei Zhang", "Larch Ltd", f"{box}@example.org"] for box in ("wzhang", "zhang.w.sales")),
    ),
    "a firm and its bare name": (FIRM, ["Corner Pharmacy", *HOME], ["Corner Pharmacy", None, None]),
    "many lengths": (
        ["product", "length"],
        *([f"{word(random.Random(at // 2), 4)} cable", str(100 + at + 500 * (at % 2))] for at in range(150)),
    ),
    **{
        f"one buyer of {name}": (
            ["contact_name", "email", *FIRM],
            ["Robin Hutson", "robin@example.org", "Red Barn Grill Ltd", *HOME],
            ["Robin Hutson", "robin@example.org", *other],
        )
        for name, other in {
            "two firms": ["Lime Wood Hotel Ltd", *HOME],
            "two legal forms": ["Red Barn Grill LLP", *HOME],
            "two outlets": ["Red Barn Grill Banqueting Ltd", *HOME],
            "two branches": ["Red Barn Grill Ltd", "Hafenweg 9", "Kiel"],
        }.items()
    },
    "stars": (["product"], ["Riesling Auslese *"], ["Riesling Auslese ***"]),
    "a sharp": (["title"], ["Prelude in F♯ minor"], ["Prelude in F minor"]),
    "a basement": (FIRM, *([f"Larch Car Park Level {n}", *HOME] for n in (-1, 1))),
    "a span of years": (
        ["title", "year"],
        *(["Harrow Bridge Annual", y] for y in ("1994", "1994-1998", "1994", "1994")),
    ),
    "makers by a letter": (["title", "artist"], *(["Wild Wood", f"{a} Weller"] for a in ("Paul", "Paula"))),
    "makers by a word": (["title", "artist"], *(["Wild Wood", f"Hank Tolv {a}"] for a in ("", "Jr."))),
    "an edition and none": (
        ["title", "director", "description"],
        *(["The Salt Orchard", "Mira Tolv", each] for each in ("Extended cut", None)),
    ),
    "types of facility": (
        ["site", "street", "city", "type"],
        *(["Canford Park", *HOME, each] for each in ("Play Area", "Cemetery")),
    ),
    "twins whose own names stand second": (
        PERSON,
        *(["Abdul", name, *MIRA[2:]] for name in ("Karim", "Rahim")),
    ),
    "namesakes of one birth date in one town": (PERSON, MIRA, [*MIRA[:3], IVO[3], MIRA[4], IVO[5]]),
    "neighbours whose names are turned": (
        ["name", "street", "city"],
        ["Yang Lin", *HOME],
        ["Lin Yang", *HOME],
    ),
    "a firm's second line": (
        ["name_org1", "name_org2", "street", "city"],
        *(["Sailer Transporte GmbH", line, *HOME] for line in (None, "& Co. KG")),
    ),
    "a man and his heirs": (
        ["form", *PERSON],
        *([form, *MIRA] for form in ["Herr", "Erbengemeinschaft"]),
    ),
    "a couple in short": (
        [*PERSON[:2], "email"],
        *([name, "Tolv", "tolv@example.org"] for name in ("Josef", "Josef u. Maria")),
    ),
    "namesakes by their birthplaces": (
        ["name", "street", "city", "birthplace", "iban"],
        *(["Ivo Tolv", *HOME, place, "DE89370400440532013000"] for place in ("Passau", "Rostock")),
    ),
    **{
        f"{other}, under one code": (["product", "gtin"], [one, "4006381333931"], [other, "4006381333931"])
        for one, other in [
            ("Larch Stick 4K", "Larch Stick 4K+"),
            ("Epinephrine solution 1:1,000", "Epinephrine solution 1:10,000"),
            ("Larch surgical gown XL", "Larch surgical gown XXL"),
            ("Larch gauze swab sterile", "Larch gauze swab non sterile"),
            ("Larch Cells 8 Count", "Larch Cells 8 Count (Pack of 3)"),
            ("Larch Console XR2438B", "Case for Larch Console XR2438B"),
            ("Larch Adapter HDMI to VGA", "Larch Adapter VGA to HDMI"),
        ]
    },
    "namesakes at their office's mailbox": (
        ["name", "email", "phone", "profession"],
        *(["Nadia Farouk", "info@example.org", "0431 55012", job] for job in ("CFO", "CTO")),
    ),
    "a given name alone": (
        [*PERSON[:2], "email", "phone"],
        *(["Nadia", name, "info@example.org", "0431 55012"] for name in ("Farouk", None)),
    ),
    "an account and its child": (
        [*FIRM, "parent_id"],
        *(["Brandt GmbH", *HOME, id] for id in (None, "K-77120")),
    ),
    "second surnames": (
        ["nombre", "segundo_nombre", "primer_apellido", "segundo_apellido", "email"],
        *(["Antonio", "Luis", "García", name, "garcia@example.org"] for name in ("Ruiz", "Soler")),
    ),
    "twins in a series, beside their guardian's number": (
        [*PUPIL, "dni", "dni_tutor"],
        *(["Ana", *BORN, number, "20448177K"] for number in ("771204481", "771204482")),
    ),
    "a child and the guardian whom it names": (
        ["name", "birth_date", "street", "city", "guardian"],
        ["Paul Vidal", "2012-05-06", *HOME, "Paul Vidal"],
        ["Paul Vidal", None, *HOME, None],
        *([f"{name} Marsh", "2011-02-03", "Mill Lane 2", "Hull", "Helen Tolv"] for name in ("Noah", "Edda")),
    ),
    "twins by a doubled letter, with the family's email": (
        [*PERSON, "email"],
        *([name, *MIRA[1:], "tolvs@example.org"] for name in ("Yuki", "Yuuki")),
    ),
    "two couples by their generations": (
        ["full_name", "street", "city"],
        *([f"Hugh {end} & Ann Tolv", *HOME] for end in ("Sr", "Jr")),
    ),
    "an estate, surname first": (
        ["full_name", "street", "city"],
        ["Ida Tolv", *HOME],
        ["ESTATE OF TOLV, IDA", *HOME],
    ),
    "namesakes north and south": (
        ["name", "street", "city"],
        *(["Ivo Tolv", f"45 {side} Hartington St", "Hull"] for side in "NS"),
    ),
    "a companion under the booker's email": (
        [*PERSON[:2], "email", "phone"],
        *([name, "Tolv", "simon.tolv@example.org", "0431 55012"] for name in ("Simon", "Wife of Simon")),
    ),
    "a title in its column and one in the name": (
        ["salutation", "full_name", "street", "city"],
        ["Mr", "David Tolv", *HOME],
        [None, "Mrs David Tolv", *HOME],
    ),
    "Italian titles": (
        ["salutation", "full_name", "street", "city"],
        *([t, "Andrea Tolv", *HOME] for t in ("Sig.", "Sig.ra")),
    ),
    "registered numbers": (
        [*FIRM, "registered_charity_number"],
        *(["Oak School", *HOME, n] for n in ("1080195", "1159247")),
    ),
    "doses by a leading point": (
        ["product", "strength"],
        ["Digoxin tablet", ".25 mg"],
        ["Digoxin tablet", "25 mg"],
    ),
    "two titles of one sex": (
        ["salutation", "sex", "full_name", "street", "city"],
        *([t, "M", "Ivo Tolv", *HOME] for t in ("Mr", "Master")),
    ),
    "namesakes whose address is a remark": (
        ["name", "street"],
        *(["Ivo Tolv", s] for s in ("Moved abroad", "MOVED ABROAD")),
    ),
    "a title and nothing else": (
        ["title", "author"],
        ["Collected Poems", "Mira Tolv"],
        ["Collected Poems", None],
    ),
}
