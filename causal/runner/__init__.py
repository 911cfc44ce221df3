"""The experiment runner: config → plan → runs in worker processes → store → tables, figures and report."""
