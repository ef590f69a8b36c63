"""Wheel indexes: their pages, and the builds that those show. Only --online imports this."""
