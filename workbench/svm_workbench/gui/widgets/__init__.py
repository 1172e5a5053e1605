"""Reusable widgets and utilities that do not depend on the controller."""
