"""Starts the dashboard. Run it with `hierviz` or `make run`."""

from hierviz.ui.shell import show_dashboard

show_dashboard()
