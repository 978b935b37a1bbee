"""Finds keys, tokens and passwords in text, by their own form or by the words before them."""

import re
from collections.abc import Iterator

_KNOWN_FORMS = re.compile(
    r"""
    -----BEGIN[A-Z ]{0,30}PRIVATE\ KEY[A-Z ]{0,10}-----
        (?:\s{0,20}(?:[A-Za-z0-9+/=]{16,}|[A-Za-z-]+:\ [\w,.-]+|\\n))*+
        (?:\s{0,20}[A-Za-z0-9+/=]{0,15}(?:\s|\\n){0,20}-----END[A-Z ]{0,40}-----)?
    | (?<![A-Za-z0-9])(?:
        (?:[srp]k_(?:live|test)|whsec|gh[pousr]|github_pat|shp(?:at|ss|ca)|lin_api|dop_v1)_\w{8,}
      | (?:npm|hf)_[A-Za-z0-9]{30,}
      | (?:sk|glpat|xox[abeprs]|xapp)-(?=[\w-]{0,80}[0-9A-Z])[\w-]{16,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}
      | (?:AIza|ya29\.|pypi-AgE)[\w-]{30,}
      | SG\.[\w-]{16,}\.[\w-]{16,}
      | eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]*
      | hooks\.slack\.com/services/[\w/]+
    )
    """,
    re.VERBOSE | re.ASCII,
)
_IN_ADDRESS = re.compile(r"://[^\s:/@\[]{0,64}:(?P<value>[^\s/@\[]{1,128})@")
_IN_HEADER = re.compile(r"\b(?:[Bb]earer|Basic) (?P<value>(?=\S{0,80}[0-9=])[\w.~+/-]{16,}=*)", re.ASCII)
_NAMED = re.compile(
    r"""
    (?: (?P<password>pass(?:word|wd|phrase|code)|(?<![a-z])pwd?)
      | (?P<code>(?<![a-z])(?:pin|cvv|cvc|otp)(?:\ code)?|(?:security|verification|2fa)\ code)
      | (?:api|access|secret|private|licen[cs]e)(?:\\?_|[ -])?key | (?<![a-z])key | secret | token
      | (?<=[?&])(?:sig|signature) )
    ["']?(?P<link>(?:\ (?:is|was|to))?[ ]{0,3}[:=][ ]{0,3}|\ (?:is|was|to)\ |\ )
    (?P<quote>["'`“‘])?
    (?=(?P<value>[^\s"'`“”‘’]{3,2048}))
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NEXT_PARAMETER = re.compile(r"[&;,][\w-]+=")
# What follows "password" in a complaint and is no password: a count, a date, a version or a link.
_HARMLESS = re.compile(
    r"\d{1,3}[-+]?[a-z]{1,10}(?:-[a-z]+)*|v?\d+(?:[-./:]\d+)+|https?://.*|[A-Z]{2,10}-\d{1,6}"
)
_KEY = re.compile(r"[\w.~+/=%:|\\-]+")
_SIGN_OF_PASSWORD = re.compile(r"[0-9]|[A-Za-z][!@#$%^&*_+=]+[A-Za-z]")
# Shorter values are more often words or counts. Few services allow a shorter password or key.
_SHORTEST_PASSWORD, _SHORTEST_KEY = 6, 12


def credentials(text: str) -> Iterator[tuple[int, int]]:
    for match in _KNOWN_FORMS.finditer(text):
        yield match.span()
    for pattern in (_IN_ADDRESS, _IN_HEADER):
        for match in pattern.finditer(text):
            yield match.span("value")
    for match in _NAMED.finditer(text):
        value = _NEXT_PARAMETER.split(match["value"])[0]
        closed = bool(match["quote"]) and text[match.end("value") :][:1] in tuple("\"'`”’")
        value = value if closed else value.rstrip(".,;:?)]}>…")
        if _is_secret(value, match, closed):
            yield match.start("value"), match.start("value") + len(value)


def _is_secret(value: str, named: re.Match[str], in_quotes: bool) -> bool:
    if value.startswith(("[", "\\[", "(", "<", "&#")) or not value.isascii():
        return False
    if named["code"]:
        return value.isdigit() and len(value) <= 8
    assigned = named["link"] == "="
    if named["password"] and (assigned or (in_quotes and ":" in named["link"])):
        return len(value) >= 3
    if _HARMLESS.fullmatch(value):
        return False
    if named["password"]:
        return len(value) >= _SHORTEST_PASSWORD and bool(_SIGN_OF_PASSWORD.search(value))
    is_key = len(value) >= _SHORTEST_KEY and bool(_KEY.fullmatch(value))
    return is_key and (assigned or any(map(str.isdigit, value)))
