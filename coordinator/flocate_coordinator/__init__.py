"""The operator's side: enrolment, rounds, releases and the dashboard."""
