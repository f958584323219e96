"""What an event means. Logs and live writes both come through here."""
