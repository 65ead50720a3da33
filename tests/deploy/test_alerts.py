"""Each alert fires for its fault and stays quiet for a near miss, as `promtool test rules` judges."""

import re
from pathlib import Path

import pytest
import yaml

from tests.support.tools import run_tool

ROOT = Path(__file__).parents[2]
ALERTS = ROOT / "deploy/helm/files/alerts.yml"
CASES = Path(__file__).with_name("alert-cases.yml")
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]


def test_the_cases_pass():
    run_tool("promtool", "check", "rules", ALERTS)
    run_tool("promtool", "test", "rules", CASES)


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule["alert"])
def test_an_alert_has_a_firing_case_and_a_runbook_entry(rule):
    cases = [case for test in yaml.safe_load(CASES.read_text())["tests"] for case in test["alert_rule_test"]]
    assert any(case["alertname"] == rule["alert"] and case.get("exp_alerts") for case in cases)
    page, anchor = rule["annotations"]["runbook"].split("#")
    assert anchor == rule["alert"].lower()
    assert re.search(f"^### {rule['alert']}$", (ROOT / page).read_text(), re.MULTILINE)
