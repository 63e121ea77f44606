"""The rule language: text in, a verdict out. It reads no data and runs no Python of the rule's making."""

from workbench.rules.balance import Balance, signed_terms
from workbench.rules.checking import check, rename_labels
from workbench.rules.evaluation import Outcome, evaluate
from workbench.rules.functions import FUNCTIONS
from workbench.rules.parser import parse
from workbench.rules.scope import Scope
from workbench.rules.statement import Parameter, Statement
from workbench.rules.syntax import Expression, RuleError
from workbench.rules.trends import usual_range
from workbench.rules.values import Value, format_value

__all__ = [
    "FUNCTIONS",
    "Balance",
    "Expression",
    "Outcome",
    "Parameter",
    "RuleError",
    "Scope",
    "Statement",
    "Value",
    "check",
    "evaluate",
    "format_value",
    "parse",
    "rename_labels",
    "signed_terms",
    "usual_range",
]
