"""General knowledge of names, firms and streets. Every word is in folded, romanised form."""

import re
from collections import defaultdict
from functools import cache

from anyascii import anyascii


def words(text: str) -> frozenset[str]:
    """An underscore stands for a space."""
    return frozenset(word.replace("_", " ") for word in text.split())


def spellings(text: str) -> dict[str, str]:
    """From `usual=other,other` to the usual spelling of each other one."""
    entries = (entry.split("=") for entry in text.split())
    return {other: usual for usual, others in entries for other in others.split(",")}


PLACEHOLDERS = words("""
    n_a na nan nil null none unknown unk undefined missing blank empty tbd tba tbc test dummy xx xxx xxxx
    not_known not_given not_available not_applicable not_provided not_specified no_name noname no_address
    no_email no_phone no_data anonymous withheld refused deleted redacted default k_a keine keine_angabe
    unbekannt inconnu inconnue non_renseigne neant desconocido desconocida sin_datos ninguno s_d n_d
    sconosciuto nessuno onbekend nvt n_v_t desconhecido nao_informado okand ukjent ukendt brak nieznany
    neizvestno net_dannykh bilinmiyor no_fixed_abode no_fixed_address homeless unknown_male unknown_female
    gone_away address_unknown nfa
    fnu lnu does_not_apply occupant current_occupant occupier the_occupier resident current_resident
""")
PLACEHOLDER_MAILBOXES = PLACEHOLDERS | words("no noemail nomail no.email no-email noreply no-reply nobody x")
OFFICE_MAILBOXES = words("""
    info office admin contact kontakt hello mail post sales support service team accounts billing reception
    enquiries secretariat secretaria sekretariat verwaltung administracion
""")
NO_FIRMS = words("""
    self self_employed freelance freelancer retired unemployed student private individual various misc
    selbststandig selbstandig privat rentner particulier particular autonomo
""")
PLACEHOLDER_NUMBERS = words("12345 123456 1234567 12345678 123456789 1234567890 0123456789 987654321")
PLACEHOLDER_DATES = words("00010101 17530101 18000101 18991230 18991231 19000101 19010101 11111111")

TITLES = words("""
    mr mrs ms miss mx dr prof professor sir dame rev herr frau mme mlle monsieur madame sra srta senor
    senora sig signor signora dott ing dipl mag dhr mevr phd esq md dds reverend hon honourable rt
    lord lady captain capt colonel col lieutenant lt sergeant sgt general gen admiral dra mgr
""")
PARTICLES = words("van von vom der den de del della di da do dos das du la le ter ten zu af bin bint the of")
GENERATIONS = spellings("jr=jr,jnr,junior,ii,filho sr=sr,snr,senior iii=iii iv=iv")
GENDERS = spellings("""
    m=m,male,man,mannlich,homme,masculin,masculino,hombre,maschio,muzhskoy
    m=mr,herr,herrn,monsieur,senor,dhr,sig,signor
    f=f,female,woman,w,weiblich,femme,feminin,femenino,feminino,mujer,femmina,vrouw,zhenskiy
    f=v,k,z,kobieta,kvinna,kvinde,kadin,zena,donna m=mezczyzna,muz,uomo,erkek
    f=mrs,ms,miss,frau,mme,mlle,madame,sra,srta,senora,mevr,sigra,signa,signora
""")

STREET_SPELLINGS = spellings("""
    n=north s=south e=east w=west ne=northeast nw=northwest se=southeast sw=southwest mt=mount ft=fort
    box=pobox,postfach,postbus,postboks,bp,apartado,apdo
""")
STREET_TYPE_SPELLINGS = spellings("""
    st=street,saint,str,strasse,straat rd=road av=avenue,ave,avda,avenida bd=boulevard,blvd ln=lane dr=drive
    ct=court pl=place,plaza,platz,plein sq=square ter=terrace,tce cres=crescent cl=close cct=circuit
    cir=circle hwy=highway pkwy=parkway wy=way gdns=gardens gr=grove pde=parade al=allee,aleja
    r=rue,rua ch=chemin imp=impasse rte=route c=calle,carrer ul=ulica,ulitsa sk=sokak cd=cadde
""")
STREET_TYPES = words(
    "trail weg gasse paseo travessa via viale piazza corso laan prospekt gatan vagen vej gade"
).union(STREET_TYPE_SPELLINGS, STREET_TYPE_SPELLINGS.values())
UNIT_WORDS = words("unit apt apartment appt flat suite ste floor fl room rm no nr number num bld building kv")
STREET_ENDINGS = "(strasse|str|straat|gatan|vagen|gasse|weg|laan|platz|allee|vej|gade|katu)"

FIRM_WORDS = words("""
    group holding holdings bank school academy college university institute center centre hospital clinic
    church society association foundation services service systems solutions industries international
    trading partners associates consulting technologies logistics restaurant cafe hotel bar grill shop store
    market pharmacy bakery sons brothers club inc llc ltd limited plc corp corporation company gmbh ag kg
    sarl sas srl spa bv nv oy ab oao zao ooo ltda sa sl
""")
FIRM_SPELLINGS = spellings("""
    intl=international assn=association,assoc ctr=center,centre,centers,centres
    svc=service,services,svcs univ=university
    dept=department mfg=manufacturing bros=brothers st=saint natl=national tech=technology,technologies
""")
VOLUME_WORDS = "vol|volume|volumen|part|pt|book|season|band|bd|teil|tome|tomo|parte|deel|disc|cd"
OTHER_ARTICLE_WORDS = (
    "for|fur|pour|para|voor|to|without|non|no|free|pack|pk|set|kit|bundle|lot|case|cover|plus|pro|max|mini|lite"
    "|replacement|compatible|refurbished|renewed|used"
)
"""With one of these, a thing's model number stands in the name of its accessory, multipack or variant."""
UNITS = "[kmgt]b|[cm]?m|[cm]?l|[km]?g|oz|lbs?|[kmg]?hz|k?w|v|mah"
FORM_SPELLINGS = spellings("ltd=limited inc=incorporated corp=corporation co=company")
NUMERALS = spellings("2=ii 3=iii 4=iv 6=vi 7=vii 8=viii 9=ix")
JOINING_WORDS = words("the and of und et")
ARTICLES = words("a an der die das le la les el il de het")
LEADING_LEGAL_FORMS = "ooo|ao|oao|zao|pao|tov|pt|uab|sia|nv|bv"
EASTERN_LEGAL_FORMS = (
    r"株式会社|有限会社|合同会社|股份有限公司|有限责任公司|有限公司|주식회사|[(（][株有주][)）]|[㈱㈜]"
    r"|(?i:общество с ограниченной ответственностью|(?:[а-я]+ое )?акционерное общество)"
)

# The nicknames library knows English names only.
_COMMON_GIVEN_NAMES = words("""
    ahmed ali mohamed muhammad omar hassan fatima aisha yusuf mehmet mustafa ayse emre hans klaus jurgen uwe
    wolfgang stefan andreas matthias lukas jens sabine ursula petra monika birgit katrin heike jean pierre
    jacques michel francois philippe nicolas luc sophie camille nathalie isabelle sylvie jose juan carlos
    luis miguel pedro pablo javier jorge antonio manuel francisco diego ana carmen lucia pilar rosa elena
    joao paulo giuseppe giovanni marco luca mario paolo francesco giulia francesca chiara paola jan piet
    kees sanne lars erik sven anders nils ingrid karin piotr pawel marek tomasz krzysztof agnieszka
    katarzyna ewa ivan sergey aleksandr dmitriy vladimir andrey aleksey olga irina natalya tatyana svetlana
    raj amit rahul priya anil laszlo istvan jozsef janos zoltan gabor ferenc erzsebet katalin eva zsuzsanna
    jiri petr pavel jana andrzej yelena mariya anastasiya yekaterina lyudmila nikolay mikhail viktor yuriy
    georgios ioannis dimitrios eleni daniela roberto roberta fernando fernanda alberto julio julia gabriel
    gabriela alejandro alejandra simone
""")


@cache
def full_forms() -> dict[str, frozenset[str]]:
    """For each known given name, itself and the names that it is short for."""
    from nicknames import NickNamer

    forms: defaultdict[str, set[str]] = defaultdict(set)
    for name, nicknames in NickNamer().nickname_lookup.items():
        for form in (name, *nicknames):
            forms[form].update((form, name))
    for name in list(forms):
        # Robbie is short for whatever Rob is.
        if (stem := re.sub(r"(?<=..)(.)\1(ie|y)$", r"\1", name)) != name and stem in forms:
            forms[name] |= forms[stem]
    return {name: frozenset(forms.get(name, [name])) for name in _COMMON_GIVEN_NAMES | forms.keys()}


@cache
def given_names() -> frozenset[str]:
    """Without the very short ones, which are words of every language."""
    return frozenset(name for name in full_forms() if len(name) > 2)


@cache
def legal_forms() -> frozenset[str]:
    """Such as "gmbh" and "pty ltd", without dots."""
    from cleanco.termdata import terms_by_country, terms_by_type

    terms = {term for table in (terms_by_country, terms_by_type) for some in table.values() for term in some}
    plain = (anyascii(term).replace(".", "").replace("/", "").replace("&", " ").split() for term in terms)
    return frozenset(" ".join(word for word in term if word not in JOINING_WORDS) for term in plain)
