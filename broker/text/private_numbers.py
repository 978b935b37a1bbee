"""Finds phone, card and bank numbers, and leaves dates, versions, amounts and order numbers alone."""

import re
from collections.abc import Iterator

_ENOUGH_DIGITS = re.compile(r"\d(?:\D{0,3}\d){6}")
_GAP = r"[ \u00a0\u202f.\u2010-\u2013-]"
# A number stands alone: it is no part of a word, an id, a path or a longer number.
_START = r"(?<![A-Za-z0-9_#$€£¥+])(?<![A-Za-z0-9][/-])(?<!\d[.,:])"
_END = r"(?![A-Za-z0-9_%]|[.,:-]\d|-[A-Za-z0-9]*\d)"

_CARD = re.compile(
    rf"(?<![A-Za-z0-9_])(?<![A-Za-z0-9]-)(?<!\d\.)(?=(\d{{13,19}}|\d{{4}}(?:{_GAP}{{1,3}}\d{{4}}){{3}}"
    rf"|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}})(?![A-Za-z0-9_]|[.-]\d))"
)
# Each network's first digits and lengths: Visa, Mastercard, Amex, Diners, JCB, Discover and UnionPay.
_ISSUED = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[068]\d{12}|(?:35|6\d)\d{14}(?:\d{3})?"
)
_IBAN = re.compile(r"\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b")

_EXTENSION = r"(?: ?(?:x|ext\.?) ?\d{1,5})?"
_INTERNATIONAL = rf"(?:\+ ?|\(\+|00(?=\d{{1,3}}{_GAP}))[1-9](?:(?:{_GAP}|\) ?| ?\()?\d){{8,14}}"
_NORTH_AMERICAN = rf"(?:1{_GAP}?)?(?:\(\d{{3}}\){_GAP}?|[2-9]\d\d{_GAP})\d{{3}}{_GAP}\d{{4}}"
_NATIONAL = rf"(?:\(0\d{{1,4}}\) ?|0[1-9]\d{{0,3}}(?:{_GAP}|/))\d(?:{_GAP}?\d){{5,8}}|07\d{{9}}"
_PHONE = re.compile(
    rf"{_START}(?:{_INTERNATIONAL}|{_NORTH_AMERICAN}|(?P<national>{_NATIONAL})){_EXTENSION}{_END}"
)
_ANY_NUMBER = re.compile(rf"{_START}\(?\d(?:(?:{_GAP}|\) ?)?\d){{6,14}}{_END}")
# With its leading zero, a number dialled within a country has at least this many digits.
_SHORTEST_NATIONAL = 10

_CALLED_PHONE = re.compile(
    r"(?:\b(?:(?:tele)?phone|tel|mobile|cell|fax|whatsapp|call|ring|dial|sms"
    r"|(?:my|our|contact|callback) number|(?:text|reach|contact) (?:me|us))"
    r"(?:\W{1,3}(?:me|us|back|number|no|is|at|on|to|directly|anytime|please)){0,4}|电话|手机|電話)\W{0,4}$",
    re.IGNORECASE,
)
_CALLED_CARD = re.compile(
    r"\b(?:card|visa|mastercard|amex|cc)(?:\W{1,3}(?:number|no|is|was)){0,2}\W{0,4}$", re.I
)
_CALLED_OTHER = re.compile(
    r"\b(?:order|invoice|ticket|case|ref|reference|tracking|transaction|serial|build|version|id|sku|po|imei"
    r"|error|code|receipt|booking)(?:\W{1,3}(?:number|no\.?|id|is|was)){0,2}[ :#]{0,3}$"
    r"|(?-i:USD|EUR|GBP|[$€£¥]) ?$",
    re.IGNORECASE,
)
_UNIT = re.compile(r" ?(?:[€$£]|(?:USD|EUR|GBP|dollars|euros|rows|records|users|items|times|bytes|ms)\b)")
_NO_PHONE = re.compile(
    r"(?:19|20)\d\d([-./]?)[01]\d\1[0-3]\d(?!\d)|[0-3]?\d([-./ ])[0-3]?\d\2(?:19|20)\d\d(?!\d)"  # a date
    r"|\d\d([-./])\d\d\3\d\d \d|(?:19|20)\d\d\W(?:19|20)\d\d$"  # a date and an hour; two years
    r"|\d\d\.\d\d\W\d\d\.\d\d$|\+?\d+\.\d+$"  # opening hours; a decimal
    r"|\d{1,3}(?:\.\d{1,3}){3}$|\d{1,2}\.\d{1,2}\.\d+(?:\.\d+)?$"  # an IP address; a version
    r"|\+?\d{1,3}(?:\W\d{3})*(?:\W000){2}$"  # round millions
)
_WORDS_BEFORE = 48  # characters: room for the longest of the phrases above


def private_numbers(text: str) -> Iterator[tuple[int, int, str]]:
    """Where each one is, and its kind. They may overlap."""
    if not _ENOUGH_DIGITS.search(text):
        return
    for match in _CARD.finditer(text):
        if _is_card(match[1], _before(match)):
            yield *match.span(1), "card"
    for match in _IBAN.finditer(text):
        # A short word in capitals may follow the number, and look like its last group.
        for number in (match[0], match[0].rpartition(" ")[0]):
            if _is_iban(number.replace(" ", "")):
                yield match.start(), match.start() + len(number), "iban"
    for match in _PHONE.finditer(text):
        too_short = match["national"] and len(_digits(match[0])) < _SHORTEST_NATIONAL
        if not too_short and not _is_something_else(match):
            yield *match.span(), "phone"
    for match in _ANY_NUMBER.finditer(text):
        if _CALLED_PHONE.search(_before(match)) and not _is_something_else(match):
            yield *match.span(), "phone"


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - _WORDS_BEFORE) : match.start()]


def _digits(number: str) -> str:
    return "".join(str(int(character)) for character in number if character.isdecimal())


def _is_something_else(match: re.Match[str]) -> bool:
    named = not match[0].startswith(("+", "(")) and _CALLED_OTHER.search(_before(match))
    return bool(named or _NO_PHONE.match(match[0]) or _UNIT.match(match.string, match.end()))


def _is_card(number: str, before: str) -> bool:
    if _CALLED_CARD.search(before):
        return True  # a mistyped card number is nearly the real one
    digits = _digits(number)
    # Cards of other lengths are rare, and help desks' ids of those lengths are not.
    is_likely_id = number == digits and len(digits) not in (15, 16)
    if is_likely_id or not _ISSUED.fullmatch(digits) or _CALLED_OTHER.search(before):
        return False
    luhn = (sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return sum(luhn) % 10 == 0


def _is_iban(number: str) -> bool:
    checked = "".join(str(int(character, 36)) for character in number[4:] + number[:4])
    return len(number) >= 15 and int(checked) % 97 == 1
