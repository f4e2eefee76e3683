"""What both pages share: the token-guarded server and the plan viewer."""
