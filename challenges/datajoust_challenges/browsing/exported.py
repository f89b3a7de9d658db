"""What an export holds of browsing."""

from datajoust_challenges.browsing.models import RowMap

LEFT_OUT = {RowMap: "It is drawn again when someone asks for it."}
