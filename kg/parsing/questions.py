"""The words with which tables say that a row does not hold. `qualifiers.py` applies them."""

from kg.parsing.qualifiers import Question

NEGATED = "negated or hypothetical mentions"
OF_OTHERS = "mentions that are about someone else"
REJECTED = "rejected annotations"
NO_INDICATION = "marked as a contraindication, a side effect or no indication"
NO_MAP = "maps that are marked as wrong or unchecked"
INACTIVE = "codes that the table marks as inactive"

_ACCEPTED = r"accept\w*|approved|confirmed|valid\w*|verified|correct|keep|kept|includ\w*|ok|final"
_REJECTED = (
    r"reject\w*|wrong|incorrect|invalid|error|entered in error|exclud\w*|deleted|removed"
    r"|discard\w*|false positive|fp|ignored?|killed|irrelevant"
)
_UNCHECKED = r"unchecked|unreviewed|unverified|unapproved|pending|draft|flagged"
_OTHERS = (
    r"famil\w*|fam|fhx?|someone else|other person|non ?patient|not patient|relative|mother|father"
    r"|parent|sister|brother|sibling|son|daughter|spouse|partner|wife|husband|aunt|uncle"
    r"|grand(mother|father|parent)|donor"
)
_ABSENT = (
    r"\w*negat\w*|neg|negex|negad[oa]|verneint|absen\w*|ausente|den(y|ied|ies)|refuted"
    r"|ruled? out|h[yi]poth?\w*|possib\w*|posible|probable|uncertain\w*|conditional|suspect\w*"
    r"|specul\w*|unlikely|future"
)
_OF_A_FIELD = r"((mention|entity|concept|annotation|diagnosis|dx|code|clinical|verification) )?"

PRESENT = Question(
    doubt="a mention is negated, hypothetical or about someone else",
    against={
        NEGATED: rf"(is |definite(ly)? |probabl[ey] )?({_ABSENT})( existence)?"
        "|not (present|done|found|affirmed)|no evidence"
        "|differential|provisional|unconfirmed|planned|cancel+ed|at risk|generic",
        OF_OTHERS: rf"(associated with |about |is )?({_OTHERS})( member| history| hx)?|other",
        REJECTED: _REJECTED,
    },
    in_favour=r"present\w*|affirm\w*|afirmad[oa]|pos|positiv[eoa]?|asserted|actual|certain|definite"
    r"|factual|no[nt] ?negated|(definite )?existence|patient|self|current|recent|past|historical"
    rf"|history( of)?|active|inactive|resolved|remission|recurrence|completed|stopped|{_ACCEPTED}",
    true_against={NEGATED: _ABSENT, OF_OTHERS: _OTHERS, REJECTED: _REJECTED},
    true_in_favour=rf"(is )?(presen(t|ce)|affirm\w*|asserted|positive|polarity|certain|patient"
    "|(gold )?label"
    rf"|(term )?exists|{_ACCEPTED})( flag)?",
    topic="assertion|experiencer|certainty|polarity|factuality|presence",
    vague_topic=rf"{_OF_A_FIELD}(status|subject|modality|temporality)",
    lenient="section",
    counts="count|n|frequency|mentions",
    unrelated="(id|name|text|span|term|description|snippet|sentence|phrase|mention|date)$|^value$",
    alarming=r"(negat|hypothet|experiencer|subject)\w*\W?\s*[=:]|^neg(ated)?[_-]|[_-]neg(ated)?$",
    harmless=r"primary|principal|main|secondary|poa|admission|chronic|acute|histor\w*|abbrev\w*"
    r"|composite|context|billable|manual\w*|start|end|begin|off|offset|seq|num|number|rank|index"
    r"|position|count|score|confidence|acc|accuracy|similarity|column|unnamed"
    r"|type|label|category|class|group|semantic|rel|source|origin|model|method|annotator|author"
    r"|user|provider|units?|value|variant|word|token|string|entity|concept|laterality|side|site"
    r"|severity|route|language|time|remarks?|comments?|notes?|reason\w*|display|title",
)

MEDCAT_TASKS = {
    ("time", "temporality"): ("(?!hypothetical|future).*", NEGATED),
    ("status", "presence"): ("affirmed|confirmed|true|yes|positive|present.*", NEGATED),
    ("negation", "negated"): ("affirmed|false|no|no[nt]negated", NEGATED),
    ("subject", "experiencer", "subjectexperiencer"): ("patient|self", OF_OTHERS),
}
"""For MedCAT's meta-annotations, the values that hold and the reason against any other.

These are stricter than PRESENT: under Status, Other means negated or hypothetical.
"""

_HARMFUL = (
    r"[ck]ontra ?[iï]ndi[ckz]\w*|side ?effects?|adverse|adrs?|nebenwirkung\w*|toxicit\w*"
    r"|interactions?|non ?indications?"
)
AGAINST_LINKS = rf"{_HARMFUL}|negatives?|neg|rejected|excluded|discarded|deleted"
"""In the name of a file or a sheet, these say that its rows are no indications."""

INDICATED = Question(
    doubt="a row is no indication",
    against={
        NO_INDICATION: rf"(\w+ )?({_HARMFUL})( \w+){{0,2}}|not( \w+)?( for)?"
        r"|no \w*(indic|effect)\w*"
        r"|neg\w*|causes?|induces?|avoid|harm\w*|do not \w+"
        r"|caution|precaution|warning|withdrawn|ineffective|unrelated"
        rf"|marker mechanism|ci with|{_REJECTED}|{_UNCHECKED}"
    },
    in_favour=r"(has |is |may )?(indi[ck]\w*|treat\w*|prevents?|palliates)( for)?|ind|therap\w*"
    r"|(on|off) ?label( use)?|prevention|prophylaxis|symptomatic|disease modifying|dm|sym|pos"
    rf"|positive|recommended|(first|second|third) line|active|{_ACCEPTED}",
    true_against={NO_INDICATION: rf"{_HARMFUL}|contra|negat\w*|neg|{_REJECTED}"},
    true_in_favour=r"(is )?((gold |true )?label|y|target|class|gold|(ground )?truth|positive|active"
    rf"|indicat\w*|treats|link|{_ACCEPTED})( flag)?",
    topic="relation|relationship|rela?|predicate|(edge|link) type",
    vague_topic="type|kind|role|effect|association|(review )?status|decision",
    alarming=r"[ck]ontra.?[iï]ndi[ckz]|side.?effect",
    # MEDI says in such columns which resources have a link, and whether it is on the drug's label.
    harmless=r"medi|hps|hsp|high ?precision ?subset|possible label use|(on|off) ?label|sider"
    r"|rx ?norm|medline ?plus|wikipedia|mayo|web ?md|\w*resources|id|index|rank|line|fold|count"
    r"|column|unnamed|split|set|source|origin|references?|evidence|name|label|title|description"
    r"|term|string|display|drug|medication|substance|brand|disease|diagnosis|condition|indication"
    r"|category|class|group|chapter|specialty|route|form|dose|unit|population|sex|country|site"
    r"|by|author|reviewer|curator|user|confidence|strength|level|grade|notes?|comments?|remarks?",
)

MAPPED = Question(
    doubt="a map is wrong",
    against={NO_MAP: rf"{_REJECTED}|{_UNCHECKED}|no (match|map)|unmatched|disjoint|not"},
    in_favour=rf"{_ACCEPTED}|mapped|exact( match)?|equivalent|equal|checked|reviewed",
    true_against={NO_MAP: r"reject\w*|wrong|invalid"},
    true_in_favour=rf"(is )?(label|match|{_ACCEPTED})",
    topic="(map|mapping|review) status",
    unrelated="excl|exclude|name|string|str|description|phenotype|category",
)

_GONE = r"in ?active|retired|deprecated|obsolete|discontinued|withdrawn|expired|disabled|archived"
IN_USE = Question(
    doubt="a code is no longer in use",
    against={INACTIVE: rf"{_GONE}|deleted|closed|superseded|replaced|not (active|in use)"},
    in_favour="active|current|in use|valid|live|open|enabled|new|trial|discouraged",
    true_against={INACTIVE: rf"({_GONE}|deleted)( flag| yn| ind)?$"},
    true_in_favour="(is )?(active|aktiv|actif|activo|current|in use|valid|enabled)( flag| yn)?",
    topic="^(is )?active( flag| yn| ind)?$",
    vague_topic="((code|concept|record) )?(status|state)",
    unrelated="name|description|note|comments?|remarks?",
)
