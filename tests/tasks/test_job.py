"""What every job has: rollback, the account of what changed, and the artifact."""

import json
import re
from pathlib import Path
from unittest import mock

import pytest
from markdown_it import MarkdownIt

import oceancarbon as oc
from oceancarbon.cli import products as commands
from oceancarbon.errors import InputError, PublicationError, ServiceError
from oceancarbon.reports.changes import changes_section, differences
from oceancarbon.store.location import Store
from oceancarbon.store.products import rollback
from oceancarbon.surface.inputs import month_range
from oceancarbon.surface.plan import Plan
from oceancarbon.tasks.artifact import Account
from oceancarbon.tasks.job import job
from support.versions import make_version

MARKUP = "`` <b>x</b> ![a](b.png) *c* |\n\n# d `"


@pytest.fixture
def store(tmp_path):
    return Store.at(tmp_path / "store")


def statuses(store):
    return [
        (entry["summary"], entry["status"]) for entry in oc.versions(store.url, "surface", withdrawn=True)
    ]


def test_rollback_and_the_way_forward(store, tmp_path, capsys):
    first, second, third = (Path(make_version(store, tmp_path, level).url).name for level in (1, 2, 3))
    commands.rollback("surface", store=store.url)
    assert f"--to {third}" in capsys.readouterr().out
    assert [entry["version"] for entry in oc.versions(store.url, "surface")] == [second, first]
    assert oc.open_product(store.url, "surface")["x"].values.mean() == 2
    assert oc.open_product(store.url, "surface", third)["x"].values.mean() == 3

    rollback(store, "surface")
    with pytest.raises(InputError, match="no version before"):
        rollback(store, "surface")
    for _ in range(2):
        rollback(store, "surface", third)
        assert statuses(store) == [("level 3", "current"), ("level 2", "withdrawn"), ("level 1", "earlier")]
    with pytest.raises(InputError, match="has no version"):
        rollback(store, "surface", "../surface")


def test_the_next_run_does_not_undo_a_rollback_but_goes_on_once_the_input_is_mended(store, tmp_path):
    good, bad = (make_version(store, tmp_path, level).url for level in (1, 2))
    rollback(store, "surface")
    repeated = make_version(store, tmp_path, 2)
    assert (repeated.published, repeated.url) == (False, good)
    assert f"rollback surface --to {Path(bad).name}" in repeated.summary

    mended = make_version(store, tmp_path, 3).url
    assert (
        json.loads(Path(mended, "metrics.json").read_text())["since_previous"]["version"] == Path(good).name
    )
    assert statuses(store) == [("level 3", "current"), ("level 2", "withdrawn"), ("level 1", "earlier")]


def test_the_same_maps_from_files_saved_anew_do_not_undo_a_rollback(store, tmp_path):
    make_version(store, tmp_path, 1, months={"2020-01": "good"})
    make_version(store, tmp_path, 2, months={"2020-01": "bad"})
    rollback(store, "surface")
    assert not make_version(store, tmp_path, 3, months={"2020-01": "bad"}).published
    assert make_version(store, tmp_path, 3, months={"2020-01": "mended"}).published


def test_a_job_does_not_build_on_a_version_withdrawn_while_it_ran(store, tmp_path):
    for level in (1, 2):
        make_version(store, tmp_path, level)
    with pytest.raises(PublicationError, match="rolled back"):
        make_version(store, tmp_path, 3, meanwhile=lambda: rollback(store, "surface"))
    assert statuses(store) == [("level 2", "withdrawn"), ("level 1", "current")]


def test_a_key_that_may_not_delete_still_hears_of_the_failed_check(store, tmp_path):
    refused = mock.Mock(side_effect=ServiceError("denied"))
    with (
        mock.patch.multiple(Store, remove=refused, delete=refused),
        pytest.raises(PublicationError, match="Positive"),
    ):
        make_version(store, tmp_path, -1)


def test_each_report_says_what_changed(store, tmp_path):
    first = Path(make_version(store, tmp_path, 1).url)
    assert "This is the first version." in (first / "report.html").read_text()
    with mock.patch("oceancarbon.tasks.job.code_version", return_value="9.9"):
        second = Path(make_version(store, tmp_path, 2.5, note="<b>").url)
    text = " ".join(re.sub("<[^>]*>", " ", (second / "report.html").read_text()).split())
    for expected in (
        first.name,
        "to 9.9.",
        "Level 1 m 2.5 m",
        "level 1.0 2.5",
        "&lt;b&gt;",
        "level.csv revised",
    ):
        assert expected in text
    recorded = json.loads((second / "metrics.json").read_text())["since_previous"]
    assert recorded["settings"] == {"level": {"before": 1, "now": 2.5}, "note": {"before": "", "now": "<b>"}}


def test_nested_settings_and_many_files_are_told_apart():
    def manifest(url, days):
        files = {f"{day}.nc": "same" for day in days}
        settings = {"drivers": {"sst": [{"url": "a"}, {"url": url}]}, "box": [1, 2]}
        return {"configuration": settings, "inputs": [{"name": "sst", "sha256": files}]}

    found = differences(manifest("b", range(2)), manifest("c", range(1, 60)))
    assert found["settings"] == {"drivers.sst.1.url": {"before": "b", "now": "c"}}
    assert found["inputs"]["sst: 0.nc"] == {"before": "same", "now": None}
    *paragraphs, _, files = changes_section(found | {"version": "v"}, []).blocks
    assert "Unchanged: code, scores." in paragraphs
    assert files.caption.startswith("The first 40 of 59")


def test_users_text_stays_text_in_the_artifact():
    check = {"name": MARKUP, "passed": False, "detail": MARKUP}
    page = MarkdownIt("commonmark").render(
        Account("Failed", MARKUP, MARKUP, {MARKUP: MARKUP}, [check]).markdown()
    )
    assert set(re.findall(r"<(\w+)", page)) == {"h2", "h3", "p", "ul", "li", "strong", "code"}
    assert page.count("<code>`` &lt;b&gt;x&lt;/b&gt; ![a](b.png) *c* |  # d `</code>") == 6


@pytest.mark.slow
def test_each_run_leaves_one_artifact_however_it_ends(prefect_url, store, tmp_path):
    from prefect import flow, get_client
    from prefect.client.schemas.filters import ArtifactFilter

    def run(body):
        state = flow(body, name="job", persist_result=False)(return_state=True)
        with get_client(sync_client=True) as client:
            run_id = state.state_details.flow_run_id
            of_run = ArtifactFilter(flow_run_id={"any_": [run_id]}, type={"any_": ["markdown"]})
            [artifact] = client.read_artifacts(artifact_filter=of_run)
        assert artifact.key == "surface"
        return state.is_completed(), artifact.data

    def nothing_new(then=lambda: None):
        with job("surface", store.url, None, 1):
            then()

    for body, headline in (
        (lambda: make_version(store, tmp_path, 1), "Published"),
        (lambda: nothing_new(), "Nothing new"),
    ):
        completed, text = run(body)
        report = oc.versions(store.url, "surface")[0]["url"] + "/report.html"
        assert completed and headline in text and report in text and "` Level `: ` 1 m `" in text

    completed, text = run(lambda: make_version(store, tmp_path, -2))
    assert not completed and "**failed** ` Positive `" in text and "` -2 m `" in text
    assert "Failed 1 of 1" in Path(re.search("Report: ` (.*) `", text)[1]).read_text()

    completed, text = run(lambda: nothing_new(mock.Mock(side_effect=KeyError("secret"))))
    assert not completed and "KeyError" in text and "secret" not in text


def test_many_months_are_listed_as_runs():
    months = [*month_range("2010-11", "2014-01"), "2014-03"]
    assert Plan.change_notes.fget(mock.Mock(changes={"revised": months, "new": []})) == [
        "Months revised: 2010-11 to 2014-01, 2014-03.",
        "Months new: none.",
    ]
