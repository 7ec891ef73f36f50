"""Postfix programs: their operators, evaluator, parser and printer."""
