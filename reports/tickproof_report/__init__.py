"""Draws findings.json as report.html and PNG figures. It decides nothing and names no suite."""
