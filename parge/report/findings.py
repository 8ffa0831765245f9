"""A few plain sentences on each task, which claim no more than its tests support."""

import math
from collections.abc import Mapping, Sequence

from parge.report.comparison import Comparison, Pair
from parge.report.results import TaskResults
from parge.report.statistics import ALPHA
from parge.report.wording import decimal, listed, p_text
from parge.text import counted

_MOST_NAMES = 4
_BETTER, _WORSE = "is significantly better than", "is significantly worse than"
_UNSETTLED, _UNTESTED = "shows no significant difference from", "cannot be tested against"


def findings(comparison: Comparison) -> list[str]:
    results = comparison.results
    if results.finished.empty:
        return ["No run has finished."]
    sentences = []
    if not results.paired_means.empty:
        sentences.append(_leader(results))
    if results.comparable:
        sentences += [_friedman(comparison), *_pairs(comparison), _tuned(results)]
    sentences += [_baseline(results), _failed_evaluations(results), *results.caveats]
    return list(filter(None, sentences))


def _leaders(results: TaskResults) -> list[str]:
    return list(results.mean_ranks.index[results.mean_ranks == results.mean_ranks.min()])


def _leader(results: TaskResults) -> str:
    measure, means, leaders = results.measure, results.paired_means, _leaders(results)
    who = f"{listed(leaders, _MOST_NAMES)} {'has' if len(leaders) == 1 else 'share'}"
    if len(means) == 1:
        score, baseline = means[leaders[0]].iloc[0], results.paired_baselines.iloc[0]
        scale = measure.scale([score, baseline])
        which = f"the {measure.best}" if results.comparable else "a"
        against = f", against the baseline's {decimal(baseline, scale)}" * math.isfinite(baseline)
        return (
            f"On {means.index[0]}, {who} {which} mean {measure.name}{measure.units}"
            f"{':' if results.comparable else ' of'} {decimal(score, scale)}{against}."
        )
    if not results.comparable:
        return ""
    return (
        f"Over {counted(len(means), results.noun)}, {who} the best mean rank by {measure.name}: "
        f"{results.mean_ranks.min():.2f} among {counted(len(results.compared), 'method')}."
    )


def _tuned(results: TaskResults) -> str:
    """The best of a sweep has been chosen on the test rows."""
    sweeps = {m.label: m.sweep for m in results.study.methods if m.swept and m.label in results.compared}
    leader = _leaders(results)[0]
    if list(sweeps.values()).count(sweeps.get(leader, "")) < 2:
        return ""
    return f"As the best of a sweep on {results.scored_on}, {leader} has an optimistic score."


def _failed_evaluations(results: TaskResults) -> str:
    failed = int(results.finished["failed_evaluations"].sum()) if results.of_objectives else 0
    return f"{counted(failed, 'evaluation')} failed, and counted as the worst." * (failed > 0)


def _friedman(comparison: Comparison) -> str:
    if not (test := comparison.friedman):
        return ""
    verdict = "finds that the methods differ" if test.significant else "finds no significant difference"
    return f"Friedman's test {verdict} (p = {p_text(test.chi_square.p)})."


def _pairs(comparison: Comparison) -> list[str]:
    """A leader is picked after the fact, so its tests are corrected over all pairs, and not only its own."""
    results, control = comparison.results, comparison.results.options.control
    if control is not None and comparison.against_control:
        return _verdicts(comparison, control, f"the control, {control},", comparison.against_control)
    leader = _leaders(results)[0]
    absent = f"The control, {control}, has no score to test." * (control is not None)
    return [absent, *_verdicts(comparison, leader, leader, comparison.all_pairs)]


def _verdicts(comparison: Comparison, method: str, subject: str, family: Sequence[Pair]) -> list[str]:
    results, sets = comparison.results, comparison.sets
    if sets > 1 and comparison.too_few_sets(len(family)):
        return [
            _nemenyi(comparison, method, subject),
            f"With only {counted(sets, results.noun)}, Wilcoxon's test of {counted(len(family), 'pair')} "
            "cannot show a difference. A report on one of them (--dataset) tests across its runs.",
        ]
    if sets > 1:
        test = "Wilcoxon's test"
    elif results.of_objectives:
        test = "Mann and Whitney's test"
        if math.isnan(family[0].holm_p):
            return ["So few runs allow no test, and the differences may be chance."]
    else:
        test = "the corrected resampled t-test"
        if len(comparison.fold_losses) < 2:
            return ["A single fold allows no test, so the differences may be chance."]
    verdicts = {}
    for pair in family:
        if method in (pair.first, pair.second):
            verdict = _UNTESTED if math.isnan(pair.holm_p) else _UNSETTLED
            if pair.better is not None:
                verdict = _BETTER if pair.better == method else _WORSE
            verdicts[pair.second if pair.first == method else pair.first] = verdict
    correction = " with Holm's correction" * (len(family) > 1)
    return [_claims(test + correction, subject, verdicts)]


def _nemenyi(comparison: Comparison, method: str, subject: str) -> str:
    """What the diagram shows."""
    test, ranks = comparison.friedman, comparison.results.mean_ranks
    if not test or not test.significant:
        return ""
    verdicts = {
        other: _UNSETTLED if abs(gap) < test.critical_difference else _BETTER if gap > 0 else _WORSE
        for other, gap in (ranks.drop(method) - ranks[method]).items()
    }
    return _claims("Nemenyi's test of the ranks", subject, verdicts)


def _claims(test: str, subject: str, verdicts: Mapping[str, str]) -> str:
    claims = [
        f"{verdict} {listed(names, _MOST_NAMES)}"
        for verdict in (_BETTER, _WORSE, _UNSETTLED, _UNTESTED)
        if (names := [name for name in verdicts if verdicts[name] == verdict])
    ]
    return f"By {test}, at {ALPHA}, {subject} {'; it '.join(claims)}."


def _baseline(results: TaskResults) -> str:
    scored = results.means.notna()[results.baselines.notna()]
    scored = scored[scored.any(axis=1)]
    failing = results.no_better.loc[scored.index]
    if scored.empty:
        return ""
    if not failing.any(axis=None):
        return f"Every mean{' on every data set' * (len(scored) > 1)} is better than the baseline's."
    hopeless = list(scored.index[(failing == scored).all(axis=1)])
    sentence = f"No method beats the baseline on {listed(hopeless, _MOST_NAMES)}." if hopeless else ""
    names = []
    for method, fails in failing.drop(hopeless).items():
        if fails.any():
            where = fails.idxmax() if fails.sum() == 1 else counted(fails.sum(), "data set")
            names.append(method + f" (on {where})" * (len(scored) > 1))
    if not names:
        return sentence
    who = f"{listed(names, _MOST_NAMES)} {'does' if len(names) == 1 else 'do'}"
    if len(names) > _MOST_NAMES and len(scored) > 1:
        who = f"{len(names)} of the {len(results.compared)} methods, on one data set or more, do"
    return f"{sentence and sentence + ' Elsewhere, '}{who} no better than the baseline."
