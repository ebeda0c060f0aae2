"""Reads a chemistry as people write it, such as "LiFePO4/graphite" or "NCM811"."""

import re
import unicodedata

_CATHODES = {
    "LFP": r"lfp|lifepo|ifr|iron ?phosphate",
    "NMC": r"nmc|ncm|nickel[ -]manganese|nickel[ -]cobalt[ -]manganese",
    "NCA": r"nca|nickel[ -]cobalt[ -]alumin",
    "LCO": r"lco|licoo|lithium[ -]cobalt",
    "LMO": r"lmo|limn2o4|lithium[ -]manganese[ -]oxide",
    "LNMO": r"lnmo",
    "LMFP": r"lmfp",
    "LTO": r"\blto\b|titanate",
}
_NOT_LITHIUM_ION = re.compile(
    r"lead|\b(pb|agm|vrla|sla)\b|ni-?(mh|cd|cad|zn)|metal[ -]hydride|cadmium|sodium|\bna[ -]?ion"
    r"|zinc|\bzn|alkaline|sul(f|ph)ur|\bli-?s\b|vanadium|redox|capacitor|li(thium)?[ -]metal"
)


def cathodes_in(chemistry: str | None) -> set[str]:
    text = _plain(chemistry)
    return {name for name, pattern in _CATHODES.items() if text and re.search(pattern, text)}


def is_other_than_lithium_ion(chemistry: str | None) -> bool:
    return bool(chemistry and _NOT_LITHIUM_ION.search(_plain(chemistry)))


def _plain(chemistry: str | None) -> str:
    return unicodedata.normalize("NFKC", chemistry or "").lower().replace("_", "-")
