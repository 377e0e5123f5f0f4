import base64
import re

import numpy as np
import pandas as pd

from oceancarbon.reports.page import Figure, Report, Section, Table
from oceancarbon.store.checks import Check

GOOD, BAD = Check("No holes", True, "0 cells"), Check("Flux", False, "9 PgC/yr")


def page(*blocks, **changes):
    settings = {"title": "CO₂", "checks": [GOOD], "simulated": False, "sections": [Section("Maps", blocks)]}
    return Report(**settings | changes).html()


def test_the_verdict_comes_first_and_leads_with_failures():
    html = page(checks=[GOOD, BAD])
    assert html.index("Failed 1 of 2") < html.index("9 PgC/yr") < html.index("0 cells") < html.index("Maps")
    assert "Passed every check" not in html
    assert "Passed every check" in page()
    assert "No checks were run" in page(checks=[])


def test_only_simulated_data_get_the_banner():
    assert "Simulated data" in page(simulated=True)
    assert "simulated" not in page().lower()


def test_text_stays_text_everywhere():
    text = '"><script>{{ 1 / 0 }}</script>'
    table = Table(pd.DataFrame({text: [text]}, pd.Index([text], name=text)), text)
    html = page(
        title=text,
        summary=text,
        facts={text: text},
        credits=[text],
        checks=[Check(text, True, text)],
        sections=[Section(text, [text, table, Figure(b"", text)])],
    )
    assert "<script" not in html
    assert html.count("&#34;&gt;&lt;script&gt;{{ 1 / 0 }}") == 18


def test_the_page_refers_to_nothing_outside_itself():
    html = page(Figure(b"image bytes", "A map"))
    embedded = "data:image/png;base64," + base64.b64encode(b"image bytes").decode()
    assert re.findall(r'(?:src|href)="(.*?)"', html) == ["data:,", "#section-1", embedded]
    assert "url(" not in html


def test_tables_format_each_kind_of_value():
    frame = pd.DataFrame(
        {"Bias": [-1.26, -0.01, np.nan], "Cells": [123_456, 7, 0], "Month": pd.to_datetime(["2020-08"] * 3)},
        pd.Index([2018, 2019, 2020], name="Year"),
    )
    cells = re.findall(r"<td.*?>(.*?)</td>", page(Table(frame, decimals=1), checks=[]))
    assert cells[:4] == ["2018", "−1.3", "123,456", "2020-08-01"]
    assert cells[1::4] == ["−1.3", "0.0", "–"]
