"""Runs takes for clients, whatever transport they came by."""
