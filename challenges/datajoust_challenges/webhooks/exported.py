"""An export holds nothing of webhooks."""

from datajoust_challenges.webhooks.models import Delivery, Webhook

LEFT_OUT = {Webhook: "It holds a secret, and a copy must not call its receiver.", Delivery: "It is a webhook's."}
