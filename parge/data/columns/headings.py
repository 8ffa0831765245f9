"""What the words of a heading say about its column."""

import re
from enum import Enum, auto
from functools import lru_cache


def _vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


_IDENTIFIER = _vocabulary("id ids uid uuid guid identifier pid mrn ssn subjid usubjid seqn eid ptid")
_SUBJECT = _vocabulary(
    "patient subject subj participant speaker person individual respondent volunteer proband donor user "
    "customer client student pupil employee athlete writer signer animal mouse rat chick cow"
)
# Things that may be a subject or a level of a factor, depending on the table.
_UNIT = _vocabulary(
    "sample specimen case record recording session family litter plant tree bird fish dog pig player "
    "child member account device machine engine unit molecule household"
)
_NUMBER = _vocabulary("no nr num number n° nº # code key name serial ref")
_COUNTER = _NUMBER | _vocabulary(
    "index idx row rows rowname rownames names line obs observation entry instance instant example item seq "
    "sequence counter run order std sl sr s sno srno slno lfd unnamed udi i accession barcode ticket invoice"
)
_DATE = _vocabulary("date dates datetime timestamp datum fecha")
_TIME = _DATE | _vocabulary(
    "time t year yr quarter month week day hour minute second years months weeks days hours minutes seconds"
)
_QUANTITY = _TIME | _vocabulary(
    "x dose dosage age temperature temp pressure depth height length width distance size weight mass volume "
    "concentration conc level speed load angle frequency wavelength voltage price amount count rank score "
    "atomic cycle cycles epoch step generation experience duration period lag degree percent pct "
    "ph rpm mg kg ml mm cm km hz ppm"
)
_FACTOR = _vocabulary("treatment variety cultivar genotype condition type category grade stage")
_FILLER = _vocabulary("of the s sec min h ms utc")
_STEMS = "|".join(sorted(_SUBJECT | _UNIT | _COUNTER - {"s"}))
_FUSED = re.compile(rf"(?<![a-z])({_STEMS})(id|no|nr|num|number|name)(?![a-z])")


class Meaning(Enum):
    SUBJECT = auto()  # patient, Speaker Number, user_id, id
    IDENTIFIER = auto()  # of anything else: store_id
    NUMBERING = auto()  # Serial No., row, sample
    FEATURE = auto()  # dose, year, treatment
    UNKNOWN = auto()

    @property
    def identifies(self) -> bool:
        return self in (Meaning.SUBJECT, Meaning.IDENTIFIER)


@lru_cache(maxsize=1 << 15)  # each heading is asked about many times
def _words_of(heading: str) -> frozenset[str]:
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", heading).lower()
    return frozenset(re.findall(r"n°|[^\W\d_]+|#", _FUSED.sub(r"\1 \2", parted)))


def meaning_of(heading: str) -> Meaning:
    words = _words_of(heading)
    rest = words - _IDENTIFIER - _NUMBER
    if words & _IDENTIFIER:
        return Meaning.SUBJECT if not rest or rest & _SUBJECT else Meaning.IDENTIFIER
    if len(rest) == 1 and rest <= _SUBJECT:
        return Meaning.SUBJECT
    if words & (_QUANTITY | _FACTOR) and heading != "X":  # R's name for a column of row numbers
        return Meaning.FEATURE
    numbered = re.search(r"(?:[\W_](?:No|no|[Nn]r)|[a-z]No|#)\.?$", heading)  # NO is a gas
    if numbered or (words - {"s"} and words <= _COUNTER | _SUBJECT | _UNIT):
        return Meaning.NUMBERING
    return Meaning.UNKNOWN


def names_an_index(heading: str) -> bool:
    """As pandas and R write one."""
    return _words_of(heading) <= {"unnamed", "index"} and not heading.isdecimal()


def names_a_unit(heading: str) -> bool:
    return bool(_words_of(heading) & _UNIT)


def names_a_date(heading: str) -> bool:
    return bool(_words_of(heading) & _DATE)


def names_a_time(heading: str) -> bool:
    """True for "Time (s)" and "year", but not for "reaction time" or "model year"."""
    words = _words_of(heading) - _FILLER
    return bool(words) and words <= _TIME


def names_a_date_or_time(heading: str) -> bool:
    return names_a_date(heading) or names_a_time(heading)
