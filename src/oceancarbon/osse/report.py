"""The verdict of an ensemble: the ranking, the choice of deployments, and what failed."""

import json
from typing import Any

import pandas as pd
import xarray as xr

from oceancarbon.osse.choice import Decision, label
from oceancarbon.osse.comparison import CONFIDENCE, Estimate, differences, estimate, ranked_score, replicates
from oceancarbon.osse.config import CHOSEN, Choice
from oceancarbon.osse.diagnostics import diagnostic_sections
from oceancarbon.osse.ensemble import Ensemble
from oceancarbon.osse.figures import ranking
from oceancarbon.reports.page import Figure, Report, Section, Table
from oceancarbon.reports.version import Findings
from oceancarbon.store.checks import Check

_LEVEL = f"{CONFIDENCE:.0%}"
_MOST_ROWS = 60
_COLUMNS = {"mae": "MAE (µatm)", "bias": "Bias (µatm)", "r": "r"}


def findings(ensemble: Ensemble, product: xr.Dataset) -> Findings:
    experiment, failures = ensemble.experiment, _failures(ensemble)
    config, compared = experiment.config, ensemble.compared()
    facts = {"Members": f"{config.members:,}", "Failed members": f"{len(ensemble.failures):,}"}
    metrics: dict[str, Any] = {
        "zone": config.zone,
        "members": config.members,
        "compared": len(compared),
        "failures": _records(failures),
    }
    sections, summary = [_failure_section(failures)] if len(failures) else [], "No member is left to compare."
    if compared:
        rmse = ranked_score(product, "rmse")
        ranks, pairs = _ranks(product, rmse), differences(rmse)
        summary = _verdict(ranks, pairs, config.baseline, len(rmse))
        summary += f" The ranking counts only the zone {config.zone}." if config.zone else ""
        facts["Lowest RMSE"] = f"{ranks['mean'].iloc[0]:.2f} µatm ({ranks.index[0]})"
        facts["Baseline's RMSE"] = f"{ranks['mean'][config.baseline]:.2f} µatm"
        metrics |= {"ranking": _records(ranks.reset_index()), "differences": _records(pairs)}
        sections.append(_ranking_section(ensemble, rmse, ranks, pairs))
        if config.choose and ensemble.decision:
            gain = estimate(rmse[config.baseline] - rmse[CHOSEN])
            facts["Chosen"] = label(ensemble.decision.chosen)
            summary += f" Within the budget, add {facts['Chosen']}."
            metrics["choice"] = _choice_metrics(config.choose, ensemble.decision, gain)
            sections.append(_choice_section(config.choose, ensemble.decision, gain, len(compared)))
        sections += diagnostic_sections(ensemble, product, [str(name) for name in ranks.index])
    if ensemble.failures:
        summary = f"{len(ensemble.failures):,} of {config.members:,} members FAILED, and are listed below. {summary}"
    report = Report(
        title="Sampling experiments",
        checks=[_completion(ensemble, failures)],
        simulated=True,
        sections=sections,
        summary=summary,
        facts=facts,
        credits=experiment.provenance()["credits"],
    )
    return Findings(report, metrics)


def _records(table: pd.DataFrame) -> Any:
    """With null for NaN."""
    return json.loads(table.to_json(orient="records"))


def _failures(ensemble: Ensemble) -> pd.DataFrame:
    rows = [(member, *each) for member, causes in ensemble.failures.items() for each in causes.items()]
    return pd.DataFrame(rows, columns=["member", "scenario", "cause"])


def _completion(ensemble: Ensemble, failures: pd.DataFrame) -> Check:
    failed, count, limit = (
        len(ensemble.failures),
        len(ensemble.members),
        ensemble.experiment.config.checks.failed_share,
    )
    detail = f"{failed:,} of {count:,} members failed; the limit is {limit:.0%}"
    if failed:
        detail += "; the first, member {member} in {scenario}: {cause}".format(**failures.iloc[0].to_dict())
    return Check("Members", failed <= limit * count and bool(ensemble.compared()), detail)


def _failure_section(failures: pd.DataFrame) -> Section:
    text = (
        "A failed run has no scores, and is flagged in the variable `failed`. To keep comparisons paired, its member "
        "counts in no scenario's mean; if the cause lies in the sampling, such as vehicles that fell silent, the "
        "means flatter that scenario. The next run tries these again. metrics.json lists them all."
    )
    return Section("Failed members", [text, Table(failures[:_MOST_ROWS].rename(columns=str.capitalize))])


def _ranks(product: xr.Dataset, rmse: pd.DataFrame) -> pd.DataFrame:
    """The RMSE with its interval, and the means of the other scores, best first."""
    table = pd.DataFrame([estimate(rmse[name]) for name in rmse], rmse.columns).drop(columns="p")
    means = {name: ranked_score(product, name).mean() for name in _COLUMNS}
    means["samples"] = replicates(product, product["samples"]).mean()
    return table.assign(**means).sort_values("mean", kind="stable")


def _verdict(ranks: pd.DataFrame, pairs: pd.DataFrame, baseline: str, trials: int) -> str:
    best, rmse = ranks.index[0], ranks["mean"]
    if len(ranks) == 1:
        return f"The RMSE of {best} is {rmse[best]:.2f} µatm."
    text = f"The lowest RMSE is that of {best}, {rmse[best]:.2f} µatm"
    text += "." if best == baseline else f", against {rmse[baseline]:.2f} for the baseline, {baseline}."
    if trials == 1:
        return f"{text} One member cannot show whether any difference is real; run more."
    level = pairs["worse"][(pairs["better"] == best) & ~pairs["real"]]
    if level.empty:
        return f"{text} Its lead over every other scenario is real at {_LEVEL} confidence."
    return f"{text} At {_LEVEL} confidence {trials} members cannot tell it from {_some(list(level))}."


def _some(names: list[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")


def _interval(low: float, high: float) -> str:
    return "–" if pd.isna(low) else f"{low:z.2f}\N{NBSP}to\N{NBSP}{high:z.2f}".replace("-", "−")


def _ranking_section(
    ensemble: Ensemble, rmse: pd.DataFrame, ranks: pd.DataFrame, pairs: pd.DataFrame
) -> Section:
    config, layout = ensemble.experiment.config, ensemble.experiment.truth.layout()
    text = (
        f"The truth is {layout.description}. Each scenario was reconstructed by {config.method.name} and scored on "
        f"the cells that it did not sample, weighted by area. Means are over {len(ensemble.compared()):,} members."
    )
    if layout.members == 1:
        text += " All have the same truth, so the intervals cover only tracks, noise and the learner's seed."
    elif len(rmse) < len(ensemble.compared()):
        text += (
            f" Members that share a truth are averaged first, which leaves {len(rmse)} independent trials."
        )
    real = pairs[pairs["real"]]
    table = pd.DataFrame(
        {
            "Samples": ranks["samples"].round().astype(int),
            "RMSE (µatm)": ranks["mean"],
            f"{_LEVEL} interval": list(map(_interval, ranks["low"], ranks["high"])),
            **{title: ranks[name] for name, title in _COLUMNS.items()},
            "Really better than": [
                _some(list(real["worse"][real["better"] == name])) or "–" for name in ranks.index
            ],
        }
    )
    blocks: list[str | Table | Figure] = [
        text,
        ranking(rmse, ranks, f"Mean RMSE with its {_LEVEL} interval. Strokes are single members."),
        Table(table.rename_axis("Scenario")),
    ]
    if len(pairs):
        blocks.append(_difference_table(pairs, config.baseline))
    return Section("Ranking", blocks)


def _difference_table(pairs: pd.DataFrame, baseline: str) -> Table:
    """Against the baseline, and from each rank to the next."""
    with_baseline = (pairs["better"] == baseline) | (pairs["worse"] == baseline)
    shown = pairs[with_baseline | ~pairs["better"].duplicated()]
    table = pd.DataFrame(
        {
            "Better": shown["better"],
            "Worse": shown["worse"],
            "Difference (µatm)": shown["mean"],
            "Interval": list(map(_interval, shown["low"], shown["high"])),
            "Real": shown["real"].map({True: "yes", False: "not shown"}),
        }
    )
    caption = (
        "Differences in RMSE, member by member, against the baseline and between neighbours in rank. The intervals "
        f"of all {len(pairs)} pairs, which metrics.json lists, hold together at {_LEVEL} (Bonferroni)."
    )
    return Table(table, caption)


def _choice_metrics(choice: Choice, decision: Decision, gain: Estimate) -> dict[str, Any]:
    return {
        "chosen": list(decision.chosen),
        "cost": choice.cost(decision.chosen),
        "exhaustive": decision.exhaustive,
        "gain_on_choosing_members": decision.tried[()] - decision.tried[decision.chosen],
        "gain_on_other_members": _records(pd.DataFrame([gain]))[0],
        "tried": [{"platforms": list(each), "rmse": rmse} for each, rmse in decision.tried.items()],
        "failed": list(decision.failed),
    }


def _choice_section(choice: Choice, decision: Decision, gain: Estimate, others: int) -> Section:
    tried, chosen = decision.tried, decision.chosen
    how = (
        "every affordable set"
        if decision.exhaustive
        else "sets built one platform at a time, by gain for cost"
    )
    text = (
        f"Within a budget of {choice.budget:g}, add {label(chosen)}, at a cost of {choice.cost(chosen):g}. On the "
        f"{others:,} members that played no part in the choice, that cuts the RMSE by {gain.mean:.2f} µatm ({_LEVEL} "
        f"interval {_interval(gain.low, gain.high)}). The first {choice.members} members chose it from {how}; on them "
        f"it cut {tried[()] - tried[chosen]:.2f} µatm, and they count nowhere else in this report."
    )
    text += " This interval is for one comparison, so it is narrower than that among all pairs above."
    rows = [
        (label(each), float(choice.cost(each)), tried[each]) for each in sorted(tried, key=tried.__getitem__)
    ]
    table = pd.DataFrame(rows[:_MOST_ROWS], columns=["Added to the baseline", "Cost", "RMSE (µatm)"])
    caption = f"The {len(tried)} sets that were tried, best first, on the choosing members."
    return Section("Choice of deployments", [text, *decision.failed, Table(table, caption)])
