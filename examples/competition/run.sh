#!/bin/sh
# Runs a small competition from start to end, and leaves its results in the current folder.
# It needs DATAJOUST_URL, an organizer's DATAJOUST_TOKEN, and the tokens of two participants: ADA_TOKEN and BO_TOKEN.
set -eu
organize() { datajoust organize rehearsal "$@" --yes; }

# Open it.
datajoust init selection rehearsal
datajoust publish rehearsal --yes
organize set --approval
organize announce "The round is open. Good luck!"

# Each participant asks to join, is admitted, and sends a baseline's answer.
take_part() {
  DATAJOUST_TOKEN=$2 datajoust join rehearsal --accept-terms
  organize approve "$1"
  datajoust baseline rehearsal "$3" --output "$1"
  DATAJOUST_TOKEN=$2 datajoust submit rehearsal "$1" --method "$3" --wait
}
take_part ada "$ADA_TOKEN" random
take_part bo "$BO_TOKEN" medoids

# End the round, and merge the best answers into a dataset.
organize close round-1
organize reveal round-1
datajoust leaderboard rehearsal --json > final.json
organize harvest --wait
organize export-consensus consensus.zip --licence CC0-1.0 --credit "Synthetic data"

# Keep it.
organize report report
organize static-archive website
organize archive
organize export rehearsal.zip
organize audit > audit.txt
