"""Differential privacy: devices clip and add noise, and keep their own budgets."""
