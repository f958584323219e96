"""All that the shop's server says to suchlike. It alone holds the secret key.

Nothing here raises when suchlike is down, because people must still be able to log in and pay.
"""

import json
import logging
from http.client import HTTPException
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from suchlike.demo.storefront.catalog import CartLine

# The longest that a login or a checkout waits for one call.
_TIMEOUT_SECONDS = 5

logger = logging.getLogger(__name__)


class Suchlike:
    """The suchlike service at `address`."""

    def __init__(self, address: str, secret_key: str) -> None:
        self.address = address
        self._secret_key = secret_key
        # The service is on this machine, so the environment's proxy must not get the key.
        self._opener = build_opener(ProxyHandler({}))

    def merge(self, visitor_token: str, customer: str) -> None:
        """Give a customer the history of the visitor who has just logged in as them.

        The visitor is named by their signed token. An id from a browser could be anyone's.
        """
        self._post("users/merge", {"token": visitor_token, "to": customer})

    def token(self, customer: str) -> str | None:
        """Return a token with which a customer's pages can act for them, for a day."""
        answer = self._post("tokens", {"user_id": customer})
        return answer["token"] if answer else None

    def send_order(
        self, order_id: str, lines: list[CartLine], customer: str | None, visitor_token: str | None
    ) -> None:
        """Send an order as that of the customer, or else of the visitor, or else of nobody."""
        if customer:
            buyer = {"user_id": customer}
        elif visitor_token:
            buyer = {"token": visitor_token}
        else:
            # An order of nobody's still tells what is bought together.
            buyer = {"user_id": f"order:{order_id}"}
        purchases = [
            {
                **buyer,
                "type": "purchase",
                "item_id": line.variant.sku,
                "order_id": order_id,
                "quantity": line.quantity,
                "value": float(line.total),
                # With an id, an event that is sent twice counts once.
                "event_id": f"{order_id}/{line.variant.sku}",
            }
            for line in lines
        ]
        self._post("events", {"events": purchases})

    def _post(self, route: str, body: dict[str, Any]) -> dict[str, Any] | None:
        """Return the service's answer, or None if it refuses or cannot be reached."""
        headers = {
            "Authorization": f"Bearer {self._secret_key}",
            "Content-Type": "application/json",
        }
        request = Request(f"{self.address}/v1/{route}", json.dumps(body).encode(), headers)
        try:
            with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                return dict(json.load(response))
        except (OSError, HTTPException) as problem:
            logger.warning("The storefront's call to /v1/%s failed: %s", route, problem)
            return None
