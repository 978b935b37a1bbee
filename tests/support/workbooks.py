"""The least xlsx that a spreadsheet opens: text, numbers and dates on named sheets."""

import datetime
import io
import zipfile
from xml.sax.saxutils import escape

_PACKAGE = "http://schemas.openxmlformats.org/package/2006/relationships"
_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_DATE_STYLE = '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>'


def workbook(sheets, hidden=()):
    """`sheets` maps each name to its rows, or to the sheet's own XML."""
    saved, listed, related = io.BytesIO(), "", ""
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, (name, rows) in enumerate(sheets.items(), 1):
            state = "hidden" if name in hidden else "visible"
            listed += f'<sheet name="{name}" sheetId="{number}" state="{state}" r:id="s{number}"/>'
            related += _relation(f"s{number}", "worksheet", f"worksheets/sheet{number}.xml")
            cells = rows if isinstance(rows, str) else "".join(_row(*pair) for pair in enumerate(rows, 1))
            archive.writestr(
                f"xl/worksheets/sheet{number}.xml", f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
            )
        archive.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{_OFFICE}"><sheets>{listed}</sheets></workbook>'
        )
        archive.writestr("xl/styles.xml", _DATE_STYLE)
        root = _relation("book", "officeDocument", "xl/workbook.xml")
        for name, relations in (("xl/_rels/workbook.xml.rels", related), ("_rels/.rels", root)):
            archive.writestr(name, f'<Relationships xmlns="{_PACKAGE}">{relations}</Relationships>')
    return saved.getvalue()


def _relation(name, kind, target):
    return f'<Relationship Id="{name}" Type="{_OFFICE}/{kind}" Target="{target}"/>'


def _row(number, values):
    cells = (_cell(f"{_letters(index)}{number}", value) for index, value in enumerate(values) if value != "")
    return f'<row r="{number}">{"".join(cells)}</row>'


def _letters(index):
    return (_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def _cell(place, value):
    if isinstance(value, str):
        return f'<c r="{place}" t="inlineStr"><is><t xml:space="preserve">{escape(value)}</t></is></c>'
    if isinstance(value, datetime.date):
        return f'<c r="{place}" s="1"><v>{(value - datetime.date(1899, 12, 30)).days}</v></c>'
    return f'<c r="{place}"><v>{value}</v></c>'
