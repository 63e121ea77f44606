"""The words that fictional people, firms and places are made of."""


def _split(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(","))


# After a colon comes the short form.
WOMEN = _split(
    """Abigail:Abby, Aisha, Alexandra:Alex, Alice, Amara, Anna, Beatrice:Bea, Carmen, Catherine:Cathy,
    Charlotte:Lottie, Chloé, Deborah:Debbie, Eleanor:Ellie, Elizabeth:Liz, Emily, Farah, Fiona, Grace, Hannah,
    Helen, Imogen, Ingrid, Isabel:Izzy, Jennifer:Jenny, Jessica:Jess, Joanna:Jo, Julia, Katarzyna:Kasia,
    Laura, Leila, Lucy, Margaret:Maggie, Maria, Mei, Naomi, Nicola:Nicky, Olivia, Patricia:Pat, Priya, Rachel,
    Rebecca:Becky, Renée, Ruth, Samantha:Sam, Sarah, Siobhán, Sofia, Susan:Sue, Victoria:Vicky, Zoë"""
)
MEN = _split(
    """Adam, Alexander:Alex, Andrew:Andy, Anthony:Tony, Arjun, Benjamin:Ben, Callum, Charles:Charlie,
    Christopher:Chris, Daniel:Dan, David:Dave, Edward:Ted, Emeka, Felix, Frederick:Fred, Gareth, George,
    Hassan, Henry:Harry, Hugo, Ian, James:Jim, Jonathan:Jon, José, Joseph:Joe, Jürgen, Kenji, Kwame, Liam,
    Luca, Marek, Martin, Matthew:Matt, Michael:Mike, Nicholas:Nick, Oliver:Ollie, Omar, Owen, Patrick:Paddy,
    Paul, Peter:Pete, Rahul, Richard:Rick, Robert:Bob, Samuel:Sam, Stephen:Steve, Thomas:Tom, Wei,
    William:Bill, Yusuf"""
)
NICKNAMES = dict(name.split(":") for name in WOMEN + MEN if ":" in name)
SURNAMES = _split(
    """Abbott, Adeyemi, Ahmed, Ainsworth, Andersen, Atkinson, Baptiste, Barlow, Bennett, Bianchi, Blackwood,
    Boateng, Bradshaw, Brennan, Calloway, Campbell, Carver, Chandra, Chen, Clarke, Costa, Cresswell, Dalton,
    Davies, Delgado, Desai, Doyle, Drummond, Dubois, Eastwood, Ellison, Eriksen, Fairbairn, Farouk, Fenwick,
    Fernández, Fletcher, Forsyth, Gallagher, García, Gill, Goodwin, Greenhalgh, Haddad, Hargreaves, Hartley,
    Hoang, Holloway, Horvat, Hughes, Hussain, Ibrahim, Ingram, Ivanov, Jansen, Jarvis, Jones, Kapoor,
    Kaya, Keane, Kendrick, Khan, Kim, Kowalski, Lambert, Larsson, Lindqvist, Lloyd, Lockhart, MacLeod,
    Maddox, Marsh, McAllister, Mensah, Mercer, Moreau, Müller, Murphy, Nakamura, Nash, Nguyen, Novák, Nowak,
    O'Connell, O'Neill, Oakley, Okafor, Osborne, Papadakis, Patel, Pemberton, Pereira, Popescu, Prescott,
    Quinn, Radcliffe, Rahman, Redfern, Reyes, Rossi, Rowntree, Sandhu, Schneider, Sharma, Sheridan, Sinclair,
    Smith, Sørensen, Stanhope, Sutcliffe, Tanaka, Taylor, Thackeray, Thornton, Underwood, van Dijk, Vaughan,
    Wainwright, Walsh, Whitaker, Williams, Winslow, Wong, Yardley, Yilmaz, Young, Zhang, Zielinski"""
)
STREETS = _split(
    """Abbey, Alder, Anchor, Beacon, Birch, Bramble, Bridge, Canal, Castle, Chapel, Clover, Copper, Dovecote,
    Elm, Ferry, Forge, Foxglove, Garden, Granary, Harbour, Hazel, Heron, Juniper, Kiln, Lantern, Linden,
    Market, Meadow, Mill, Orchard, Quarry, Rowan, Saddler, School, Spring, Station, Tanner, Weaver, Willow"""
)
STREET_KINDS = {"Road": "Rd", "Street": "St", "Lane": "Ln", "Avenue": "Ave", "Close": "Cl", "Drive": "Dr"}
# Invented towns. No British postcode starts with Q.
TOWNS = {
    "Aldermouth": "QA",
    "Brackenwick": "QB",
    "Corrowby": "QC",
    "Dunmarsh": "QD",
    "Eskerfield": "QE",
    "Fallowmere": "QF",
    "Glenharrow": "QG",
    "Hollinbridge": "QH",
}
# Ranges that Britain keeps for fiction; three more digits complete each.
PHONE_RANGES = ("07700 900", "01632 960", "020 7946 0", "0113 496 0", "0117 496 0", "0161 496 0")
MAIL_DOMAINS = ("example.org", "example.com", "example.net")
FIRMS = {
    "North": _split(
        """Aldermouth Library, Beacon Dental, Brackenwick School, Bramble & Finch, Corrowby Vets,
        Dovecote Studio, Dunmarsh Freight, Eskerfield Motors, Fallowmere Hotel, Foxglove Florists,
        Glenharrow Surgery, Granary Bakers, Heron Lettings, Hollinbridge Press, Kiln Lane Pottery,
        Lantern Theatre, Quarry Hill Gym, Rowan's Hardware, Saddler Accounts, Weaver Architects"""
    ),
    "South": _split(
        """Atelier Brumelle, Bäckerei Sonnwinkel, Bodega Peñaluz, Brasserie Côtelune, Büro Tannfeld,
        Café Mirabeau-Lys, Clínica Valdeluna, École des Trois Saules, Farmacia Belcolle, Gärtnerei Moosgrün,
        Hôtel Rivesaule, Librería Almendral, Möbel Eichgrund, Officina Montelargo, Praxis Weißbach,
        Studio Ventalba, Taller Ríoclaro, Weingut Höhenlicht"""
    ),
}
