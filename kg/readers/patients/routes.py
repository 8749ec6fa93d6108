"""Which of a substance's ATC codes suits the route by which it was given."""

import polars as pl

# A route's words in MIMIC's route column and in RxNorm's names, and the classes that are its own.
# The first that matches counts.
_ROUTES = {
    r"EYES?|OPHTH\w*|^O[DSU]$|INTRAOCULAR": ("S01", "S03"),
    r"EARS?|OTIC|^A[DSU]$": ("S02", "S03"),
    r"NU|NAS|NASAL|INTRANASAL|NS": ("R01A",),
    r"IH|INH|NEB|INHAL\w*": ("R03A", "R03B", "R05CB"),
    r"TD|TRANSDERMAL|PATCH": ("N01B", "N02A", "G03"),
    r"TP|TOP|TOPICAL|CREAM|OINTMENT": ("D", "M02"),
    r"VG|PV|VAGINAL|INTRAUTERINE": ("G01", "G02B"),
    r"PR|RECTAL|ENEMA": ("A06AG", "A07", "C05A"),
    r"IRR|IRRIGATION|DIALYS|IP": ("B05C", "B05D", "B05Z"),
    r"IV\w*|IM": ("B05B", "B05X", "V03AB"),
    r"SC|SUBCUT|ID|ED|EPIDURAL|PERIPHNERVE": ("N01B",),
    r"INJECT\w*|SYRINGE": ("B05B", "B05X", "V03AB"),
    r"PO|NG|ORAL|TABLET|CAPSULE": ("A07A", "P01A", "R02AD"),
}
_NOT_SYSTEMIC = (
    *("A01", "A06AG", "A07A", "A07E", "B02BC", "B05", "C01EB", "C05", "D", "G01", "G02B", "G02CC"),
    *("M02", "R01A", "R02", "R03A", "R03B", "S", "V04"),
)
"""For one site, one special use or a test. Given for no such reason, another code goes first."""


def misfit(route: pl.Expr, code: pl.Expr) -> pl.Expr:
    """0 for a `code` of the `route`'s own classes, 1 for a systemic one, and 2 for any other."""

    def within(classes: tuple[str, ...]) -> pl.Expr:
        return code.str.contains(f"^ATC:({'|'.join(classes)})")

    own = pl.coalesce(
        pl.when(route.str.contains(rf"(?i)\b({words})\b")).then(within(classes))
        for words, classes in _ROUTES.items()
    )
    return pl.when(own).then(0).otherwise(1 + within(_NOT_SYSTEMIC))
