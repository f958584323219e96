"""Events, histories and popularity. Logs and live writes both come through here."""
