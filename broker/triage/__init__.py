"""Themes, severity, evidence and drafts."""
