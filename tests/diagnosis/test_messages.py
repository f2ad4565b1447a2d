"""The wording of a diagnosis. Other tests read codes."""

from dataclasses import replace

from inline_snapshot import snapshot

from mlclass.diagnosis import diagnose
from mlclass.diagnosis.messages import ADVICE, NOTES, REASONS, make_diagnostic, render_messages


def test_values_are_formatted():
    diagnostics = [
        make_diagnostic("missing-inputs", rows="lines 5, 7"),
        make_diagnostic("extreme-values", column="a", fields="900", rows="line 3", low=1, high=2),
        make_diagnostic("only-degree-one", cause="degree 2 gives 20,300 features, too many"),
        make_diagnostic("missed-classes", min_f1=0.5, classes=["drizzle"]),
        make_diagnostic("use-selected-model", degree=2, lambda_=3.0, selected=0.04, is_rate=True),
        make_diagnostic("increase-degree", next_degree=9),
        make_diagnostic("remove-leakage", columns=["tax"]),
    ]
    assert render_messages(diagnostics, NOTES | REASONS | ADVICE) == snapshot(
        [
            "Missing values on lines 5, 7: numbers were imputed with the training mean, and "
            "missing text is a category of its own.",
            "'a' is 900 on line 3, while 90% of it is from 1 to 2. These rows were used: "
            "check them for entry errors.",
            "Only degree 1 was tried: degree 2 gives 20,300 features, too many.",
            "Classes with an F1 under 50%: drizzle.",
            "Try degree 2, lambda 3: it gets 4.0%.",
            "Try --degree 9, beyond the search.",
            "If tax is derived from the target, exclude it with --ignore.",
        ]
    )


def test_verdict_line_has_the_caveats(houses):
    result = replace(diagnose(houses), tells_little=True, close=True)
    assert [line for line in str(result).splitlines() if line.startswith("Verdict")] == snapshot(
        ["Verdict: good-fit (uninformative inputs, low confidence)"]
    )
